"""Which back end runs a method. The trials here are real child processes, on Vulkan's software driver."""

import subprocess
import sys
import uuid
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine import CrispZoomError, Zoom
from engine.backends import choice, trial, verdicts
from engine.backends.backend import Backend
from engine.backends.cpu.query import CpuQuery
from engine.backends.registry import BACKENDS
from engine.backends.verdicts import Verdict
from engine.images import read_image
from engine.methods import load_method
from tests import pictures
from tests.pictures import levels_apart
from tests.xserver import ROOT

BY_NAME = {backend.name: backend for backend in BACKENDS}
CPU_KERNELS, TORCH, VULKAN = BY_NAME["CPU kernels"], BY_NAME["torch on the CPU"], BY_NAME["Vulkan kernels"]
SOFTWARE_DRIVER = next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"), None)
needs_the_software_driver = pytest.mark.skipif(sys.platform != "linux", reason="needs Mesa's software Vulkan driver")
PIXELS, VIEW = pictures.page(96, 64)[:16, :16], (0.5, 0.5, 3, 40, 40)


@pytest.fixture(autouse=True)
def new_machine(monkeypatch):
    """No choice has been made and no verdict holds, and the only GPU is the software driver."""
    monkeypatch.setenv("VK_ICD_FILENAMES", str(SOFTWARE_DRIVER))
    monkeypatch.setenv("VK_TEST", uuid.uuid4().hex)
    monkeypatch.setattr(choice, "BACKENDS", (VULKAN, CPU_KERNELS, TORCH))
    choice.shared_choice.cache_clear()
    yield
    choice.shared_choice.cache_clear()


def after_the_trial():
    choice.shared_choice.cache_clear()
    zoom = Zoom(PIXELS, "itsrn-fast")
    first = zoom.render(*VIEW)
    assert zoom.placement.device == "cpu"
    choice.choice_for(zoom.method, "auto", False).look_for_gpu().join()
    assert np.abs(zoom.render(*VIEW).astype(int) - first).mean() < 1
    return zoom


def pretend_gpu(monkeypatch, prepare, verdict=None):
    gpu = Backend("pretend kernels", "cuda", CPU_KERNELS.supports, prepare)
    monkeypatch.setattr(choice, "BACKENDS", (gpu, CPU_KERNELS, TORCH))
    monkeypatch.setattr(choice, "verdict_on", lambda *_, **__: verdict or Verdict())
    return gpu


def fail(*_, **__):
    raise RuntimeError("out of memory\nand more")


@needs_the_software_driver
def test_auto_declines_a_slow_driver_and_remembers_until_the_driver_changes(monkeypatch):
    placement = after_the_trial().placement
    assert placement.backend is CPU_KERNELS
    assert placement.why_cpu.startswith("Vulkan kernels: it is slower than the CPU")
    monkeypatch.setattr(verdicts, "_TRIAL_CODE", "import os; os.abort()")
    assert after_the_trial().placement.why_cpu == placement.why_cpu
    monkeypatch.setenv("VK_ICD_FILENAMES", "another.json")
    assert "crashed" in after_the_trial().placement.why_cpu


@pytest.mark.parametrize(
    ("code", "reason"),
    [("import ctypes; ctypes.string_at(0)", "the driver crashed"), ("import time; time.sleep(99)", "the driver hung")],
)
def test_a_trial_that_crashes_or_hangs_leaves_the_cpu_working(monkeypatch, code, reason):
    monkeypatch.setattr(verdicts, "_TRIAL_CODE", code)
    monkeypatch.setattr(verdicts, "TRIAL_SECONDS", 0.1 if "sleep" in code else 60)
    placement = after_the_trial().placement
    assert placement.backend is CPU_KERNELS
    assert reason in placement.why_cpu


@needs_the_software_driver
def test_a_missing_driver_is_an_error_only_if_it_was_asked_for(monkeypatch):
    monkeypatch.setenv("VK_ICD_FILENAMES", "missing.json")
    assert after_the_trial().placement.why_cpu == "no GPU or driver was found"
    with pytest.raises(CrispZoomError, match="cannot run on vulkan: no such GPU or driver"):
        Zoom(PIXELS, "itsrn-best", "vulkan")


