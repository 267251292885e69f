"""Do two vendors' records of an event agree on an amount, such as its price or its size?

They agree if rounding or truncating the finer value gives the coarser, at the decimals that each feed writes. A ratio
is a whole number: positive where b's values are that multiple of a's, and negative the other way round.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import log10

import numpy as np

from tsrecon.engine.instructions import unlikely
from tsrecon.engine.kernels import Array, at, inlined, kernel, unsigned
from tsrecon.feeds.parse.decimals import NO_NUMBER, PLACES_BITS, value_of
from tsrecon.matching.records import FIRST_AMOUNT, SHARED_SIZE

COMPARED, CONFLICTS, EMPTY_A, EMPTY_B, RATIO, VOTES = range(6)
NO_TALLY = np.zeros((6, 0), np.int64)
SCALE_EVIDENCE = 3
"""The matches that must show one ratio before it is taken as more than a few wrong values."""
UNIT_TOLERANCE, RATIO_TOLERANCE = 0.05, 0.002
"""How far rounding may put two values from a power of ten, and from another whole ratio, which chance meets oftener."""
_EMPTY_A_SHIFT, _EMPTY_B_SHIFT = 8, 16


@dataclass(frozen=True, eq=False)
class Matches:
    """Where two vendors have each event of a partition, and the flags of the amounts that they differ on."""

    rows_a: Array
    rows_b: Array
    symbols_a: Array
    conflicts: Array


@dataclass(frozen=True, eq=False)
class Agreement:
    """One amount in a pair's matches. It is `column` of their records, and `flag` marks its conflicts.

    `units` are the last decimal place that each vendor writes, and `ratios` are by symbol. Of the events that have
    both values, `compared` counts those under each ratio, and `conflicts` those that differ. `empty` counts, for
    each vendor, the events for which only the other has a value.
    """

    column: int
    units: tuple[float, float]
    ratios: Array
    compared: Counter[int] = field(default_factory=Counter)
    conflicts: int = 0
    empty: tuple[int, int] = (0, 0)

    @property
    def flag(self) -> int:
        return 1 << (self.column - FIRST_AMOUNT)

    def empty_flag(self, side: int) -> int:
        """What marks the matches in which the first vendor, or the second, has no value."""
        return self.flag << (_EMPTY_B_SHIFT if side else _EMPTY_A_SHIFT)

    @cached_property
    def _unusual_ratios(self) -> Array:
        """The ratios, or an empty array where all are 1, so that nothing need be looked up."""
        return self.ratios if (self.ratios != 1).any() else self.ratios[:0]

    def empty_tally(self) -> Array:
        return np.zeros((6, len(self.ratios)), np.int64)

    def compare(self, a: Array, b: Array, matches: Matches, tally: Array) -> None:
        """Compare two vendors' columns of this amount. Flag each match that differs, and add to the tally."""
        rows = (matches.rows_a, matches.rows_b, matches.symbols_a)
        _compare(
            len(matches.rows_a), a, b, *rows, *self.units, self._unusual_ratios, tally, self.flag, matches.conflicts
        )

    def counted(self, tally: Array) -> "Agreement":
        ratios = {1, *self.ratios[self.ratios != 1].tolist()}
        compared = {ratio: int(tally[COMPARED, self.ratios == ratio].sum()) for ratio in ratios}
        conflicts, empty_a, empty_b = tally[CONFLICTS:RATIO].sum(axis=1).tolist()
        return replace(self, compared=Counter(compared), conflicts=conflicts, empty=(empty_a, empty_b))

    def rescaled(self, tally: Array) -> "Agreement":
        """A copy with the ratio that most values of each symbol differ by, if any. Its counts are not yet made."""
        compared, conflicts, voted = tally[[COMPARED, CONFLICTS, RATIO]]
        if not (is_scaled := (2 * conflicts > compared) & (voted != 0)).any():
            return self
        ratios = np.where(is_scaled, voted, 1)
        for ratio in np.unique(ratios[ratios != 1]).tolist():
            if conflicts[ratios == ratio].sum() < min(SCALE_EVIDENCE, compared.sum()):
                ratios[ratios == ratio] = 1
        return replace(self, ratios=ratios)

    def without_failed_ratios(self, tally: Array) -> "Agreement":
        """A copy that keeps only the ratios that explain most of their symbol's values."""
        return replace(self, ratios=np.where(2 * tally[CONFLICTS] > tally[COMPARED], 1, self.ratios))


