"""Stretches of a feed whose stamps are coarser than the rest: padded for an hour, on a venue, or in a symbol.

A stretch is a run of distinct stamps, all whole multiples of a coarser tier, too long to be chance. Runs are sought in
each vendor's ticks, in each venue's, and in each lane's, so a stretch has exact ends.
"""

from dataclasses import dataclass
from math import ceil, log10

import numpy as np

from tsrecon.checks.precision.grid import CONFIRMING_STAMPS
from tsrecon.engine.kernels import Array, at, kernel, step
from tsrecon.engine.workers import in_order
from tsrecon.feeds.tape import Block, Input, Tape
from tsrecon.stamps.tiers import TIER_STEPS_NS

NOT_COARSE = 3
_CHANCE_EXPONENT = 12


@dataclass(frozen=True)
class Stretches:
    """`groups[lane]` is a lane's vendor, venue and own group. `runs` has rows of (group, tier, first and last tick)."""

    groups: Array
    runs: Array

    def tiers(self, block: Block) -> Array:
        """For each tick, the tier of the coarsest stretch that it is in, or NOT_COARSE."""
        tiers = np.full(len(block), NOT_COARSE, np.uint8)
        near = self.runs[(self.runs[:, 2] < block.start + len(block)) & (self.runs[:, 3] >= block.start)]
        for tier in np.unique(near[:, 1])[::-1].tolist():
            group, _, first, last = near[near[:, 1] == tier].T
            order = np.argsort(group << 31 | first)
            starts, ends = (group << 31 | first)[order], (group << 31 | last)[order]
            rows = np.flatnonzero(block.ns.read() % TIER_STEPS_NS[tier] == 0)
            for groups in self.groups[block.lanes.read()[rows]].T:
                ticks = groups << 31 | (rows + block.start)
                found = starts.searchsorted(ticks, "right") - 1
                tiers[rows[(found >= 0) & (ticks <= ends[found])]] = tier
        return tiers


def find_stretches(tape: Tape, steps_ns: list[int]) -> Stretches:
    """`steps_ns` is each vendor's own step. Only tiers coarser than it can make a stretch."""
    lanes, vendor_count = tape.lanes, len(tape.vendors)
    vendors = lanes.vendor.codes.astype(np.int64)
    venues = np.unique(vendors << 32 | lanes.venue.codes, return_inverse=True)[1] + vendor_count
    groups = np.column_stack([vendors, venues, np.arange(len(lanes)) + venues.max() + 1])
    needed = np.array([[_run_needed(own, tier) for tier in TIER_STEPS_NS[:3]] for own in steps_ns], np.int64)

    def search(input: Input) -> Array:
        own = lanes.input == input.blocks[0].input
        present, local = np.unique(groups[own], return_inverse=True)
        local_groups = np.zeros(groups.shape, np.int32)
        local_groups[own] = local.reshape(-1, 3)
        state, is_open = np.zeros((len(present), 3, 5), np.int64), np.zeros(len(present), np.uint8)
        found = []
        for block in input.blocks:
            runs = np.empty((2 * len(block) + 3 * len(present), 4), np.int64)
            arrays = (block.ns.read(), block.lanes.read(), local_groups, lanes.vendor.codes, needed, state, is_open)
            found.append(runs[: _find_runs(len(block), *arrays, block.start, runs)].copy())
        group, tier = np.nonzero(state[:, :, 0] >= np.maximum(state[:, :, 4], 1))
        runs = np.concatenate([*found, np.column_stack([group, tier, state[group, tier, 1], state[group, tier, 2]])])
        runs[:, 0] = present[runs[:, 0]]
        return runs

    return Stretches(groups, np.concatenate(list(in_order(search, tape.inputs))))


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


@kernel
def _find_runs(
    count: int, ns: Array, lanes: Array, groups: Array, vendors: Array, needed: Array, state: Array, is_open: Array,
    start: int, runs: Array,
) -> int:  # fmt: skip
    """`state[group, tier]` is the open run's distinct stamps, first and last tick, last stamp, and length needed."""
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
                length = state[group, tier, 0]
                if own <= tier and needed[vendor, tier] > 0:
                    if length == 0:
                        state[group, tier, 1], state[group, tier, 4] = start + row, needed[vendor, tier]
                    if length == 0 or value != state[group, tier, 3]:
                        state[group, tier, 0] = length + 1
                    state[group, tier, 2], state[group, tier, 3] = start + row, value
                elif length:
                    if length >= needed[vendor, tier]:
                        runs[found, 0], runs[found, 1] = group, tier
                        runs[found, 2], runs[found, 3] = state[group, tier, 1], state[group, tier, 2]
                        found += 1
                    state[group, tier, 0] = 0
    return found
