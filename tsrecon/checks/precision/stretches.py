"""Stretches of a feed whose stamps are coarser than the rest: padded for an hour, on a venue, or in a symbol.

A stretch is a run of distinct stamps, all whole multiples of a coarser tier, too long to be chance. Runs are sought in
each vendor's ticks, in each venue's, and in each lane's, so a stretch has exact ends. Its *kind* is its tier, or FLOAT.
"""

from dataclasses import dataclass
from math import ceil, log10

import numpy as np

from tsrecon.checks.precision.floats import float_runs
from tsrecon.checks.precision.grid import CONFIRMING_STAMPS
from tsrecon.engine.kernels import Array, at, kernel, step
from tsrecon.engine.workers import in_order
from tsrecon.feeds.tape import Block, Input, Tape
from tsrecon.stamps.tiers import TIER_STEPS_NS, TIERS

NOT_COARSE, FLOAT, KINDS = 3, 4, 5
TIER_OF_KIND = np.array([0, 1, 2, 3, 2], np.uint8)
"""A float's digits below the microsecond are not a measurement."""
COARSE_TO_FINE = (0, 1, 2, FLOAT, NOT_COARSE)
KIND_NAMES = (*(tier.lower() for tier in TIERS), "float-damaged stamps")

_CHANCE_EXPONENT = 12
_LENGTH, _FIRST, _LAST, _SECOND, _LAST_BUT_ONE, _STAMP, _NEEDED = range(7)


@dataclass(frozen=True)
class Stretches:
    """`groups[lane]` is a lane's vendor, venue and own group.

    `runs` has rows of (group, kind, first tick, last tick, step in ns).
    """

    groups: Array
    runs: Array

    def kinds(self, block: Block) -> Array:
        """For each tick, the kind of the coarsest stretch that it is in, or NOT_COARSE."""
        kinds = np.full(len(block), NOT_COARSE, np.uint8)
        near = self.runs[(self.runs[:, 2] < block.start + len(block)) & (self.runs[:, 3] >= block.start)]
        # Floats fall on whole microseconds too often for a run of those to mean padding, so FLOAT overrides it.
        for kind in (2, FLOAT, 1, 0):
            if len(runs := near[near[:, 1] == kind]):
                ns = block.ns.read()
                rows = np.arange(len(ns)) if kind == FLOAT else np.flatnonzero(ns % TIER_STEPS_NS[kind] == 0)
                lanes, refs = block.lanes.read()[rows], rows + block.start
                for groups in self.groups.T:
                    if np.isin(runs[:, 0], groups).any():
                        kinds[rows[_are_within(runs, groups[lanes], refs, refs)]] = kind
        return kinds


def _are_within(runs: Array, groups: Array, firsts: Array, lasts: Array) -> Array:
    """Whether each range of ticks lies within one of its group's runs."""
    if not len(runs):
        return np.zeros(len(groups), bool)
    order = np.argsort(starts := runs[:, 0] << 31 | runs[:, 2])
    ends = np.maximum.accumulate((runs[:, 0] << 31 | runs[:, 3])[order])
    found = starts[order].searchsorted(groups << 31 | firsts, "right") - 1
    return (found >= 0) & (groups << 31 | lasts <= ends[found])


def find_stretches(tape: Tape, steps_ns: list[int]) -> Stretches:
    """`steps_ns` is each vendor's own step, or 0 if that is unknown. Only what is coarser can make a stretch."""
    lanes, vendor_count = tape.lanes, len(tape.vendors)
    vendors = lanes.vendor.codes.astype(np.int64)
    venues = np.unique(vendors << 32 | lanes.venue.codes, return_inverse=True)[1] + vendor_count
    groups = np.column_stack([vendors, venues, np.arange(len(lanes)) + venues.max() + 1])
    needed = np.array([[_run_needed(own, tier) for tier in TIER_STEPS_NS[:3]] for own in steps_ns], np.int64)

    def search(input: Input) -> list[Array]:
        own = lanes.input == input.blocks[0].input
        found = [_padded_runs(input, own, groups, needed)] if needed[vendors[own]].any() else []
        if input.ticks and needed[vendors[own], 2].any():
            has_venues = len(np.unique(venues[own])) > len(input.vendors)
            floats = float_runs(tape, input, [vendors, venues] if has_venues else [vendors])
            found += [np.insert(runs, 1, FLOAT, axis=1) for runs in floats]
        return found

    found = [runs for some in in_order(search, tape.inputs) for runs in some]
    return Stretches(groups, np.concatenate([np.zeros((0, 5), np.int64), *found]))


