"""One vendor's stamps minus a reference vendor's, for matched events. Positive means that the vendor is later."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tsrecon.checks.like_clocks import Comparison, passed_on_comparisons, skew_comparisons
from tsrecon.checks.limits import Limited, Range, is_outside
from tsrecon.checks.subsets.designs import held_back_ns
from tsrecon.errors import SettingError
from tsrecon.matching.listings import chosen, matches_where, same_event, skews_between, widest_first
from tsrecon.matching.neighbours import AROUND, side_by_side
from tsrecon.matching.pairing import Pair
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.settings.thresholds import Thresholds
from tsrecon.tape.rows import Batch, Listing, tick_on_line
from tsrecon.tape.run import Run

if TYPE_CHECKING:
    import polars as pl

_MOSTLY = 2 / 3
"""A vendor is the later of two if it is so in over this share of their breaches."""


@dataclass(frozen=True, eq=False)
class PairSkew:
    """One pair's skews against its threshold. Ranges include both their ends.

    The threshold is centred on `expected_ns`. `held_back_ns` is how much later a vendor that conflates may be.
    """

    reference: str
    vendor: str
    threshold_ns: int
    expected_ns: int
    held_back_ns: Mapping[str, int]
    comparison: Comparison

    def against(self, reference: str) -> "PairSkew":
        """The same pair, with either of its vendors as the reference."""
        if reference == self.reference:
            return self
        return replace(self, reference=self.vendor, vendor=self.reference, expected_ns=-self.expected_ns)

    def expecting(self, expected_ns: int) -> "PairSkew":
        return replace(self, expected_ns=expected_ns)

    @property
    def steps_ns(self) -> Mapping[str, int]:
        """For each of the two vendors, the step that its stamps move in."""
        return self.comparison.steps_ns

    @property
    def captures(self) -> Mapping[str, str | None]:
        """Where each one's stamps are taken: at the event, at a consolidator or on receipt, or None if unknown."""
        return self.comparison.captures

    @property
    def allowed_ns(self) -> Range:
        """The skews that are within the threshold."""
        return (
            self.expected_ns - self.threshold_ns - self.held_back_ns[self.reference],
            self.expected_ns + self.threshold_ns + self.held_back_ns[self.vendor],
        )

    @property
    def matched(self) -> int:
        return self._pair.matched

    @property
    def matched_by(self) -> dict[str, int]:
        """How many matches each kind of evidence made."""
        return self._pair.matched_by

    @property
    def false_matches(self) -> float:
        """A bound on how many matches are expected to join two different events."""
        return self._pair.false_matches

    @property
    def could_breaches_be_false(self) -> bool:
        """Whether none of the matches that breach is sure, and they are few enough to be false, all of them."""
        low_ns, high_ns = self.against(self._pair.a).allowed_ns
        return self._pair.could_all_be_false(self.limited.breaches, low_ns=low_ns, high_ns=high_ns)

    @property
    def ambiguous(self) -> int:
        """The ticks of either feed that the other may or may not have."""
        return sum(map(self._pair.ambiguous_count, (self.reference, self.vendor)))

    @property
    def missing(self) -> int:
        """The ticks of either feed that the other lacks."""
        return sum(map(self._pair.only_count, (self.reference, self.vendor)))

    @property
    def resolution_ns(self) -> int:
        """The coarser feed's step."""
        return max(self.steps_ns.values())

    @cached_property
    def limited(self) -> Limited:
        """The skews against the threshold, with the vendor that is first by name as the reference.

        A vendor may round its stamps or truncate them, so the coarser step can move a skew either way.
        """
        allowed_ns, steps_ns = self.against(self._pair.a).allowed_ns, list(self.steps_ns.values())
        return Limited.of(
            self._pair.skews, allowed_ns, limit_ns=self.threshold_ns, steps_ns=steps_ns, may_be_rounded=True
        )

    @property
    def breaches(self) -> int:
        """The events outside `allowed_ns`, with the stamps taken as they are written."""
        return self.limited.read_as_over

    @property
    def undecided(self) -> int:
        """The events whose true skew could lie on either side of the threshold."""
        return self.limited.undecided

    def later_than_allowed(self, vendor: str) -> int:
        """The `breaches` in which this one of the two is the later."""
        return self._later(self.limited.allowed_ns)[vendor]

    @cached_property
    def late_counts(self) -> Mapping[str, int]:
        """For each of the two, the events in which it is too late by more than the steps could explain."""
        return self._later(self.limited.excused_ns)

    @cached_property
    def late_vendors(self) -> tuple[str, ...]:
        """The vendor that is mostly the later in the breaches, or both."""
        late = self.late_counts if self.limited.breaches else self._later(self.limited.allowed_ns)
        return tuple(vendor for vendor, count in late.items() if count > _MOSTLY * sum(late.values())) or tuple(late)

    @property
    def worst_ns(self) -> Mapping[str, int]:
        """For each of the two, the most by which it is later than expected."""
        return {
            self.reference: self.expected_ns - self.quantile_ns(0),
            self.vendor: self.quantile_ns(1) - self.expected_ns,
        }

    def _later(self, range_ns: Range) -> dict[str, int]:
        pair = self._pair
        return {pair.a: pair.skews.at_most([range_ns[0] - 1])[0], pair.b: pair.skews.above(range_ns[1])}

    @cached_property
    def ties(self) -> int:
        return self._pair.skews.between(0, 0)

    def first_count(self, vendor: str) -> int:
        """The events that this one of the two stamps strictly first."""
        a_first = self._pair.skews.above(0)
        return a_first if vendor == self._pair.a else self.matched - a_first - self.ties

    @property
    def median_ns(self) -> int:
        return self.quantile_ns(0.5)

    @property
    def offset_ns(self) -> int:
        """How far the middle of the skews is from zero, which is the same whichever vendor is the reference."""
        return abs(self._middle_ns)

    @property
    def off_ns(self) -> int:
        """How far the middle of the skews is from what is expected, either way."""
        return abs(self._middle_ns - self._sign * self.expected_ns)

    @cached_property
    def _middle_ns(self) -> int:
        twice_ns = self._pair.skews.nth((self.matched + 1) // 2) + self._pair.skews.nth(self.matched // 2 + 1)
        return twice_ns // 2 if twice_ns > 0 else -(-twice_ns // 2)

    def quantile_ns(self, share: float) -> int:
        """Nearest rank, so a skew that occurred: 0 gives the lowest and 1 the highest."""
        return self._sign * (self._pair.skews.quantile(share if self._sign > 0 else round(1 - share, 6)) or 0)

    def histogram(self, ranges_ns: list[tuple[int, int]]) -> list[int]:
        """How many events have a skew in each range."""
        ends = [sorted((self._sign * low, self._sign * high)) for low, high in ranges_ns]
        upto = self._pair.skews.at_most([limit for low, high in ends for limit in (low - 1, high)])
        return [high - below for below, high in zip(upto[::2], upto[1::2], strict=True)]

    def rows(self, low_ns: int, high_ns: int) -> Listing:
        """The events with a skew in this range. The reference's columns end in `_a`."""
        return self.comparison.with_own_stamps(skews_between(self._pair, self.reference, low_ns, high_ns))

    def widest(self) -> Listing:
        """Every event, the widest skew first. The columns of the vendor that is first by name end in `_a`."""
        return self.comparison.with_own_stamps(widest_first(self._pair))

    def outside(self, range_ns: Range) -> Listing:
        """The events whose skew is outside a range, the widest first. The reference is the vendor first by name."""
        pair, (low_ns, high_ns) = self._pair, range_ns
        count = pair.matched - pair.skews.between(low_ns, high_ns)
        candidates = widest_first(pair, max(min(-low_ns, high_ns), -1))

        def batches() -> Iterator[Batch]:
            return (chosen(batch, is_outside(batch["skew_ns"], range_ns)) for batch in candidates.batches())

        return self.comparison.with_own_stamps(replace(candidates, count=count, batches=batches))

    def undecided_rows(self) -> Listing:
        rows = matches_where(self._pair, self.undecided, lambda batch: self.limited.is_undecided(batch["skew_ns"]))
        return self.comparison.with_own_stamps(rows)

    def side_by_side(self, line: int, file: str | None = None, *, around: int = AROUND) -> "pl.DataFrame":
        """Both feeds around the match of the reference's tick on this line, aligned. Its columns end in `_a`."""
        events = self._pair.events
        ref = tick_on_line(events.tape, self.reference, line, file)
        partners = np.array(same_event(events, [self._pair], ref))
        is_other = events.tape.lanes_of(self.vendor)[events.tape.take("lanes", partners)]
        if not is_other.any():
            raise SettingError(f"{self.reference}'s line {line} is matched with no tick of {self.vendor}.")
        return side_by_side(events, ref, int(partners[is_other][0]), around)

    @property
    def _pair(self) -> Pair:
        return self.comparison.pair

    @property
    def _sign(self) -> int:
        return 1 if self.reference == self._pair.a else -1


def pair_skews(run: Run, settings: Settings) -> dict[tuple[str, str], PairSkew]:
    """Every pair whose skew is measured, with the vendor that is first by name as the reference."""
    held_ns = tuple(held_back_ns(run, settings, vendor) for vendor in run.tape.vendors)
    return run.once(_pair_skews, settings.thresholds, held_ns)


def passed_on_skews(run: Run, thresholds: Thresholds) -> list[PairSkew]:
    """How far apart the pairs' other copies of one stamp are."""
    return [_with_threshold(each, thresholds, {}) for each in run.once(passed_on_comparisons)]


def _pair_skews(run: Run, thresholds: Thresholds, held_ns: tuple[int, ...]) -> dict[tuple[str, str], PairSkew]:
    comparisons, held_back = run.once(skew_comparisons), dict(zip(run.tape.vendors, held_ns, strict=True))
    for vendor, _ in thresholds.expected_delay:
        own = [each for names, each in comparisons.items() if vendor in names]
        if own and all(each.is_passed_on for each in own):
            raise SettingError(
                f"{setting('expected_delay')}: {vendor} is compared only on stamps that it passes on from the venue, "
                "which no delay moves. Audit its receive time, or leave this out."
            )
    return {names: _with_threshold(each, thresholds, held_back) for names, each in comparisons.items()}


def _with_threshold(comparison: Comparison, thresholds: Thresholds, held_back: Mapping[str, int]) -> PairSkew:
    """A comparison with its threshold. Neither a route nor conflation moves a stamp that is passed on."""
    (a, b), is_moved = comparison.vendors, not comparison.is_passed_on
    return PairSkew(
        reference=a,
        vendor=b,
        threshold_ns=thresholds.max_skew_ns(a, b),
        expected_ns=thresholds.expected_delay_ns(b) - thresholds.expected_delay_ns(a) if is_moved else 0,
        held_back_ns={vendor: held_back[vendor] if is_moved else 0 for vendor in (a, b)},
        comparison=comparison,
    )
