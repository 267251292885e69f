"""Two feeds side by side around one match: the evidence that its two rows are one event."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.workers import in_order
from tsrecon.matching.events import Events, Partition, Widened
from tsrecon.matching.records import NS, REF_MASK, TAG, refs_of
from tsrecon.settings.market import EVIDENCE
from tsrecon.tape import Tape
from tsrecon.tape.rows import tick_rows

if TYPE_CHECKING:
    import polars as pl

AROUND = 8
_NONE = -1


@dataclass(frozen=True)
class _Row:
    """A tick of the first feed, of the second, or of both."""

    ref_a: int
    ref_b: int
    status: str
    matched_by: str | None = None
    skew_ns: int | None = None


def side_by_side(events: Events, ref_a: int, ref_b: int, around: int) -> "pl.DataFrame":
    """The match, and up to `around` rows on either side of it, of its symbol and any venue that both feeds name.

    Rows follow the first feed's order. `status` is `matched`, `only_a`, `only_b`, `ambiguous`, or `set_aside` for a
    duplicate, a notice or a tick with no usable key.
    """
    tape = events.tape
    lane_a, lane_b = tape.take("lanes", np.array([ref_a, ref_b]))
    is_alike = tape.lanes.symbol.codes == tape.lanes.symbol.codes[lane_a]
    if tape.lanes.venue.codes[lane_a] == tape.lanes.venue.codes[lane_b]:
        is_alike &= tape.lanes.venue.codes == tape.lanes.venue.codes[lane_a]
    a, b = tape.lanes.vendor.codes[[lane_a, lane_b]].tolist()
    near_a = _nearest(tape, is_alike & (tape.lanes.vendor.codes == a), ref_a, around)
    near_b = _nearest(tape, is_alike & (tape.lanes.vendor.codes == b), ref_b, around)

    found = in_order(lambda partition: _rows_in(events, partition, a, b, near_a, near_b), events.partitions)
    rows = [row for some in found for row in some]
    rows += [_Row(ref, _NONE, "set_aside") for ref in set(near_a.tolist()) - {row.ref_a for row in rows}]
    rows += [_Row(_NONE, ref, "set_aside") for ref in set(near_b.tolist()) - {row.ref_b for row in rows}]
    rows = _aligned(rows, set(near_a.tolist()), ref_a, ref_b)
    middle = next(place for place, row in enumerate(rows) if (row.ref_a, row.ref_b) == (ref_a, ref_b))
    return _frame(tape, rows[max(middle - around, 0) : middle + around + 1], rows[middle])


def _nearest(tape: Tape, lanes: Array, ref: int, around: int) -> Array:
    """This tick, and the `around` ticks in these lanes on either side of it, in row order."""
    inputs = set(tape.lanes.input[lanes].tolist())
    blocks = [block for block in tape.blocks if block.input in inputs]
    earlier = [block for block in reversed(blocks) if block.start < ref]
    later = [block for block in blocks if block.start + len(block) > ref]
    found = [ref]
    for side, sign in ((earlier, -1), (later, 1)):
        wanted = len(found) + around
        for block in side:
            refs = (np.flatnonzero(lanes[block.lanes.read()]) + block.start)[::sign]
            found += refs[sign * refs > sign * ref][: wanted - len(found)].tolist()
            if len(found) == wanted:
                break
    return np.sort(found)


def _rows_in(events: Events, partition: Partition, a: int, b: int, near_a: Array, near_b: Array) -> list[_Row]:
    near = {a: _holding(partition.refs_of(a), near_a), b: _holding(partition.refs_of(b), near_b)}
    if not len(near[a]) and not len(near[b]):
        return []
    sides = Widened(partition, amounts=0)
    keys = {a: events.numbers_for(sides, a, b), b: events.numbers_for(sides, b, a)}
    numbers = np.union1d(keys[a][near[a]], keys[b][near[b]])
    numbers = numbers[numbers < partition.event_count]
    rows_a, rows_b = (np.union1d(near[vendor], np.flatnonzero(np.isin(keys[vendor], numbers))) for vendor in (a, b))
    ours = partition.records.take(rows_a + partition.bounds[a])
    theirs = partition.records.take(rows_b + partition.bounds[b])
    _, in_a, in_b = np.intersect1d(keys[a][rows_a], keys[b][rows_b], return_indices=True)
    kinds = events.evidence(partition, a, b, rows_a[in_a], rows_b[in_b])
    matches = zip(ours[in_a].tolist(), theirs[in_b].tolist(), kinds, strict=True)
    rows = [
        _Row(one[TAG] & REF_MASK, other[TAG] & REF_MASK, "matched", EVIDENCE[kind], other[NS] - one[NS])
        for one, other, kind in matches
    ]
    left_a, left_b = np.delete(ours, in_a, axis=0), np.delete(theirs, in_b, axis=0)
    for ref, is_ambiguous in zip(refs_of(left_a).tolist(), events.are_ambiguous(left_a, b), strict=True):
        rows.append(_Row(ref, _NONE, "ambiguous" if is_ambiguous else "only_a"))
    for ref, is_ambiguous in zip(refs_of(left_b).tolist(), events.are_ambiguous(left_b, a), strict=True):
        rows.append(_Row(_NONE, ref, "ambiguous" if is_ambiguous else "only_b"))
    return rows


def _holding(values: Array, wanted: Array) -> Array:
    """The rows whose value is among the sorted `wanted`."""
    rows = np.flatnonzero((values >= wanted[0]) & (values <= wanted[-1]))
    return rows[wanted[wanted.searchsorted(values[rows])] == values[rows]]


def _aligned(rows: list[_Row], near_a: set[int], ref_a: int, ref_b: int) -> list[_Row]:
    """Both feeds' rows in one order. One that only the second has goes by its neighbour there, towards the match."""
    places = {row: (row.ref_a, row.ref_b, 0) for row in rows if row.ref_a in near_a}
    in_second = sorted((row for row in rows if row.ref_b != _NONE), key=lambda row: (row.ref_b, row.ref_a))
    before = [row for row in reversed(in_second) if row.ref_b < ref_b]
    after = [row for row in in_second if row.ref_b >= ref_b]
    for side, sign in ((before, -1), (after, 1)):
        beside = (ref_a, ref_b)
        # A match beyond the last that both feeds have nearby was not moved: it lies past what the second feed lost.
        reach = max((distance for distance, row in enumerate(side, 1) if row in places), default=0)
        for distance, row in enumerate(side, 1):
            if row in places or (row.ref_a != _NONE and distance > reach):
                beside = (row.ref_a, row.ref_b)
                places[row] = (*beside, 0)
            else:
                places[row] = (*beside, sign * distance)
    return sorted(places, key=places.__getitem__)


def _frame(tape: Tape, rows: list[_Row], chosen: _Row) -> "pl.DataFrame":
    import polars as pl

    frame = pl.DataFrame(
        {
            "is_chosen": [row == chosen for row in rows],
            "status": [row.status for row in rows],
            "matched_by": pl.Series([row.matched_by for row in rows], dtype=pl.String),
            # Stamps over 292 years apart have no skew that fits.
            "skew_ns": pl.Series([row.skew_ns for row in rows], dtype=pl.Int128).cast(pl.Int64, strict=False),
        }
    )
    columns = ("vendor_id", "file", "line", "timestamp_ns", "event_key", *tape.amount_columns)
    for end, refs, fallback in (
        ("a", np.array([row.ref_a for row in rows]), chosen.ref_a),
        ("b", np.array([row.ref_b for row in rows]), chosen.ref_b),
    ):
        side = tick_rows(tape, np.where(refs == _NONE, fallback, refs), columns)
        is_there = pl.Series(refs != _NONE)
        frame = frame.hstack(side.select(pl.when(is_there).then(pl.all()).name.suffix(f"_{end}")))
    return frame
