"""Keeps the GPU's compiled kernels from one run to the next."""

import io
import shutil
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

from engine import disk_cache
from engine.sources import source_digest


class KernelCache:
    """Quadrants trusts the files in its cache folder, so it gets a private folder, unpacked from a checked archive."""

    def __init__(self, device_name: str) -> None:
        self._name = f"kernels for {device_name}"
        self._version = f"{source_digest('engine.backends.gpu.painter')} {version('quadrants')}"
        self.folder = tempfile.mkdtemp(prefix="crispzoom-kernels-")
        if kept := disk_cache.recall(self._name, self._version):
            zipfile.ZipFile(io.BytesIO(kept)).extractall(self.folder)
        self._kept_files = self._files()

    def close(self) -> None:
        """Keep any new kernels that Quadrants has written, which it does as it shuts down, and remove the folder."""
        if (files := self._files()) - self._kept_files:
            with zipfile.ZipFile(archive := io.BytesIO(), "w") as writer:
                for file in files:
                    writer.write(file, file.relative_to(self.folder))
            disk_cache.keep(self._name, self._version, archive.getvalue())
        shutil.rmtree(self.folder, ignore_errors=True)

    def _files(self) -> set[Path]:
        return {path for path in Path(self.folder).rglob("*") if path.is_file()}
