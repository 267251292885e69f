"""The findings on a skew that could not be judged, or that shows less than it seems to."""

from collections.abc import Iterator, Mapping
from math import ceil
from typing import Any

from tsrecon.checks.outcome import Naming, Severity
from tsrecon.checks.skew.acceptance import Acceptance
from tsrecon.checks.skew.breaches import PairFinding
from tsrecon.checks.wording import listed, so_many_of
from tsrecon.messages import setting
from tsrecon.settings.remedies import Remedy, combined
from tsrecon.stamps.text import format_duration, format_share, spell_duration


class CoarseStamps(PairFinding):
    """`coarse` are the vendors whose step it is, and `worst_ns` is the skew that is furthest from expected."""

    code = "skew_undecided"

    threshold_ns: int
    step_ns: int
    coarse: tuple[str, ...]
    read_as_over: int
    has_breaches: bool
    worst_ns: int

    def wording(self, name: Naming) -> Iterator[str]:
        owners, (a, b) = listed([f"{name(vendor)}'s" for vendor in self.coarse], width=None), self.pair
        threshold = format_duration(self.threshold_ns)
        yield f"{owners} stamps move in steps of {format_duration(self.step_ns)}, too coarse to judge some skews."
        yield (
            f"{so_many_of(self.count, self.total, 'matched event')} of {name(a)} and {name(b)} could lie on either "
            f"side of the {threshold} threshold."
        )

    def advice(self) -> Iterator[str]:
        yield f"Ask for finer stamps, or give a wider {setting('max_skew')}."

    def figures(self) -> Mapping[str, Any]:
        return {"threshold_ns": self.threshold_ns, "grid_ns": self.step_ns, "read_as_over": self.read_as_over}

    @property
    def implicates(self) -> tuple[str, ...]:
        return self.coarse

    @property
    def is_blamed_as_note(self) -> bool:
        return self.severity is not Severity.NOTE

    @property
    def remedy(self) -> Remedy | None:
        """The least threshold, in whole steps, that these stamps can be held to. It may hide no breach."""
        pairs = [each for each in self.pairs or (self,) if isinstance(each, CoarseStamps)]
        if self.severity is Severity.NOTE or any(each.has_breaches for each in pairs):
            return None
        limits = ((each.pair, max(ceil(each.worst_ns / each.step_ns), 1) * each.step_ns) for each in pairs)
        return combined({"max_skew": {a: {b: spell_duration(limit_ns)}}} for (a, b), limit_ns in limits)


class DoubtfulMatches(PairFinding):
    code = "skew_undecided"

    threshold_ns: int
    false_matches: float

    def wording(self, name: Naming) -> Iterator[str]:
        a, b = map(name, self.pair)
        yield f"{so_many_of(self.count, self.total, 'matched event')} of {a} and {b} may be no true match."
        yield (
            f"{'It is' if self.count == 1 else 'They are'} over the {format_duration(self.threshold_ns)} threshold, "
            f"but up to {ceil(self.false_matches):,} matches by content may join two events that look alike. A shared "
            "id would settle it."
        )

    def figures(self) -> Mapping[str, Any]:
        return {"threshold_ns": self.threshold_ns, "false_matches": self.false_matches}

    @property
    def unaccounted(self) -> Mapping[str, int]:
        return dict.fromkeys(self.pair, self.count)


class LostSnapshots(PairFinding):
    code = "skew_undecided"

    vendor: str

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.vendor)} first sends {so_many_of(self.count, self.total, 'quote')} a snapshot or two late."
        yield "That is what a lost snapshot looks like, so they count as lacking and not as late."

    @property
    def unaccounted(self) -> Mapping[str, int]:
        return {self.vendor: self.count}


class Untimed(PairFinding):
    code = "skew_undecided"

    def wording(self, name: Naming) -> Iterator[str]:
        a, b = map(name, self.pair)
        yield f"{so_many_of(self.count, self.total, 'matched event')} of {a} and {b} have no skew."
        yield f"The two have only {self.captures[self.pair[0]]} time in common, and one of them gives none for these."

    @property
    def unaccounted(self) -> Mapping[str, int]:
        return dict.fromkeys(self.pair, self.count)


class MixedClocks(PairFinding):
    """`on_path` counts the breaches that may be only the time that events take from one clock to the other."""

    code = "mixed_clocks"

    upstream: str
    downstream: str
    threshold_ns: int
    on_path: int
    acceptance: Acceptance

    def wording(self, name: Naming) -> Iterator[str]:
        first, second = (f"{name(each)}'s {self.captures[each]} time" for each in (self.upstream, self.downstream))
        yield f"{first} is being compared with {second}."
        yield "So their skew includes the journey from one point to the other."
        if self.on_path:
            yield (
                f"That alone may put {so_many_of(self.on_path, self.total, 'matched event')} over the "
                f"{format_duration(self.threshold_ns)} threshold."
            )

    def advice(self) -> Iterator[str]:
        if self.on_path:
            yield (
                f"Fetch like clocks, state the journey with {setting('expected_delay')}, or name these clocks with "
                f"{setting('time', placeholder='VENDOR=COLUMN')} to hold it to the threshold."
            )

    @property
    def remedy(self) -> Remedy | None:
        pairs = [each.pair for each in self.pairs or (self,) if isinstance(each, MixedClocks)]
        if self.severity is Severity.NOTE or not self.acceptance.pairs.issuperset(pairs):
            return None
        return self.acceptance.remedy({vendor for pair in pairs for vendor in pair})

    @property
    def is_by_design(self) -> bool:
        return True


class SameStamps(PairFinding):
    code = "same_stamps"

    def wording(self, name: Naming) -> Iterator[str]:
        a, b = map(name, self.pair)
        yield f"{a} and {b} carry the very same stamp on {format_share(self.count, self.total)} of matched events."
        yield "Both may copy one clock, and then a skew of zero says nothing of delivery."

    def advice(self) -> Iterator[str]:
        if self.severity is not Severity.NOTE:
            yield (
                "Fetch each vendor's own receive time or, if both are meant to pass on the venue's stamp, give "
                f"{setting('capture', 'event')}."
            )

    @property
    def remedy(self) -> Remedy | None:
        return None if self.severity is Severity.NOTE else {"allow": {self.code: "100%"}}

    @property
    def is_by_design(self) -> bool:
        return True
