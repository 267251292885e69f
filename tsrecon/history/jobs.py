"""Which runs are the same job on different days. Only those are charted together and compared."""

import calendar
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property

from tsrecon.checks.wording import listed
from tsrecon.feeds.sources.filenames import DATE
from tsrecon.history.changes import Watch
from tsrecon.stamps.text import counted
from tsrecon.store.escalations import Escalation, escalations_of
from tsrecon.store.gaps import Gap
from tsrecon.store.runs import ListedRun
from tsrecon.store.saved import Store


@dataclass(frozen=True)
class Job:
    """The same audit on several days. `id` is that of its first run.

    `runs` are the current ones, by day and then as they were saved. `gaps` has, by day, why its batch saved no run.
    """

    id: str
    runs: tuple[ListedRun, ...]
    superseded: tuple[ListedRun, ...] = ()
    gaps: Mapping[str, Gap] = field(default_factory=dict)

    @cached_property
    def runs_by_day(self) -> dict[str, list[ListedRun]]:
        by_day: dict[str, list[ListedRun]] = {}
        for run in self.runs:
            by_day.setdefault(run.day, []).append(run)
        return by_day

    @property
    def days(self) -> list[str]:
        """The days that have a run."""
        return list(self.runs_by_day)

    @cached_property
    def known_days(self) -> list[str]:
        """Every day that the job has been asked to audit."""
        saved = (day for run in (*self.runs, *self.superseded) for day in (run.day, run.saved_day))
        return sorted(filter(None, {*saved, *self.gaps}))

    @cached_property
    def moved(self) -> list[ListedRun]:
        return [run for run in self.runs if run.day != run.saved_day]

    @cached_property
    def is_batch(self) -> bool:
        return any(run.slot for run in (*self.runs, *self.superseded))

    @cached_property
    def watch(self) -> Watch:
        return Watch(self.runs)

    @cached_property
    def escalations(self) -> list[Escalation]:
        return escalations_of([*self.runs, *self.superseded])

    def earlier_escalations(self, run: ListedRun) -> list[Escalation]:
        """The escalations of the superseded runs of this run's day."""
        earlier = {each.id for each in self.superseded if each.id != run.id and each.day in (run.day, run.saved_day)}
        return [each for each in self.escalations if any(carrier.id in earlier for carrier, _ in each.carried_by)]

    def is_closed(self, day: str) -> bool:
        return day not in self.runs_by_day and day in self.gaps and self.gaps[day].is_closed

    def lacks_run(self, day: str) -> bool:
        return day not in self.runs_by_day and not self.is_closed(day)

    def days_between(self, first: date, last: date) -> list[str]:
        """The days in a period, with holidays, but without the weekends on which nothing was expected."""
        dates = (first + timedelta(offset) for offset in range((last - first).days + 1))
        return [str(day) for day in dates if day.weekday() < calendar.SATURDAY or self._is_working_weekend(day)]

    def days_from(self, start: str, step: int) -> Iterator[str]:
        """The job's working days after `start`, or with a `step` of -1 before it, without end."""
        day = date.fromisoformat(start) if start else None
        while day:
            day += timedelta(step)
            if self.days_between(day, day) and not self.is_closed(str(day)):
                yield str(day)

    def _is_working_weekend(self, day: date) -> bool:
        if str(day) in self.runs_by_day or str(day) in self.gaps:
            return not self.is_closed(str(day))
        return day.weekday() in self._weekdays_run

    @cached_property
    def _weekdays_run(self) -> set[int]:
        return {date.fromisoformat(day).weekday() for day in self.runs_by_day if day}

    @cached_property
    def vendors(self) -> list[str]:
        """The job's vendors, those that are in runs of the most days first."""
        days = Counter(vendor for vendor, _ in {(vendor, run.day) for run in self.runs for vendor in run.vendors})
        absent = {vendor for run in self.runs for vendor in run.outline["absent"]}
        return sorted({*days, *absent}, key=lambda vendor: (-days[vendor], vendor))

    @property
    def name(self) -> str:
        title = next((run.title for run in self.runs if run.slot), listed(sorted(self.vendors)))
        symbols = _latest_symbols(self.runs)
        return f"{title} · {', '.join(symbols[:3])}{', …' if symbols[3:] else ''}" if symbols else title

    @property
    def label(self) -> str:
        return f"{self.name} · {counted(len(self.days), 'day')} to {self.days[-1]}"


