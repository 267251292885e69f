"""Arrays kept in memory while a budget lasts, and in a scratch file after that.

The budget is shared by every run in the process. The scratch file has no name, so the system reclaims it however
the process ends; while the process lives, it goes with the last array that it holds.
"""

import math
import tempfile
import threading
import weakref
from dataclasses import dataclass, replace
from typing import IO, Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from tsrecon.engine.kernels import Array
from tsrecon.errors import TsreconError
from tsrecon.messages import setting

HELD_SHARE, WORKING_SHARE = 0.7, 0.15
"""Of the budget, for what is kept and for one large table being made. The rest is for what the threads work on."""
_ARENA_BYTES = 32 * 2**20
_INTEGERS = [(np.dtype(code), np.iinfo(code).min, np.iinfo(code).max) for code in ("u1", "i1", "u2", "i4", "u4", "i8")]

Owner = TypeVar("Owner")


class SpooledArray:
    """An array in a spool. Do not write to what `read` or `view` returns."""

    only_value: int | None = None
    """Where it is known to be one value many times."""

    def __init__(self, array: Array) -> None:
        self._array = array

    def __len__(self) -> int:
        return len(self._array)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._array.dtype

    @property
    def narrow(self) -> "SpooledArray":
        """The same values in the smallest type that holds them, which is for copying them and not for arithmetic."""
        return self

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        return self._array[start:stop]

    def take(self, rows: Array | slice) -> Array:
        """A few scattered values, without reading all of them."""
        return self.view()[rows]

    def view(self) -> Array:
        """The array for a binary search, or for bytes that are looked at here and there."""
        return self._array


@dataclass(eq=False)
class _Narrowed(SpooledArray):
    """Integers in frame-of-reference encoding.

    Each value is kept less the `offset`, and without the `shift` low bits that are then zero in all.

    `narrowest` is the smallest type that holds the values themselves.
    """

    kept: SpooledArray
    wide: np.dtype[Any]
    narrowest: np.dtype[Any]
    offset: int = 0
    shift: int = 0

    def __len__(self) -> int:
        return len(self.kept)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.wide

    @property
    def narrow(self) -> SpooledArray:
        return replace(self, wide=self.narrowest) if self.offset or self.shift else self.kept

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        return self._widened(self.kept.read(start, stop))

    def take(self, rows: Array | slice) -> Array:
        return self._widened(self.kept.take(rows))

    def view(self) -> Array:
        return self.read()

    def _widened(self, kept: Array) -> Array:
        values = kept.astype(self.wide)
        if self.shift:
            values <<= self.shift
        if self.offset:
            values += self.offset
        return values


class _Repeated(SpooledArray):
    def __init__(self, value: int, count: int, dtype: DTypeLike) -> None:
        self.only_value, self._array = value, np.broadcast_to(np.array(value, dtype), count)

    @property
    def narrow(self) -> SpooledArray:
        value = int(self.only_value or 0)
        return _Repeated(value, len(self), _narrowest(value, value))

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        return self._array[start:stop].copy()

    def take(self, rows: Array | slice) -> Array:
        return self._array[rows].copy()

    def view(self) -> Array:
        return self.read()


def repeated(value: int, count: int, dtype: DTypeLike = np.int64) -> SpooledArray:
    """One value many times, which takes no room."""
    return _Repeated(value, count, dtype)


def _narrowest(low: int, high: int) -> np.dtype[Any]:
    return next(dtype for dtype, lowest, highest in _INTEGERS if lowest <= low and high <= highest)


class _Spilled(SpooledArray):
    def __init__(self, spool: "Spool", file: IO[bytes], offset: int, like: Array) -> None:
        self._spool, self._file, self._offset = spool, file, offset
        self._shape, self._dtype = like.shape, like.dtype

    def __len__(self) -> int:
        return self._shape[0]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        start, stop, _ = slice(start, stop).indices(len(self))
        array = np.empty((stop - start, *self._shape[1:]), self._dtype)
        with self._spool.lock:
            self._file.seek(self._offset + start * math.prod(self._shape[1:]) * self._dtype.itemsize)
            self._file.readinto(array.reshape(-1).view(np.uint8))  # type: ignore[attr-defined]
        return array

    def view(self) -> Array:
        with self._spool.lock:
            return np.asarray(np.memmap(self._file, self._dtype, "c", self._offset, self._shape))


