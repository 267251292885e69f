"""Sources that can be read only once, or only slowly. Their bytes are copied to a scratch file, and read from there."""

import tempfile
import threading
import weakref
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from tsrecon.engine.kernels import Array
from tsrecon.errors import FeedError, TsreconError
from tsrecon.feeds.sources.base import ByteSource
from tsrecon.feeds.sources.file import FileSource


class ScratchCopy:
    """A private file that is written once, and deleted with the last source that holds it.

    It has a name, unlike a spool's, because a run may hold more copies than a process may keep open files.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._file: FileSource | None = None
        self._failure: TsreconError | None = None

    def __reduce__(self) -> tuple[type["ScratchCopy"], tuple[()]]:
        """Another process cannot use this one's file, so it gets a copy that is still to be written."""
        return ScratchCopy, ()

    def file(self, name: str, write: Callable[[BinaryIO], None]) -> FileSource:
        """The copy, which `write` fills at the first call.

        A failed `write` is never tried again: a second try on a pipe would give only the rest, as if it were all.
        """
        with self._lock:
            if self._file is None:
                if self._failure:
                    raise self._failure
                self._failure = FeedError(name, "reading it was interrupted. Give it again from its start.")
                try:
                    self._file = FileSource(name, self._written(name, write), is_mapped=True)
                except TsreconError as error:
                    self._failure = error
                    raise
            return self._file

    def _written(self, name: str, write: Callable[[BinaryIO], None]) -> Path:
        try:
            handle, path = tempfile.mkstemp(prefix="tsrecon-input-")
            weakref.finalize(self, Path(path).unlink, missing_ok=True)
            with open(handle, "wb") as file:
                write(file)
        except OSError as error:
            fix = "Free some space, or point TMPDIR at a larger disk."
            raise FeedError(
                name, f"it cannot be copied to {tempfile.gettempdir()} ({error.strerror}). {fix}"
            ) from error
        return Path(path)


@dataclass(frozen=True, eq=False)
class CopiedSource(ByteSource):
    """A source that is read from a scratch copy. A subclass needs only `write_to` and `identity`."""

    copy: ScratchCopy = field(default_factory=ScratchCopy, kw_only=True, repr=False)

    @abstractmethod
    def write_to(self, file: BinaryIO) -> None:
        """Write all of its bytes, or raise `FeedError`."""

    def fetch(self) -> FileSource:
        """The copy, which is made at the first call."""
        return self.copy.file(self.name, self.write_to)

    def open(self) -> BinaryIO:
        return self.fetch().open()

    def view(self, offset: int, size: int) -> Array:
        return self.fetch().view(offset, size)
