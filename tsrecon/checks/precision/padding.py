"""Find runs of distinct stamps, all whole multiples of a coarser tier, that are too long to be chance."""

from collections.abc import Callable
from math import ceil, gcd, log10

import numpy as np

from tsrecon.checks.precision.grid import CONFIRMING_STAMPS
from tsrecon.checks.precision.timers import CHANCE_EXPONENT
from tsrecon.engine.instructions import unlikely
from tsrecon.engine.kernels import Array, at, inlined, kernel, unsigned
from tsrecon.stamps.tiers import TIER_STEPS_NS
from tsrecon.tape import Block, Input

GROUP, KIND, FIRST, LAST, STEP, LENGTH, NEEDED = range(7)
"""The columns of a run. `LENGTH` counts its distinct stamps, and `NEEDED` is how many rule out chance."""

_MINGLED_ONE_IN = 50
"""Padded rows that are mingled with fine ones count when they are one in this many of a vendor's rows in a file."""
_ROUND_FOR_EACH_JUST_PAST = 5
"""Snapshots taken on the second are often round, but also often just past it."""
_SAMPLED_TICKS = 20_000
_STAMP = STEP


Stamps = Callable[[Block], Array]


def own_stamps(block: Block) -> Array:
    return block.ns.read()


def run_length_needed(one_in: int) -> int:
    """How many stamps in a row, each with these odds, chance gives under once in 10^12; 0 if they are certain."""
    return max(CONFIRMING_STAMPS, ceil(CHANCE_EXPONENT / log10(one_in))) if one_in > 1 else 0


def run_lengths_needed(own_step_ns: int) -> list[int]:
    """For each coarse tier, how many of its multiples in a row rule out chance."""
    return [run_length_needed(step_ns // gcd(own_step_ns, step_ns)) for step_ns in TIER_STEPS_NS[:3]]


def padded_runs(input: Input, groups: Array, vendors: Array, needed: Array, stamps: Stamps = own_stamps) -> Array:
    """Runs within each of a lane's `groups`. `vendors` is by lane, and `needed` by vendor and tier."""
    count = int(groups.max()) + 1
    state, is_open = np.zeros((count, 3, 7), np.int64), np.zeros(count, np.uint8)
    finest = np.where(needed > 0, np.arange(3), -1).max(axis=1).astype(np.int8)[vendors]
    found, runs = [], np.empty((3 * max(map(len, input.blocks)) + 3 * count, 7), np.int64)
    for block in input.blocks:
        arrays = (stamps(block), block.lanes.read(), groups, vendors, needed, finest, state, is_open)
        found.append(runs[: _find_runs(len(block), *arrays, block.start, runs)].copy())
    runs = np.concatenate([*found, state[state[:, :, LENGTH] >= np.maximum(state[:, :, NEEDED], 1)]])
    runs[:, STEP] = np.array(TIER_STEPS_NS)[runs[:, KIND]]
    return runs


def mingled_runs(input: Input, vendor_groups: Array, vendors: Array, needed: Array) -> Array:
    """Runs of no length that span the file, for a vendor with far more round stamps than chance gives.

    Chance gives nine stamps with one zero fewer for each round one, so those set the bar. It is judged on a sample.
    """
    blocks, stride = [block for block in input.blocks if len(block)], ceil(input.ticks / _SAMPLED_TICKS)
    ns, lanes = (np.concatenate([getattr(it, name).take(np.s_[::stride]) for it in blocks]) for name in ("ns", "lanes"))
    runs = []
    for vendor in np.unique(vendors[lanes]).tolist():
        own = vendors[lanes] == vendor
        for tier in np.flatnonzero(needed[vendor]).tolist():
            step_ns = TIER_STEPS_NS[tier]
            exact, nearly = (np.count_nonzero(ns[own] % each == 0) for each in (step_ns, step_ns // 10))
            past_ns = ns[own] % step_ns
            just_past = np.unique(past_ns[(past_ns > 0) & (past_ns <= step_ns // 100)], return_counts=True)[1]
            by_chance = 3 * (nearly - exact) + _ROUND_FOR_EACH_JUST_PAST * (int(just_past.max(initial=1)) - 1)
            bar = max(needed[vendor, tier] + by_chance, own.sum() // _MINGLED_ONE_IN)
            if exact >= bar:
                ends = blocks[0].start, blocks[0].start + input.ticks - 1
                runs.append((vendor_groups[lanes[own][0]], tier, *ends, step_ns, 0, bar * stride))
    return np.array(runs, np.int64).reshape(-1, 7)


@inlined
def coarsest_tier(ns: int) -> int:
    """The coarsest tier that can write this value."""
    if ns % 1_000:
        return 3
    return 2 if ns % 1_000_000 else 1 if ns % 1_000_000_000 else 0


@inlined
def _is_whole(ns: int, tier: int) -> bool:
    """Each divisor is written out, since a constant one takes no division."""
    if tier == 2:
        return ns % 1_000 == 0
    return ns % 1_000_000 == 0 if tier == 1 else tier == 0 and ns % 1_000_000_000 == 0


@inlined
def _needed_beside(ns: int, tier: int) -> int:
    """A stamp that is nearly round itself hints at a coarser clock here, on which round stamps come more often."""
    tenth = 100 if tier == 2 else 100_000 if tier == 1 else 100_000_000
    return CHANCE_EXPONENT if ns % tenth == 0 else CHANCE_EXPONENT // 2 if ns % (tenth // 10) == 0 else 0


@kernel
def _find_runs(
    count: int,
    ns: Array,
    lanes: Array,
    groups: Array,
    vendors: Array,
    needed: Array,
    finest: Array,
    state: Array,
    is_open: Array,
    start: int,
    runs: Array,
) -> int:
    """Write the runs of round stamps that end in this block to `runs`, and return how many there are.

    `state[group, tier]` carries the unfinished run between blocks, with its latest stamp in the `STEP` column.
    `finest` is each lane's finest tier that could make a run, so that most ticks are passed over at once.
    """
    found = 0
    for row in range(count):
        value, lane = at(ns, row), at(lanes, row)
        is_in_run = 0
        for grouping in range(groups.shape[1]):
            is_in_run |= at(is_open, groups[unsigned(lane), grouping])
        if not unlikely(is_in_run or _is_whole(value, at(finest, lane))):
            continue
        own, vendor = coarsest_tier(value), at(vendors, lane)
        is_coarse = 1 if own < 3 and needed[vendor, own] > 0 else 0
        for grouping in range(groups.shape[1]):
            group = groups[lane, grouping]
            if not is_coarse and not at(is_open, group):
                continue
            is_open[group] = is_coarse
            for tier in range(3):
                length = state[group, tier, LENGTH]
                if own <= tier and needed[vendor, tier] > 0:
                    if length == 0:
                        state[group, tier, GROUP], state[group, tier, KIND] = group, tier
                        state[group, tier, FIRST], state[group, tier, NEEDED] = start + row, needed[vendor, tier]
                    if length == 0 or value != state[group, tier, _STAMP]:
                        state[group, tier, LENGTH] = length + 1
                    state[group, tier, LAST], state[group, tier, _STAMP] = start + row, value
                elif length:
                    state[group, tier, NEEDED] = max(needed[vendor, tier], _needed_beside(value, tier))
                    if length >= state[group, tier, NEEDED]:
                        for fact in range(7):
                            runs[found, fact] = state[group, tier, fact]
                        found += 1
                    state[group, tier, LENGTH] = 0
    return found
