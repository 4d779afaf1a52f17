"""Shares out working memory among the feature maps of a list of layers."""

from collections.abc import Sequence
from typing import Protocol, Self, TypeVar


class Reads(Protocol):
    @property
    def inputs(self) -> tuple[Self, ...]: ...


Step = TypeVar("Step", bound=Reads)


def assign_slots(steps: Sequence[Step]) -> dict[Step, int]:
    """Give each step's output the lowest slot that holds nothing which is still needed. The last step gets slot 0."""
    slots, live = dict[Step, int](), set[Step]()
    for step in reversed(steps):
        for needed in (step, *step.inputs):
            if needed not in live:
                slots[needed] = min(set(range(len(live) + 1)) - {slots[other] for other in live})
                live.add(needed)
        live.remove(step)
    return slots
