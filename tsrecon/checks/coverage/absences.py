"""Sort the expected events that a vendor lacks by where they lie: among its other events, or outside its files.

Instants are on the clock of the vendor that has the events. The other's period is shifted onto it by their skew.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np

from tsrecon.checks.coverage.file_spans import FileSpans
from tsrecon.checks.order.strays import strays, usual_span_ns
from tsrecon.checks.subsets.directions import Direction
from tsrecon.checks.subsets.expected import Expected
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import SpooledArray
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.stamps.text import HOUR_NS, SECOND_NS
from tsrecon.tape.rows import Batch
from tsrecon.tape.run import Run

INSIDE, BEFORE, AFTER, OTHER_SYMBOL, LEFT_OUT, STALE, CUT_OFF = REASONS = range(7)
"""Where a missing event lies. The first four count against the vendor that lacks it.

- INSIDE, BEFORE, AFTER: the period that the vendor's files cover.
- OTHER_SYMBOL: in a symbol that the vendor does not have at all.
- LEFT_OUT: where a file of the vendor's that was not read could hold it.
- STALE: the other vendor's lone tick from an earlier session.
- CUT_OFF: so near the end of the user's period that the skew put the vendor's own tick beyond it.
"""

EDGE_NS = 60 * SECOND_NS
EDGE_SHARE_OF_SPAN = 0.05
"""Captures never start and stop together. An edge under both these lengths is ragged, and no loss."""
EDGE_SHARE_OF_EVENTS, EDGE_SPARE_EVENTS = 0.05, 20
"""An edge, however short, is a loss if it holds more than this share plus this many events, as an auction does."""
MAX_IN_EDGES = 0.25
"""The two edges are a loss if together they hold more than this share, as they can in a small file."""
STALE_NS = 4 * HOUR_NS
"""A symbol's lone tick from this long before both feeds start is its previous session's, as many feeds open with."""
_BATCHES_JOINED = 16


@dataclass(frozen=True, eq=False)
class Absences:
    """One direction's missing events, counted by symbol and reason.

    `first_ns`, `last_ns` and `has_symbol` are by symbol, and describe the files of the vendor that lacks. `is_ragged`
    masks the counts in `by_symbol` that lie in a ragged edge. `period_ns` is what the user's filter keeps. `inside_ns`
    has the stamps of the INSIDE events, in sorted parts. `files` is given only if a file was left out.
    """

    expected: Expected
    first_ns: Array
    last_ns: Array
    has_symbol: Array
    is_ragged: Array
    period_ns: tuple[int, int]
    stale_refs: Array
    files: FileSpans | None = None
    by_symbol: Array = field(default_factory=lambda: np.zeros((0, len(REASONS)), np.int32))
    inside_ns: list[SpooledArray] = field(default_factory=list)

    @property
    def direction(self) -> Direction:
        return self.expected.direction

    def count(self, reason: int) -> int:
        return int(self.by_symbol[:, reason].sum())

    @cached_property
    def ragged(self) -> int:
        """How many events lie in a ragged edge, and so do not count."""
        count = int(self.by_symbol[self.is_ragged].sum())
        return count if count <= MAX_IN_EDGES * self.expected.total else 0

    @cached_property
    def lacked(self) -> int:
        """How many events count against the vendor that lacks them."""
        return int(self.by_symbol[:, :LEFT_OUT].sum()) - self.ragged

    def is_lacked(self, batch: Batch) -> Array:
        reasons = self.reasons(batch)
        return (reasons < LEFT_OUT) & (~self.is_ragged[batch["symbol"], reasons] | (not self.ragged))

    def reasons(self, batch: Batch) -> Array:
        """One of `REASONS` for each missing event."""
        symbol, ns = batch["symbol"], batch["ns"]
        tests = [~self.has_symbol[symbol], ns < self.first_ns[symbol], ns > self.last_ns[symbol]]
        reasons = np.select(tests, [OTHER_SYMBOL, BEFORE, AFTER], INSIDE)
        if self.files:
            reasons[~self.files.cover(symbol, ns) & ~self.is_ragged[symbol, reasons]] = LEFT_OUT
        if self.period_ns != (LOWEST_NS, HIGHEST_NS):
            reasons[(ns < self.period_ns[0]) | (ns > self.period_ns[1])] = CUT_OFF
        if len(self.stale_refs):
            reasons[np.isin(batch["ref"], self.stale_refs)] = STALE
        return reasons


def absences(run: Run, expected: Expected, period_ns: tuple[int | None, int | None], *, has_left_out: bool) -> Absences:
    """Count one direction's missing events. `has_left_out` says that a file of the vendor that lacks was not read."""
    direction = expected.direction
    first_ns, last_ns = run.once(_periods, direction.lacks)
    has_symbol = first_ns <= last_ns
    first_ns, last_ns = np.where(has_symbol, first_ns, first_ns.min()), np.where(has_symbol, last_ns, last_ns.max())
    first_ns, last_ns = map(_compact, _on_clock_of(direction, first_ns, last_ns))
    stale_refs, fresh_from_ns = _stale(run, expected, int(first_ns.min()))
    is_ragged = _short_edges(run, direction.has, first_ns, last_ns, fresh_from_ns)

    # A symbol that traded only in a ragged edge is not one that the other vendor has lost.
    own_first_ns, own_last_ns = run.once(_periods, direction.has, whole_files=False)
    has_symbol |= is_ragged[:, BEFORE] & (own_last_ns < first_ns)
    has_symbol |= is_ragged[:, AFTER] & (own_first_ns > last_ns)

    kept_ns = _within_filter(direction, *period_ns)
    found = _counted(Absences(expected, first_ns, last_ns, has_symbol, is_ragged, kept_ns, stale_refs))
    for edge in (BEFORE, AFTER):
        in_edge = found.by_symbol[is_ragged[:, edge], edge].sum()
        found.is_ragged[:, edge] &= in_edge <= EDGE_SHARE_OF_EVENTS * expected.total + EDGE_SPARE_EVENTS
    return _counted(replace(found, files=FileSpans(run, direction))) if has_left_out else found


