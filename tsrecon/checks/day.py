"""Do the files hold the day that they are said to hold?

A trading day is no UTC day: Sydney's and an overnight session's begin on the evening before, and New York's ends after
midnight. So a vendor is blamed only when no such session explains its stamps.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

import numpy as np

from tsrecon.checks.order.strays import usual_span_ns
from tsrecon.checks.outcome import Finding, Naming, Outcome, Severity
from tsrecon.checks.subsets.directions import blocks_of
from tsrecon.checks.wording import listed, span_in_words
from tsrecon.settings import Settings
from tsrecon.settings.thresholds import Thresholds
from tsrecon.stamps.text import DAY_NS, HOUR_NS
from tsrecon.tape import Tape
from tsrecon.tape.run import Run

CODES = {"wrong_day": "A vendor whose files hold another day than the one audited, as a stale copy does."}

# From the day's UTC midnight. Wellington and the currency markets open first, and the date ends last at UTC-12.
_OPENS_NS, _CLOSES_NS = -3 * HOUR_NS, 36 * HOUR_NS
# A night session can put half of a day's ticks before those hours. Yesterday's late trading puts an eighth in them.
_MIN_SHARE = 1 / 3
# A feed that both starts and ends this long before another is a day behind it.
_BEHIND_NS = 20 * HOUR_NS


class WrongDay(Finding):
    """The vendor's ticks run over `span_ns` and not on `day`, or its `copies` are files of an earlier day, or both."""

    code = "wrong_day"
    topic = "rows"

    vendor: str
    day: str | None = None
    span_ns: tuple[int, int] | None = None
    copies: tuple[str, ...] = ()

    def wording(self, name: Naming) -> Iterator[str]:
        if self.span_ns:
            yield f"{name(self.vendor)}'s ticks are not of {self.day}: they run {span_in_words(*self.span_ns)}."
        else:
            files = name(listed(self.copies), "its files")
            yield f"{name(self.vendor)}'s ticks in {files} repeat an earlier day's."

    def advice(self) -> Iterator[str]:
        yield "Get this day's files, and audit again."

    @property
    def is_allowable(self) -> bool:
        return not self.copies

    def is_skipped(self, thresholds: Thresholds) -> bool:
        """Never: a user who skips the check of rows still wants the right files."""
        return False


def check(run: Run, settings: Settings) -> Outcome:
    day, copies = settings.part.day, settings.part.stale
    findings = {each.vendor: each for each in (run.once(_other_days, day) if day else ())}
    for copy in _copies(run.tape, copies):
        findings[copy.vendor] = replace(findings.get(copy.vendor, copy), copies=copy.copies)
    return Outcome(list(findings.values()))


def _other_days(run: Run, day: str) -> list[WrongDay]:
    tape = run.tape
    midnight_ns = (date.fromisoformat(day) - date(1970, 1, 1)).days * DAY_NS
    opens_ns, closes_ns = midnight_ns + _OPENS_NS, midnight_ns + _CLOSES_NS
    spans = {vendor: span for vendor in tape.vendors if (span := usual_span_ns(run, vendor))}
    fitting = {
        vendor: (first_ns, last_ns)
        for vendor, (first_ns, last_ns) in spans.items()
        if opens_ns <= first_ns < closes_ns or _share_between(tape, vendor, opens_ns, closes_ns) >= _MIN_SHARE
    }

    def is_behind(first_ns: int, last_ns: int) -> bool:
        """Whether a feed is a day behind another. One that starts on the day itself never is."""
        leads = (min(other_first - first_ns, other_last - last_ns) for other_first, other_last in fitting.values())
        return first_ns < midnight_ns and max(leads) >= _BEHIND_NS

    return [
        replace(_finding(tape, vendor, tape.ticks_of(vendor)), day=day, span_ns=span)
        for vendor, span in spans.items()
        if vendor not in fitting or is_behind(*span)
    ]


def _share_between(tape: Tape, vendor: str, low_ns: int, high_ns: int) -> float:
    is_theirs, count = tape.lanes_of(vendor), 0
    for block in blocks_of(tape, vendor):
        ns = block.ns.read()
        count += int(np.count_nonzero((ns >= low_ns) & (ns < high_ns) & is_theirs[block.lanes.read()]))
    return count / tape.ticks_of(vendor)


def _copies(tape: Tape, hashes: tuple[str, ...]) -> Iterator[WrongDay]:
    for vendor in tape.vendors if hashes else ():
        copied = [at for at, each in enumerate(tape.inputs) if each.plan.table.source.sha256 in hashes]
        lanes = tape.lanes_of(vendor) & np.isin(tape.lanes.input, copied)
        if lanes.any():
            names = tuple(tape.inputs[at].plan.name for at in np.unique(tape.lanes.input[lanes]))
            yield replace(_finding(tape, vendor, int(tape.lanes.ticks[lanes].sum())), copies=names)


def _finding(tape: Tape, vendor: str, count: int) -> WrongDay:
    return WrongDay(
        severity=Severity.PROBLEM, vendors=(vendor,), count=count, total=tape.ticks_of(vendor), vendor=vendor
    )
