"""Incidents: the same fault of the same vendor on consecutive days of a job. Each is decided once.

A day on which the job does not run, such as a weekend or a holiday, does not end an incident.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tsrecon.checks.wording import listed
from tsrecon.export.signoff import ACCEPTED, ESCALATED, SIGNED, TrailEntry
from tsrecon.history import figures
from tsrecon.history.changes import Change
from tsrecon.history.jobs import Job
from tsrecon.store.escalations import Escalation, reference_to
from tsrecon.store.review import Decision, decisions_of
from tsrecon.store.runs import ListedRun

CHANGE = "change"
# For a finding's code: the term that it misses, and what went wrong.
_WORDS = {
    "skew_breach": ("Skew threshold", "Skew over the threshold"),
    "out_of_order": ("Time order", "Ticks out of order"),
    "precision_shortfall": ("Required precision", "Stamps too coarse"),
    "missing_events": ("Completeness", "Events missing"),
    "wrong_day": ("Delivery of the day's file", "Another day's file"),
    "vendor_absent": ("Delivery of the day's file", "No file"),
    "latency_breach": ("Latency limit", "Latency over the limit"),
}


class Fault(NamedTuple):
    """A finding's severity and code, or else `CHANGE` and a figure's name, with the vendors that are blamed."""

    kind: str
    code: str
    vendors: tuple[str, ...]

    @property
    def name(self) -> str:
        if self.kind == CHANGE:
            return f"Change in {figures.NAMES[self.code]}"
        return _WORDS[self.code][1] if self.code in _WORDS else self.code.replace("_", " ").capitalize()

    @property
    def term(self) -> str:
        return _WORDS[self.code][0] if self.code in _WORDS else self.name

    def __str__(self) -> str:
        return f"{listed(self.vendors)}: {self.name.lower()}" if self.vendors else self.name


def finding_faults(run: ListedRun) -> dict[int, Fault]:
    """The faults of the findings that bear on the verdict, by the findings' numbers."""
    numbered = enumerate(run.outline["findings"], 1)
    return {number: Fault(each["severity"], each["code"], tuple(each["vendors"])) for number, each in numbered}


def change_fault(change: Change) -> Fault:
    return Fault(CHANGE, change.figure, (change.vendor,))


def change_subject(number: int, change: Change) -> str:
    """A change as the trail records it. Changes are worked out afresh, so this keeps what the reviewer saw."""
    against = f"against {change.against} " if change.against else ""
    usual, today = (figures.in_words(change.figure, value) for value in (change.usual, change.today))
    return f"change {number}{_naming(change_fault(change))}{against}from the usual {usual} to {today}"


def _naming(fault: Fault) -> str:
    return f": {figures.NAMES[fault.code]} ({fault.vendors[0]}), "


def faults_of(job: Job, run: ListedRun) -> list[Fault]:
    """A run's faults. A change in a vendor that has a problem that day counts as part of that problem."""
    faults = list(finding_faults(run).values())
    failed = {vendor for fault in faults if fault.kind == "problem" for vendor in fault.vendors}
    changes = [change_fault(change) for change in job.watch.of(run).changes if change.vendor not in failed]
    return list(dict.fromkeys([*faults, *changes]))


def decision_on(run: ListedRun, fault: Fault) -> TrailEntry | None:
    """What this run's reviewer decided about a fault."""
    if fault.kind == CHANGE:
        decided = (each for each in run.signoff.entries if each.action in (ACCEPTED, ESCALATED))
        return next(
            (each for each in decided if each.subject.startswith(CHANGE) and _naming(fault) in each.subject), None
        )
    entries = decisions_of(run)
    return next((entries[at] for at, each in finding_faults(run).items() if each == fault and at in entries), None)


@dataclass(frozen=True)
class Incident:
    """One fault over consecutive days. `runs` are the current ones, not superseded, by day."""

    job: Job
    fault: Fault
    runs: tuple[ListedRun, ...]

    @property
    def span(self) -> str:
        first, last = self.runs[0].day, self.runs[-1].day
        return first if first == last else f"{first} to {last}"

    def decisions(self) -> list[tuple[ListedRun, TrailEntry]]:
        """The decisions on this fault in any run of its days, superseded ones too, the latest last."""
        days = {run.day for run in self.runs}
        runs = [*self.runs, *(run for run in self.job.superseded if run.day in days)]
        decided = [(run, entry) for run in runs if (entry := decision_on(run, self.fault))]
        return sorted(decided, key=lambda each: each[1].at)

    def escalations(self) -> list[Escalation]:
        references = {reference_to(run.id, entry.subject) for run, entry in self.decisions()}
        return [each for each in self.job.escalations if each.reference in references]

    def current_decision(self) -> Decision | None:
        """The decision that a further day inherits. A fault that outlasts its escalation is decided anew."""
        escalations = self.escalations()
        if still_open := [each for each in escalations if not each.closing]:
            return Decision(ESCALATED, still_open[-1].raised.comment, follows=still_open[-1].reference)
        for run, entry in self.decisions()[-1:]:
            if entry.action == ACCEPTED:
                return Decision(ACCEPTED, entry.comment, follows=reference_to(run.id, entry.subject))
        return None

    def standing(self, words_for: Callable[[Escalation], str] = lambda each: each.standing) -> str:
        """What was decided, and for which of its days nothing was."""
        decisions = self.decisions()
        words = list(map(words_for, self.escalations())) or [f"accepted by {each.person}" for _, each in decisions[-1:]]
        if not words:
            return "signed, not escalated" if all(run.status == SIGNED for run in self.runs) else "not decided"
        if waiting := [run.day for run in self.runs if run.status != SIGNED and not decision_on(run, self.fault)]:
            words.append(f"{listed(waiting)} not decided")
        return "; ".join(words)


def incident_of(job: Job, run: ListedRun, fault: Fault) -> Incident:
    """The incident that this run's fault belongs to."""

    def having_it(day: str) -> list[ListedRun]:
        runs = job.runs_by_day.get(day, [])
        if fault.kind == CHANGE:
            return [each for each in runs if fault in map(change_fault, job.watch.of(each).changes)]
        return [each for each in runs if fault in finding_faults(each).values()]

    def beyond(step: int) -> Iterator[ListedRun]:
        for day in job.days_from(run.day, step):
            if not (runs := having_it(day)):
                return
            yield from runs[::step]

    return Incident(job, fault, (*reversed(list(beyond(-1))), *(having_it(run.day) or [run]), *beyond(1)))


def incidents_in(job: Job, runs: Sequence[ListedRun]) -> list[Incident]:
    """The incidents that any of these runs belongs to, whole, even where they reach beyond them."""
    incidents, seen = [], set[tuple[str, Fault]]()
    for run in runs:
        for fault in faults_of(job, run):
            if (run.id, fault) not in seen:
                incidents.append(incident := incident_of(job, run, fault))
                seen |= {(each.id, fault) for each in incident.runs}
    return incidents