@needs_the_software_driver
def test_a_command_uses_a_slow_driver_that_is_asked_for_and_prints_nothing(tmp_path):
    source, output = pictures.saved(tmp_path / "in.png", PIXELS), tmp_path / "out.png"
    options = ["-o", output, "--scale", "2", "--method", "itsrn-fast", "--device", "vulkan"]
    result = subprocess.run([sys.executable, ROOT / "main.py", "upscale", source, *options], capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    assert levels_apart(read_image(output), Zoom(PIXELS, "itsrn-fast", "cpu", True).render(0, 0, 2, 32, 32)) <= 2


def test_a_trial_that_cannot_even_start_leaves_the_cpu_working(monkeypatch):
    monkeypatch.setattr(choice, "verdict_on", fail)
    assert after_the_trial().placement.why_cpu == "Vulkan kernels: it failed (out of memory)"


def test_a_gpu_that_passes_takes_over_between_frames(monkeypatch):
    gpu = pretend_gpu(monkeypatch, TORCH.prepare)
    assert after_the_trial().placement.backend is gpu


def test_only_a_program_that_has_rendered_for_a_while_looks_for_a_gpu(monkeypatch):
    pretend_gpu(monkeypatch, fail, Verdict("it is slower"))
    zoom = Zoom(PIXELS, "itsrn-fast")
    chosen = choice.choice_for(zoom.method, "auto", False)
    chosen.count_time(0.5)
    assert chosen.placement.why_cpu == ""
    chosen.count_time(60)
    assert chosen.placement.why_cpu in ("the GPU is being tried", "pretend kernels: it is slower")
    chosen.look_for_gpu().join()


@pytest.mark.parametrize("prepare", [fail, lambda *_: fail], ids=["while compiling", "while painting"])
def test_a_gpu_that_fails_after_its_trial_gives_way_to_the_cpu(monkeypatch, prepare):
    pretend_gpu(monkeypatch, prepare)
    zoom = Zoom(PIXELS, "itsrn-fast", "cuda")
    assert np.array_equal(zoom.render(*VIEW), Zoom(PIXELS, "itsrn-fast", "cpu").render(*VIEW))
    assert zoom.placement.why_cpu == "pretend kernels: it failed (out of memory)"


def test_cpu_kernels_that_fail_give_way_to_torch(monkeypatch):
    expected = Zoom(PIXELS, "itsrn-fast", "cpu", precise=True).render(*VIEW)
    monkeypatch.setattr(CpuQuery, "paint", fail)
    zoom = Zoom(PIXELS, "itsrn-fast", "cpu")
    assert levels_apart(zoom.render(*VIEW), expected) <= 1
    assert zoom.placement.backend is TORCH


def test_a_trial_finds_a_wrong_picture_and_falls_back_on_full_precision():
    method, other = load_method("itsrn-fast"), load_method("bicubic")
    bicubic = BY_NAME["plain resampling"].prepare(other, False)
    wrong = replace(VULKAN, prepare=lambda *_: bicubic)
    assert "levels away from the CPU's" in trial.judge(wrong, method, half=True, must_be_faster=False).problem
    no_half = replace(VULKAN, prepare=lambda method, half: bicubic if half else TORCH.prepare(method, half))
    assert trial.judge(no_half, method, half=True, must_be_faster=False) == Verdict(half=False)


def test_a_trial_passes_a_device_that_is_right_and_faster(monkeypatch):
    """The CPU's kernels stand in for the GPU, and a clock that they alone do not advance for its speed."""
    on_gpu = CPU_KERNELS.prepare(method := load_method("itsrn-fast"), False)
    monkeypatch.setattr(trial, "_times", lambda make, *_: trial.Times(*[0.01 if make is on_gpu else 0.1] * 3))
    gpu = replace(VULKAN, prepare=lambda *_: on_gpu)
    assert trial.judge(gpu, method, half=True, must_be_faster=True) == Verdict(half=True)
