"""The training loop: it keeps to a time budget, validates and saves as it goes, and can stop at any step."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from tqdm import tqdm

from engine.errors import CrispZoomError
from engine.models.checkpoint import Checkpoint, Network, Run, build_network
from engine.models.devices import CPU, has_fast_bf16
from engine.models.itsrn import Itsrn, ItsrnConfig
from engine.training.data import TrainingData
from engine.training.growth import grown
from engine.training.optimiser import Optimiser
from engine.training.recipes import STEPS, LinearSchedule, Recipe
from engine.training.replay import replayed
from engine.training.samples import Batch
from engine.training.validation import Predict

_INTERRUPTS = (signal.SIGINT, signal.SIGTERM)
_STEPS_A_CHECK = 20
"""Reading any value waits for a GPU to finish, which then idles until it is given the next step."""


@dataclass(frozen=True)
class TrainingOptions:
    output: Path
    device: torch.device
    minutes: float | None = None
    """The time budget is by default the recipe's, or what is left of an interrupted run's."""
    resume: Path | None = None
    seed: int = 0
    workers: int = 0
    """This many processes make batches. With none, the loop makes its own."""
    save_minutes: float = 5.0
    validation_size: int = 48
    teacher: Path | None = None
    """This checkpoint is distilled: each target is halfway between the truth and its colour, which is less noisy."""
    compiled: bool = False
    """Whether `torch.compile` fuses the step. That takes minutes at first, and needs Triton on a GPU."""


class Trainer:
    def __init__(self, recipe: Recipe, data: TrainingData, options: TrainingOptions) -> None:
        torch.manual_seed(options.seed)
        self._recipe, self._data, self._options = recipe, data, options
        self._checkpoint = (
            _resumed(options.resume, recipe) if options.resume else Checkpoint(build_network(recipe.network))
        )
        self._network = self._checkpoint.network.to(options.device).train()
        self._optimiser = Optimiser(self._network, recipe.adam_rate, recipe.muon_rate)
        self._optimiser.restore(self._checkpoint.optimiser_state)
        self._predict = self._fastest_form(self._network)
        self._loss_on = torch.compile(self._loss, mode="reduce-overhead") if options.compiled else self._loss
        self.run = self._current_run()
        self._teacher = self._load_teacher(options.teacher) if options.teacher else None
        self._validation = data.validation(options.validation_size, getattr(recipe.network, "window", 1))

    def train(self) -> Checkpoint:
        """Train until the schedule ends, the time runs out, or Ctrl+C or SIGTERM comes; then save."""
        run, options = self.run, self._options
        self._checkpoint.save(options.output)  # An output that cannot be written should fail now, not in an hour.
        seed = options.seed + sum(earlier.steps for earlier in self._checkpoint.runs)
        loader = DataLoader(
            self._data.batches(seed),
            batch_size=None,
            num_workers=options.workers,
            pin_memory=options.device.type == "cuda",
            worker_init_fn=_ignore_interrupts,
        )
        batches = replayed(loader, self._recipe.mixture.reuse, options.device)
        bar_format = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        bar = tqdm(total=1, initial=run.progress, desc=run.recipe, bar_format=bar_format, disable=None)
        with _stop_requests() as stop, bar:
            saved_at, clock = run.minutes, time.monotonic()
            for batch in batches:
                loss = self._step(batch)
                self._advance((time.monotonic() - clock) / 60)
                clock = time.monotonic()
                if run.steps % _STEPS_A_CHECK == 1:
                    self._check_weights()
                    bar.set_postfix_str(f"step {run.steps}, loss {loss.item():.4f}", refresh=False)
                bar.update(run.progress - bar.n)
                if stop.is_set() or run.progress >= 1 or run.minutes >= (run.budget_minutes or float("inf")):
                    break
                if run.minutes - saved_at >= options.save_minutes:
                    self._validate_and_save()
                    saved_at = run.minutes
            self._validate_and_save()
        return self._checkpoint

    def _current_run(self) -> Run:
        """Return the checkpoint's last run if that was interrupted and is of this recipe, or else a new one."""
        recipe, options, runs = self._recipe, self._options, self._checkpoint.runs
        schedule, settings = recipe.schedule, dict(recipe.settings)
        usual_minutes = schedule.minutes if isinstance(schedule, LinearSchedule) and not schedule.steps else None
        is_same = runs and runs[-1].recipe == recipe.name and runs[-1].settings | {STEPS: ""} == settings | {STEPS: ""}
        if not is_same or runs[-1].progress >= 1:
            runs.append(Run(recipe.name, [], options.device.type, options.seed, usual_minutes))
        run = runs[-1]
        run.settings = settings
        run.data += [source for source in self._data.description if source not in run.data]
        if schedule.steps:
            if run.steps >= schedule.steps:
                raise CrispZoomError(
                    f"{options.resume}: its run has had {run.steps} steps, and --steps counts them too"
                )
            run.progress = run.steps / schedule.steps
        if options.minutes is not None:
            run.budget_minutes = run.minutes + options.minutes
        elif schedule.steps or run.budget_minutes is None:
            run.budget_minutes = usual_minutes and run.minutes + usual_minutes
        return run

    def _load_teacher(self, path: Path) -> Predict:
        teacher = Checkpoint.load(path)
        if not isinstance(teacher.network, Itsrn) or self._recipe.mixture.patch % teacher.network.config.window:
            raise CrispZoomError(f"{path}: a teacher must be an ITSRN++ whose windows fit the recipe's patches")
        if (source := f"teacher {teacher.digest}") not in self.run.data:
            self.run.data.append(source)
        return torch.no_grad()(self._fastest_form(teacher.network.to(self._options.device)))

    def _fastest_form(self, network: Network) -> Predict:
        device, half = self._options.device, self._recipe.half_precision
        if device == CPU and isinstance(network, Itsrn) and not self._options.compiled:
            # Here, so that a bare GPU server needs no numba.
            from engine.backends.cpu.processor import HAS_BF16
            from engine.training.fused import FusedItsrn, can_train_fused

            if can_train_fused(network.config):
                return FusedItsrn(network, bf16=half and HAS_BF16)
        half = half and has_fast_bf16(device)

        def predict(images: Tensor, points: Tensor, scales: Tensor) -> Tensor:
            with torch.autocast(device.type, torch.bfloat16, enabled=half):
                return network(images, points, scales)

        return predict

    def _loss(self, batch: Batch) -> Tensor:
        inputs, targets = (batch.images, batch.points, batch.scales), batch.truths
        if self._teacher:
            targets = targets.lerp(self._teacher(*inputs).clamp(0, 1), 0.5)
        return self._recipe.loss(batch.known_part(self._predict(*inputs) - targets))

    def _step(self, batch: Batch) -> Tensor:
        self._network.zero_grad()
        (loss := self._loss_on(batch)).backward()
        self._optimiser.step(self._recipe.schedule.rate_factor(self.run.progress, self.run.steps))
        return loss.detach()

    def _check_weights(self) -> None:
        if not torch.nn.utils.get_total_norm(self._network.parameters()).isfinite():
            raise CrispZoomError(f"training diverged by step {self.run.steps}; {self._options.output} is intact")

    def _advance(self, minutes: float) -> None:
        run, schedule = self.run, self._recipe.schedule
        run.steps += 1
        if schedule.steps:
            run.progress = run.steps / schedule.steps
        else:
            minutes_left = (run.budget_minutes or 0) - run.minutes
            run.progress = (
                1.0 if minutes >= minutes_left else run.progress + (1 - run.progress) * minutes / minutes_left
            )
        run.minutes += minutes

    def _validate_and_save(self) -> None:
        self._check_weights()
        run = self.run
        run.validation = self._validation.gains(self._predict, self._options.device)
        self._checkpoint.optimiser_state = self._optimiser.state()
        self._checkpoint.save(self._options.output)
        gains = "".join(f", {name} {gain:+.2f} dB" for name, gain in run.validation.items())
        tqdm.write(f"{run.minutes:.1f} min, step {run.steps}{gains}")