def power_of_ten_in(ratio: int) -> int | None:
    """The power, signed as the ratio is, if the ratio is a power of ten. Only such a ratio is a unit."""
    digits = str(abs(ratio))
    return (len(digits) - 1) * (1 if ratio > 0 else -1) if digits.rstrip("0") == "1" else None


def merged_tally(tally: Array, other: Array) -> Array:
    """Counts add up, and the ratio is the one that led by the most votes. `tally` is changed and returned."""
    tally[:RATIO] += other[:RATIO]
    is_led = other[VOTES] > tally[VOTES]
    tally[RATIO:, is_led] = other[RATIO:, is_led]
    return tally


@kernel
def _compare(
    count: int,
    a: Array,
    b: Array,
    rows_a: Array,
    rows_b: Array,
    symbols_a: Array,
    unit_a: float,
    unit_b: float,
    ratios: Array,
    by_symbol: Array,
    flag: int,
    conflicts: Array,
) -> None:
    """Flag the conflicts. For each symbol, keep counts and a Boyer–Moore majority vote on the ratio they show."""
    is_counted = by_symbol.shape[1] > 0
    for match in range(count):
        row_a = at(rows_a, match)
        packed_a, packed_b = at(a, row_a), at(b, at(rows_b, match))
        symbol = at(symbols_a, row_a)
        if unlikely(min(packed_a, packed_b) <= SHARED_SIZE):
            # A zero is how some vendors write that there is none.
            given = max(packed_a, packed_b)
            if min(packed_a, packed_b) == NO_NUMBER and given > SHARED_SIZE and given >> PLACES_BITS != 0:
                conflicts[match] |= flag << (_EMPTY_A_SHIFT if given == packed_b else _EMPTY_B_SHIFT)
                if is_counted:
                    by_symbol[EMPTY_A if given == packed_b else EMPTY_B, symbol] += 1
            continue
        if is_counted:
            by_symbol[COMPARED, unsigned(symbol)] += 1
        ratio = at(ratios, symbol) if len(ratios) else 1
        if not unlikely(packed_a != packed_b or ratio != 1):
            continue
        value_a, value_b = value_of(packed_a), value_of(packed_b)
        scale = 1 / ratio if ratio > 0 else -1.0 * ratio
        if _agree(value_a, unit_a, value_b * scale, unit_b * scale):
            continue
        conflicts[match] |= flag
        if not is_counted:
            continue
        by_symbol[CONFLICTS, symbol] += 1
        seen = _whole_ratio(value_a, value_b)
        if by_symbol[VOTES, symbol] == 0:
            by_symbol[RATIO, symbol] = seen
        by_symbol[VOTES, symbol] += 1 if by_symbol[RATIO, symbol] == seen else -1


@inlined
def _agree(value_a: float, unit_a: float, value_b: float, unit_b: float) -> bool:
    coarse, fine = (value_a, value_b) if unit_a >= unit_b else (value_b, value_a)
    unit, noise = max(unit_a, unit_b), 1e-15 * abs(coarse)
    excess = fine - coarse if fine >= 0 else coarse - fine
    return abs(excess) <= unit / 2 + noise or 0 < excess < unit * (1 - 1e-6) - noise


@inlined
def _whole_ratio(value_a: float, value_b: float) -> int:
    """The whole ratio between two values, or 1 where they show none."""
    if value_a * value_b <= 0:
        return 1
    ratio = max(value_a / value_b, value_b / value_a)
    if ratio > 1e18:
        return 1
    power = 10.0 ** float(int(log10(ratio) + 0.5))
    whole = int(power + 0.5) if abs(ratio / power - 1) < UNIT_TOLERANCE else int(ratio + 0.5)
    if whole < 2 or (whole != power and abs(ratio / whole - 1) > RATIO_TOLERANCE):
        return 1
    return whole if abs(value_b) > abs(value_a) else -whole
