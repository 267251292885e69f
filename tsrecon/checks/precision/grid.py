"""The step that a vendor's stamps really move in."""

from dataclasses import dataclass
from math import gcd

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.engine.workers import each
from tsrecon.feeds.tape import Input, Tape
from tsrecon.stamps.text import SECOND_NS

CONFIRMING_STAMPS = 5
GRID_STAMPS = 30
_SAMPLE_STAMPS = 500
_FLOAT_EVIDENCE = 12


@dataclass(frozen=True)
class Grid:
    """By written tier: a vendor's ticks, those whose stamp differs from the one before, and their common divisor.

    `distinct` stops counting at a few hundred. `float_step_ns` is the step of the float64 that the stamps went
    through, if they did.
    """

    ticks: tuple[int, ...]
    changes: tuple[int, ...]
    divisors: tuple[int, ...]
    distinct: int
    float_step_ns: int | None

    @property
    def divisor_ns(self) -> int:
        return gcd(*self.divisors)

    @property
    def step_ns(self) -> int | None:
        """None where there are too few distinct stamps to measure it."""
        return None if self.distinct < GRID_STAMPS else self.float_step_ns or self.divisor_ns


def measure_grids(tape: Tape) -> list[Grid]:
    """One for each vendor."""

    def survey(input: Input) -> Array:
        facts = np.zeros((len(tape.vendors), 4, 4), np.int64)
        for block in input.blocks:
            _survey(len(block), block.ns.read(), block.lanes.read(), block.tiers.read(), tape.lanes.vendor.codes, facts)
        return facts

    facts = np.array(each("Measuring precision", survey, tape.inputs))
    grids = []
    for code, vendor in enumerate(tape.vendors):
        ticks, changes = (tuple(facts[:, code, :, fact].sum(axis=0).tolist()) for fact in (0, 1))
        divisors = tuple(gcd(*column) for column in facts[:, code, :, 2].T.tolist())
        sample = _distinct_stamps(tape, vendor)
        grids.append(Grid(ticks, changes, divisors, len(sample), float_step(sample, gcd(*divisors))))
    return grids


def float_step(stamps: Array, divisor_ns: int) -> int | None:
    """The step, in whole nanoseconds, of a float64 that these distinct stamps all came from; None if they did not.

    Printed digits can only be half a last place from the float. Honest stamps often are further from any float.
    """
    telling = stamps[(stamps % 1000 != 0) & (stamps > 2**53)]
    if len(stamps) < GRID_STAMPS or len(telling) < _FLOAT_EVIDENCE:
        return None
    slack_ns = (100 if divisor_ns % 100 == 0 else 10 if divisor_ns % 10 == 0 else 1) / 2 + 0.5
    seconds, nanos = np.divmod(telling, SECOND_NS)
    integer_steps = np.spacing(telling.astype(float))
    candidates = (
        (telling % 1024, integer_steps),
        (nanos, np.spacing(seconds.astype(float)) * SECOND_NS),
        (telling % 10**6, np.spacing((telling // 10**6).astype(float)) * 10**6),
        (telling % 10**3, np.spacing((telling // 10**3).astype(float)) * 10**3),
    )
    for values, steps in candidates:
        near = np.abs(values - np.round(values / steps) * steps) <= slack_ns
        # Each honest stamp would be near by this chance, and all of them together by under one in ten thousand.
        chance = np.minimum(2 * slack_ns / steps, 1)
        if near.all() and np.log10(chance).sum() < -4 and (values is candidates[0][0] or divisor_ns <= 100):
            return round(float(steps.max()))
    return None


def _distinct_stamps(tape: Tape, vendor: str) -> Array:
    lanes, found = tape.lanes_of(vendor), np.zeros(0, np.int64)
    for block in (block for input in tape.inputs_of(vendor) for block in input.blocks):
        for start in range(0, len(block), 8192):
            stamps = block.ns.read(start, start + 8192)[lanes[block.lanes.read(start, start + 8192)]]
            found = np.union1d(found, stamps[np.diff(stamps, prepend=stamps[:1] ^ 1) != 0])
            if len(found) >= _SAMPLE_STAMPS:
                return found
    return found


@kernel
def _survey(count: int, ns: Array, lanes: Array, tiers: Array, vendors: Array, facts: Array) -> None:
    """`facts[vendor, tier]` is its ticks, changes, common divisor and last stamp."""
    for row in range(count):
        value, vendor, tier = at(ns, row), at(vendors, at(lanes, row)), at(tiers, row)
        facts[vendor, tier, 0] += 1
        facts[vendor, tier, 1] += 1 if value != facts[vendor, tier, 3] else 0
        facts[vendor, tier, 3] = value
        divisor = facts[vendor, tier, 2]
        if divisor != 1:
            # The lowest int64 has no negative. 2**62 has the same divisors with any other stamp.
            rest = abs(value) if value != -(2**63) else 2**62
            rest, divisor = (rest % divisor, divisor) if divisor else (0, rest)
            while rest:
                divisor, rest = rest, divisor % rest
            facts[vendor, tier, 2] = divisor
