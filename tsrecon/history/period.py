"""The report for a period: its days as a heatmap and a list, the answer to any question, incidents, terms and trends.

A vendor's copy is built from that vendor's figures and from no free text, since a title, a finding, a comment or a
person's address may name another vendor. It holds no incident, escalation or note.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from tsrecon.charts.model import Cell, HeatMap, Plot, Section, Table
from tsrecon.errors import SettingError, TsreconError
from tsrecon.export.files import check_path, writing
from tsrecon.export.period import PERIOD_SUFFIXES, PeriodDocument, period_bytes
from tsrecon.history import states
from tsrecon.history.daily import daily_figures
from tsrecon.history.follow_up import beyond_section, escalations_section, incidents_section
from tsrecon.history.jobs import Job
from tsrecon.history.question import Question, ask
from tsrecon.history.terms import missed_terms, terms_section
from tsrecon.history.trends import TrendView, cautions, changes_section, trends
from tsrecon.messages import setting
from tsrecon.report.verdict import LIMITS
from tsrecon.stamps.text import counted
from tsrecon.store.review import move_in_words
from tsrecon.store.runs import ListedRun

_OUTCOMES = {states.FAIL: "missed", states.ABSENT: "no file", states.INCONCLUSIVE: "inconclusive"}


def check_period_paths(paths: Sequence[Path], recipient: str | None) -> None:
    if recipient is not None and not paths:
        raise SettingError(f"{setting('for')} shapes a report. Ask for one with {setting('report')}.")
    for path in paths:
        check_path(path, PERIOD_SUFFIXES)


def write_period(paths: Sequence[Path], jobs: Sequence[Job], question: Question, *, recipient: str | None) -> None:
    for path in paths:
        content = period_report(jobs, question, path.suffix.lower(), recipient=recipient)
        with writing(path) as file:
            file.write(content)


def period_report(
    jobs: Sequence[Job], question: Question, suffix: str, *, recipient: str | None = None, reference: str | None = None
) -> bytes:
    """The report's bytes. With a `recipient`, it is a copy for sending to that vendor, and names no other."""
    if recipient is not None:
        question = _for_recipient(jobs, question, recipient)
    jobs = [job for job in ask(jobs, question).jobs if _belongs(job, question, is_only=len(jobs) == 1)]
    if not jobs:
        raise TsreconError("No job has a day in this period, so no report was written.")
    parts = [list(_sections(job, question, recipient, reference, as_numbers=suffix == ".xlsx")) for job in jobs]
    if jobs[1:]:
        names = [f"job {number}" if recipient else job.name for number, job in enumerate(jobs, 1)]
        parts = [[_of_job(section, name) for section in part] for name, part in zip(names, parts, strict=True)]
    days = sorted(day for job in jobs for day in question.days_of(job))
    whose = recipient or (counted(len(jobs), "job") if jobs[1:] else jobs[0].name)
    subject = f"{whose}, {question.first or days[0]} to {question.last or days[-1]}"
    return period_bytes(PeriodDocument(subject, [section for part in parts for section in part], LIMITS), suffix)


def _for_recipient(jobs: Sequence[Job], question: Question, recipient: str) -> Question:
    runs = [run for job in jobs for run in job.runs if question.covers(run.day)]
    vendors = sorted({vendor for run in runs for vendor in run.expected_vendors})
    if recipient not in vendors:
        raise SettingError(f"{setting('for')} names {recipient!r}, but this period's vendors are {', '.join(vendors)}.")
    if question.vendor not in (None, recipient):
        raise SettingError(
            f"A copy for {recipient} cannot answer a question about {question.vendor}. Name one of them."
        )
    return replace(question, vendor=recipient)


def _belongs(job: Job, question: Question, *, is_only: bool) -> bool:
    """Whether a job goes in the report. A batch does even if it has stopped, since its days were expected."""
    return bool(question.days_of(job)) and (is_only or job.is_batch or any(map(question.covers, job.known_days)))


def _of_job(section: Section, name: str) -> Section:
    return replace(section, title=f"{section.title}: {name}")


