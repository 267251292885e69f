"""The findings on stamps that are too far apart. Skews are the second vendor's stamp minus the first's."""

from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import Any

from tsrecon.checks.blame import Ruling
from tsrecon.checks.clocks.findings import ClockOffset
from tsrecon.checks.health.findings import LatencyFault
from tsrecon.checks.order.findings import LateTicks, StrayStamp
from tsrecon.checks.outcome import Finding, Naming, Severity
from tsrecon.checks.skew.acceptance import Acceptance
from tsrecon.checks.skew.causes import Cause, Mark
from tsrecon.checks.skew.clusters import Cluster
from tsrecon.checks.wording import so_many_of
from tsrecon.messages import setting
from tsrecon.settings.remedies import Remedy, named_settings
from tsrecon.stamps.text import format_duration, format_share

_MIN_FOR_A_SHARE = 100
"""Fewer breaches read better as a count."""


class PairFinding(Finding):
    """`captures` has the pair in order of name, each with where its stamps are taken."""

    topic = "skew"

    captures: Mapping[str, str | None]

    @property
    def pair(self) -> tuple[str, str]:
        a, b = self.captures
        return a, b


class Breach(PairFinding):
    """`late` counts the breaches in which each of the two is the later, and `worst_ns` is its furthest from expected.

    `late_vendors` is the one that is mostly the later, or both. `cause` is the fault of a clock that explains them.
    With `is_usual`, the median is itself a breach.
    """

    threshold_ns: int
    expected_ns: int
    median_ns: int
    is_usual: bool
    step_ns: int
    undecided: int
    late: Mapping[str, int]
    late_vendors: tuple[str, ...]
    worst_ns: Mapping[str, int]
    cluster: Cluster
    found: Ruling
    cause: Cause | None

    @property
    def is_disputed(self) -> bool:
        return True

    @property
    def ruling(self) -> Ruling:
        return self.found

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.found.laid_to + self.late_vendors

    @property
    def is_addendum(self) -> bool:
        """Whether its cause is reported as a problem of its own."""
        return isinstance(self.cause, ClockOffset) or (self.cause is not None and self.cause.code == Mark.STRAY)

    def explains(self, other: Finding) -> bool:
        if isinstance(other, LateTicks):
            is_set_back = self.cause is not None and self.cause.code != Mark.STRAY
            return is_set_back and other.worst_ns <= max(self.worst_ns.values()) + self.threshold_ns
        return self.cause is not None and isinstance(other, LatencyFault)

    def follows_from(self, other: Finding) -> bool:
        if isinstance(other, StrayStamp):
            return self.cause is not None and self.cause.code == Mark.STRAY
        # Where both of a vendor's clocks are off, its venue stamps are as far from the others' as its receive stamps.
        return isinstance(other, ClockOffset) and (
            (isinstance(self.cause, ClockOffset) and self.cause.cause.name == other.cause.name)
            or abs(abs(self.median_ns) - abs(other.offset_ns)) <= other.cause.tolerance_ns
        )

    def figures(self) -> Mapping[str, Any]:
        return {
            "threshold_ns": self.threshold_ns,
            "expected_ns": self.expected_ns,
            "median_ns": self.median_ns,
            "undecided": self.undecided,
            "late": self.late,
            "cluster": self.cluster.figures(),
            "cause": str(self.cause.code) if self.cause else None,
        }

    def advice(self) -> Iterator[str]:
        yield from self.cluster.in_words()

    def _facts(self, name: Naming) -> Iterator[str]:
        around = f", held around an expected {format_duration(abs(self.expected_ns))}" if self.expected_ns else ""
        grid = f" by more than the {format_duration(self.step_ns)} grid could explain" if self.undecided else ""
        yield (
            f"{so_many_of(self.count, self.total, 'matched event')} {'exceeds' if self.count == 1 else 'exceed'} the "
            f"{format_duration(self.threshold_ns)} threshold{around}{grid}."
        )
        most, fewest = sorted(self.late, key=lambda vendor: (-self.late[vendor], -self.worst_ns[vendor]))
        worst, other_worst = (format_duration(self.worst_ns[vendor]) for vendor in (most, fewest))
        beyond = " more than expected" if self.expected_ns else ""
        if self.late[fewest]:
            yield (
                f"{name(most)} stamps later in {self.late[most]:,} of them, by up to {worst}{beyond}, and "
                f"{name(fewest)} in {self.late[fewest]:,}, by up to {other_worst}."
            )
        else:
            extent = f", by {worst}" if self.count == 1 else f" in all of them, by up to {worst}"
            yield f"{name(most)} stamps later than {name(fewest)}{extent}{beyond}."
        if self.is_usual and self.count > 1:
            yield f"The median gap is {format_duration(abs(self.median_ns))}."
        if self.undecided:
            yield f"The grid leaves {self.undecided:,} undecided."

    def _subject_and_other(self) -> tuple[str, str, bool]:
        """The vendor that the headline is about, the other, and whether it is the later of the two."""
        subject = self.found.vendor or self.found.ahead or self.late_vendors[0]
        other = next(vendor for vendor in self.pair if vendor != subject)
        return subject, other, self.late[subject] >= self.late[other]

    def _extent(self) -> str:
        if self.count == self.total or self.count >= _MIN_FOR_A_SHARE:
            return f"{format_share(self.count, self.total)} of events"
        return f"{self.count:,} of {self.total:,} events"


