"""The runs that await review, as the fewest acts that clear them, and what each act puts on the trails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tsrecon.export.signoff import RETURNED
from tsrecon.history.incidents import (
    Fault,
    Incident,
    change_fault,
    change_subject,
    faults_of,
    finding_faults,
    incident_of,
)
from tsrecon.history.jobs import Job, job_of
from tsrecon.store.escalations import reference_to
from tsrecon.store.review import Decision, Review
from tsrecon.store.runs import AWAITING, ListedRun

_WORST_FIRST = ("fail", "inconclusive", "pass")
_UNDECIDED = Decision(None)


@dataclass(frozen=True)
class Task:
    """A run that needs a look. The runs that are `alike` belong to its incidents, and have no other fault."""

    job: Job
    run: ListedRun
    incidents: Mapping[Fault, Incident]
    alike: tuple[ListedRun, ...]

    @property
    def span(self) -> str:
        days = sorted({self.run.day, *(run.day for run in self.alike)})
        return f"{days[0]} to {days[-1]}" if days[1:] else days[0]


@dataclass(frozen=True)
class Queue:
    """The `tasks`, worst first, and the `plain` passes, by day, which can be signed together."""

    tasks: list[Task]
    plain: list[ListedRun]


def queue_of(runs: Sequence[ListedRun], jobs: Sequence[Job]) -> Queue:
    waiting = [(job_of(run, jobs), run) for run in reversed(runs) if run.status == AWAITING]
    faults = {run.id: faults_of(job, run) for job, run in waiting}
    tasks, plain, taken = [], [], set[str]()
    # The run with the most faults leads, since a decision on those also settles the days with only some of them.
    for job, run in sorted(waiting, key=lambda each: (-len(faults[each[1].id]), each[1].day)):
        if run.verdict == "pass" and not faults[run.id] and not must_be_signed_alone(job, run):
            plain.append(run)
        elif run.id not in taken:
            task = task_of(job, run)
            tasks.append(task := replace(task, alike=tuple(each for each in task.alike if each.id not in taken)))
            taken |= {run.id, *(each.id for each in task.alike)}
    return Queue(sorted(tasks, key=_rank), plain)


def _rank(task: Task) -> tuple[object, ...]:
    run = task.run
    return _WORST_FIRST.index(run.verdict), -run.outline["problems"], not task.incidents, -len(task.alike), run.day


def must_be_signed_alone(job: Job, run: ListedRun) -> bool:
    """Whether a run was moved, or took the place of one that was reviewed or did not pass."""
    earlier = [each for each in job.superseded if each.day == run.day or each.id == run.supersedes]
    return bool(run.move or run.replaced or any(each.verdict != "pass" or each.status == RETURNED for each in earlier))


def task_of(job: Job, run: ListedRun) -> Task:
    incidents = {fault: incident_of(job, run, fault) for fault in faults_of(job, run)}
    shared: dict[str, set[Fault]] = {}
    for fault, incident in incidents.items():
        for other in incident.runs:
            shared.setdefault(other.id, set()).add(fault)
    alike = [
        other
        for other in job.runs
        if other.id in shared and other.id != run.id and other.status == AWAITING
        if shared[other.id].issuperset(faults_of(job, other)) and not must_be_signed_alone(job, other)
    ]
    return Task(job, run, incidents, tuple(alike))


def reviews_of(
    task: Task, findings: Mapping[int, Decision], changes: Mapping[Fault, Decision], alike: Sequence[ListedRun]
) -> list[Review]:
    """The task's run with these decisions, then each of the `alike` with the same, referring to the first."""
    run, faults = task.run, finding_faults(task.run)

    def continued(fault: Fault | None, decision: Decision) -> Decision:
        """The decision, made to refer to the incident's own if that is the same, so that it escalates once."""
        current = task.incidents[fault].current_decision() if fault and fault in task.incidents else None
        is_same = current is not None and current.action == decision.action
        return replace(decision, follows=current.follows if current and is_same else "")

    own_findings = {number: continued(faults.get(number), decision) for number, decision in findings.items()}
    own_changes = {
        subject: (fault, continued(fault, changes.get(fault, _UNDECIDED)))
        for subject, fault in _changes(task.job, run).items()
    }
    made = [(faults[at], f"finding {at}", each) for at, each in own_findings.items() if at in faults]
    made += [(fault, subject, each) for subject, (fault, each) in own_changes.items()]
    for_others = {
        fault: replace(decision, follows=decision.follows or reference_to(run.id, subject))
        for fault, subject, decision in made
        if decision.action
    }
    return [
        Review(run.id, own_findings, {subject: decision for subject, (_, decision) in own_changes.items()}),
        *(
            Review(
                other.id,
                {at: for_others.get(fault, _UNDECIDED) for at, fault in finding_faults(other).items()},
                {subject: for_others.get(fault, _UNDECIDED) for subject, fault in _changes(task.job, other).items()},
            )
            for other in alike
        ),
    ]


def _changes(job: Job, run: ListedRun) -> dict[str, Fault]:
    numbered = enumerate(job.watch.of(run).changes, 1)
    return {change_subject(number, change): change_fault(change) for number, change in numbered}
