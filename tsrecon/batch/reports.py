"""The report for a batch's whole period."""

from collections.abc import Sequence
from pathlib import Path

from tsrecon.batch.days import Day
from tsrecon.batch.deliveries import delivered
from tsrecon.batch.runner import DayResult
from tsrecon.errors import TsreconError
from tsrecon.export.files import refuse_replacing
from tsrecon.history.jobs import saved_jobs
from tsrecon.history.period import check_period_paths, write_period
from tsrecon.history.question import Question
from tsrecon.store.saved import Store


def check_report_paths(paths: Sequence[Path], vendor: str | None, days: Sequence[Day]) -> None:
    """Refuse, before any day is audited, a report that could not be written."""
    check_period_paths(paths, vendor)
    for day in days if any(map(Path.exists, paths)) else ():
        inputs = [source.local_path for source in delivered(day.settings.inputs) if source.local_path]
        refuse_replacing(paths, [*inputs, *day.settings.files])


def write_period_reports(
    paths: Sequence[Path], vendor: str | None, days: Sequence[Day], results: Sequence[DayResult], store: Store
) -> None:
    if not paths:
        return
    ids = {result.run.id for result in results if result.run}
    batch = (days[0].batch_file, days[0].title)
    # A batch whose file was moved while its vendors or symbols changed is several jobs. The report has them all.
    jobs = [job for job in saved_jobs(store) if any(run.id in ids or run.batch == batch for run in job.runs)]
    if not jobs:
        raise TsreconError("This batch has no run, so no report was written.")
    question = Question(first=days[0].date, last=days[-1].date)
    write_period(paths, jobs, question, recipient=vendor)
