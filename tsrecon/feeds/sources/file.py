"""A file on this machine."""

import os
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.errors import FeedError
from tsrecon.feeds.cells import read_only
from tsrecon.feeds.sources.base import ByteSource
from tsrecon.feeds.sources.bus_errors import ending_on_bus_error

_named: ContextVar[list["FileSource"] | None] = ContextVar("named", default=None)


@contextmanager
def mapping_files() -> Iterator[None]:
    """Files that are named in this block are mapped into memory for whole passes, which spares copying them.

    A read past the end of a mapped file that has been cut short cannot be resumed, and ends the process with status 2.
    So this is for one that does nothing but one audit.
    """
    named: list[FileSource] = []
    token = _named.set(named)
    try:
        with ending_on_bus_error(lambda: _why_unreadable(named)):
            yield
    finally:
        _named.reset(token)


def _why_unreadable(sources: Iterable["FileSource"]) -> str:
    for source in list(sources):
        try:
            source.open().close()
        except FeedError as error:
            return error.message
    return "a file could not be read to its end. Check its disk, and the room left in TMPDIR, and audit it again."


@dataclass(frozen=True, eq=False)
class FileSource(ByteSource):
    """A file that is read in place. It is refused once its size or time differs from when it was first opened."""

    path: Path
    is_mapped: bool = field(default_factory=lambda: _named.get() is not None, kw_only=True)

    def __post_init__(self) -> None:
        if (named := _named.get()) is not None:
            named.append(self)

    @property
    def identity(self) -> Hashable:
        return os.path.realpath(self.path)

    @property
    def content_key(self) -> Hashable:
        status = self.path.stat()
        return self.identity, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    @property
    def local_path(self) -> Path:
        return self.path

    @property
    def location(self) -> Path:
        return Path(os.path.abspath(self.path))

    def open(self) -> BinaryIO:
        try:
            if self.path.exists() and not self.path.is_file():
                raise FeedError(self.name, "this is not a file that can be read. Check the path, and its permissions.")
            file = self.path.open("rb")
        except OSError as error:
            raise FeedError(self.name, f"the file cannot be opened ({error.strerror}).") from error
        status = os.fstat(file.fileno())
        version = (status.st_size, status.st_mtime_ns)
        if self.__dict__.setdefault("_version", version) != version:
            file.close()
            raise self._changed()
        return file

    def view(self, offset: int, size: int) -> Array:
        with self.open() as file:
            # A private mapping, since some mounted file systems allow no other.
            return read_only(np.asarray(np.memmap(file, np.uint8, "c", offset, size)))

    @property
    def copies_pieces(self) -> bool:
        return not self.is_mapped

    def piece(self, offset: int, size: int) -> Array:
        if self.is_mapped:
            return self.view(offset, size)
        with self.open() as file:
            file.seek(offset)
            data = file.read(size)
        if len(data) < size:
            raise self._changed()
        return np.frombuffer(data, np.uint8)

    def _changed(self) -> FeedError:
        return FeedError(self.name, "the file has changed since it was read. Audit it again.")
