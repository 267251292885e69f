"""A column of few distinct texts."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count
from typing import TYPE_CHECKING

import numpy as np

from tsrecon.engine.kernels import Array

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Categorical:
    """A text for each row, as codes into sorted names."""

    codes: Array
    names: tuple[str, ...]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Categorical":
        column = GrowingColumn()
        column.extend(texts)
        return column.finished()

    @property
    def code_of(self) -> Mapping[str, int]:
        return _Codes(self.names)

    @cached_property
    def series(self) -> "pl.Series":
        import polars as pl

        return pl.Series(self.names, dtype=pl.String).gather(self.codes)

    def texts(self, rows: Array) -> Array:
        return np.array(self.names, object)[self.codes[rows]]

    def part(self, rows: range) -> "Categorical":
        """Some neighbouring rows, with only the names that they use."""
        codes = self.codes[rows.start : rows.stop]
        is_used = np.bincount(codes) > 0
        return Categorical(is_used.cumsum(dtype=np.int32)[codes] - 1, tuple(compress(self.names, is_used)))


class _Codes(Mapping[str, int]):
    """Each name's code, by binary search. A dict of half a million names would take far more room than they do."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    def __getitem__(self, name: str) -> int:
        code = bisect_left(self._names, name)
        if code == len(self._names) or self._names[code] != name:
            raise KeyError(name)
        return code

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class GrowingColumn:
    """Builds a `Categorical`, keeping each text once however many rows have it."""

    def __init__(self) -> None:
        self._code_of = defaultdict[str, int](count().__next__)
        self._codes = array("i")

    def __len__(self) -> int:
        return len(self._codes)

    def extend(self, texts: Iterable[str]) -> None:
        self._codes.extend(map(self._code_of.__getitem__, texts))

    def finished(self) -> Categorical:
        names = sorted(self._code_of)
        if len(names) == 1:
            return Categorical(np.zeros(len(self), np.int32), tuple(names))
        ranks = np.empty(len(names), np.int32)
        ranks[np.fromiter(map(self._code_of.__getitem__, names), np.int32, len(names))] = np.arange(len(names))
        return Categorical(ranks[np.frombuffer(self._codes, np.intc)], tuple(names))
