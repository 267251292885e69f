"""Ask the saved runs for days, by vendor, period and any threshold. It reads stored figures, and changes nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import Any

from tsrecon.checks.wording import listed
from tsrecon.errors import SettingError
from tsrecon.history.jobs import Job
from tsrecon.history.skews import Widest, widest_of_pairs, widest_of_run, widest_of_vendor
from tsrecon.messages import setting
from tsrecon.stamps.text import counted, format_duration
from tsrecon.store.runs import ListedRun

_MAX_DATES = 10


def parse_day(value: Any, today: date) -> date:
    text = str(value).strip().lower()
    back = re.fullmatch(r"(\d{1,5}) days? ago", {"today": "0 days ago", "yesterday": "1 day ago"}.get(text, text))
    try:
        return today - timedelta(int(back[1])) if back else date.fromisoformat(text)
    except ValueError:
        raise SettingError(f"{value!r} is not a date. Write YYYY-MM-DD, today, yesterday or '7 days ago'.") from None


@dataclass(frozen=True)
class Question:
    """Which days to list. Both ends of the period are included, and default to as far as the saved days go."""

    vendor: str | None = None
    beyond_ns: int | None = None
    first: date | None = None
    last: date | None = None

    def __post_init__(self) -> None:
        if self.first and self.last and self.last < self.first:
            raise SettingError(f"The last day, {self.last}, comes before the first, {self.first}. Swap them.")

    def covers(self, day: str) -> bool:
        return str(self.first or "") <= day <= str(self.last or date.max)

    def days_of(self, job: Job) -> list[str]:
        """The job's days in the period, with or without a run, but none before its start or yet to end."""
        known = job.known_days
        start, latest = date.fromisoformat(known[0]), date.fromisoformat(known[-1])
        end = min(self.last, max(latest, _yesterday())) if self.last else latest
        return job.days_between(max(self.first or start, start), end)

    def widest(self, run: ListedRun) -> Widest | None:
        return widest_of_run(run) if self.vendor is None else widest_of_vendor(run, self.vendor, self.beyond_ns)

    def is_beyond(self, widest: Widest | None) -> bool:
        """Whether a skew is over the limit. Exactly the limit is not, as in an audit."""
        return widest is not None and self.beyond_ns is not None and widest.size_ns > self.beyond_ns

    def is_unsure(self, widest: Widest) -> bool:
        """Whether a skew is over the limit by less than the coarser stamps' step."""
        return self.beyond_ns is not None and 0 < widest.size_ns - self.beyond_ns < widest.step_ns


@dataclass(frozen=True)
class FoundRun:
    job: Job
    run: ListedRun
    widest: Widest | None


@dataclass
class Answer:
    """The current runs that were `found`, by day, and what a list of only those would hide.

    `superseded` runs were beyond the threshold, on days whose current run is not. On the days of `others`, the vendor
    was beyond it only against one that the rest disagree with too. On the `unmeasured`, a run has no skew for it.
    """

    question: Question
    jobs: Sequence[Job]
    found: list[FoundRun] = field(default_factory=list)
    superseded: list[FoundRun] = field(default_factory=list)
    asked: set[str] = field(default_factory=set)
    others: set[str] = field(default_factory=set)
    unmeasured: set[str] = field(default_factory=set)
    without_run: set[str] = field(default_factory=set)

    @property
    def headline(self) -> str:
        question, days = self.question, len({each.run.day for each in self.found})
        if question.beyond_ns is not None:
            limit = format_duration(question.beyond_ns)
            measured = counted(len(self.asked - self.unmeasured), "measured day")
            return f"{question.vendor or 'Skew'} was beyond {limit} on {days or 'none'} of {measured}."
        verdicts = [each.run.verdict for each in self.found]
        counts = [f"{verdicts.count(each):,} {each}" for each in ("fail", "inconclusive", "pass") if each in verdicts]
        return f"{counted(len(verdicts), 'run')}: {', '.join(counts)}." if counts else "No run is saved for these days."

    def cautions(self, most_dates: int = _MAX_DATES) -> Iterator[str]:
        groups = {
            "No run": self.without_run,
            "No skew measured": self.unmeasured,
            "Beyond it in a run since superseded": {each.run.day for each in self.superseded},
            "Beyond it only against a vendor that the others disagree with too": self.others,
        }
        yield from (f"{words}: {listed(sorted(days), most_dates)}." for words, days in groups.items() if days)
        for job in self.jobs if self.question.last is None else ():
            # Yesterday's files may still be to come.
            if job.is_batch and next(job.days_from(job.known_days[-1], 1)) < str(_yesterday()):
                yield f"{job.runs[-1].title} has had no run since {job.days[-1]}."


def _yesterday() -> date:
    return datetime.now(UTC).date() - timedelta(1)


def ask(jobs: Sequence[Job], question: Question) -> Answer:
    vendor = question.vendor
    if vendor is not None:
        known = sorted({name for job in jobs for name in job.vendors})
        if vendor not in known:
            raise SettingError(f"{setting('vendor')} names {vendor!r}, but the vendors are {listed(known, 20)}.")
        jobs = [job for job in jobs if vendor in job.vendors]
    answer = Answer(question, jobs)
    for job in jobs:
        _ask_job(job, question, answer)
    answer.found.sort(key=lambda each: each.run.day)
    return answer


def _ask_job(job: Job, question: Question, answer: Answer) -> None:
    def is_asked(run: ListedRun) -> bool:
        return question.covers(run.day) and question.vendor in (None, *run.expected_vendors)

    if job.is_batch:
        answer.without_run |= set(filter(job.lacks_run, question.days_of(job)))
    days_found = set()
    for run in filter(is_asked, job.runs):
        widest = question.widest(run)
        answer.asked.add(run.day)
        if question.beyond_ns is None or question.is_beyond(widest):
            answer.found.append(FoundRun(job, run, widest))
            days_found.add(run.day)
        elif widest is None:
            answer.unmeasured.add(run.day)
        elif question.vendor and question.is_beyond(widest_of_pairs(run, question.vendor)):
            answer.others.add(run.day)
    for run in filter(is_asked, job.superseded):
        if run.day not in days_found and question.is_beyond(widest := question.widest(run)):
            answer.superseded.append(FoundRun(job, run, widest))
