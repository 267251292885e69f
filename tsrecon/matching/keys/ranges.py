"""An aggregate stands for a range of trade ids, and covers each of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tsrecon.engine.spans import numbers_in
from tsrecon.feeds.parse.decimals import NO_NUMBER, PLACES_BITS, PLACES_MASK, parse_decimals
from tsrecon.feeds.parse.keys import number_fingerprints
from tsrecon.matching.dealing import Entries
from tsrecon.tape import Tape

MOST_MEMBERS = 100_000
"""A longer range is a damaged row, and stands for its first id alone."""
MOST_MEMBERS_A_TICK = 100
"""Likewise where a block's ranges are this long on average, which also bounds the memory that they take."""


def with_ranges_spread(tape: Tape, entries: Sequence[Entries]) -> list[Entries]:
    """Only where some feed has single trades: aggregates match each other as they are."""
    has_ranges = ["last_key" in each.plan.roles for each in tape.inputs]
    if not any(each.plan.key and not ranged for each, ranged in zip(tape.inputs, has_ranges, strict=True)):
        return list(entries)
    return [_spread(tape, some) if has_ranges[some.block.input] else some for some in entries]


def _spread(tape: Tape, entries: Entries) -> Entries:
    plan, put = tape.inputs[entries.block.input].plan, tape.spool.put
    if not entries.keys:
        return entries
    packed = [entries.pick(parse_decimals(cells)) for cells in entries.block.cells([*plan.key, plan.roles["last_key"]])]
    first, last = packed[0] >> PLACES_BITS, packed[-1] >> PLACES_BITS
    is_range = np.all([(each != NO_NUMBER) & (each & PLACES_MASK == 0) for each in packed], axis=0)
    is_range &= (first >= 0) & (last > first) & (last - first < MOST_MEMBERS)
    counts = np.where(is_range, last - first + 1, 1)
    if counts.sum() > MOST_MEMBERS + MOST_MEMBERS_A_TICK * len(counts):
        return entries

    owners = np.repeat(np.arange(len(counts)), counts)
    is_shared = is_range[owners]
    highs, lows = (each.read()[owners] for each in entries.keys)
    ids = numbers_in(first, counts)
    highs[is_shared], lows[is_shared] = number_fingerprints(ids[is_shared])
    rows = entries.pick(np.arange(len(entries.block)))[owners]
    return replace(entries, keys=(put(highs), put(lows)), rows=put(rows), is_shared=put(is_shared))
