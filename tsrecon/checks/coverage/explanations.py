"""The findings on missing events whose cause is no fault: a vendor's design, or the user's own doing."""

from collections.abc import Iterator
from typing import Any

from tsrecon.checks.coverage.findings import Lacking
from tsrecon.checks.outcome import Finding, Naming
from tsrecon.checks.subsets.wording import rules_in_words
from tsrecon.checks.wording import listed, so_many_of
from tsrecon.messages import setting
from tsrecon.settings.remedies import Remedy
from tsrecon.settings.subset import Rule, spelled
from tsrecon.stamps.text import counted, format_duration, format_share


class LacksByRule(Lacking):
    """Rules that the user has not declared explain `count` missing events. The vendor lacks `rest` more.

    `found` is empty if the vendor keeps a small part by something that no column shows. `noun` is `quote` or `tick`.
    """

    declared: tuple[Rule, ...]
    found: tuple[Rule, ...]
    rest: int
    noun: str

    def wording(self, name: Naming) -> Iterator[str]:
        lacking = name(self.lacking)
        if not self.found:
            share = format_share(self.total - self.count, self.total)
            yield f"{lacking} carries a chosen part of {name(self.has)}'s events, {share} of them."
            yield "Their sizes show that it is no random loss, but no column says which events it keeps."
            return
        rest = f"lacks {counted(self.rest, 'event')}" if self.rest else "lacks none"
        also = "also " * bool(self.declared)
        yield f"{lacking} {also}{rules_in_words(self.found, name, noun=self.noun)}, and {rest} of the rest."
        yield f"That leaves out {self.share_in_words(name)}."

    def advice(self) -> Iterator[str]:
        accepting = setting("subset", self.rule, vendor=self.lacking) if self.rule else setting("subset", self.lacking)
        yield f"The files cannot show whether that is meant. If it is, accept it with {accepting}."

    @property
    def rule(self) -> str:
        return spelled((*self.declared, *self.found))

    def figures(self) -> dict[str, Any]:
        return super().figures() | {"rule": self.rule or None, "missing": self.rest}

    @property
    def remedy(self) -> Remedy:
        return {"subset": {self.lacking: self.rule} if self.rule else self.lacking}

    @property
    def is_by_design(self) -> bool:
        return True

    @property
    def implicates(self) -> tuple[str, ...]:
        return (self.lacking,)


class OutsideRule(Finding):
    """A vendor sends `count` of its `total` matched events although its declared `rules` do not call for them."""

    code = "outside_rule"
    topic = "coverage"
    vendor: str
    rules: tuple[Rule, ...]

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.vendor)} sends {so_many_of(self.count, self.total, 'event')} that its rule leaves out."
        yield "Losses among such events are not counted."

    def advice(self) -> Iterator[str]:
        yield f"Correct or remove {setting('subset', spelled(self.rules), vendor=self.vendor)}."

    def figures(self) -> dict[str, Any]:
        return {"declared": spelled(self.rules)}

    @property
    def implicates(self) -> tuple[str, ...]:
        return ()


class ShorterPeriod(Lacking):
    """A vendor that may carry any part starts late, or ends early, by `cut_short_ns`."""

    cut_short_ns: int

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.lacking)} covers {format_duration(self.cut_short_ns)} less than {name(self.has)} at one end."
        yield f"That leaves out {self.share_in_words(name)}."

    def advice(self) -> Iterator[str]:
        yield f"If the shorter period is meant, give it with {setting('from')} and {setting('to')}."

    @property
    def implicates(self) -> tuple[str, ...]:
        return (self.lacking,)

    def figures(self) -> dict[str, Any]:
        return super().figures() | {"cut_short_ns": self.cut_short_ns}


class LacksLeftOut(Lacking):
    """The missing events could be in `files` of the vendor's that were not read."""

    files: tuple[str, ...]

    def wording(self, name: Naming) -> Iterator[str]:
        files = name(listed(self.files), "a file")
        yield f"{name(self.lacking)} cannot be held to {self.share_in_words(name)}, since {files} could not be audited."
        yield "None of its other files would hold them."

    def figures(self) -> dict[str, Any]:
        return super().figures() | {"files": list(self.files)}

    @property
    def is_addendum(self) -> bool:
        return True


class LacksFiltered(Lacking):
    """The user's filter may be the cause: it left out `surplus` more of this vendor's rows than of the other's."""

    surplus: int

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"After the filter, {name(self.lacking)} lacks {self.share_in_words(name)}."

    def advice(self) -> Iterator[str]:
        yield (
            f"{setting('where')} left out {self.surplus:,} more of {self.lacking}'s rows than of {self.has}'s, which "
            "may be those events. Filter both feeds alike."
        )

    def figures(self) -> dict[str, Any]:
        return super().figures() | {"filtered": self.surplus}
