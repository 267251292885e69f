"""The bytes of a table, which may lie inside a source: compressed, or as a member of an archive."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, BinaryIO

from tsrecon.errors import FeedError, TsreconError
from tsrecon.feeds.limits import MAX_UNPACKED_BYTES
from tsrecon.feeds.sources import ByteSource

CHUNK_BYTES = 8 * 2**20
Unwrap = Callable[[Any], Any]


@dataclass(frozen=True)
class Stream:
    """The bytes of one table, and how to unwrap them from their source.

    Each of `layers` turns one file object into the next. `limit` bounds what they yield, and `size` guesses it.
    """

    source: ByteSource
    name: str
    size: int
    layers: tuple[Unwrap, ...] = ()
    limit: int | None = None

    @contextmanager
    def open(self) -> Iterator[Any]:
        """A file whose `read(n)` gives fewer than n bytes only at the end."""
        with self.source.open() as file:
            try:
                inner: Any = file
                for unwrap in self.layers:
                    inner = unwrap(inner)
                yield inner if self.limit is None else _Bounded(inner, self.name, self.limit)
            except (TsreconError, MemoryError):
                raise
            except Exception as error:
                raise cut_short(self.name, str(error)) from error

    def head(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def whole(self) -> bytes:
        """All the stream's bytes, for a container that cannot be read from front to back."""
        with replace(self, limit=min(self.limit or MAX_UNPACKED_BYTES, MAX_UNPACKED_BYTES)).open() as file:
            return b"".join(iter(partial(file.read, CHUNK_BYTES), b""))

    def through(self, unwrap: Unwrap, **changes: Any) -> "Stream":
        return replace(self, layers=(*self.layers, unwrap), **changes)

    def decoded(self, encoding: str) -> "Stream":
        """The stream's text in this encoding, as a stream of UTF-8."""

        def pieces(file: BinaryIO) -> Iterator[bytes]:
            return map(str.encode, iter(partial(io.TextIOWrapper(file, encoding, newline="").read, 2**16), ""))

        return self.through(lambda file: joined(pieces(file)))


@dataclass
class _Bounded:
    file: BinaryIO
    name: str
    limit: int
    total: int = 0

    def read(self, size: int) -> bytes:
        data = self.file.read(size)
        self.total += len(data)
        if self.total > self.limit:
            raise too_large(self.name, self.limit)
        return data


def cut_short(name: str, reason: str) -> FeedError:
    return FeedError(name, f"the file cannot be read to its end ({reason}). Fetch it again.")


def too_large(name: str, limit: int) -> FeedError:
    return FeedError(name, f"it expands to over {limit // 10**6:,} MB, the limit for it. Unpack it, and give the data.")


def joined(pieces: Iterator[bytes]) -> io.BufferedReader:
    """A file that reads as these pieces, one after another."""
    return io.BufferedReader(_Pieces(pieces))


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = filter(None, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(data), len(buffer))
        buffer[:size], self._rest = data[:size], data[size:]
        return size
