"""Sort the events that a vendor owed and lacks by where they lie: amid its other events, or outside its files.

Instants are on the clock of the vendor that has the events. The other's period is moved onto it by their skew.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np

from tsrecon.checks.coverage.file_spans import FileSpans
from tsrecon.checks.order.strays import strays, usual_span_ns
from tsrecon.checks.subsets.owed import Owed
from tsrecon.checks.subsets.sides import Side
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import SpooledArray
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.stamps.text import HOUR_NS, SECOND_NS
from tsrecon.tape.rows import Batch
from tsrecon.tape.run import Run

AMID, BEFORE, AFTER, OTHER_SYMBOL, LEFT_OUT, STALE, CUT_OFF = REASONS = range(7)
"""The last three are not the vendor's doing. LEFT_OUT events could be in a file of its own that was not read, STALE
ones are the other's from long before, and those CUT_OFF were put beyond the user's period by the skew."""

EDGE_NS = 60 * SECOND_NS
EDGE_SHARE_OF_SPAN = 0.05
"""Captures never start and stop together. An edge under both these lengths is ragged, and no loss."""
EDGE_SHARE_OF_EVENTS, EDGE_SPARE_EVENTS = 0.05, 20
"""However short it is, an edge that holds more than this share and these few more, such as an auction, is a loss."""
MOST_IN_EDGES = 0.25
"""So are edges that together hold more than this share of a small file."""
STALE_NS = 4 * HOUR_NS
"""A symbol's lone tick from this long before both feeds start is its previous session's, as many feeds open with."""


@dataclass(frozen=True, eq=False)
class Absences:
    """By symbol: the period that `lacks` covers, whether it has the symbol at all, and the events by their reason.

    `is_ragged` is a mask of the counts in `by_symbol` that lie in a ragged edge. `amid_ns` has the stamps of the events
    AMID the other's, in sorted runs. `files` are given if one of them was left out.
    """

    owed: Owed
    first_ns: Array
    last_ns: Array
    has_symbol: Array
    is_ragged: Array
    period_ns: tuple[int, int]
    stale_refs: Array
    files: FileSpans | None = None
    by_symbol: Array = field(default_factory=lambda: np.zeros((0, len(REASONS)), np.int32))
    amid_ns: list[SpooledArray] = field(default_factory=list)

    @property
    def side(self) -> Side:
        return self.owed.side

    def count(self, reason: int) -> int:
        return int(self.by_symbol[:, reason].sum())

    @cached_property
    def ragged(self) -> int:
        count = int(self.by_symbol[self.is_ragged].sum())
        return count if count <= MOST_IN_EDGES * self.owed.total else 0

    @cached_property
    def lacked(self) -> int:
        """The events that count against the vendor that lacks them."""
        return int(self.by_symbol[:, :LEFT_OUT].sum()) - self.ragged

    def is_lacked(self, batch: Batch) -> Array:
        reasons = self.reasons(batch)
        return (reasons < LEFT_OUT) & (~self.is_ragged[batch["symbol"], reasons] | (not self.ragged))

    def reasons(self, batch: Batch) -> Array:
        symbol, ns = batch["symbol"], batch["ns"]
        tests = [~self.has_symbol[symbol], ns < self.first_ns[symbol], ns > self.last_ns[symbol]]
        reasons = np.select(tests, [OTHER_SYMBOL, BEFORE, AFTER], AMID)
        if self.files:
            reasons[~self.files.hold(symbol, ns) & ~self.is_ragged[symbol, reasons]] = LEFT_OUT
        if self.period_ns != (LOWEST_NS, HIGHEST_NS):
            reasons[(ns < self.period_ns[0]) | (ns > self.period_ns[1])] = CUT_OFF
        if len(self.stale_refs):
            reasons[np.isin(batch["ref"], self.stale_refs)] = STALE
        return reasons


def absences(run: Run, owed: Owed, period_ns: tuple[int | None, int | None], *, has_left_out: bool) -> Absences:
    """`period_ns` is what the user's filter keeps. The vendor that lacks events may have had a file left out."""
    side = owed.side
    first_ns, last_ns = run.once(_periods, side.lacks)
    has_symbol = first_ns <= last_ns
    first_ns, last_ns = np.where(has_symbol, first_ns, first_ns.min()), np.where(has_symbol, last_ns, last_ns.max())
    first_ns, last_ns = map(_shared, _on_clock_of(side, first_ns, last_ns))

    wanted_first_ns, wanted_last_ns = run.once(_periods, side.has)
    run_first_ns, run_last_ns = usual_span_ns(run, side.has) or (0, 0)
    stale_refs, fresh_from_ns = _stale(run, owed, int(first_ns.min()))
    wanted_first_ns, run_first_ns = np.maximum(wanted_first_ns, fresh_from_ns), max(run_first_ns, fresh_from_ns)
    edge_ns = min(EDGE_NS, int(EDGE_SHARE_OF_SPAN * (run_last_ns - run_first_ns)))
    is_ragged = np.zeros((len(first_ns), len(REASONS)), bool)
    is_ragged[:, BEFORE] = moved(first_ns, -edge_ns) < wanted_first_ns
    is_ragged[:, AFTER] = moved(last_ns, edge_ns) > wanted_last_ns
    # A symbol that traded only in a ragged edge is not one that the other vendor has lost.
    own_first_ns, own_last_ns = run.once(_periods, side.has, whole_files=False)
    has_symbol |= (is_ragged[:, BEFORE] & (own_last_ns < first_ns)) | (is_ragged[:, AFTER] & (own_first_ns > last_ns))

    found = _counted(Absences(owed, first_ns, last_ns, has_symbol, is_ragged, _kept(side, *period_ns), stale_refs))
    for edge in (BEFORE, AFTER):
        in_edge = found.by_symbol[is_ragged[:, edge], edge].sum()
        is_ragged[:, edge] &= in_edge <= EDGE_SHARE_OF_EVENTS * owed.total + EDGE_SPARE_EVENTS
    return _counted(replace(found, files=FileSpans(run, side))) if has_left_out else found


