import numpy as np
import pytest

from engine.render.scrolling import scrolled_rows
from tests import pictures

PAGE = pictures.page(400, 300)


@pytest.mark.parametrize("rows", [0, 5, -38, 90])
def test_a_scroll_is_measured_beside_a_side_bar_that_stays(rows):
    before, after = PAGE[50:200], PAGE[50 + rows : 200 + rows].copy()
    after[:, :90] = before[:, :90]
    assert scrolled_rows(before, after) == rows


def test_another_page_and_a_blank_one_have_not_scrolled():
    assert scrolled_rows(PAGE, pictures.page(400, 300, seed=1)) == 0
    assert scrolled_rows(PAGE, np.zeros_like(PAGE)) == 0
