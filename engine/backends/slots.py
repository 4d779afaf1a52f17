"""Shares out working memory among the feature maps of a list of layers."""

from collections.abc import Mapping, Sequence
from typing import Protocol, Self, TypeVar


class Reads(Protocol):
    @property
    def inputs(self) -> tuple[Self, ...]: ...


Step = TypeVar("Step", bound=Reads)
Lifetime = tuple[int, int]


def lifetimes(steps: Sequence[Step], times: Sequence[int] = ()) -> dict[Step, Lifetime]:
    """Find when each step's output is written and last read. Unless `times` says otherwise, steps run one at a time."""
    spans = dict[Step, Lifetime]()
    for step, time in zip(steps, times or range(len(steps)), strict=True):
        spans[step] = time, time + (step is steps[-1])  # The result is read afterwards.
        spans |= {source: (spans[source][0], time) for source in step.inputs}
    return spans


def assign_slots(spans: Mapping[Step, Lifetime]) -> dict[Step, int]:
    """Give each output, in order, the lowest slot that holds nothing which is still needed."""
    slots, busy_until = dict[Step, int](), dict[int, int]()
    for step, (written, last_read) in spans.items():
        slots[step] = next((slot for slot, time in busy_until.items() if time < written), len(busy_until))
        busy_until[slots[step]] = last_read
    return slots
