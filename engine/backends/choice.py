"""Chooses the back end that runs a method, moves to a GPU that has earned it, and falls back when one fails."""

import functools
import threading
import weakref
from dataclasses import dataclass, replace

from engine.backends.backend import DEVICES, Backend, failure_text
from engine.backends.painter import MakePainter
from engine.backends.registry import BACKENDS
from engine.backends.verdicts import verdict_on
from engine.errors import CrispZoomError
from engine.methods.method import Family, Method

_SECONDS_BEFORE_TRYING = 3.0
"""Starting a GPU takes seconds, so `auto` looks for one only in a program that has rendered for this long."""
_one_trial_at_a_time = threading.Lock()
_choices = weakref.WeakSet["Choice"]()


@dataclass(frozen=True)
class Placement:
    """This says where a method runs at present."""

    backend: Backend
    make_painter: MakePainter
    why_cpu: str = ""

    @property
    def device(self) -> str:
        return self.backend.device


class Choice:
    """The back ends that support a method are tried in their order. Any thread may use this.

    A GPU that is asked for by name is waited for. Under `auto` the CPU starts, and a GPU may take over later.
    """

    def __init__(self, method: Method, device: str, precise: bool) -> None:
        if device not in DEVICES:
            raise CrispZoomError(f"no such device: {device}; choose from {', '.join(DEVICES)}")
        self.method, self._half, self._named = method, not precise, device != "auto"
        self._cpus = [each for each in BACKENDS if each.device == "cpu" and each.supports(method)]
        earlier = [each for each in BACKENDS[: BACKENDS.index(self._cpus[0])] if each.device != "cpu"]
        self._gpus = [each for each in earlier if device in ("auto", each.device) and each.supports(method)]
        self._lock, self._cpu_seconds = threading.RLock(), 0.0
        self._search: threading.Thread | None = None
        self._prepare = functools.cache(lambda backend: backend.prepare(method, not precise))
        if not self._gpus:
            reason = "the CPU was asked for" if device == "cpu" else "no back end here runs this method on a GPU"
            self.placement = self._on_cpu(reason)
        elif self._named:
            self.placement = self._on_gpu()
        else:
            self.placement = self._on_cpu("")
        _choices.add(self)

    def look_for_gpu(self) -> threading.Thread | None:
        """Under `auto`, start trying the GPUs in the background, once. Returns the thread that does so."""
        with self._lock:
            if self._gpus and not self._named and not self._search:
                self.placement = replace(self.placement, why_cpu="the GPU is being tried")
                self._search = threading.Thread(target=self._move_to_gpu, name="crispzoom-trial")
                self._search.start()
            return self._search

    def count_time(self, seconds: float) -> None:
        self._cpu_seconds += seconds
        if self._cpu_seconds > _SECONDS_BEFORE_TRYING:
            self.look_for_gpu()

    def give_up(self, failed: Backend, error: Exception) -> bool:
        """Stop using a back end that has failed. Returns whether there is another that might do better."""
        with self._lock:
            if failed.device == "cpu":
                if failed is self._cpus[-1] or isinstance(error, MemoryError):
                    return False
                self._cpus = [each for each in self._cpus if each is not failed]
            if failed is self.placement.backend:
                self.placement = self._on_cpu(f"{failed.name}: {failure_text(error)}")
            return True

    def _move_to_gpu(self) -> None:
        self.placement = self._on_gpu()

    def _on_gpu(self) -> Placement:
        """Take the first GPU that passes its trial, or else the CPU."""
        problems, absence = [], ""
        for backend in self._gpus:
            try:
                with _one_trial_at_a_time:
                    if not threading.main_thread().is_alive():
                        return self._on_cpu("the program is ending")
                    verdict = verdict_on(backend, self.method, self._half, must_be_faster=not self._named)
                if not verdict.problem:
                    return Placement(backend, backend.prepare(self.method, verdict.half))
                if verdict.missing:
                    absence = verdict.problem
                else:
                    problems.append(f"{backend.name}: {verdict.problem}")
            except Exception as error:
                problems.append(f"{backend.name}: {failure_text(error)}")
        if self._named and not problems:
            raise CrispZoomError(f"cannot run on {backend.device}: {absence}")
        return self._on_cpu("; ".join(problems) or "no GPU or driver was found")

    def _on_cpu(self, why: str) -> Placement:
        with self._lock:
            while True:
                backend = self._cpus[0]
                try:
                    return Placement(backend, self._prepare(backend), why)
                except Exception as error:
                    if len(self._cpus) == 1:
                        raise
                    self._cpus, why = self._cpus[1:], f"{backend.name}: {failure_text(error)}"


def choice_for(method: Method, device: str, precise: bool) -> Choice:
    """All images share the choice for a method, and with it the prepared weights. A result image is never kept."""
    return (Choice if method.family is Family.RESULT_IMAGE else shared_choice)(method, device, precise)


shared_choice = functools.lru_cache(maxsize=32)(Choice)


def placements() -> list[tuple[Method, Placement]]:
    """List where each network that this process has loaded now runs."""
    return [(each.method, each.placement) for each in list(_choices) if each.method.weight_count]
