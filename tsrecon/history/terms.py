"""The terms that a period's audits checked, so that a pass hides neither a loose limit nor a skipped check."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tsrecon.charts.model import Section, Table
from tsrecon.checks.wording import listed
from tsrecon.history.incidents import finding_faults
from tsrecon.settings.thresholds import for_reading, split_allowed
from tsrecon.stamps.text import counted
from tsrecon.store.runs import ListedRun

_LIMITS = {
    "max_skew": "Skew threshold",
    "late_tolerance": "Lateness tolerated",
    "require": "Required precision",
    "max_latency": "Latency limit",
    "allow": "Allowance",
    "subset": "Carries only a part",
    "expected_delay": "Expected delay",
}
_MAX_DATES = 31


def missed_terms(run: ListedRun, vendor: str | None) -> Iterator[tuple[str, str]]:
    """Each term that was missed, and by whom. A problem for which no one vendor is blamed is the pair's."""
    for fault in finding_faults(run).values():
        if fault.kind == "problem" and vendor in (None, *fault.vendors):
            shown = [vendor, *["another feed"] * (len(fault.vendors) > 1)] if vendor else fault.vendors
            yield fault.term, listed(shown, len(shown), None)


def terms_section(runs: Sequence[ListedRun], vendor: str | None) -> Section:
    days = defaultdict[tuple[str, str], set[str]](set)
    for run in runs:
        for term_and_vendor in missed_terms(run, vendor):
            days[term_and_vendor].add(run.day)
    rows = [(term, whose, len(dates), ", ".join(sorted(dates))) for (term, whose), dates in sorted(days.items())]
    answer, tables = "No term that was checked was missed on any day.", [terms_table(runs, vendor)]
    if rows:
        answer = f"A term was missed on {counted(len(set().union(*days.values())), 'day')}."
        caption = "A term is a check that the day's audit made. Where two feeds are named, either may be the cause."
        tables.insert(0, Table("The days on which each was missed", ("Term", "Vendor", "Days", "Dates"), rows, caption))
    return Section("Terms missed", "Terms missed", answer, tables)


def terms_table(runs: Sequence[ListedRun], vendor: str | None) -> Table:
    """The terms that were set. With `vendor`, only those that hold for it, and no other is named."""
    days = defaultdict[tuple[str, str], set[str]](set)
    for run in runs:
        for term in _terms_of(run, vendor):
            days[term].add(run.day)
    every_day = {run.day for run in runs}
    rows = [
        (term, value, "every day with a run" if dates == every_day else listed(sorted(dates), _MAX_DATES))
        for (term, value), dates in sorted(days.items())
    ]
    return Table("The terms that were set", ("Term", "Set to", "Days"), rows)


def _terms_of(run: ListedRun, vendor: str | None) -> Iterator[tuple[str, str]]:
    for check in run.outline.get("unchecked", ()):
        yield "Not checked", check
    for name, term in _LIMITS.items():
        chosen = for_reading(name, run.outline.get("settings", {}).get(name, []))
        for text in [chosen] if isinstance(chosen, str) else chosen:
            whose, value = _owner_and_value(name, text)
            if vendor is None or not whose:
                yield term, text
            elif whose == vendor:
                yield term, f"{value} for {vendor}" if value else vendor
            elif name == "max_skew" and vendor in whose.split(","):
                yield term, f"{value} for {vendor} and one other feed"


def _owner_and_value(name: str, text: str) -> tuple[str, str]:
    """The vendor that a setting's text is for, and its value. A rule or an allowance holds `=` itself."""
    if name == "subset":
        whose, _, rule = text.partition("=")
        return whose, rule
    key, _, value = text.rpartition("=")
    if name == "allow":
        whose, code = split_allowed(key)
        return whose, f"{code}={value}"
    return key, value
