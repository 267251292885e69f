"""Questions about the precision that each vendor writes and delivers.

A *kind* of stamp is a delivered tier, or damage by a float. It goes by its name, one of `KIND_NAMES`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np

from tsrecon.checks.bins import Bins
from tsrecon.checks.precision import groups
from tsrecon.checks.precision.delivered import (
    COARSE_TO_FINE,
    FLOAT,
    KIND_NAMES,
    TIER_OF_KIND,
    VendorPrecision,
    delivered_precision,
)
from tsrecon.checks.precision.own_step import GRID_STAMPS
from tsrecon.checks.precision.places import place_of_kind
from tsrecon.checks.precision.ticks import Part
from tsrecon.engine.kernels import Array
from tsrecon.settings import Settings
from tsrecon.stamps.tiers import TIERS, PrecisionTier
from tsrecon.tape.rows import Listing, tick_listing
from tsrecon.tape.run import Run

__all__ = [
    "GRID_STAMPS",
    "KIND_NAMES",
    "Grouping",
    "KindTicks",
    "PrecisionGroup",
    "PrecisionQueries",
    "Side",
    "StampEvidence",
    "TierTicks",
]

Side = Literal["written", "delivered"]
Grouping = Literal["venue", "symbol"]


@dataclass(frozen=True)
class TierTicks:
    """A vendor's ticks that are written, or delivered, in one tier. Only a delivered tier can be too coarse."""

    tier: PrecisionTier
    ticks: int
    is_too_coarse: bool


@dataclass(frozen=True)
class KindTicks:
    """`where` continues a sentence, as in `, on venue K`. It is empty if the ticks lie everywhere."""

    kind: str
    ticks: int
    where: str


@dataclass(frozen=True)
class StampEvidence:
    """What a vendor's digits show. `kinds` run from coarse to fine, and `step_ns` is None if the stamps are too few.

    `timer_cause` says why the last digits are no measurement, where a timer made them. `padded_to` is the finest tier
    that is written, if that is finer than the coarsest that is delivered.
    """

    kinds: tuple[KindTicks, ...]
    step_ns: int | None
    is_float: bool
    timer_cause: str | None
    padded_to: str | None


@dataclass(frozen=True)
class PrecisionGroup:
    """The ticks of one venue, symbol or period by kind, from coarse to fine. `grid_ns` is 0 where they are too few."""

    ticks: Mapping[str, int]
    grid_ns: int


