"""Sort the events that one vendor has and another lacks by where they lie: amid the other's, or outside its files.

Instants are on the clock of the vendor that has the events. The other's period is moved onto it by their skew.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np

from tsrecon.checks.order.strays import strays, usual_span_ns
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import SpooledArray
from tsrecon.matching.listings import only_listing
from tsrecon.matching.pairing import Pair
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.stamps.text import SECOND_NS
from tsrecon.tape.rows import Batch, Listing
from tsrecon.tape.run import Run

MISSING, BEFORE, AFTER, OTHER_SYMBOL = range(4)

EDGE_NS = 60 * SECOND_NS
EDGE_SHARE_OF_SPAN = 0.05
"""Captures never start and stop together. An edge under both these lengths is ragged, and no loss."""
EDGE_SHARE_OF_EVENTS, EDGE_SPARE_EVENTS = 0.05, 20
"""However short it is, an edge that holds more than this share and these few more, such as an auction, is a loss."""
MOST_IN_EDGES = 0.25
"""So are edges that together hold more than this share of a small file."""


@dataclass(frozen=True, eq=False)
class Absences:
    """By symbol: the period that `lacks` covers, whether it has the symbol at all, and the events by their reason.

    `is_ragged` is a mask of the counts in `by_symbol` that lie in a ragged edge. `missing_ns` has the stamps of those
    amid the other's events, in sorted runs.
    """

    pair: Pair
    has: str
    lacks: str
    first_ns: Array
    last_ns: Array
    has_symbol: Array
    by_symbol: Array
    is_ragged: Array
    missing_ns: list[SpooledArray] = field(default_factory=list)

    def count(self, reason: int) -> int:
        return int(self.by_symbol[:, reason].sum())

    @property
    def total(self) -> int:
        """The events of `has` that were looked for."""
        return self.pair.matched + self.pair.only_count(self.has)

    @cached_property
    def ragged(self) -> int:
        count = int(self.by_symbol[self.is_ragged].sum())
        return count if count <= MOST_IN_EDGES * self.total else 0

    @property
    def lacked(self) -> int:
        """The events that count against the vendor that lacks them."""
        return self.pair.only_count(self.has) - self.ragged

    def is_lacked(self, batch: Batch) -> Array:
        return ~self.is_ragged[batch["symbol"], self.reasons(batch)] | (not self.ragged)

    def reasons(self, batch: Batch) -> Array:
        symbol, ns = batch["symbol"], batch["ns"]
        tests = [~self.has_symbol[symbol], ns < self.first_ns[symbol], ns > self.last_ns[symbol]]
        return np.select(tests, [OTHER_SYMBOL, BEFORE, AFTER], MISSING)

    def listing(self, test: Callable[[Batch], Array]) -> Listing:
        """The events that pass a test of `pair.only`'s batches, in row order."""
        return only_listing(self.pair, self.has, sum(int(test(it).sum()) for it in self.pair.only(self.has)), test)