def _short_edges(run: Run, fuller: str, first_ns: Array, last_ns: Array, fresh_from_ns: int) -> Array:
    """By symbol and reason, whether the `fuller` vendor's period sticks out of this one by only a ragged edge."""
    start_ns, end_ns = usual_span_ns(run, fuller) or (0, 0)
    edge_ns = min(EDGE_NS, int(EDGE_SHARE_OF_SPAN * (end_ns - max(start_ns, fresh_from_ns))))
    fuller_first_ns, fuller_last_ns = run.once(_periods, fuller)
    is_short = np.zeros((len(first_ns), len(REASONS)), bool)
    is_short[:, BEFORE] = shifted(first_ns, -edge_ns) < np.maximum(fuller_first_ns, fresh_from_ns)
    is_short[:, AFTER] = shifted(last_ns, edge_ns) > fuller_last_ns
    return is_short


def _counted(absent: Absences) -> Absences:
    by_symbol, inside_ns = np.zeros(absent.is_ragged.shape, np.int32), []
    for batch in _in_large_batches(absent.expected.missing_events()):
        reasons = absent.reasons(batch)
        np.add.at(by_symbol.reshape(-1), batch["symbol"] * len(REASONS) + reasons, np.int32(1))
        inside_ns.append(absent.direction.tape.spool.put(np.sort(batch["ns"][reasons == INSIDE])))
    return replace(absent, by_symbol=by_symbol, inside_ns=inside_ns)


def _within_filter(direction: Direction, from_ns: int | None, to_ns: int | None) -> tuple[int, int]:
    """The stamps at which the other vendor's tick for an event is within the user's period too."""
    first_ns = LOWEST_NS if from_ns is None else max(from_ns + direction.skew_ns(0.99), LOWEST_NS)
    last_ns = HIGHEST_NS if to_ns is None else min(to_ns - 1 + direction.skew_ns(0.01), HIGHEST_NS)
    lowest_ns, highest_ns = direction.pair.matched_span_ns(direction.has)
    return min(first_ns, lowest_ns), max(last_ns, highest_ns)


def _stale(run: Run, expected: Expected, start_ns: int) -> tuple[Array, int]:
    """The fuller feed's strays and lone ticks from long before `start_ns`, and when its other ticks start."""
    direction, stray_refs = expected.direction, run.once(strays).of(expected.direction.has)
    stale_before_ns = min(start_ns, direction.pair.matched_span_ns(direction.has)[0]) - STALE_NS
    if not expected.missing or (usual_span_ns(run, direction.has) or (0, 0))[0] >= stale_before_ns:
        return stray_refs, LOWEST_NS
    refs, fresh_from_ns = [stray_refs[:0]], direction.pair.matched_span_ns(direction.has)[0]
    ticks = np.zeros(len(run.tape.lanes.symbol.names), np.int64)
    for batch in _in_large_batches(expected.missing_events()):
        is_old = batch["ns"] < stale_before_ns
        ticks += np.bincount(batch["symbol"][is_old], minlength=len(ticks))
        if ticks.max() > 1:
            return stray_refs, LOWEST_NS
        refs.append(batch["ref"][is_old])
        fresh_from_ns = int(batch["ns"][~is_old].min(initial=fresh_from_ns))
    return np.union1d(stray_refs, np.concatenate(refs)), fresh_from_ns


def _in_large_batches(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Join batches, since most partitions hold only a few missing events and each NumPy call has an overhead."""
    while some := list(islice(batches, _BATCHES_JOINED)):
        yield {name: np.concatenate([batch[name] for batch in some]) for name in some[0]}


def _periods(run: Run, vendor: str, *, whole_files: bool = True) -> tuple[Array, Array]:
    """By symbol, the start of the vendor's first file that could hold it, and the end of the last.

    A file of several symbols could hold any of the vendor's, however thinly it trades. A day's file that is absent
    between two others leaves the period whole, so its events are missing. Without `whole_files`, a symbol's period is
    that of its own ticks.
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
    return _compact(first_ns), _compact(last_ns)


def _compact(by_symbol: Array) -> Array:
    """The same values, in the room of one if all are equal, as they are for a file of many symbols."""
    return np.broadcast_to(by_symbol[0], len(by_symbol)) if by_symbol.min() == by_symbol.max() else by_symbol


def _on_clock_of(direction: Direction, first_ns: Array, last_ns: Array) -> tuple[Array, Array]:
    """A period of the vendor that lacks, on the other's clock.

    Skew varies, so an event beyond all the matched ones is in the period only if nearly any skew puts it there.
    """
    lowest_ns, highest_ns = direction.pair.matched_span_ns(direction.has)
    low, usual, high = map(direction.skew_ns, (0.01, 0.5, 0.99))
    return (
        np.clip(lowest_ns, shifted(first_ns, usual), shifted(first_ns, high)),
        np.clip(highest_ns, shifted(last_ns, low), shifted(last_ns, usual)),
    )


def shifted(ns: Array, shift_ns: int) -> Array:
    """`ns + shift_ns`, saturating at the ends of int64."""
    movable = ns.clip(LOWEST_NS - min(shift_ns, 0), HIGHEST_NS - max(shift_ns, 0))
    return (movable.view(np.uint64) + np.uint64(shift_ns % 2**64)).view(np.int64)
