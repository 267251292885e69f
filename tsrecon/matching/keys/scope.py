"""What a key is unique within: as the layouts declare it, and narrower where the keys themselves show the need."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.feeds.plan import Plan
from tsrecon.matching.contents import roles_in, shared_places
from tsrecon.stamps.text import HOUR_NS
from tsrecon.tape import Tape

SAME_DAY_NS = 15 * HOUR_NS
"""More than any zone is from UTC, and less than the night between two sessions."""
MIN_UNCONFIRMED = 10
"""The keys that must meet a day apart, with no price to confirm them, before keys are taken to start anew each day."""
MIN_REUSES = 5
"""Fewer reuses than this in a symbol, or under 1% of its ticks, are corrections and no property of the key."""
MAX_ALIKE_PER_UNLIKE = 4
"""Messages hold equal trades about as often as unequal ones. Far more equal ones are duplicates."""
NAMED_ALIKE_SHARE = 0.999
"""A vendor may have a stray tick on a venue that the other never names."""


@dataclass(frozen=True)
class ReuseSigns:
    """Counts of records that share a key with an earlier one of their vendor, by how the two differ.

    The last three count records that met another vendor's: all of them, those a day apart, and those of the latter
    that have no price to show that they are one event.
    """

    a_day_apart: int = 0
    across_venues: int = 0
    unlike_in_a_message: int = 0
    alike_in_a_message: int = 0
    reuses_by_symbol: Counter[int] = field(default_factory=Counter)
    met: int = 0
    met_a_day_apart: int = 0
    met_unconfirmed: int = 0

    def __add__(self, other: "ReuseSigns") -> "ReuseSigns":
        return ReuseSigns(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))


@dataclass(frozen=True, eq=False)
class KeyScope:
    """How keys are read in one run.

    `roles` are the amounts in each record, and `shared_places` those that all keyed vendors have. In a symbol that
    `is_reused`, a key names an event only together with its content. Where a key `numbers_messages`, equal records
    under it are successive events. `heeds_venues` is false if there are none, or the user said to ignore them.
    """

    roles: tuple[str, ...]
    shared_places: Mapping[str, int]
    heeds_venues: bool
    by_venue: bool
    is_reused: Array
    by_day: bool = False
    numbers_messages: bool = False

    @cached_property
    def has_reuse(self) -> bool:
        return bool(self.is_reused.any())


def declared_scope(tape: Tape) -> KeyScope:
    plans, vendors = _keyed_plans(tape), _keyed_vendors(tape)
    needs_venue = any("venue" in plan.key_scope for plan in plans)
    by_venue = needs_venue and all(plan.venue for plan in plans)
    is_told_otherwise = any("key_scope" in plan.overrides for plan in plans) and not needs_venue
    is_reused = np.zeros(len(tape.lanes.symbol.names), bool)
    if needs_venue and not by_venue:
        is_reused = _symbols_on_several_venues(tape)
    return KeyScope(
        roles=roles_in(tape),
        shared_places=shared_places(tape, vendors),
        heeds_venues=len(tape.lanes.venue.names) > 1 and not by_venue and not is_told_otherwise,
        by_venue=by_venue,
        is_reused=is_reused,
    )


def narrowed(tape: Tape, scope: KeyScope, signs: ReuseSigns) -> KeyScope | None:
    """The next narrower scope that the signs call for, or None if this one holds. Venue and day come before content."""
    plans = _keyed_plans(tape)
    by_venue = scope.by_venue or bool(signs.across_venues and name_venues_alike(tape, _keyed_vendors(tape)))
    by_day = (
        scope.by_day
        or bool(signs.a_day_apart)
        or bool(signs.met_a_day_apart and any("day" in plan.key_scope for plan in plans))
        or signs.met_unconfirmed >= max(MIN_UNCONFIRMED, signs.met / 2)
    )
    if (by_venue, by_day) != (scope.by_venue, scope.by_day):
        return replace(scope, by_venue=by_venue, by_day=by_day, heeds_venues=scope.heeds_venues and not by_venue)

    ticks = np.bincount(tape.lanes.symbol.codes, tape.lanes.ticks, len(scope.is_reused))
    reuses = np.zeros(len(ticks), np.int64)
    reuses[list(signs.reuses_by_symbol)] = list(signs.reuses_by_symbol.values())
    is_reused = scope.is_reused | (reuses >= np.maximum(MIN_REUSES, ticks / 100))
    numbers_messages = scope.numbers_messages or (
        0 < signs.alike_in_a_message <= MAX_ALIKE_PER_UNLIKE * signs.unlike_in_a_message
    )
    if numbers_messages != scope.numbers_messages or (is_reused != scope.is_reused).any():
        return replace(scope, is_reused=is_reused, numbers_messages=numbers_messages)
    return None


def _keyed_plans(tape: Tape) -> list[Plan]:
    return [each.plan for each in tape.inputs if each.plan.key]


def _keyed_vendors(tape: Tape) -> list[str]:
    return sorted({vendor for each in tape.inputs if each.plan.key for vendor in each.vendors})


def _symbols_on_several_venues(tape: Tape) -> Array:
    lanes = tape.lanes
    is_named = (lanes.ticks > 0) & (lanes.venue.texts(np.arange(len(lanes))) != "")
    symbols, _ = np.unique([lanes.symbol.codes[is_named], lanes.venue.codes[is_named]], axis=1)
    return np.bincount(symbols, minlength=len(lanes.symbol.names)) > 1


def name_venues_alike(tape: Tape, vendors: Iterable[str]) -> bool:
    """Whether one vendor's venues include nearly all of every other's, so that venues will not part one event."""
    lanes = tape.lanes
    ticks = np.array(
        [
            np.bincount(lanes.venue.codes, lanes.ticks * tape.lanes_of(vendor), len(lanes.venue.names))
            for vendor in vendors
        ]
    )
    return any((ticks[:, widest > 0].sum(axis=1) >= NAMED_ALIKE_SHARE * ticks.sum(axis=1)).all() for widest in ticks)
