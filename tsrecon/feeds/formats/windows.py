"""Go through a stream of text in pieces that end where its rows or records do."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Spool
from tsrecon.feeds.cells import read_only
from tsrecon.feeds.formats.streams import Stream

KEPT_FILE_BYTES = 32 * 2**20
"""A plain file up to this size is kept with the run. A larger one is read again in place when its rows are wanted."""
_TAIL_BYTES = 2**11
_READ_BYTES = 2**20
"""The allocator reuses blocks of this size. Each larger one would be fresh pages."""


class Window:
    """A stream's bytes from `offset` on, a piece at a time. What a reader leaves of one piece starts the next."""

    def __init__(self, stream: Stream, *, offset: int, size: int) -> None:
        self.offset, self._stream, self._size = offset, stream, size
        self._used = 0

    def use(self, count: int) -> None:
        """Mark the first `count` bytes of the latest piece as done with."""
        self._used = count

    def __iter__(self) -> Iterator[tuple[Array, bool]]:
        """Each piece, and whether it is the last. Do not write to it, nor keep it unless the stream has layers."""
        return self._unpacked() if self._stream.layers else self._in_place()

    def _in_place(self) -> Iterator[tuple[Array, bool]]:
        source, wanted, is_last = self._stream.source, self._size, False
        while not is_last:
            size = min(wanted, source.size - self.offset)
            is_last = size < wanted
            yield source.piece(self.offset, size) if size > 0 else np.frombuffer(b"", np.uint8), is_last
            self.offset += self._used
            wanted = self._size if self._used else wanted + self._size

    def _unpacked(self) -> Iterator[tuple[Array, bool]]:
        with self._stream.open() as file:
            file.read(self.offset)
            data, is_last = np.zeros(0, np.uint8), False
            while not is_last:
                rest = data[self._used :]
                data = np.empty(len(rest) + self._size, np.uint8)
                data[: len(rest)] = rest
                size = _fill(data[len(rest) :], file)
                is_last = size < self._size
                # A short last piece must not keep a whole piece's memory.
                data = read_only(data[: len(rest) + size].copy() if is_last else data)
                yield data, is_last
                self.offset += self._used

    def loader(self, used: Array, spool: Spool) -> Callable[[], Array]:
        """What gives the start of the latest piece again later."""
        stream = self._stream
        if stream.layers:
            return spool.put(used).view
        if len(used) and (stream.size > KEPT_FILE_BYTES or stream.source.is_in_memory):
            return partial(stream.source.view, self.offset, len(used))
        return spool.put(used if stream.source.copies_pieces else read_only(used.copy())).view


def _fill(buffer: Array, file: BinaryIO) -> int:
    """Read into a buffer until it is full or the file ends, and return how many bytes were read."""
    size = 0
    while data := file.read(min(_READ_BYTES, len(buffer) - size)):
        buffer[size : size + len(data)] = np.frombuffer(data, np.uint8)
        size += len(data)
    return size


def tail_with(data: Array, breaks: int, *, of: bytes = b"\n\r") -> bytes:
    """An end of `data` that holds over `breaks` line breaks of one kind, or else all of it."""
    size = _TAIL_BYTES
    while True:
        tail = data[-size:].tobytes()
        if size >= len(data) or max(map(tail.count, of)) > breaks:
            return tail
        size *= 8


def line_start(data: Array, *, after: bytes = b"\n\r") -> int:
    """Where the last line of the text starts."""
    tail = tail_with(data, 0, of=after)
    return len(data) - len(tail) + max(map(tail.rfind, after)) + 1