class Spool:
    _in_memory: ClassVar[int] = 0
    _accounts: ClassVar[threading.RLock] = threading.RLock()

    def __init__(self, memory_bytes: int) -> None:
        self.memory_bytes = memory_bytes
        self.spilled_bytes = 0
        self.lock = threading.Lock()
        self._file: IO[bytes] | None = None
        self._bytes_in_memory = 0
        self._arena = np.zeros(0, np.uint8)

    @property
    def free_bytes(self) -> float:
        """How much more can be kept in memory."""
        return max(self.memory_bytes * HELD_SHARE - Spool._in_memory, 0)

    def put(self, array: Array, dtype: DTypeLike | None = None) -> SpooledArray:
        """Keep an array, in memory or in the scratch file. Any `dtype` to keep it as must hold all its values."""
        dtype = array.dtype if dtype is None else np.dtype(dtype)
        if array.size * dtype.itemsize <= self.free_bytes or dtype.hasobject:
            return self._keep_in_memory(array, dtype)
        with self.lock:
            try:
                return self._spill(np.ascontiguousarray(array, dtype))
            except OSError as error:
                raise TsreconError(
                    f"Scratch space in {tempfile.gettempdir()} failed ({error.strerror}). Free some, point TMPDIR at "
                    f"a larger disk, or raise {setting('memory')}."
                ) from error

    def put_narrow(self, integers: Array, *, shared_bits: int = 0) -> SpooledArray:
        """Keep a column in the fewest bytes that hold its values. They come back in their own type.

        `shared_bits` are low bits that are often the same in all of them.
        """
        low, high = (int(integers.min()), int(integers.max())) if len(integers) else (0, 0)
        if low == high:
            return repeated(low, len(integers), integers.dtype)
        dtype, closer = _narrowest(low, high), _narrowest(0, min(high - low >> shared_bits, 2**32))
        if integers.dtype == np.int64 and closer.itemsize < dtype.itemsize:
            over = integers - low
            if not np.bitwise_or.reduce(over) % 2**shared_bits:
                over >>= shared_bits
                kept = self.put(over, closer)
                return _Narrowed(kept, wide=integers.dtype, narrowest=dtype, offset=low, shift=shared_bits)
        if dtype.itemsize >= integers.itemsize:
            return self.put(integers)
        return _Narrowed(self.put(integers, dtype), wide=integers.dtype, narrowest=dtype)

    def _keep_in_memory(self, array: Array, dtype: np.dtype[Any]) -> SpooledArray:
        """Keep an array in memory, and count it against the budget.

        Past its first few megabytes a spool packs arrays into arenas, whose large pages are cheaper to get.
        """
        size = array.size * dtype.itemsize
        self._bytes_in_memory += size
        is_new = array.base is None or dtype != array.dtype
        is_packed = is_new and not dtype.hasobject and 0 < size <= _ARENA_BYTES // 8
        if not is_packed or self._bytes_in_memory < _ARENA_BYTES or self.memory_bytes < 16 * _ARENA_BYTES:
            return Spool._charged(SpooledArray(np.ascontiguousarray(array, dtype)), size)
        with self.lock:
            if len(self._arena) < size:
                self._arena = Spool._charged(np.empty(_ARENA_BYTES, np.uint8), _ARENA_BYTES)
            place, self._arena = self._arena[:size], self._arena[-(-size // 64) * 64 :]
        packed = place.view(dtype).reshape(array.shape)
        packed[:] = array
        return SpooledArray(packed)

    def _spill(self, array: Array) -> SpooledArray:
        if self._file is None:
            self._file = tempfile.TemporaryFile(prefix="tsrecon-")  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        offset = self._file.seek(self.spilled_bytes)
        self._file.write(array.data)
        self._file.flush()
        self.spilled_bytes += -(-array.nbytes // 8) * 8
        return _Spilled(self, self._file, offset, array)

    @classmethod
    def _charged(cls, owner: Owner, size: int) -> Owner:
        """Count `size` against the budget for as long as `owner` lives."""
        cls._account(size)
        weakref.finalize(owner, cls._account, -size).atexit = False
        return owner

    @classmethod
    def _account(cls, change: int) -> None:
        with cls._accounts:
            cls._in_memory += change
