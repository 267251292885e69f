"""Input files, each kept once under its SHA-256. No name that a user chose is ever part of a path."""

import hashlib
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from tsrecon.feeds.sources import FileSource
from tsrecon.store.database import StoreError, make_private_folder

_BLOCK_BYTES = 4 * 2**20
_ABANDONED_SECONDS = 3_600


class InputFolder:
    """The stored inputs. Copying needs no lock. `place`, `discard` and `sweep` need the database's write lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "inputs"

    def path(self, sha256: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{64}", sha256):
            raise StoreError(f"{sha256!r} is not a SHA-256, so the saved run is damaged.")
        return self.folder / sha256

    def is_whole(self, sha256: str) -> bool:
        path = self.path(sha256)
        return path.is_file() and FileSource(sha256, path).sha256 == sha256

    @contextmanager
    def copied(self, file: IO[bytes], sha256: str, name: str) -> Iterator[Path]:
        """A private copy that has reached the disk, and is gone afterwards unless it was placed."""
        make_private_folder(self.folder.parent)
        make_private_folder(self.folder)
        handle, partial = tempfile.mkstemp(".part", dir=self.folder)
        try:
            digest = hashlib.sha256()
            with open(handle, "wb") as copy:
                while block := file.read(_BLOCK_BYTES):
                    digest.update(block)
                    copy.write(block)
                copy.flush()
                os.fsync(handle)
            if digest.hexdigest() != sha256:
                raise StoreError(f"{name} has changed since it was audited, so nothing was saved. Audit it again.")
            yield Path(partial)
        finally:
            Path(partial).unlink(missing_ok=True)

    def place(self, copy: Path, sha256: str) -> None:
        copy.replace(self.path(sha256))
        if os.name == "posix":
            handle = os.open(self.folder, os.O_RDONLY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)

    def discard(self, sha256: str) -> None:
        self.path(sha256).unlink(missing_ok=True)

    def sweep(self) -> None:
        """Delete the copies that killed processes left."""
        for partial in self.folder.glob("*.part"):
            with suppress(FileNotFoundError):
                if time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS:
                    partial.unlink()