class SkewBreach(Breach):
    """`blamed` has the vendors at fault in any of the run's breaches. Each one's settings are in its own remedy."""

    code = "skew_breach"

    acceptance: Acceptance = field(default_factory=Acceptance)
    blamed: frozenset[str] = frozenset()

    def wording(self, name: Naming) -> Iterator[str]:
        subject, other, is_later = self._subject_and_other()
        threshold, way = format_duration(self.threshold_ns), "later" if is_later else "earlier"
        verb = "delivers" if set(self.captures.values()) == {"receive"} and self.remedy else "stamps"
        if self.cause:
            yield f"{self.cause.clause(name)}, which puts {self._extent()} over the {threshold} threshold."
        elif self.late_vendors[1:]:
            yield f"{name(subject)} and {name(other)} are over {threshold} apart, either way, on {self._extent()}."
        elif self.expected_ns:
            yield f"{name(subject)} {verb} over {threshold} {way} than expected on {self._extent()}."
        elif self.is_usual:
            yield f"{name(subject)} {verb} {format_duration(abs(self.median_ns))} {way} than {name(other)}."
        else:
            yield f"{name(subject)} {verb} over {threshold} {way} than {name(other)} on {self._extent()}."
        yield from self._facts(name)
        if verb == "delivers":
            yield "Neither file shows a fault of a clock."

    def advice(self) -> Iterator[str]:
        yield from super().advice()
        if self.remedy:
            options = (setting(each.name, each.value, vendor=each.vendor) for each in named_settings(self.remedy))
            yield f"If that is expected, give {' and '.join(options)}."

    @property
    def remedy(self) -> Remedy | None:
        pairs = [each.pair for each in self.pairs or (self,) if isinstance(each, SkewBreach)]
        if self.severity is Severity.NOTE or not self.acceptance.pairs.issuperset(pairs):
            return None
        vendors = {vendor for pair in pairs for vendor in pair}
        if self.found.vendor is not None:
            vendors = vendors - self.blamed | {self.found.vendor}
        return self.acceptance.remedy(vendors)

    @property
    def is_by_design(self) -> bool:
        return self.remedy is not None

    def explains(self, other: Finding) -> bool:
        """A vendor's copy of the venue's stamp gives a skew to the venue's file, and a conflict with the others."""
        if isinstance(other, VenueStampConflict):
            return set(other.captures.values()) == set(self.captures.values())
        return super().explains(other)


class VenueStampConflict(Breach):
    code = "venue_stamp_conflict"

    def wording(self, name: Naming) -> Iterator[str]:
        subject, other, is_later = self._subject_and_other()
        stamps = "venue stamps" if self.captures[subject] == "event" else "consolidator stamps"
        gap = format_duration(abs(self.median_ns)) if self.is_usual else f"over {format_duration(self.threshold_ns)}"
        way = "from" if self.late_vendors[1:] else "later than" if is_later else "earlier than"
        yield f"{name(subject)}'s {stamps} are {gap} {way} {name(other)}'s on {self._extent()}."
        yield f"Both pass on the {stamps} of the same events, so they should agree."
        if self.cause:
            yield f"{self.cause.clause(name)}."
        yield from self._facts(name)
