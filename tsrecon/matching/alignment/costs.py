"""What each step of an alignment costs: the surprise of it, going by how often the two feeds take it."""

from dataclasses import dataclass, field

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, unsigned
from tsrecon.matching.alignment.bits import IMPOSSIBLE, all_bits_in
from tsrecon.matching.alignment.links import ADDS_UP, MISSING, Links
from tsrecon.matching.alignment.sides import COPY, ECHO, FRESH, PRICE, SIZE, STAMP, UNOWED, Side, groups_of

ONLY_A, ONLY_B = 0, 4
"""The steps past a tick that only one feed has. Add its novelty."""
OTHER_ID, OTHER_STAMP, OTHER_PRICE, OTHER_SIZE, JOIN, SENT_UNOWED, MOVE, LATE_MOVE = range(8, 16)
"""A tick that moved may keep its skew, or be late by the move. A feed that does the one need not do the other."""
STEPS = 16

THINNED_SHARE = 0.1
"""A feed that lacks this much all along is thinned by design."""
FIRST_GUESS = 0.01
"""How often every step is taken to occur in the first pass, which only counts them."""
SPARED = 2
"""So many sightings of anything may be coincidences, and set no rate."""
_NEVER_SEEN = -0.5
"""Spared, this adds half a sighting, so that what was never seen is rare and not impossible (Jeffreys' prior)."""
REPEAT_RATIO = 8
"""Copies or echoes are repeats where they are left over this many times as often as other ticks. Mere loss leaves the
last of some equal ticks over a few times as often, since any of them may be the one that was lost."""


@dataclass(frozen=True, eq=False)
class Tally:
    """By group and step: how often it was `taken`, and how often it could have been."""

    taken: Array
    chances: Array

    def total(self) -> "Tally":
        return Tally(self.taken.sum(axis=0), self.chances.sum(axis=0))

    def rate(self, steps: tuple[int, ...], *, spared: float) -> Array:
        """By group, for these steps together, without so many of their sightings."""
        return (self.taken[:, steps].sum(axis=1) - spared) / (self.chances[:, steps].sum(axis=1) + 1)

    def is_thinned(self, only_other: int) -> bool:
        """Of a total: whether the one feed lacks much of what the other has."""
        return bool(self.taken[only_other + FRESH] > THINNED_SHARE * self.chances[only_other + FRESH])


@dataclass(frozen=True, eq=False)
class Prior:
    """What is known of a pair before its groups are aligned. The defaults say that nothing is.

    `ticks` are the thinner feed's. Without `residuals`, short groups are timed by all the others together.
    `unit_powers` are those of b's prices and sizes over a's. If the feeds
    `are_related`, they are known to hold the same events. Where `stamps_identify`, the venue's stamp with the contents
    names one event. Where `ids_change`, the feeds' ids agree for only a part of the run. There is a
    `sending_delay_ns` if b sends the standing quote; see `standing`.
    """

    ticks: int
    tally: Tally = field(default_factory=lambda: Tally(*np.zeros((2, STEPS), np.int64)))
    residuals: Array | None = None
    usual_skew_ns: int = 0
    unit_powers: tuple[int, int] = (0, 0)
    are_related: bool = False
    stamps_identify: bool = False
    ids_change: bool = False
    sending_delay_ns: int | None = None


@dataclass(frozen=True, eq=False)
class Costs:
    """By group and step. `are_repeats` marks the steps past ticks that their own feed is taken to have repeated."""

    bits: Array
    are_repeats: Array


def first_costs(group_count: int, prior: Prior) -> Array:
    bits = -all_bits_in(np.full((group_count, STEPS), FIRST_GUESS))
    bits[:, [ONLY_A + UNOWED, ONLY_B + UNOWED]] = 0
    if not prior.ids_change:
        bits[:, OTHER_ID] = IMPOSSIBLE
    return bits


