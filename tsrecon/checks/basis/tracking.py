"""The basis of a whole tape: every pair of feeds that quote one symbol, in the order of their stamps.

A *feed* here is one vendor's ticks of one symbol. Ticks with the same stamp all count as seen, and give a series one
sample, so feeds that agree to the nanosecond have a basis of zero. Ticks with stray stamps are left out.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import sqrt
from typing import NamedTuple

import numpy as np

from tsrecon.checks.basis.window import HELD, LAST, MEAN, SQUARES, STATE, add_sample, is_fresh, z_score
from tsrecon.checks.order.strays import Strays, is_among
from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.engine.workers import in_order
from tsrecon.errors import SettingError
from tsrecon.messages import setting
from tsrecon.symbology.symbols import of_canonical
from tsrecon.symbology.tables import DOLLARS
from tsrecon.tape import Block, Tape
from tsrecon.tape.prices import Prices, has_prices
from tsrecon.tape.time_windows import Window, time_windows

MAX_SERIES = 1_000_000
_WINDOW_TICKS = 200_000
_FEED_A, _FEED_B, _RING_START, _RING_LENGTH = range(4)
"""A series' two feeds, and where its window lies in the ring that holds every window."""


class SymbolFeed(NamedTuple):
    vendor: str
    symbol: str
    ticks: int


class FeedPair(NamedTuple):
    """Two feeds of one symbol. `quotes` is empty unless their currencies differ, as in `USDT against USD`."""

    a: SymbolFeed
    b: SymbolFeed
    quotes: str


