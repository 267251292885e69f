"""Decide what each pair of vendors is matched by, from what its keys alone have shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.workers import in_order
from tsrecon.feeds.column_names import PRICE_ROLES
from tsrecon.matching.alignment.leftovers import DISPUTED_TICKS
from tsrecon.matching.contents import shared_places
from tsrecon.matching.pairing import Pair
from tsrecon.settings.market import AUTO
from tsrecon.settings.thresholds import is_over_one_percent


@dataclass(frozen=True)
class Need:
    """What one pair is matched by. One that `shares_ids` and is not `is_aligned` is matched by them alone.

    One that is neither has no matches. Where `ids_change`, they may agree for only a part of the run.
    """

    a: int
    b: int
    shares_ids: bool
    ids_change: bool
    is_aligned: bool


def needs_of(keyed: Sequence[Pair], match: str) -> list[Need]:
    return list(in_order(lambda pair: _need(pair, match), keyed))


def _need(pair: Pair, match: str) -> Need:
    tape, vendors = pair.events.tape, (pair.a, pair.b)
    plans = [each.plan for vendor in vendors for each in tape.inputs_of(vendor)]
    is_allowed = {
        AUTO: not any(plan.is_strict for plan in plans),
        "event_stamp": all(plan.clock_taken_at("event") for plan in plans),
        "content": True,
    }.get(match, False)
    is_possible = is_allowed and bool(shared_places(tape, vendors)) and all(map(tape.ticks_of, vendors))
    ids_change = is_possible and pair.has_skew and (_may_be_own_counters(pair) or _has_stretch_of_other_ids(pair))
    is_needed = not pair.has_skew or ids_change or _may_join_fills(pair)
    is_needed = is_needed or any(_has_many_unusable_keys(pair, vendor) for vendor in vendors)
    return Need(
        a=pair.code_a,
        b=pair.code_b,
        shares_ids=pair.has_skew,
        ids_change=ids_change,
        is_aligned=is_possible and is_needed,
    )


def _has_many_unusable_keys(pair: Pair, vendor: str) -> bool:
    """Whether over 1% of its keys are unusable. Fewer may stay uncompared, which spares most runs a second pass."""
    unusable = pair.events.without_key(pair.code_of(vendor)) + pair.ambiguous_count(vendor)
    return is_over_one_percent(unusable, pair.events.tape.ticks_of(vendor))


def _may_be_own_counters(pair: Pair) -> bool:
    """Whether amounts conflict as they do once two vendors' own counters have parted, after a lost tick."""
    conflicts = [each.conflicts for each in pair.agreements.values()]
    do_all_conflict = len(conflicts) > 1 and min(conflicts) > 1
    is_price_alone = not any(
        role not in PRICE_ROLES and each.compared.total() for role, each in pair.agreements.items()
    )
    return do_all_conflict or (is_price_alone and is_over_one_percent(pair.price_conflicts, pair.matched))


def _may_join_fills(pair: Pair) -> bool:
    """Whether sizes conflict and ids are missing, as when a record of joined fills has the id of one of them."""
    sizes = pair.agreements.get("size")
    if sizes is None or not sizes.conflicts:
        return False
    lacking = max(pair.only_count(pair.a), pair.only_count(pair.b))
    return lacking > 0 and (sizes.conflicts > DISPUTED_TICKS or is_over_one_percent(lacking, pair.matched))


def _has_stretch_of_other_ids(pair: Pair) -> bool:
    """Whether, in some symbol, both feeds have a stretch of unmatched ticks at one time, or most ticks are unmatched.

    It looks at one partition, which is all of a small run and an even sample of a large one.
    """
    left = min(pair.only_count(pair.a), pair.only_count(pair.b))
    if left < DISPUTED_TICKS or left > pair.matched:
        return left > pair.matched
    usual_ns = float(pair.skews.quantile(0.5) or 0)
    ours, theirs = _unmatched_stretches(pair, pair.a), _unmatched_stretches(pair, pair.b)
    for symbol in ours.keys() & theirs.keys():
        (first_ns, last_ns), (other_first_ns, other_last_ns) = ours[symbol], theirs[symbol]
        if max(first_ns, other_first_ns - usual_ns) <= min(last_ns, other_last_ns - usual_ns):
            return True
    return False


def _unmatched_stretches(pair: Pair, vendor: str) -> dict[int, tuple[int, int]]:
    """By symbol, from the start of its first stretch of unmatched ticks to the end of its last."""
    partition, code = pair.events.partitions[0], pair.code_of(vendor)
    left = next(pair.only(vendor))
    has_enough = np.bincount(left["symbol"], minlength=len(pair.events.tape.lanes.symbol.names)) >= DISPUTED_TICKS
    if not has_enough.any():
        return {}
    records, own = partition.records, partition.bounds[code : code + 2]
    symbols = records.symbol_of_lane.take(records.lanes.read(*own))
    rows = np.flatnonzero(has_enough[symbols])
    rows = rows[np.argsort(symbols[rows], kind="stable")]
    places = np.flatnonzero(np.isin(records.refs.read(*own)[rows], left["ref"]))
    firsts, lasts = places[: 1 - DISPUTED_TICKS], places[DISPUTED_TICKS - 1 :]
    is_stretch = (lasts - firsts < DISPUTED_TICKS) & (symbols[rows[firsts]] == symbols[rows[lasts]])
    ends = rows[np.column_stack([firsts, lasts])[is_stretch].ravel()]
    return _spans_by_symbol(symbols[ends], records.values[0].read(*own)[ends])


def _spans_by_symbol(symbols: Array, ns: Array) -> dict[int, tuple[int, int]]:
    found, starts = np.unique(symbols, return_index=True)
    if not len(found):
        return {}
    spans = zip(np.minimum.reduceat(ns, starts).tolist(), np.maximum.reduceat(ns, starts).tolist(), strict=True)
    return dict(zip(found.tolist(), spans, strict=True))