def costs_of(own: Tally, prior: Prior) -> Costs:
    """A group's rates are pooled with the pair's, unless its own are plainly higher."""
    pooled = Tally(own.taken + prior.tally.taken, own.chances + prior.tally.chances)

    def rate(*steps: int, spared: float) -> Array:
        return np.maximum(pooled.rate(steps, spared=spared), own.rate(steps, spared=SPARED)).clip(max=1)

    rates = np.column_stack([rate(step, spared=_NEVER_SEEN) for step in range(STEPS)])
    are_repeats = np.zeros(rates.shape, bool)
    for side in (ONLY_A, ONLY_B):
        fresh, echo, copy = side + FRESH, side + ECHO, side + COPY
        # Echoes are common, so theirs must stand out even if a few were chance and fresh ticks were lucky.
        are_repeats[:, echo] = rate(echo, spared=SPARED) > REPEAT_RATIO * rate(fresh, spared=-SPARED)
        losses = np.where(are_repeats[:, echo], rates[:, fresh], rate(fresh, echo, spared=_NEVER_SEEN))
        are_repeats[:, copy] = rate(copy, spared=0) > REPEAT_RATIO * losses
        for step in (fresh, echo, copy):
            rates[:, step] = np.where(are_repeats[:, step], rates[:, step], losses)
    unowed = (ONLY_A + UNOWED, ONLY_B + UNOWED)
    rates[:, SENT_UNOWED] = Tally(pooled.chances - pooled.taken, pooled.chances).rate(unowed, spared=_NEVER_SEEN)
    bits = -all_bits_in(rates.clip(max=1))
    bits[:, OTHER_ID] = first_costs(1, prior)[0, OTHER_ID]
    # Where the venue's stamps agree all around, two ticks with different ones are two losses.
    bits[np.maximum(own.taken, prior.tally.taken)[:, OTHER_STAMP] <= SPARED, OTHER_STAMP] = IMPOSSIBLE
    return Costs(bits, are_repeats)


class StepCounter:
    """Counts the steps that links take among the ticks that the seeds left free."""

    def __init__(self, a: Side, b: Side, links: Links) -> None:
        self._sides, self._links = (a, b), links
        self.free = [np.flatnonzero(partners == MISSING) for partners in (links.a, links.b)]
        self._groups = [groups_of(side, rows) for side, rows in zip((a, b), self.free, strict=True)]
        self._chances = np.zeros((len(a.bounds) - 1, STEPS), np.int64)
        shared = np.minimum(np.diff(a.bounds), np.diff(b.bounds))
        _count_novelties(len(a.ns), a, ONLY_A, self._chances)
        _count_novelties(len(b.ns), b, ONLY_B, self._chances)
        self._chances[:, OTHER_ID:] = shared[:, None]
        self._chances[shared == 0] = 0

    def tally(self, moved: Array | None = None, is_late: Array | bool = False) -> Tally:
        """`moved` are a's ticks that were linked out of turn. Of a run of leftovers only the first counts, or an outage
        would pass for heavy loss."""
        links, shape = self._links, self._chances.shape
        taken, chances = np.zeros(shape, np.int64), self._chances.copy()

        def counts(cells: Array) -> Array:
            return np.bincount(cells, minlength=taken.size).reshape(shape)

        for side, partners, rows, groups, step in zip(
            self._sides, (links.a, links.b), self.free, self._groups, (ONLY_A, ONLY_B), strict=True
        ):
            is_left = partners[rows] == MISSING
            rows, groups = rows[is_left], groups[is_left]
            cells = groups * STEPS + step + side.novelty[rows]
            goes_on = (partners[rows - 1] == MISSING) & (rows > side.bounds[groups])
            taken += counts(cells[~goes_on])
            chances -= counts(cells[goes_on])
        rows, groups = self.free[0], self._groups[0]
        notes = links.notes[rows] * (links.a[rows] >= 0)
        for step, note in ((OTHER_STAMP, STAMP), (OTHER_PRICE, PRICE), (OTHER_SIZE, SIZE), (JOIN, ADDS_UP)):
            taken += counts(groups[notes & note != 0] * STEPS + step)
        if moved is not None:
            taken += counts(groups_of(self._sides[0], moved) * STEPS + MOVE + is_late)
        chances = chances.clip(min=0)
        return Tally(np.minimum(taken, chances), chances)


@kernel
def _count_novelties(_count: int, side: Side, step: int, counts: Array) -> None:
    for group in range(len(side.bounds) - 1):
        for row in range(at(side.bounds, group), at(side.bounds, group + 1)):
            counts[group, unsigned(step + at(side.novelty, row))] += 1
