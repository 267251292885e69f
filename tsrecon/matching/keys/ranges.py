"""An aggregate stands for a range of trade ids, and covers each of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tsrecon.engine.spans import numbers_in
from tsrecon.feeds.parse.decimals import NO_NUMBER, PLACES_BITS, PLACES_MASK, parse_decimals
from tsrecon.feeds.parse.keys import number_fingerprints
from tsrecon.feeds.plan import Plan
from tsrecon.matching.entries import Entries
from tsrecon.tape import Tape

MAX_MEMBERS = 100_000
"""A longer range is a damaged row, and stands for its first id alone."""
MAX_MEMBERS_A_TICK = 100
"""Likewise where a block's ranges are this long on average, which also bounds the memory that they take."""


def with_ranges_spread(tape: Tape, entries: Sequence[Entries]) -> list[Entries]:
    """The entries, with one for each trade id of an aggregate.

    Only where some feed has single trades: aggregates match each other as they are.
    """
    if not any(each.plan.key and not has_ranges(each.plan) for each in tape.inputs):
        return list(entries)
    return [_spread(tape, some) if has_ranges(tape.inputs[some.block.input].plan) else some for some in entries]


def has_ranges(plan: Plan) -> bool:
    """Whether each row gives its first id and its last, or its last id and how many it stands for."""
    return "last_key" in plan.roles or "key_count" in plan.roles


def _spread(tape: Tape, entries: Entries) -> Entries:
    plan, put = tape.inputs[entries.block.input].plan, tape.spool.put
    if not entries.keys:
        return entries
    columns = [*plan.key, plan.roles["last_key" if "last_key" in plan.roles else "key_count"]]
    packed = [entries.pick(parse_decimals(cells)) for cells in entries.block.cells(columns)]
    key, other = packed[0] >> PLACES_BITS, packed[-1] >> PLACES_BITS
    first, last = (key, other) if "last_key" in plan.roles else (key - other + 1, key)
    is_range = np.all([(each != NO_NUMBER) & (each & PLACES_MASK == 0) for each in packed], axis=0)
    is_range &= (first >= 0) & (last > first) & (last - first < MAX_MEMBERS)
    counts = np.where(is_range, last - first + 1, 1)
    if counts.sum() > MAX_MEMBERS + MAX_MEMBERS_A_TICK * len(counts):
        return entries

    owners = np.repeat(np.arange(len(counts)), counts)
    is_shared = is_range[owners]
    highs, lows = (each.read()[owners] for each in entries.keys)
    ids = numbers_in(first, counts)
    highs[is_shared], lows[is_shared] = number_fingerprints(ids[is_shared])
    rows = entries.pick(np.arange(len(entries.block)))[owners]
    return replace(entries, keys=(put(highs), put(lows)), rows=put(rows), is_shared=put(is_shared))
