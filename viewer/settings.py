"""Remembers paths, the layout and choices between runs. It never holds pixels."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

FORMAT_VERSION = 1
_RECENT_KEPT = 10


class Settings:
    def __init__(self, path: Path) -> None:
        self._store = QSettings(str(path), QSettings.Format.IniFormat)

    def text(self, key: str, default: str) -> str:
        value = self._store.value(key)
        return value if isinstance(value, str) else default

    def flag(self, key: str, default: bool) -> bool:
        return bool(self._store.value(key, default, bool))

    def number(self, key: str, default: float) -> float:
        """Return a stored number that is above 0, or else the default."""
        try:
            value = float(str(self._store.value(key)))
        except ValueError:
            return default
        return value if 0 < value < 1e9 else default

    def blob(self, key: str) -> QByteArray:
        value = self._store.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def put(self, **values: object) -> None:
        for key, value in (values | {"format": FORMAT_VERSION}).items():
            self._store.setValue(key, value)
        self._store.sync()

    @property
    def recent(self) -> list[Path]:
        names = self._store.value("recent", [], list)
        return [Path(name) for name in names if isinstance(name, str) and name] if isinstance(names, list) else []

    @property
    def recent_folder(self) -> Path:
        """File dialogs start in this folder."""
        return next((path.parent for path in self.recent if path.parent.is_dir()), Path.cwd())

    def add_recent(self, path: Path) -> None:
        self.put(recent=list(map(str, dict.fromkeys([path, *self.recent])))[:_RECENT_KEPT])