def feed_pairs(tape: Tape) -> list[FeedPair]:
    lanes, ticks = tape.lanes, defaultdict[tuple[int, int], int](int)
    is_priced = np.array([has_prices(each.plan) for each in tape.inputs])[lanes.input] & (lanes.ticks > 0)
    columns = (column[is_priced].tolist() for column in (lanes.symbol.codes, lanes.vendor.codes, lanes.ticks))
    for symbol, vendor, count in zip(*columns, strict=True):
        ticks[symbol, vendor] += count
    groups = defaultdict[tuple[str, str], list[tuple[SymbolFeed, str]]](list)
    for (symbol, vendor), count in sorted(ticks.items()):
        name = lanes.symbol.names[symbol]
        parsed = of_canonical(name) if "/" in name else None
        feed = SymbolFeed(tape.vendors[vendor], name, count)
        if parsed and parsed.quote in DOLLARS:
            groups[parsed.base, parsed.asset_class].append((feed, parsed.quote))
        else:
            groups[name, ""].append((feed, ""))
    if sum(len(feeds) * (len(feeds) - 1) // 2 for feeds in groups.values()) > MAX_SERIES:
        raise SettingError(
            f"{setting('basis')}: there are over {MAX_SERIES:,} pairs of feeds. Choose symbols with {setting('only')}."
        )
    return [
        FeedPair(a, b, "" if quote_a == quote_b else f"{quote_a} against {quote_b}")
        for feeds in groups.values()
        for (a, quote_a), (b, quote_b) in combinations(sorted(feeds, key=lambda each: (each[1] == "USD", each[1])), 2)
    ]


class Tracker:
    """Walks the tape once. Afterwards `state` has each series' last window, and `counts` its samples."""

    def __init__(self, strays: Strays, series: Sequence[FeedPair], window: int, staleness_ns: int) -> None:
        tape = strays.tape
        self._strays, self._staleness_ns = strays, staleness_ns
        feeds: dict[tuple[str, str], int] = {}
        sides = [[feeds.setdefault((feed.vendor, feed.symbol), len(feeds)) for feed in (a, b)] for a, b, _ in series]
        ends = np.array(sides, np.int64).reshape(-1, 2)
        windows = np.array([min(window, each.a.ticks + each.b.ticks) for each in series], np.int64)
        self._table = np.column_stack([ends, windows.cumsum() - windows, windows])
        order = np.argsort(ends.ravel(), kind="stable")
        self._series, self._bounds = order // 2, ends.ravel()[order].searchsorted(np.arange(len(feeds) + 1))
        every = np.arange(len(tape.lanes))
        names = zip(tape.lanes.vendor.texts(every), tape.lanes.symbol.texts(every), strict=True)
        self._feed_of_lane = np.array([feeds.get(name, -1) for name in names], np.int32)
        self._ring = np.zeros(windows.sum())
        self._prices, self._seen_ns = np.full(len(feeds), np.nan), np.zeros(len(feeds), np.int64)
        self._sampled_ns = np.full(len(series), -(2**63))
        self.state, self.counts = np.zeros((len(series), STATE)), np.zeros(len(series), np.int64)

    def samples(self, beyond: float) -> Iterator[dict[str, Array]]:
        """In time order, the samples whose z-score is further than `beyond` from zero: all, if that is negative."""
        if not len(self.counts):
            return
        most = int(np.diff(self._bounds).max())
        for ns, feeds, prices, refs in _in_time_order(self._strays, self._feed_of_lane):
            found, values = np.empty((len(ns) * most, 2), np.int32), np.empty((len(ns) * most, 4))
            size = _track(
                len(ns),
                ns,
                feeds,
                prices,
                self._bounds,
                self._series,
                self._table,
                self._staleness_ns,
                float(beyond),
                self._prices,
                self._seen_ns,
                self._sampled_ns,
                self._ring,
                self.state,
                self.counts,
                found,
                values,
            )
            series, rows = found[:size].T
            figures = dict(zip(("basis", "mean", "deviation", "z"), values[:size].T, strict=True))
            yield {"series": series, "ref": refs[rows], "ns": ns[rows], **figures}


def _in_time_order(strays: Strays, feed_of_lane: Array) -> Iterator[tuple[Array, ...]]:
    """The stamps, feeds, prices and references of the ticks that are wanted, a window of time after another."""
    tape, prices, is_tracked = strays.tape, Prices(strays.tape), feed_of_lane >= 0
    inputs = set(tape.lanes.input[is_tracked].tolist())
    stamps_ns = {block: block.ns for block in prices.blocks if block.input in inputs}

    def is_wanted(block: Block, rows: slice) -> Array:
        return is_tracked.take(block.lanes.narrow.take(rows)) & ~is_among(block, strays.refs)[rows]

    def columns_of(window: Window) -> tuple[Array, ...]:
        parts = [
            (block.ns.take(rows), feed_of_lane.take(block.lanes.take(rows)), prices.of(block, rows), rows + block.start)
            for block, rows in window
        ]
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        order = np.argsort(columns[0], kind="stable")
        return tuple(column.take(order) for column in columns)

    windows = time_windows(
        tape, ticks=_WINDOW_TICKS, stage="Tracking the basis", is_wanted=is_wanted, stamps_ns=stamps_ns
    )
    return in_order(columns_of, filter(None, windows))


@kernel
def _track(
    count: int,
    ns: Array,
    feeds: Array,
    prices: Array,
    bounds: Array,
    series_of: Array,
    table: Array,
    staleness_ns: int,
    beyond: float,
    latest: Array,
    seen_ns: Array,
    sampled_ns: Array,
    ring: Array,
    state: Array,
    counts: Array,
    found: Array,
    values: Array,
) -> int:
    """Each sample that is kept puts (series, row) in `found`, and its figures in `values`. A missing price is NaN."""
    size = ahead = 0
    plainly_within = 0.99 * max(beyond, 0.0) ** 2
    for row in range(count):
        now_ns, feed = at(ns, row), at(feeds, row)
        while ahead < count and at(ns, ahead) == now_ns:
            if prices[ahead] == prices[ahead]:
                latest[at(feeds, ahead)], seen_ns[at(feeds, ahead)] = prices[ahead], now_ns
            ahead += 1
        if prices[row] != prices[row]:
            continue
        for position in range(at(bounds, feed), at(bounds, feed + 1)):
            series = at(series_of, position)
            a, b = table[series, _FEED_A], table[series, _FEED_B]
            if at(sampled_ns, series) == now_ns or not is_fresh(now_ns, at(seen_ns, a + b - feed), staleness_ns):
                continue
            if not abs(latest[a] + latest[b]) > 0:
                continue
            sampled_ns[series] = now_ns
            counts[series] += 1
            variance = add_sample(
                state, series, ring, table[series, _RING_START], table[series, _RING_LENGTH], latest[a], latest[b]
            )
            # Most samples are plainly within the limit, which spares them a square root and two divisions.
            distance = state[series, LAST] - state[series, MEAN]
            if distance * distance * state[series, HELD] < plainly_within * state[series, SQUARES]:
                continue
            z = z_score(state[series, LAST], state[series, MEAN], variance)
            if abs(z) > beyond:
                found[size, 0], found[size, 1] = series, row
                values[size, 0], values[size, 1] = state[series, LAST], state[series, MEAN]
                values[size, 2], values[size, 3] = sqrt(variance), z
                size += 1
    return size