def _sections(
    job: Job, question: Question, recipient: str | None, reference: str | None, *, as_numbers: bool
) -> Iterator[Section]:
    """One job's sections. A section's topic names its sheet in a workbook."""
    days, runs = question.days_of(job), [run for run in job.runs if question.covers(run.day)]
    watched = [job.watch.of(run) for run in runs]
    vendors = [name for name in job.vendors if any(name in run.expected_vendors for run in runs)] or job.vendors
    shown = [question.vendor] if question.vendor else sorted(vendors)
    others = [name for name in vendors if name != question.vendor]
    view = TrendView(shown, reference if reference in others else next(iter(others), ""), aliases={})
    if recipient:
        view = replace(
            view, aliases=dict.fromkeys(job.vendors, "another feed") | {view.reference: "the reference feed"}
        )
    if question.beyond_ns is not None:
        yield beyond_section(ask([job], question), is_for_vendor=bool(recipient), as_numbers=as_numbers)
    yield _at_a_glance(job, question, shown, days, is_for_vendor=bool(recipient))
    if not recipient:
        yield incidents_section(job, runs, question.vendor)
        yield from escalations_section(job, question)
    yield _each_day(job, runs, days, recipient, "" if recipient else cautions(watched))
    if not recipient:
        yield from _could_not_run(job, days)
    yield terms_section(runs, recipient)
    yield changes_section(watched, view)
    charts = trends(watched, view)
    yield replace(charts, figures=[_without_hover(plot) for plot in charts.figures if isinstance(plot, Plot)])
    yield daily_figures(watched, view, as_numbers=as_numbers)


def _at_a_glance(
    job: Job, question: Question, vendors: Sequence[str], days: Sequence[str], *, is_for_vendor: bool
) -> Section:
    maps = []
    for month, group in groupby(days, key=lambda day: day[:7]):
        of_month = list(group)
        cells = [states.states_of(job, vendor, of_month) for vendor in vendors]
        labels = [[cell.state.mark if cell else "" for cell in row] for row in cells]
        shades = [[None] * len(of_month)] * len(vendors)
        maps.append(
            HeatMap(month, "", "", [day[8:] for day in of_month], vendors, shades, labels, legend=states.STATES)
        )
    answer = ask([job], replace(question, beyond_ns=None))
    words = "Each day's outcome." if is_for_vendor else " ".join([answer.headline, *answer.cautions()])
    return Section("At a glance", "At a glance", words, maps)


def _each_day(job: Job, runs: Sequence[ListedRun], days: Sequence[str], recipient: str | None, caution: str) -> Section:
    rows = [_row(job, run, recipient) for run in runs]
    outcomes = [str(row[1]) for row in rows]
    for day in days:
        if day not in job.runs_by_day:
            moved = [f"Run {run.id}: {move_in_words(run)}" for run in job.moved if run.saved_day == day]
            why = job.gaps[day].reason if job.is_closed(day) else None if recipient else " ".join(moved)
            rows.append([day, "closed" if job.is_closed(day) else "no run", None, None, why or None, None])
    counts = [f"{outcomes.count(outcome)} {outcome}" for outcome in sorted(set(outcomes))]
    answer = f"{counted(len(runs), 'run')}: {', '.join(counts) or 'none is saved'}."
    if lacking := sum(map(job.lacks_run, days)):
        answer += f" No run for {counted(lacking, 'day')}."
    columns = ("Day", "Outcome" if recipient else "Verdict", "Terms missed", "Changes", "Review", "Run")
    table = Table("Each day", columns, sorted(rows, key=lambda row: str(row[0])), "Superseded runs are left out.")
    return Section("Days", "Days", f"{answer} {caution}".strip(), [table])


def _row(job: Job, run: ListedRun, recipient: str | None) -> list[Cell]:
    missed = "; ".join(dict.fromkeys(term for term, _ in missed_terms(run, recipient)))
    changes = sum(recipient in (None, change.vendor) for change in job.watch.of(run).changes)
    if recipient:
        outcome = _OUTCOMES.get(states.state_in(job, run, recipient), "met")
        return [run.day, outcome, missed, changes, run.status, run.id]
    review = [run.standing + (", with others" if run.signoff.was_signed_with_others else ""), move_in_words(run)]
    if signed := run.lapsed_signature:
        review.append(f"replaces the signed run {signed.run_id}")
    return [run.day, run.verdict, missed, changes, "; ".join(filter(None, review)), run.id]


def _could_not_run(job: Job, days: Sequence[str]) -> Iterator[Section]:
    if rows := [(day, job.gaps[day].reason) for day in days if day in job.gaps and not job.gaps[day].is_closed]:
        answer = f"{counted(len(rows), 'day')} could not run. A run that is listed for such a day is from before."
        yield Section("Could not run", "Could not run", answer, [Table("Why", ("Day", "Reason"), rows)])


def _without_hover(plot: Plot) -> Plot:
    """The plot without hover text, which holds a run's title and verdict."""
    return replace(plot, series=[replace(series, hover=()) for series in plot.series])
