"""A tape, with everything that has been measured on it so far."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from tsrecon.engine.kernels import SMALL_ROWS, compiling
from tsrecon.settings.subset import Subsets
from tsrecon.tape import Tape

Measure = TypeVar("Measure")
Arguments = ParamSpec("Arguments")

KEPT_VARIANTS = 64


class _Kept:
    def __init__(self) -> None:
        self.lock, self.is_made = threading.Lock(), False
        self.value: Any = None


class JoinedSymbol(NamedTuple):
    """The `spelling` of some vendors, which was taken as `symbol` because `matched` of their ticks did."""

    vendors: tuple[str, ...]
    spelling: str
    symbol: str
    matched: int


class Run:
    """A tape, with everything that has been measured on it so far.

    A measure must not keep the run, only its tape: without a cycle, memory and scratch files go with the report.
    """

    def __init__(
        self, tape: Tape, *, match: str, subsets: Subsets = (), joined_symbols: tuple[JoinedSymbol, ...] = ()
    ) -> None:
        """`match` and `subsets` are the settings that matching heeds."""
        self.tape, self.match, self.subsets, self.joined_symbols = tape, match, subsets, joined_symbols
        self._measures: dict[Hashable, dict[Hashable, _Kept]] = {}
        self._lock = threading.Lock()

    def once(
        self,
        measure: Callable[Concatenate["Run", Arguments], Measure],
        *args: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Measure:
        """`measure(run, *args)`, computed the first time that it is asked for. Other threads that ask wait for it."""
        key = (args, tuple(named.items()))
        with self._lock:
            variants = self._measures.setdefault(measure, {})
            kept = variants.setdefault(key, _Kept())
            if len(variants) > KEPT_VARIANTS:
                del variants[next(iter(variants))]
        with kept.lock, compiling(self.tape.ticks > SMALL_ROWS or None):
            if not kept.is_made:
                kept.value, kept.is_made = measure(self, *args, **named), True
            return kept.value
