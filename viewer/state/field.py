"""Fields are typed attributes that emit a Qt signal when they change."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, Self, TypeVar, overload

from PySide6.QtCore import QObject, Signal

Value = TypeVar("Value")


class Observable(QObject):
    """An observable is an object that has `Field`s. Only the GUI thread may use it."""

    changed = Signal()
    """One or more of the fields changed. This follows their own signals."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._values: dict[str, Any] = {}
        self._unannounced: list[str] = []
        self._batch_depth = 0

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Hold the signals back until the block ends, so that no listener sees half of a change."""
        self._batch_depth += 1
        try:
            yield
        finally:
            self._batch_depth -= 1
            if not self._batch_depth and self._unannounced:
                names, self._unannounced = self._unannounced, []
                for name in dict.fromkeys(names):
                    getattr(self, f"{name}_changed").emit()
                self.changed.emit()


class Field(Generic[Value]):
    """A field is an attribute of an `Observable`. Giving the field `name` a new value emits the signal `name_changed`.

    The class declares that signal beside the field. Values are replaced, and never changed in place.
    """

    def __init__(self, default: Value) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        if not hasattr(owner, f"{name}_changed"):
            raise TypeError(f"{owner.__name__}.{name} needs a signal called {name}_changed")
        self._name = name

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...

    @overload
    def __get__(self, instance: Observable, owner: type | None = None) -> Value: ...

    def __get__(self, instance: Observable | None, owner: type | None = None) -> Self | Value:
        return self if instance is None else instance._values.get(self._name, self._default)

    def __set__(self, instance: Observable, value: Value) -> None:
        if value != self.__get__(instance):
            with instance.batch():
                instance._values[self._name] = value
                instance._unannounced.append(self._name)
