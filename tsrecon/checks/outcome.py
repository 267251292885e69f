"""What a check returns: an `Outcome`, with its findings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

from tsrecon.checks.blame import Ruling
from tsrecon.engine.deferred import DeferredDataclass
from tsrecon.engine.frozen import frozen, thawed
from tsrecon.messages import Message, joined
from tsrecon.settings.remedies import Remedy
from tsrecon.settings.thresholds import Thresholds, is_over_one_percent
from tsrecon.tape.rows import Listing

MINOR_NOTES, UNACCOUNTED = "minor_notes", "unaccounted"
"""The codes of the findings that the report makes itself."""
_MAX_ALIKE_NOTES = 3


class Severity(StrEnum):
    """Worst first. An inconclusive finding says that something which matters could not be checked."""

    PROBLEM = "problem"
    INCONCLUSIVE = "inconclusive"
    NOTE = "note"

    @property
    def order(self) -> int:
        return list(Severity).index(self)


def past_one_percent(count: int, total: int, severity: Severity) -> Severity:
    """`severity` if `count` is over 1% of `total`, and otherwise a note, since no feed is perfect."""
    return severity if is_over_one_percent(count, total) else Severity.NOTE


class Naming(Protocol):
    """How a finding writes a vendor's name, or any other text from a file or a user.

    The user's report has the text itself. A vendor's copy has `instead`, for anything but that vendor's own name.
    """

    def __call__(self, text: str, instead: str = "another feed") -> str: ...


def as_written(text: str, instead: str = "") -> str:
    return text


class Finding(DeferredDataclass):
    """One thing that a check found. It affects `count` of `total` ticks or events, which `rows` lists.

    Each kind of finding is a frozen subclass, whose fields are its figures. It gives `wording`, and overrides whatever
    else applies. `topic` says where it is charted. `rows` must give exactly `count` rows, since `verify` checks that.

    Only the report fills in the fields after `rows`: the user's `allowance`, the vendors blamed in `laid_to`, the
    findings grouped under this one as `related`, each pair's own finding in `pairs`, and added sentences in `remarks`.
    When it merges findings it also widens `vendors`, so a subclass keeps the names that it needs in fields of its own.
    """

    code: ClassVar[str]
    topic: ClassVar[str]

    severity: Severity
    vendors: tuple[str, ...]
    count: int
    total: int
    rows: Callable[[], Listing] | None = field(default=None, compare=False, repr=False)

    allowance: str | None = None
    laid_to: tuple[str, ...] = ()
    related: tuple["Finding", ...] = ()
    pairs: tuple["Finding", ...] = field(default=(), repr=False)
    remarks: tuple[str, ...] = field(default=(), repr=False)

    def wording(self, name: Naming) -> Iterator[str]:
        """The headline, which says what is wrong with whom, and then the facts, a sentence at a time.

        A vendor reads these in its own copy, so every name and every text from a file goes through `name`.
        """
        raise NotImplementedError

    def advice(self) -> Iterator[str]:
        """Sentences for the user alone, which may name settings, files and symbols freely."""
        return iter(())

    def figures(self) -> Mapping[str, Any]:
        """The JSON's `evidence`: instants as ISO text, and durations as integer nanoseconds."""
        return {}

    @property
    def remedy(self) -> Remedy | None:
        """The keywords of `reconcile` that would accept or settle this finding, and no other."""
        return None

    @property
    def is_by_design(self) -> bool:
        """Whether the remedy only declares how a sound feed differs, so that one click may accept all such."""
        return False

    @property
    def implicates(self) -> tuple[str, ...]:
        """The vendors that the check knows to be the cause, if this is a fault at all."""
        return self.vendors if len(self.vendors) == 1 else ()

    @property
    def is_disputed(self) -> bool:
        """Whether either of a pair could be the cause, so that the other vendors decide whom to blame."""
        return False

    @property
    def worse(self) -> str | None:
        """In a dispute, the vendor to blame unless the others agree with it, such as the one that lacks events."""
        return None

    @property
    def ruling(self) -> Ruling | None:
        """In a dispute, whom `blame` found at fault, if the check asked it with evidence of its own."""
        return None

    @property
    def subjects(self) -> tuple[str, ...]:
        """The vendors whose own allowances can cover this finding."""
        return (self.worse,) if self.worse else self.vendors

    @property
    def unaccounted(self) -> Mapping[str, int]:
        """By vendor, how many of the `total` events are missing from it or could not be compared.

        The verdict takes the worst share for each class of finding, and compares their sum with the 1% limit.
        """
        return {}

    @property
    def holes(self) -> int:
        """How many holes in its vendor's own file this reports. An outage would explain each."""
        return 0

    @property
    def is_addendum(self) -> bool:
        """Whether this only adds a figure to another finding, so that it is listed later and not summarised."""
        return False

    @property
    def is_allowable(self) -> bool:
        """Whether an allowance can excuse it. None excuses a copy of an earlier day's file."""
        return True

    @property
    def is_blamed_as_note(self) -> bool:
        """Whether its vendor is blamed for it even when it is only a note."""
        return False

    @property
    def merges_with_similar(self) -> bool:
        """Whether the report merges it with the same finding about other pairs or vendors."""
        return True

    @property
    def max_unmerged(self) -> int | None:
        """How many vendors can get this finding before the report merges them into one. None for any number."""
        return _MAX_ALIKE_NOTES if self.severity is Severity.NOTE and self.merges_with_similar else None

    def is_skipped(self, thresholds: Thresholds) -> bool:
        return set(thresholds.skip).issuperset(self.checks)

    def minor_as(self, thresholds: Thresholds) -> str | None:
        """Two or three words for it in the line of minor notes, or None if it matters at these thresholds."""
        return None

    def explains(self, other: "Finding") -> bool:
        """Whether another finding about the same vendor is only a symptom of this one."""
        return False

    def follows_from(self, other: "Finding") -> bool:
        """Whether this is only a symptom of another finding. It is `explains`, for when only the symptom knows."""
        return False

    @cached_property
    def headline(self) -> Message:
        return Message(next(self.wording(as_written)))

    @cached_property
    def detail(self) -> Message:
        _headline, *facts = self.wording(as_written)
        return joined([*facts, *self.remarks, *self.advice()])

    @cached_property
    def message(self) -> Message:
        return joined(filter(None, (self.headline, self.detail)))

    @cached_property
    def evidence(self) -> Mapping[str, Any]:
        pairs = [{"vendors": list(each.vendors), "count": each.count, "total": each.total} for each in self.pairs]
        return frozen({**self.figures(), "pairs": pairs} if pairs else self.figures())

    @property
    def checks(self) -> tuple[str, ...]:
        """The checks whose status this bears on. Skew and coverage both rest on matching."""
        return ("skew", "coverage") if self.topic == "matching" else (self.topic,)

    @property
    def seen_between(self) -> tuple[str, ...]:
        """The vendors whose rows it lists. Where several pairs show the fault, those are the worst pair."""
        return self.pairs[0].vendors if self.pairs else self.vendors

    def allowing(self, amount: str) -> Remedy | None:
        """The remedy that allows its vendors this much of it. A note needs none."""
        allowed = {vendor: {self.code: amount} for vendor in self.subjects}
        return None if self.severity is Severity.NOTE else {"allow": allowed or {self.code: amount}}

    def remarked(self, *sentences: str) -> Self:
        return replace(self, remarks=(*self.remarks, *sentences))

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": str(self.severity),
            "vendors": list(self.vendors),
            "laid_to": list(self.laid_to),
            "count": self.count,
            "total": self.total,
            "allowance": self.allowance,
            "headline": self.headline,
            "message": self.message,
            "remedy": thawed(self.remedy),
            "evidence": thawed(self.evidence),
            "related": [each.to_dict() for each in self.related],
        }


@dataclass(frozen=True)
class Outcome:
    """A check's findings and figures.

    Figures are JSON values: `figures` join the result's top level, `feeds` each vendor's entry, and `pairs` each
    pair's. `not_checked` gives the reason for each topic in `CHECKS` that could not be checked, and `scope` says in a
    few words how much a topic's check covered. Other topics are ignored in both.
    """

    findings: Sequence[Finding] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)
    feeds: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    pairs: Mapping[tuple[str, str], Mapping[str, Any]] = field(default_factory=dict)
    not_checked: Mapping[str, str] = field(default_factory=dict)
    scope: Mapping[str, str] = field(default_factory=dict)