def _resumed(path: Path, recipe: Recipe) -> Checkpoint:
    """Load the checkpoint to go on from. An ITSRN++ that is only smaller than the recipe's grows into it."""
    checkpoint = Checkpoint.load(path)
    if checkpoint.network.config == recipe.network:
        return checkpoint
    refusal = f"{path}: holds a network of another shape than the recipe {recipe.name}"
    if not (isinstance(checkpoint.network, Itsrn) and isinstance(recipe.network, ItsrnConfig)):
        own, wanted = vars(checkpoint.network.config), vars(recipe.network)
        if own.keys() == wanted.keys():
            refusal += "".join(
                f"; its {key} is {own[key]}, not {wanted[key]}" for key in own if own[key] != wanted[key]
            )
        raise CrispZoomError(refusal)
    try:
        larger = Checkpoint(grown(checkpoint.network, recipe.network), checkpoint.runs)
    except ValueError as error:
        raise CrispZoomError(f"{refusal}: {error}") from error
    tqdm.write(f"Growing the network from {checkpoint.weight_count:,} to {larger.weight_count:,} weights")
    return larger


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn Ctrl+C and SIGTERM into a flag, so that a step or a save is never cut short."""
    stop = threading.Event()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in _INTERRUPTS}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _ignore_interrupts(_worker: int) -> None:
    """Interrupts reach the whole process group, and a loader that died of one would keep the loop from saving."""
    for number in _INTERRUPTS:
        signal.signal(number, signal.SIG_IGN)
