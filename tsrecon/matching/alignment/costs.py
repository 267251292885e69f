"""What each step of an alignment costs: the surprise of it, going by how often the two feeds take it."""

from dataclasses import dataclass, field

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, unsigned
from tsrecon.matching.alignment.bits import IMPOSSIBLE, all_bits_in
from tsrecon.matching.alignment.links import ADDS_UP, MISSING, REPEAT, Links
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

    def rates(self, *, spared: float) -> Array:
        """Without so many of each step's sightings."""
        return (self.taken - spared) / (self.chances + 1)

    def of(self, *steps: int) -> "Tally":
        """By group, these steps together."""
        return Tally(self.taken[:, steps].sum(axis=1), self.chances[:, steps].sum(axis=1))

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

    own_rates = own.rates(spared=SPARED)
    rates = np.maximum(pooled.rates(spared=_NEVER_SEEN), own_rates)
    as_seen = np.maximum(pooled.rates(spared=0), own_rates)
    # Echoes are common, so theirs must stand out even if a few were chance and fresh ticks were lucky.
    at_least, at_most = (np.maximum(pooled.rates(spared=spared), own_rates) for spared in (SPARED, -SPARED))
    are_repeats = np.zeros(rates.shape, bool)
    for side in (ONLY_A, ONLY_B):
        fresh, echo, copy = side + FRESH, side + ECHO, side + COPY
        are_repeats[:, echo] = at_least[:, echo] > REPEAT_RATIO * at_most[:, fresh]
        either = np.maximum(pooled.of(fresh, echo).rates(spared=_NEVER_SEEN), own.of(fresh, echo).rates(spared=SPARED))
        losses = np.where(are_repeats[:, echo], rates[:, fresh], either)
        are_repeats[:, copy] = as_seen[:, copy] > REPEAT_RATIO * losses
        steps = slice(fresh, copy + 1)
        rates[:, steps] = np.where(are_repeats[:, steps], rates[:, steps], losses[:, None])
    unowed = pooled.of(ONLY_A + UNOWED, ONLY_B + UNOWED)
    rates[:, SENT_UNOWED] = Tally(unowed.chances - unowed.taken, unowed.chances).rates(spared=_NEVER_SEEN)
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
        taken, chances = np.zeros_like(self._chances), self._chances.copy()
        (a, b), links, count = self._sides, self._links, len(self._sides[0].ns)
        _count_leftovers(count, a, links.a, self.free[0], self._groups[0], ONLY_A, taken, chances)
        _count_leftovers(count, b, links.b, self.free[1], self._groups[1], ONLY_B, taken, chances)
        _count_notes(count, links, self.free[0], self._groups[0], taken)
        if moved is not None:
            np.add.at(taken.reshape(-1), groups_of(a, moved) * STEPS + MOVE + is_late, 1)
        chances = chances.clip(min=0)
        return Tally(np.minimum(taken, chances), chances)


@kernel
def _count_leftovers(
    _count: int, side: Side, partners: Array, rows: Array, groups: Array, first_step: int, taken: Array, chances: Array
) -> None:
    for place in range(len(rows)):
        row, group = at(rows, place), at(groups, place)
        step = first_step + at(side.novelty, row)
        if at(partners, row) == REPEAT:
            taken[group, step] += 1
        elif at(partners, row) == MISSING:
            if row > at(side.bounds, group) and at(partners, row - 1) == MISSING:
                chances[group, step] -= 1
            else:
                taken[group, step] += 1


@kernel
def _count_notes(_count: int, links: Links, rows: Array, groups: Array, taken: Array) -> None:
    for place in range(len(rows)):
        group, notes = at(groups, place), at(links.notes, at(rows, place))
        if notes and at(links.a, at(rows, place)) >= 0:
            taken[group, OTHER_STAMP] += notes & STAMP != 0
            taken[group, OTHER_PRICE] += notes & PRICE != 0
            taken[group, OTHER_SIZE] += notes & SIZE != 0
            taken[group, JOIN] += notes & ADDS_UP != 0


@kernel
def _count_novelties(_count: int, side: Side, step: int, counts: Array) -> None:
    for group in range(len(side.bounds) - 1):
        for row in range(at(side.bounds, group), at(side.bounds, group + 1)):
            counts[group, unsigned(step + at(side.novelty, row))] += 1