def _padded_runs(input: Input, own: Array, groups: Array, needed: Array) -> Array:
    present, local = np.unique(groups[own], return_inverse=True)
    local_groups, vendors = np.zeros(groups.shape, np.int32), groups[:, 0].astype(np.int32)
    local_groups[own] = local.reshape(-1, 3)
    state, is_open = np.zeros((len(present), 3, 7), np.int64), np.zeros(len(present), np.uint8)
    found = []
    for block in input.blocks:
        runs = np.empty((2 * len(block) + 3 * len(present), 6), np.int64)
        arrays = (block.ns.read(), block.lanes.read(), local_groups, vendors, needed, state, is_open)
        found.append(runs[: _find_runs(len(block), *arrays, block.start, runs)].copy())
    group, tier = np.nonzero(state[:, :, _LENGTH] >= np.maximum(state[:, :, _NEEDED], 1))
    runs = np.concatenate([*found, np.column_stack([group, tier, state[group, tier, _FIRST:_STAMP]])])

    # One tick in a thousand is round by chance, and would lengthen its symbol's run beyond the stretch that holds it.
    wider = np.full((len(present), 2), -1)
    wider[local_groups[own, 1], 0] = local_groups[own, 0]
    wider[local_groups[own, 2]] = local_groups[own, :2]
    keep = np.ones(len(runs), bool)
    for tier_code in range(3):
        same = runs[rows := np.flatnonzero(runs[:, 1] == tier_code)]
        for parents in wider[same[:, 0]].T:
            keep[rows[_are_within(same, parents, same[:, 4], same[:, 5])]] = False
    group, tier, first, last = runs[keep, :4].T
    return np.column_stack([present[group], tier, first, last, np.array(TIER_STEPS_NS)[tier]])


def _run_needed(own_step_ns: int, tier_step_ns: int) -> int:
    """How many distinct multiples of the tier in a row chance gives under once in 10^12; 0 if all stamps are."""
    if own_step_ns % tier_step_ns == 0:
        return 0
    one_in = tier_step_ns // np.gcd(own_step_ns, tier_step_ns)
    return max(CONFIRMING_STAMPS, ceil(_CHANCE_EXPONENT / log10(one_in)))


@step
def coarsest_tier(ns: int) -> int:
    """The coarsest tier that can write this value."""
    if ns % 1_000:
        return 3
    return 2 if ns % 1_000_000 else 1 if ns % 1_000_000_000 else 0


@step
def _needed_beside(ns: int, tier: int) -> int:
    """A stamp that is nearly round itself hints at a coarser clock here, on which round stamps come more often."""
    tenth = 100 if tier == 2 else 100_000 if tier == 1 else 100_000_000
    return _CHANCE_EXPONENT if ns % tenth == 0 else _CHANCE_EXPONENT // 2 if ns % (tenth // 10) == 0 else 0


@kernel
def _find_runs(
    count: int, ns: Array, lanes: Array, groups: Array, vendors: Array, needed: Array, state: Array, is_open: Array,
    start: int, runs: Array,
) -> int:  # fmt: skip
    """`state[group, tier]` describes the open run. Its length counts distinct stamps."""
    found = 0
    for row in range(count):
        value, lane = at(ns, row), at(lanes, row)
        own, vendor = coarsest_tier(value), at(vendors, lane)
        is_coarse = own < 3 and needed[vendor, own] > 0
        for grouping in range(3):
            group = groups[lane, grouping]
            if not is_coarse and not at(is_open, group):
                continue
            is_open[group] = 1 if is_coarse else 0
            for tier in range(3):
                length = state[group, tier, _LENGTH]
                if own <= tier and needed[vendor, tier] > 0:
                    if length == 0:
                        state[group, tier, _FIRST], state[group, tier, _NEEDED] = start + row, needed[vendor, tier]
                    if length == 0 or value != state[group, tier, _STAMP]:
                        state[group, tier, _LENGTH] = length + 1
                        state[group, tier, _LAST_BUT_ONE] = state[group, tier, _LAST]
                        if length == 1:
                            state[group, tier, _SECOND] = start + row
                    state[group, tier, _LAST], state[group, tier, _STAMP] = start + row, value
                elif length:
                    if length >= needed[vendor, tier] and length >= _needed_beside(value, tier):
                        runs[found, 0], runs[found, 1] = group, tier
                        for fact in range(_FIRST, _STAMP):
                            runs[found, fact + 1] = state[group, tier, fact]
                        found += 1
                    state[group, tier, _LENGTH] = 0
    return found