def _counted(absent: Absences) -> Absences:
    by_symbol, amid_ns = np.zeros(absent.is_ragged.shape, np.int32), []
    for batch in _enlarged(absent.owed.missing_events()):
        reasons = absent.reasons(batch)
        np.add.at(by_symbol.reshape(-1), batch["symbol"] * len(REASONS) + reasons, np.int32(1))
        amid_ns.append(absent.side.tape.spool.put(np.sort(batch["ns"][reasons == AMID])))
    return replace(absent, by_symbol=by_symbol, amid_ns=amid_ns)


def _kept(side: Side, from_ns: int | None, to_ns: int | None) -> tuple[int, int]:
    """The stamps at which the other vendor's record of an event is within the user's period too."""
    first_ns = LOWEST_NS if from_ns is None else max(from_ns + side.lead_ns(0.99), LOWEST_NS)
    last_ns = HIGHEST_NS if to_ns is None else min(to_ns - 1 + side.lead_ns(0.01), HIGHEST_NS)
    lowest_ns, highest_ns = side.pair.matched_span_ns(side.has)
    return min(first_ns, lowest_ns), max(last_ns, highest_ns)


def _stale(run: Run, owed: Owed, start_ns: int) -> tuple[Array, int]:
    """The fuller feed's strays and its lone ticks from long before `start_ns`, and when its other ticks start."""
    side, stray_refs = owed.side, run.once(strays).of(owed.side.has)
    stale_before_ns = min(start_ns, side.pair.matched_span_ns(side.has)[0]) - STALE_NS
    if not owed.missing or (usual_span_ns(run, side.has) or (0, 0))[0] >= stale_before_ns:
        return stray_refs, LOWEST_NS
    refs, fresh_from_ns = [stray_refs[:0]], side.pair.matched_span_ns(side.has)[0]
    ticks = np.zeros(len(run.tape.lanes.symbol.names), np.int64)
    for batch in _enlarged(owed.missing_events()):
        is_old = batch["ns"] < stale_before_ns
        ticks += np.bincount(batch["symbol"][is_old], minlength=len(ticks))
        if ticks.max() > 1:
            return stray_refs, LOWEST_NS
        refs.append(batch["ref"][is_old])
        fresh_from_ns = int(batch["ns"][~is_old].min(initial=fresh_from_ns))
    return np.union1d(stray_refs, np.concatenate(refs)), fresh_from_ns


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


def _on_clock_of(side: Side, first_ns: Array, last_ns: Array) -> tuple[Array, Array]:
    """Skew varies, so an event beyond all the matched ones is in the period only if nearly any skew puts it there."""
    lowest_ns, highest_ns = side.pair.matched_span_ns(side.has)
    low, usual, high = map(side.lead_ns, (0.01, 0.5, 0.99))
    return (
        np.clip(lowest_ns, moved(first_ns, usual), moved(first_ns, high)),
        np.clip(highest_ns, moved(last_ns, low), moved(last_ns, usual)),
    )


def moved(ns: Array, shift_ns: int) -> Array:
    """Stopping at the ends of int64."""
    movable = ns.clip(LOWEST_NS - min(shift_ns, 0), HIGHEST_NS - max(shift_ns, 0))
    return (movable.view(np.uint64) + np.uint64(shift_ns % 2**64)).view(np.int64)
