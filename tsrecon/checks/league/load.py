"""The message rate: how many of the league's events have their earliest stamp in one window of the clock."""

from dataclasses import dataclass

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, unsigned

_WINDOW_NS = 100_000_000
_MAX_WINDOWS = 2**23
"""That covers nine days. A longer run takes windows that are ten, or a hundred, times as wide."""
WINNER_BITS = 7
"""A race's *cell* has its winner in its lowest `WINNER_BITS` bits, and its window above them."""
BANDS = 32
"""Band `n` holds the windows with from 2**n events to one short of twice that."""


@dataclass(frozen=True)
class RateWindows:
    """`count` windows of `width_ns` each. Window 0 is number `first`, counted from 1970."""

    width_ns: int
    first: int
    count: int

    @classmethod
    def spanning(cls, first_ns: int, last_ns: int) -> "RateWindows":
        width_ns = _WINDOW_NS
        while last_ns - first_ns > width_ns * _MAX_WINDOWS:
            width_ns *= 10
        return cls(width_ns=width_ns, first=first_ns // width_ns, count=last_ns // width_ns - first_ns // width_ns + 1)

    def index(self, ns: Array) -> Array:
        """Each stamp's window. A stray stamp goes in the first or the last."""
        windows = np.empty(len(ns), np.int32)
        _find_windows(len(ns), ns, self.width_ns // _WINDOW_NS, self.first, self.count - 1, windows)
        return windows


def bands_of(events: Array) -> Array:
    """The band of each window, given its count of events. An empty one has −1."""
    return (np.frexp(events)[1] - 1).astype(np.int8)


def band_in_words(band: int) -> str:
    return f"{2**band:,}–{2 ** (band + 1) - 1:,}" if band else "1"


@kernel
def _find_windows(count: int, ns: Array, scale: int, first: int, last: int, windows: Array) -> None:
    """A window is `scale` times `_WINDOW_NS` wide. Dividing by a constant takes a quarter of the time."""
    for row in range(count):
        window = at(ns, row) // _WINDOW_NS
        windows[row] = min(max((window if scale == 1 else window // scale) - first, 0), last)


@kernel
def count_events(count: int, cells: Array, events: Array) -> None:
    for race in range(count):
        events[unsigned(at(cells, race) >> WINNER_BITS)] += 1


@kernel
def count_wins(count: int, cells: Array, bands: Array, wins: Array) -> None:
    for race in range(count):
        cell = at(cells, race)
        wins[unsigned(at(bands, cell >> WINNER_BITS)), cell & (1 << WINNER_BITS) - 1] += 1
