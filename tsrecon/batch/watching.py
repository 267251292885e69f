"""A batch's days in order of date, each with what changed from its earlier days."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from tsrecon.batch.days import Day
from tsrecon.batch.runner import DayResult
from tsrecon.history.jobs import job_of, jobs_of
from tsrecon.store.saved import Store


def with_changes(days: Sequence[Day], results: Iterable[DayResult], store: Store) -> Iterator[DayResult]:
    """The results in order of date, with their changes. A cluster ends days in any order, so some wait here."""
    waiting = deque(day.date for day in days)
    ended: dict[date, DayResult] = {}
    runs = store.runs()
    jobs = jobs_of(runs)
    for arrived in results:
        ended[arrived.date] = arrived
        if arrived.run and all(run.id != arrived.run.id for run in runs):
            runs.insert(0, arrived.run)
            jobs = jobs_of(runs)
        while waiting and waiting[0] in ended:
            result = ended.pop(waiting.popleft())
            if run := result.run:
                job = job_of(run, jobs)
                result = replace(result, watched=job.watch.of(run), reopened=job.earlier_escalations(run))
            yield result
