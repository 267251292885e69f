"""What each edit of an alignment costs: -log p, where p is how often these two feeds need it."""

from dataclasses import dataclass, field

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel, unsigned
from tsrecon.matching.alignment.bits import IMPOSSIBLE, all_bits_in
from tsrecon.matching.alignment.links import ADDS_UP, MISSING, REPEAT, Links
from tsrecon.matching.alignment.sides import COPY, ECHO, FRESH, OMITTED, PRICE, SIZE, STAMP, Side, groups_of

ONLY_A, ONLY_B = 0, 4
"""The edits that skip a tick of one feed. Each is the first of four: add the tick's FRESH, ECHO, COPY or OMITTED."""
OTHER_ID, OTHER_STAMP, OTHER_PRICE, OTHER_SIZE, JOIN, SENT_ANYWAY, MOVE, LATE_MOVE = range(8, 16)
"""A tick that moved may keep its skew, or be late by the move. A feed that does the one need not do the other."""
EDITS = 16

THINNED_SHARE = 0.1
"""A feed that lacks this much all along is thinned by design."""
FIRST_GUESS = 0.01
"""How often every edit is taken to occur in the first pass, which only counts them."""
COINCIDENCES = 2
"""This many sightings of an edit may be chance, and set no rate."""
_NEVER_SEEN = -0.5
"""Half a sighting is added, so that what was never seen is rare and not impossible (Jeffreys' prior)."""
REPEAT_RATIO = 8
"""Copies or echoes are repeats where they are left over this many times as often as other ticks. Mere loss leaves the
last of some equal ticks over a few times as often, since any of them may be the one that was lost."""


@dataclass(frozen=True, eq=False)
class Tally:
    """By group and edit: how often it was `taken`, and how often it could have been."""

    taken: Array
    chances: Array

    def total(self) -> "Tally":
        return Tally(self.taken.sum(axis=0), self.chances.sum(axis=0))

    def rates(self, *, less: float) -> Array:
        """How often each edit was taken, with `less` sightings taken off."""
        return (self.taken - less) / (self.chances + 1)

    def of(self, *edits: int) -> "Tally":
        """The tally of these edits added together, by group."""
        return Tally(self.taken[:, edits].sum(axis=1), self.chances[:, edits].sum(axis=1))

    def is_thinned(self, only_other: int) -> bool:
        """Whether one feed lacks much of the other's, in a `total`. `only_other` is ONLY_A or ONLY_B."""
        return bool(self.taken[only_other + FRESH] > THINNED_SHARE * self.chances[only_other + FRESH])


@dataclass(frozen=True, eq=False)
class Prior:
    """What is known of a pair before its groups are aligned. The defaults say that nothing is.

    `ticks` are the thinner feed's. Without `residuals`, short groups are timed by all the others together.
    `unit_powers` are those of b's prices and sizes over a's. If the feeds `are_related`, they are known to hold the
    same events. Where `stamps_identify`, the venue's stamp with the contents names one event. Where `ids_change`, the
    feeds' ids agree for only a part of the run. There is a `sending_delay_ns` if b sends the prevailing quote; see
    `prevailing`. For `losses_coincide`, see `coincidences`.
    """

    ticks: int
    tally: Tally = field(default_factory=lambda: Tally(*np.zeros((2, EDITS), np.int64)))
    residuals: Array | None = None
    usual_skew_ns: int = 0
    unit_powers: tuple[int, int] = (0, 0)
    are_related: bool = False
    stamps_identify: bool = False
    ids_change: bool = False
    sending_delay_ns: int | None = None
    losses_coincide: bool = False


@dataclass(frozen=True, eq=False)
class Costs:
    """By group and edit. `are_repeats` marks the edits past ticks that their own feed is taken to have repeated."""

    bits: Array
    are_repeats: Array


def first_costs(group_count: int, prior: Prior) -> Array:
    bits = -all_bits_in(np.full((group_count, EDITS), FIRST_GUESS))
    bits[:, [ONLY_A + OMITTED, ONLY_B + OMITTED]] = 0
    if not prior.ids_change:
        bits[:, OTHER_ID] = IMPOSSIBLE
    return bits


