"""What was done about a period's faults: the days beyond a threshold, the incidents, and each escalation's story."""

import re
from collections.abc import Iterator, Sequence

from tsrecon.charts.model import Cell, Section, Table
from tsrecon.checks.wording import listed
from tsrecon.export.document.front import how_known
from tsrecon.export.signoff import ACCEPTED
from tsrecon.history.incidents import incidents_in
from tsrecon.history.jobs import Job
from tsrecon.history.question import Answer, FoundRun, Question
from tsrecon.stamps.text import counted, format_duration
from tsrecon.store.escalations import Escalation
from tsrecon.store.runs import ListedRun

_MAX_DATES = 92
_WIDEST = (
    "The widest skew is that of the day's one worst matched event, from the run's stored figures. The verdict is under "
    "the run's own threshold."
)


def beyond_section(answer: Answer, *, is_for_vendor: bool, as_numbers: bool) -> Section:
    question = answer.question

    def row(found: FoundRun) -> list[Cell]:
        run, widest = found.run, found.widest
        assert widest is not None
        said = widest.in_words("another feed" if is_for_vendor else None)
        if question.vendor is None:
            said = f"{widest.vendor}, {said}"
        if question.is_unsure(widest):
            said += f", with stamps in steps of {format_duration(widest.step_ns)}"
        figures: list[Cell] = [run.day, *([widest.size_ns] if as_numbers else []), said]
        return [*figures, run.id] if is_for_vendor else [*figures, run.verdict, what_was_done(found, question), run.id]

    columns = ["Day", *(["Widest skew (ns)"] if as_numbers else []), "Widest skew"]
    columns += ["Run"] if is_for_vendor else ["Verdict", "What was done", "Run"]
    tables = [Table("The days", columns, list(map(row, answer.found)), _WIDEST)] if answer.found else []
    if answer.superseded:
        tables.append(Table("In runs since superseded", columns, list(map(row, answer.superseded))))
    title = f"Days beyond {format_duration(question.beyond_ns or 0)}"
    return Section("Days beyond", title, " ".join([answer.headline, *answer.cautions(_MAX_DATES)]), tables)


def what_was_done(found: FoundRun, question: Question) -> str:
    """The run's review, and how each escalation of its day stands."""
    run, review = found.run, found.run.signoff.review
    if review:
        together = ", with other runs" if run.signoff.was_signed_with_others else ""
        sentences = [f"{review.action.capitalize()} by {review.person} on {review.at[:10]}{together}."]
        sentences += [f"“{review.comment}”"] if review.comment else []
    else:
        sentences = [f"{run.standing.capitalize()}."]
    accepted = [entry for entry in run.signoff.entries if entry.action == ACCEPTED]
    for entry in (each for each in accepted if _concerns(each.subject, question.vendor)):
        what = entry.subject.split(": ", 1)[-1].partition(" (")[0].replace("_", " ")
        sentences.append(f"Accepted {what}: “{entry.comment}”" if entry.comment else f"Accepted {what}.")
    for number, escalation in enumerate(found.job.escalations, 1):
        if run.day in escalation.days and _concerns(escalation.subject, question.vendor):
            sentences.append(f"Escalation {number}: {_state(escalation)}.")
    return " ".join(sentences)


def incidents_section(job: Job, runs: Sequence[ListedRun], vendor: str | None) -> Section:
    numbers = {each.reference: number for number, each in enumerate(job.escalations, 1)}
    rows: list[list[Cell]] = []
    for incident in incidents_in(job, runs):
        fault = incident.fault
        if vendor in (None, *(fault.vendors or [vendor])):
            decided = incident.standing(lambda each: f"Escalation {numbers[each.reference]}: {_state(each)}")
            days = len({run.day for run in incident.runs})
            whose = listed(fault.vendors, len(fault.vendors), None)
            rows.append([incident.span, days, whose, fault.name, decided])
    caption = "An incident is the same fault of one vendor on consecutive days."
    tables = [Table("Each incident", ("When", "Days", "Vendor", "Fault", "Decision"), rows, caption)] if rows else []
    return Section("Incidents", "Incidents", f"{counted(len(rows), 'incident')}.", tables)


def escalations_section(job: Job, question: Question) -> Iterator[Section]:
    """The period's escalations, and any earlier one that is still open. Each keeps its number in every report."""

    def belongs(escalation: Escalation) -> bool:
        is_carried_over = not escalation.closing and escalation.days[0] < str(question.first or "")
        return _concerns(escalation.subject, question.vendor) and (
            is_carried_over or any(map(question.covers, escalation.days))
        )

    chosen = {number: each for number, each in enumerate(job.escalations, 1) if belongs(each)}
    tables = [
        Table(
            f"Escalation {number}, {_state(each)}: {each.subject}, {listed(each.days)}",
            ("Time (UTC)", "Person", "Act", "Words"),
            [
                (
                    act.at[:16].replace("T", " "),
                    f"{act.person} ({how_known(act)})",
                    act.action.capitalize(),
                    act.comment,
                )
                for act in each.acts
            ],
            f"It covers {listed(each.days, _MAX_DATES)}. Raised on {each.reference}"
            + (", since superseded." if each.run.superseded_by else "."),
        )
        for number, each in chosen.items()
    ]
    if tables:
        still_open = sum(not each.closing for each in chosen.values())
        answer = f"{counted(len(tables), 'escalation')}: {still_open:,} open, {len(tables) - still_open:,} closed."
        yield Section("Escalations", "Escalations", answer, tables)


def _concerns(subject: str, vendor: str | None) -> bool:
    """Whether a trail's subject is about this vendor. It has its vendors in brackets, or none for the whole run."""
    return vendor is None or re.search(rf"(\(|, ){re.escape(vendor)}[,)]|\(\)", subject) is not None


def _state(escalation: Escalation) -> str:
    return f"closed on {escalation.closing.at[:10]}" if escalation.closing else "still open"
