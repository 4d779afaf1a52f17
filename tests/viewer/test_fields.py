from PySide6.QtCore import Signal

from viewer.state.field import Field, Observable


class Box(Observable):
    width = Field(1)
    width_changed = Signal()
    height = Field(1)
    height_changed = Signal()


def listen(box):
    heard = []
    for name in ("width_changed", "height_changed", "changed"):
        getattr(box, name).connect(lambda name=name: heard.append((name, box.width, box.height)))
    return heard


def test_a_field_signals_only_a_real_change_and_only_its_own_object():
    heard, other = listen(box := Box()), Box()
    box.width = 1
    other.height = 5
    box.width = 2
    assert heard == [("width_changed", 2, 1), ("changed", 2, 1)]


def test_no_listener_sees_half_of_a_batch():
    heard = listen(box := Box())
    with box.batch():
        box.width = 2
        box.height = 3
        box.width = 4
    assert heard == [("width_changed", 4, 3), ("height_changed", 4, 3), ("changed", 4, 3)]