def costs_of(own: Tally, prior: Prior) -> Costs:
    """The costs for each group. Its own rates are pooled with the pair's, unless they are plainly higher."""
    pooled = Tally(own.taken + prior.tally.taken, own.chances + prior.tally.chances)

    own_rates = own.rates(less=COINCIDENCES)
    rates = np.maximum(pooled.rates(less=_NEVER_SEEN), own_rates)
    as_seen = np.maximum(pooled.rates(less=0), own_rates)
    # Echoes are common, so theirs must stand out even if a few were chance and fresh ticks were lucky.
    at_least, at_most = (np.maximum(pooled.rates(less=less), own_rates) for less in (COINCIDENCES, -COINCIDENCES))
    are_repeats = np.zeros(rates.shape, bool)
    for side in (ONLY_A, ONLY_B):
        fresh, echo, copy = side + FRESH, side + ECHO, side + COPY
        are_repeats[:, echo] = at_least[:, echo] > REPEAT_RATIO * at_most[:, fresh]
        either = np.maximum(
            pooled.of(fresh, echo).rates(less=_NEVER_SEEN), own.of(fresh, echo).rates(less=COINCIDENCES)
        )
        losses = np.where(are_repeats[:, echo], rates[:, fresh], either)
        are_repeats[:, copy] = as_seen[:, copy] > REPEAT_RATIO * losses
        edits = slice(fresh, copy + 1)
        rates[:, edits] = np.where(are_repeats[:, edits], rates[:, edits], losses[:, None])
    omitted = pooled.of(ONLY_A + OMITTED, ONLY_B + OMITTED)
    rates[:, SENT_ANYWAY] = Tally(omitted.chances - omitted.taken, omitted.chances).rates(less=_NEVER_SEEN)
    bits = -all_bits_in(rates.clip(max=1))
    bits[:, OTHER_ID] = first_costs(1, prior)[0, OTHER_ID]
    # Where the venue's stamps agree all around, two ticks with different ones are two losses.
    bits[np.maximum(own.taken, prior.tally.taken)[:, OTHER_STAMP] <= COINCIDENCES, OTHER_STAMP] = IMPOSSIBLE
    return Costs(bits, are_repeats)


class EditCounter:
    """Counts the edits that links take among the ticks that the seeds left free."""

    def __init__(self, a: Side, b: Side, links: Links) -> None:
        self._sides, self._links = (a, b), links
        self.free = [np.flatnonzero(partners == MISSING) for partners in (links.a, links.b)]
        self._groups = [groups_of(side, rows) for side, rows in zip((a, b), self.free, strict=True)]
        self._chances = np.zeros((len(a.bounds) - 1, EDITS), np.int64)
        shared = np.minimum(np.diff(a.bounds), np.diff(b.bounds))
        _count_repetitions(len(a.ns), a, ONLY_A, self._chances)
        _count_repetitions(len(b.ns), b, ONLY_B, self._chances)
        self._chances[:, OTHER_ID:] = shared[:, None]
        self._chances[shared == 0] = 0

    def tally(self, moved: Array | None = None, is_late: Array | bool = False) -> Tally:
        """The edits that the links now take. `moved` are a's ticks that were linked out of turn.

        Of consecutive missing ticks only the first counts, or an outage would pass for heavy loss. Those that all
        repeat earlier ticks, as a replay's do, count in full, unless the other feed is thinned.
        """
        taken, chances = np.zeros_like(self._chances), self._chances.copy()
        (a, b), links, count = self._sides, self._links, len(self._sides[0].ns)
        _count_leftovers(count, a, links.a, self.free[0], self._groups[0], ONLY_A, taken, chances)
        _count_leftovers(count, b, links.b, self.free[1], self._groups[1], ONLY_B, taken, chances)
        _count_notes(count, links, self.free[0], self._groups[0], taken)
        if moved is not None:
            np.add.at(taken.reshape(-1), groups_of(a, moved) * EDITS + MOVE + is_late, 1)
        chances = chances.clip(min=0)
        return Tally(np.minimum(taken, chances), chances)


@kernel
def _count_leftovers(
    _count: int, side: Side, partners: Array, rows: Array, groups: Array, first_edit: int, taken: Array, chances: Array
) -> None:
    may_be_replay = False
    for place in range(len(rows)):
        row, group = at(rows, place), at(groups, place)
        edit = first_edit + at(side.repetition, row)
        if at(partners, row) == REPEAT:
            taken[group, edit] += 1
        elif at(partners, row) == MISSING:
            is_first = row == at(side.bounds, group) or at(partners, row - 1) != MISSING
            if is_first:
                start, stop = at(side.bounds, group), at(side.bounds, group + 1)
                is_other_thinned = chances[group, OTHER_ID] < (1 - THINNED_SHARE) * (stop - start)
                may_be_replay = not is_other_thinned and _are_all_repeats(side, partners, row, stop)
            if is_first or may_be_replay:
                taken[group, edit] += 1
            else:
                chances[group, edit] -= 1


@inlined
def _are_all_repeats(side: Side, partners: Array, row: int, stop: int) -> bool:
    """Whether the missing ticks in a row from here on are all echoes or copies."""
    while row < stop and at(partners, row) == MISSING:
        if at(side.repetition, row) != ECHO and at(side.repetition, row) != COPY:
            return False
        row += 1
    return True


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
def _count_repetitions(_count: int, side: Side, edit: int, counts: Array) -> None:
    for group in range(len(side.bounds) - 1):
        for row in range(at(side.bounds, group), at(side.bounds, group + 1)):
            counts[group, unsigned(edit + at(side.repetition, row))] += 1