def absences(run: Run, pair: Pair, has: str) -> Absences:
    lacks = pair.b if has == pair.a else pair.a
    first_ns, last_ns = run.once(_periods, lacks)
    has_symbol = first_ns <= last_ns
    first_ns, last_ns = np.where(has_symbol, first_ns, first_ns.min()), np.where(has_symbol, last_ns, last_ns.max())
    first_ns, last_ns = map(_shared, _on_clock_of(pair, has, first_ns, last_ns))

    wanted_first_ns, wanted_last_ns = run.once(_periods, has)
    run_first_ns, run_last_ns = usual_span_ns(run, has) or (0, 0)
    edge_ns = min(EDGE_NS, int(EDGE_SHARE_OF_SPAN * (run_last_ns - run_first_ns)))
    is_ragged = np.zeros((len(first_ns), 4), bool)
    is_ragged[:, BEFORE] = _moved(first_ns, -edge_ns) < wanted_first_ns
    is_ragged[:, AFTER] = _moved(last_ns, edge_ns) > wanted_last_ns
    # A symbol that traded only in a ragged edge is not one that the other vendor has lost.
    own_first_ns, own_last_ns = run.once(_periods, has, whole_files=False)
    has_symbol |= (is_ragged[:, BEFORE] & (own_last_ns < first_ns)) | (is_ragged[:, AFTER] & (own_first_ns > last_ns))

    by_symbol = np.zeros((len(first_ns), 4), np.int32)
    found = Absences(pair, has, lacks, first_ns, last_ns, has_symbol, by_symbol, is_ragged)
    for batch in _enlarged(pair.only(has)):
        reasons = found.reasons(batch)
        np.add.at(by_symbol.reshape(-1), batch["symbol"] * by_symbol.shape[1] + reasons, np.int32(1))
        found.missing_ns.append(run.tape.spool.put(np.sort(batch["ns"][reasons == MISSING])))
    for edge in (BEFORE, AFTER):
        in_edge = by_symbol[is_ragged[:, edge], edge].sum()
        is_ragged[:, edge] &= in_edge <= EDGE_SHARE_OF_EVENTS * found.total + EDGE_SPARE_EVENTS
    return found


def _enlarged(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Most partitions hold only a few such events, and each NumPy call has its price."""
    while some := list(islice(batches, 16)):
        yield {name: np.concatenate([batch[name] for batch in some]) for name in some[0]}


def _periods(run: Run, vendor: str, *, whole_files: bool = True) -> tuple[Array, Array]:
    """For each symbol, from the start of the first file that could hold it to the end of the last.

    A file of several symbols could hold any of the vendor's, however thinly it trades. A day's file that is absent
    between two others leaves the period whole, so its events are missing. Without `whole_files`, a symbol's
    period is that of its own ticks.
    """
    clean, lanes = run.once(strays), run.tape.lanes
    own = clean.tape.lanes_of(vendor)
    inputs, symbols = lanes.input[own], lanes.symbol.codes[own]
    one_symbol = np.zeros(len(run.tape.inputs), symbols.dtype)
    one_symbol[inputs] = symbols
    is_shared = (np.bincount(inputs, symbols != one_symbol[inputs]) > 0)[inputs] & whole_files
    first_ns, last_ns = (np.full(len(lanes.symbol.names), end) for end in (HIGHEST_NS, LOWEST_NS))
    lowest_ns, highest_ns = clean.lowest_ns[own], clean.highest_ns[own]
    np.minimum.at(first_ns, symbols, np.where(is_shared, lowest_ns.min(where=is_shared, initial=HIGHEST_NS), lowest_ns))
    np.maximum.at(last_ns, symbols, np.where(is_shared, highest_ns.max(where=is_shared, initial=LOWEST_NS), highest_ns))
    return _shared(first_ns), _shared(last_ns)


def _shared(by_symbol: Array) -> Array:
    """A file of many symbols gives them all one period, which need not be kept for each."""
    return np.broadcast_to(by_symbol[0], len(by_symbol)) if by_symbol.min() == by_symbol.max() else by_symbol


def _on_clock_of(pair: Pair, has: str, first_ns: Array, last_ns: Array) -> tuple[Array, Array]:
    """Skew varies, so an event beyond all the matched ones is in the period only if nearly any skew puts it there."""
    sign, (lowest_ns, highest_ns) = 1 if has == pair.b else -1, pair.matched_span_ns(has)
    low, usual, high = sorted(sign * (pair.skews.quantile(share) or 0) for share in (0.01, 0.5, 0.99))
    return (
        np.clip(lowest_ns, _moved(first_ns, usual), _moved(first_ns, high)),
        np.clip(highest_ns, _moved(last_ns, low), _moved(last_ns, usual)),
    )


def _moved(ns: Array, shift_ns: int) -> Array:
    """Stopping at the ends of int64."""
    movable = ns.clip(LOWEST_NS - min(shift_ns, 0), HIGHEST_NS - max(shift_ns, 0))
    return (movable.view(np.uint64) + np.uint64(shift_ns % 2**64)).view(np.int64)
