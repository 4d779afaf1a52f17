"""Holds how the set's list is sorted, and whose lead over whom it shows."""

from PySide6.QtCore import QObject, Signal

from engine import methods
from viewer.state.field import Field, Observable
from viewer.state.state import State

BY_NAME, BY_LEAD = "name", "lead"


class Ranking(Observable):
    chosen_lead = Field[tuple[str, str] | None](None)
    chosen_lead_changed = Signal()

    sort_key = Field(BY_NAME)
    """The list is sorted by `BY_NAME`, by `BY_LEAD`, or by the scores of the method that is named here."""
    sort_key_changed = Signal()

    descending = Field(False)
    descending_changed = Signal()

    by_ssim = Field(False)
    """Whether the list shows SSIM instead of PSNR."""
    by_ssim_changed = Signal()

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state

    @property
    def methods(self) -> list[str]:
        """These methods are listed. A lone result image belongs to one image, and is not among them."""
        state = self._state
        return [column for column in state.columns if column in state.folders or not state.is_ready_made(column)]

    @property
    def lead(self) -> tuple[str, str]:
        """This is the leader and its rival. Unless two were chosen, it is the user's first method over bicubic."""
        listed = self.methods
        if self.chosen_lead and set(self.chosen_lead) <= set(listed):
            return self.chosen_lead
        return next((method for method in listed if method not in methods.BUILT_IN), listed[-1]), "bicubic"

    def sort_by(self, key: str) -> None:
        """Sort names upward and numbers downward, or turn the order round if the list is sorted by this already."""
        with self.batch():
            self.descending = not self.descending if key == self.sort_key else key != BY_NAME
            self.sort_key = key

    def sort_by_lead(self, leader: str, rival: str) -> None:
        with self.batch():
            self.chosen_lead, self.sort_key, self.descending = (leader, rival), BY_LEAD, True
