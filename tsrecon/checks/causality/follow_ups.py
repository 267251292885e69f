"""Pair each record of the later feed with the earlier feed's record of its event.

An order has many fills, of other sizes, so the join is on symbol and key alone, and many to one.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tsrecon import matching
from tsrecon.checks.precision.delivered import delivered_precision
from tsrecon.engine.kernels import Array
from tsrecon.engine.workers import in_order
from tsrecon.matching.entries import COLUMNS_BEFORE_AMOUNTS, BlockRecords, Entries, lane_routes, spaced_records
from tsrecon.matching.keys.matcher import key_spaces
from tsrecon.matching.keys.scope import SAME_DAY_NS
from tsrecon.matching.partitions import Partitions, partition_count
from tsrecon.matching.records import KEY, NS, REF_BITS, TAG, refs_of
from tsrecon.tape.rows import Batch, joined_batches, no_rows
from tsrecon.tape.run import Run

EARLY_COLUMNS = ("ref", "cause_ref", "early_ns")


@dataclass(frozen=True)
class FollowUps:
    """Of the later feed's records, `paired` have a record in the earlier feed, and `early` lists those before it.

    A record is `undecided` when it is early by less than its own feed's step, as a truncated stamp can be.
    """

    paired: int
    undecided: int
    early: Batch


def find_follow_ups(run: Run, earlier: str, later: str) -> FollowUps:
    """Pair the later feed's records by key, or by the audit's own matches where those pair more of them."""
    step_ns = run.once(delivered_precision).step_ns(run.tape.vendors.index(later))
    pair = run.once(matching.pairs)[min(earlier, later), max(earlier, later)]
    by_key = _judged(_by_key(run, earlier, later), step_ns)
    if not pair.has_skew or pair.matched <= by_key.paired:
        return by_key
    own, cause = "ab" if later == pair.a else "ba"
    names = {"ref": f"ref_{own}", "ns": f"ns_{own}", "cause_ref": f"ref_{cause}", "cause_ns": f"ns_{cause}"}
    return _judged(({name: batch[column] for name, column in names.items()} for batch in pair.matches()), step_ns)


def _judged(batches: Iterator[Batch], step_ns: int) -> FollowUps:
    paired, undecided, found = 0, 0, [no_rows(*EARLY_COLUMNS)]
    for batch in batches:
        rows = np.flatnonzero(batch["ns"] < batch["cause_ns"])
        early_ns = (batch["cause_ns"][rows] - batch["ns"][rows]).view(np.uint64)
        is_sure = early_ns >= step_ns
        paired, undecided, rows = paired + len(batch["ns"]), undecided + int((~is_sure).sum()), rows[is_sure]
        found.append({"ref": batch["ref"][rows], "cause_ref": batch["cause_ref"][rows], "early_ns": early_ns[is_sure]})
    early = joined_batches(found)
    order = np.argsort(early["ref"], kind="stable")
    return FollowUps(paired, undecided, {name: column[order] for name, column in early.items()})


def _by_key(run: Run, earlier: str, later: str) -> Iterator[Batch]:
    tape, scope = run.tape, matching.matched_events(run).scope
    routes = lane_routes(tape, key_spaces=key_spaces(tape, scope, np.zeros(len(tape.vendors), np.int64)))
    keyed = [
        BlockRecords(Entries.of(tape, block), routes, roles=())
        for block in tape.blocks
        if block.keys and {earlier, later} & {*tape.inputs[block.input].vendors}
    ]
    partitions = Partitions(tape, keyed, count=partition_count(tape), width=COLUMNS_BEFORE_AMOUNTS)

    def join(position: int) -> Batch:
        columns, bounds = partitions.take(position)
        records = spaced_records(tape, columns, routes)
        causes, follow_ups = (
            records[bounds[code] : bounds[code + 1]] for code in map(tape.vendors.index, (earlier, later))
        )
        return _with_causes(causes, follow_ups, are_reused_daily=scope.by_day)

    return in_order(join, range(partitions.count))


def _with_causes(causes: Array, follow_ups: Array, *, are_reused_daily: bool) -> Batch:
    """Each follow-up with its cause: the last cause with its key that is not after it, or else the first that is.

    Where keys start again each day, a cause that comes later the same day is preferred to one from an earlier day.
    """
    records = np.concatenate([causes, follow_ups])
    symbols_and_bits = records[:, TAG] >> REF_BITS
    order = np.lexsort((records[:, NS], records[:, KEY], symbols_and_bits))
    records, symbols_and_bits, is_cause = records[order], symbols_and_bits[order], order < len(causes)
    own, cause_rows = np.flatnonzero(~is_cause), np.flatnonzero(is_cause)
    if not len(cause_rows):
        return no_rows("ref", "ns", "cause_ref", "cause_ns")

    def has_same_key(rows: Array) -> Array:
        return (records[rows, KEY] == records[own, KEY]) & (symbols_and_bits[rows] == symbols_and_bits[own])

    def is_same_day(rows: Array) -> Array:
        return np.abs(records[rows, NS] - records[own, NS]) <= SAME_DAY_NS

    following = cause_rows.searchsorted(own)
    before, after = cause_rows.take(following - 1, mode="clip"), cause_rows.take(following, mode="clip")
    takes_after = ~has_same_key(before)
    if are_reused_daily:
        takes_after |= has_same_key(after) & is_same_day(after) & ~is_same_day(before)
    chosen = np.where(takes_after, after, before)
    found, cause = (records[rows[has_same_key(chosen)]] for rows in (own, chosen))
    return {"ref": refs_of(found), "ns": found[:, NS], "cause_ref": refs_of(cause), "cause_ns": cause[:, NS]}