class PrecisionQueries:
    def __init__(self, run: Run, settings: Settings) -> None:
        self._run, self._settings = run, settings
        self._delivered = run.once(delivered_precision)

    def step_ns(self, vendor: str) -> int:
        """The step that the vendor's stamps move in, or where that is not measured, that of its finest tier."""
        return self._of(vendor).step_ns

    def tiers(self, vendor: str, side: Side) -> tuple[TierTicks, ...]:
        """The tiers that have ticks, from coarse to fine."""
        precision = self._of(vendor)
        requirement = self._settings.thresholds.requirement(vendor) if side == "delivered" else None
        counts = precision.by_tier if side == "delivered" else precision.counts.sum(axis=1)
        short_tiers = TIER_OF_KIND[precision.falls_short(requirement) & (precision.by_kind > 0)].tolist()
        return tuple(
            TierTicks(tier=TIERS[tier], ticks=ticks, is_too_coarse=tier in short_tiers)
            for tier, ticks in enumerate(counts.tolist())
            if ticks
        )

    def rows_in_tiers(self, sides: Collection[tuple[str, Side]], tiers: Collection[PrecisionTier]) -> Listing:
        """The ticks that are in one of these tiers on any of the sides given for their vendor."""
        is_wanted = np.array([tier in tiers for tier in TIERS])
        parts = []
        for vendor in dict.fromkeys(vendor for vendor, _ in sides):
            written, delivered = (is_wanted & ((vendor, side) in sides) for side in ("written", "delivered"))
            parts.append(self._of(vendor).listing(written[:, None] | delivered[TIER_OF_KIND]))
        count = sum(part.count for part in parts)
        return tick_listing(self._run.tape, count, lambda: chain.from_iterable(part.batches() for part in parts))

    def evidence(self, vendor: str) -> StampEvidence:
        """What the digits show, for a vendor that has ticks."""
        precision = self._of(vendor)
        by_kind, timer = precision.by_kind.tolist(), precision.own.timer
        finest_written = int(np.flatnonzero(precision.counts.sum(axis=1))[-1])
        kinds = [kind for kind in COARSE_TO_FINE if by_kind[kind]]
        places = [self._run.once(place_of_kind, precision, kind).in_words for kind in kinds[:-1]]
        return StampEvidence(
            kinds=tuple(
                KindTicks(kind=KIND_NAMES[kind], ticks=by_kind[kind], where=where)
                for kind, where in zip(kinds, [*places, ""], strict=True)
            ),
            step_ns=precision.grid_ns,
            is_float=kinds == [FLOAT],
            timer_cause=timer.cause.value if timer and timer.step_ns != precision.own.divisor_ns else None,
            padded_to=KIND_NAMES[finest_written] if finest_written > kinds[0] else None,
        )

    def digit_counts(self, vendor: str) -> list[list[int]]:
        """For each of the second's nine decimal places, how many stamps have each digit there."""
        return self._run.once(groups.digit_counts, self._of(vendor).ticks).tolist()

    def over_time(self, vendor: str, bins: Bins) -> tuple[PrecisionGroup, ...]:
        """The vendor's precision in each bin."""
        return _as_groups(self._run.once(groups.over_time, self._of(vendor), bins))

    def by_name(self, vendor: str, grouping: Grouping) -> Mapping[str, PrecisionGroup]:
        """The venues or symbols that the vendor has, the coarsest first and then the busiest. Empty if it has one."""
        return self._run.once(_by_name, self._of(vendor), grouping)

    def rows_of_kinds(self, vendor: str, kinds: Collection[str], bins: Bins, first_ns: int, last_ns: int) -> Listing:
        """The ticks of these kinds that `over_time` counts in the bins from one instant to another."""
        precision = self._of(vendor)
        is_bin_wanted = np.array([first_ns <= bins.bounds(index)[0] <= last_ns for index in range(bins.count)])
        is_kind_wanted = np.array([name in kinds for name in KIND_NAMES])

        def is_wanted(part: Part) -> Array:
            return is_bin_wanted[bins.index(part.ns.read())] & is_kind_wanted[precision.kinds(part)]

        return precision.ticks.listing(is_wanted)

    def _of(self, vendor: str) -> VendorPrecision:
        return self._delivered.vendors[self._run.tape.vendors.index(vendor)]


def _as_groups(counts: groups.GroupCounts) -> tuple[PrecisionGroup, ...]:
    """Every group has the same kinds: those that any of them has ticks of."""
    kinds = [kind for kind in COARSE_TO_FINE if counts.ticks[:, kind].any()]
    return tuple(
        PrecisionGroup(ticks={KIND_NAMES[kind]: ticks[kind] for kind in kinds}, grid_ns=grid_ns)
        for ticks, grid_ns in zip(counts.ticks.tolist(), counts.grids_ns.tolist(), strict=True)
    )


def _by_name(run: Run, precision: VendorPrecision, grouping: Grouping) -> dict[str, PrecisionGroup]:
    tape = run.tape
    names = tape.lanes.venue if grouping == "venue" else tape.lanes.symbol
    if len(np.unique(names.codes[tape.lanes_of(precision.ticks.vendor)])) < 2:
        return {}
    counts = groups.by_lanes(precision, names.codes)
    totals, found = counts.ticks.sum(axis=1), _as_groups(counts)
    coarsest = np.argmax(counts.ticks[:, COARSE_TO_FINE] > 0, axis=1)
    order = np.lexsort((-totals, -counts.grids_ns, coarsest))
    return {names.names[code]: found[code] for code in order[totals[order] > 0].tolist()}
