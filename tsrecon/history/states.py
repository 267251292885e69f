"""Each vendor's state on each day of a job: the cells of History's heatmap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tsrecon.history.jobs import Job
from tsrecon.store.runs import ListedRun


class State(NamedTuple):
    """A cell of the heatmap. `mark` sets it apart where colour cannot."""

    mark: str
    meaning: str
    colour: str


FAIL = State("×", "fail", "#E8632B")
ABSENT = State("Ø", "absent", "#D98CB3")
INCONCLUSIVE = State("?", "inconclusive", "#A991DE")
CHANGED = State("Δ", "changed", "#F2C744")
PASS = State("·", "pass", "#A8DCC8")
NO_RUN = State("*", "no run", "#8A8F98")
CLOSED = State("–", "closed", "#E4E7EB")
STATES = (FAIL, ABSENT, INCONCLUSIVE, CHANGED, PASS, NO_RUN, CLOSED)
"""Of a day's several runs, the one whose state comes first here is shown."""


@dataclass(frozen=True)
class DayState:
    state: State
    run: ListedRun | None = None


def states_of(job: Job, vendor: str, days: Sequence[str]) -> list[DayState | None]:
    """A vendor's state on each of these days, or None where it was no part of the job."""
    return [_on_day(job, vendor, day) for day in days]


def _on_day(job: Job, vendor: str, day: str) -> DayState | None:
    if day not in job.runs_by_day:
        return DayState(NO_RUN if job.lacks_run(day) else CLOSED)
    states = [
        DayState(state_in(job, run, vendor), run) for run in job.runs_by_day[day] if vendor in run.expected_vendors
    ]
    return min(states, key=lambda each: STATES.index(each.state), default=None)


def state_in(job: Job, run: ListedRun, vendor: str) -> State:
    """A vendor's own state in a run, whose verdict may be another vendor's doing."""
    if vendor not in run.vendors:
        return ABSENT
    findings = run.outline["findings"]
    if any(each["severity"] == "problem" and vendor in each["vendors"] for each in findings):
        return FAIL
    was_left_alone = bool(run.outline["absent"]) and len(run.vendors) == 1
    if was_left_alone or any(vendor in (each["vendors"] or [vendor]) for each in findings):
        return INCONCLUSIVE
    return CHANGED if any(change.vendor == vendor for change in job.watch.of(run).changes) else PASS