def saved_jobs(store: Store) -> list[Job]:
    return jobs_of(store.runs(), store.gaps())


def jobs_of(runs: Sequence[ListedRun], gaps: Sequence[Gap] = ()) -> list[Job]:
    """Group all of a store's `runs`, given latest first, into jobs. The job with the most days comes first."""
    groups: list[list[ListedRun]] = []
    placed: dict[str | None, tuple[ListedRun, list[ListedRun]]] = {}
    for run in reversed(runs):
        earlier, group = placed.get(run.supersedes, (run, []))
        # A correction stays in its job, whatever it corrects.
        if not run.corrects(earlier):
            group = next((each for each in groups if _continues(each, run)), [])
        if not group:
            groups.append(group)
        group.append(run)
        placed[run.id] = run, group
    superseded = {run.supersedes for run in runs}
    jobs = []
    for group in groups:
        if current := [run for run in group if run.day and run.id not in superseded]:
            batches = {run.batch for run in group}
            job = Job(
                id=group[0].id,
                runs=tuple(sorted(current, key=lambda run: run.day)),
                superseded=tuple(run for run in group if run.id in superseded),
                gaps={gap.day: gap for gap in gaps if (gap.batch_file, gap.title) in batches},
            )
            jobs.append(job)
    return sorted(jobs, key=lambda job: -len(job.days))


def job_of(run: ListedRun, jobs: Sequence[Job]) -> Job:
    """The job that a run belongs to. One with no ticks, and so no day, is a job by itself."""
    for job in jobs:
        if any(each.id == run.id for each in (*job.runs_by_day.get(run.day, ()), *job.superseded)):
            return job
    return Job(run.id, (run,))


def labels_of(jobs: Sequence[Job]) -> dict[str, str]:
    """Each job's label, by id. Jobs that would read alike also name their latest run."""
    counts = Counter(job.label for job in jobs)
    return {
        job.id: job.label if counts[job.label] == 1 else f"{job.label} · {job.runs[-1].title} · {job.runs[-1].id}"
        for job in jobs
    }


def _continues(group: Sequence[ListedRun], run: ListedRun) -> bool:
    """Whether a run belongs to the same job as a group of earlier ones.

    A batch is one job while its file and title stay, whatever its days hold. Other runs go by what they audit.
    """
    if not run.slot:
        is_by_hand = not group[0].slot
        is_of_group = is_by_hand or any(each.id == run.supersedes for each in group)
        return is_of_group and _filters(run) == _filters(group[-1]) and _audits_the_same(group, run)
    if not group[0].slot or run.title != group[0].title:
        return False
    last = next(each for each in reversed(group) if each.slot)
    return _filters(run) == _filters(last) and (run.batch == last.batch or _audits_the_same(group, run))


def _filters(run: ListedRun) -> str:
    """A run's filters without dates, so that one which picks each day's rows is the same every day."""
    return re.sub(DATE, "", str(run.outline["filters"]))


def _audits_the_same(group: Sequence[ListedRun], run: ListedRun) -> bool:
    """Whether a run has mostly the group's vendors, clocks and symbols. Format 1 may not name symbols."""
    clocks, other_clocks = group[-1].outline["clocks"], run.outline["clocks"]
    symbols, other_symbols = set(_latest_symbols(group)), set(run.outline["symbols"])
    return (
        _mostly_shared(clocks.items(), other_clocks.items())
        and all(other_clocks.get(vendor, clock) == clock for vendor, clock in clocks.items())
        and (not symbols or not other_symbols or _mostly_shared(symbols, other_symbols))
    )


def _latest_symbols(runs: Sequence[ListedRun]) -> list[str]:
    return next((run.outline["symbols"] for run in reversed(runs) if run.outline["symbols"]), [])


def _mostly_shared(one: Set[object], other: Set[object]) -> bool:
    return 2 * len(one & other) > max(len(one), len(other))
