"""Find a timer whose phase does not hold: one that is steered, reset, offset by symbol, or has a counter added.

No one grid holds its stamps, but the gaps between neighbours are still multiples of its step. So are those of a fine
clock that is read on a schedule. That one jitters, whereas a timer's stamp lies just where its neighbours put it.
"""

from collections.abc import Iterator

import numpy as np

from tsrecon.checks.precision.grid import SIGNIFICANT, commonest, gaps_between, is_schedule, significance
from tsrecon.checks.precision.ticks import RowSample
from tsrecon.engine.kernels import Array
from tsrecon.stamps.bounds import HIGHEST_NS
from tsrecon.stamps.tiers import TIER_STEPS_NS

PUNCTUAL_NS = 1_000
"""Hardly a program keeps a schedule this well. Stamps in a coarser unit can hide its jitter."""

_SHORTEST_STEP_NS = 100_000
"""Messages that queue for a wire are evenly spaced too, but more closely."""
_NEAR = 0.05
"""A gap is a multiple of a step if it is within this share of a step of one."""
_NEARLY_ALL = 0.9
_MAX_ASTRAY = 0.01
"""The share of stamps that may be out of step with both neighbours. With more, part of the feed has a finer clock."""
_SHORT_GAPS, _GAPS_DIVIDED, _MAX_STEPS_IN_A_SHORT_GAP = 20, 4, 32
"""Steps are guessed by dividing the very shortest gaps, since one may span a reset, and are tried on the short ones."""


def wandering_step_ns(sample: RowSample, *, error_ns: int) -> int | None:
    """The step of the whole feed, or of each of its lanes, where writing a stamp moves it by up to `error_ns`."""
    if _has_long_bursts(sample.stamps):
        return None
    by_lane = sample.by_lane
    in_lanes = np.abs(np.diff(by_lane.ns))[np.diff(by_lane.lanes) == 0]
    for all_gaps in (gaps_between(sample.stamps), in_lanes):
        gaps = all_gaps[(all_gaps > PUNCTUAL_NS) & (all_gaps < HIGHEST_NS)].astype(np.int64)
        for step_ns in _likely_steps_ns(gaps):
            if _is_timer(gaps, step_ns, error_ns):
                return None if _are_snapshots(sample, np.rint(gaps / step_ns)) else round(step_ns)
    return None


def _has_long_bursts(stamps: Array) -> bool:
    """Very short gaps are left out as ties, unless they add up to more than a timer's ties could."""
    is_start = np.append(True, gaps_between(stamps) > PUNCTUAL_NS)
    starts = np.maximum.accumulate(np.where(is_start, stamps, stamps[0]))
    return bool(np.mean(stamps - starts > PUNCTUAL_NS) > _MAX_ASTRAY)


def _are_snapshots(sample: RowSample, steps: Array) -> bool:
    """Whether the ticks come in even numbers and at even intervals, which may differ from lane to lane."""
    ends_of_beats = np.flatnonzero(gaps_between(np.sort(sample.ns)) > PUNCTUAL_NS)
    ticks = np.diff(ends_of_beats, prepend=-1, append=len(sample.ns) - 1)
    return is_schedule(ticks) and (is_schedule(steps) or is_schedule(np.diff(steps)))


def _likely_steps_ns(gaps: Array) -> Iterator[float]:
    """Those that most of the short gaps are multiples of, the longest first."""
    if len(gaps) < _SHORT_GAPS:
        return
    rising = np.sort(gaps)
    short = rising[:_SHORT_GAPS]
    divided = short[:_GAPS_DIVIDED, None] / np.arange(1, _MAX_STEPS_IN_A_SHORT_GAP + 1)
    exact_ns, _ = commonest(np.gcd(short[:-1], short[1:]))
    guesses = np.unique(np.append(divided, [exact_ns, *TIER_STEPS_NS]))[::-1]
    guesses = guesses[guesses >= _SHORTEST_STEP_NS]
    is_likely = _is_multiple(short, guesses[:, None]).mean(axis=1) > 0.5
    for guess_ns in guesses[is_likely][:_GAPS_DIVIDED]:
        yield _refined(rising, guess_ns)


def _refined(rising: Array, step_ns: float) -> float:
    """Each round of gaps pins the step down well enough to count the steps in longer ones."""
    count = _SHORT_GAPS
    while count < 2 * len(rising):
        gaps = rising[:count]
        gaps = gaps[_is_multiple(gaps, step_ns)]
        if len(gaps):
            step_ns = float(np.median(gaps / np.rint(gaps / step_ns)))
        count *= 2
    return step_ns


def _is_multiple(gaps: Array, step_ns: float | Array) -> Array:
    steps = gaps / step_ns
    return np.abs(steps - np.maximum(np.rint(steps), 1)) <= _NEAR


def _is_timer(gaps: Array, step_ns: float, error_ns: int) -> bool:
    """Whether the stamps keep to the step throughout, and most of them without jitter."""
    fits = _is_multiple(gaps, step_ns)
    if fits.mean() < _NEARLY_ALL or significance(int(fits.sum()), len(fits), 2 * _NEAR) < SIGNIFICANT:
        return False
    if (~fits[:-1] & ~fits[1:]).mean() > _MAX_ASTRAY:
        return False
    steps = np.maximum(np.rint(gaps / step_ns), 1)
    local_steps_ns = np.add(gaps[:-1], gaps[1:], dtype=float) / (steps[:-1] + steps[1:])
    jitter_ns = np.abs(gaps[:-1] - steps[:-1] * local_steps_ns)
    return bool(np.median(jitter_ns) <= error_ns)
