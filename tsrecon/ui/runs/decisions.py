"""A reviewer's decisions on a run's findings and changes, from the first click to the signature.

The controls are in no `st.form`, which would keep their values in the browser and lose them with the page. Nor are
they in a fragment: a quick click from one of its text boxes to a button outside it would be dropped.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from tsrecon.charts.model import Table
from tsrecon.errors import TsreconError
from tsrecon.export.signoff import ACCEPTED, ESCALATED, RETURNED, SIGNED
from tsrecon.history.incidents import Fault, change_fault, finding_faults
from tsrecon.history.jobs import Job
from tsrecon.history.queue import Task, reviews_of, task_of
from tsrecon.stamps.text import counted
from tsrecon.store.review import Decision, decisions_of, obstacle
from tsrecon.store.runs import ListedRun, SavedRun
from tsrecon.store.saved import Store
from tsrecon.ui.access import acting_as, ask_name, visitor
from tsrecon.ui.draw import draw, draw_table
from tsrecon.ui.runs.escalations import LONGEST_COMMENT
from tsrecon.ui.runs.queue import open_next_review
from tsrecon.ui.runs.view import with_control_names
from tsrecon.ui.team import REVIEWER
from tsrecon.ui.text import answer, escape_markdown, heading, note, plain, show_error

_CHOICES = {ACCEPTED: "Accept", ESCALATED: "Escalate"}
_HOW = (
    "Accept what needs nothing more. Escalate what somebody must follow up, and say why. Each problem and each "
    "inconclusive finding needs a decision before you sign; a note or a change does not. Signing records that you "
    "reviewed this exact result, and does not change its verdict. Neither signing nor returning can be undone."
)


@dataclass(frozen=True)
class _Item:
    """A finding, by its `number`, or a change. `key` distinguishes its controls from other items'."""

    name: str
    key: str
    title: str
    detail: str = ""
    number: int | None = None
    fault: Fault | None = None


@dataclass
class _ReviewDraft:
    """What this visitor has entered for one run, by each item. `alike` are the runs that were offered with it."""

    decisions: dict[_Item, Decision] = field(default_factory=dict)
    comment: str = ""
    alike: Sequence[ListedRun] = ()
    is_alone: bool = False
    is_begun: bool = False
    is_recorded: bool = False


def draw_findings(run: SavedRun, job: Job) -> None:
    """Draw a run's findings: with controls if the visitor may review it, and otherwise as a table."""
    heading("Findings and sign-off", help=_HOW)
    reason = _obstacle(run)
    if reason is None:
        _draw_controls(run, task_of(job, run))
        return
    draft = _draft_of(run)
    if draft.is_begun and not draft.is_recorded:
        st.error(escape_markdown(f"Nothing that you entered was recorded. {reason}"))
        _draw_unsent(draft)
    elif not draft.is_recorded:
        answer(reason)
    decided = decisions_of(run)
    rows = [
        [number, finding["severity"].capitalize(), with_control_names(run, finding["message"])]
        + ([decided[number].action.capitalize(), decided[number].comment] if number in decided else [None, None])
        for number, finding in enumerate(run.result["findings"], 1)
    ]
    if rows:
        draw(Table("Findings", ["No.", "Kind", "Finding", "Recorded decision", "Comment"], rows))


def _obstacle(run: SavedRun) -> str | None:
    if reason := obstacle(run, visitor().name):
        return reason
    return None if REVIEWER in visitor().roles else "Only the team's reviewers can sign or return a run."


def _draft_of(run: SavedRun) -> _ReviewDraft:
    """This visitor's unsent review of a run. Its key ends in "kept", so it survives a reload."""
    return st.session_state.setdefault(f"review {run.id} kept", _ReviewDraft())


def _draw_unsent(draft: _ReviewDraft) -> None:
    rows = [
        [item.name.capitalize(), _CHOICES.get(decision.action or ""), decision.comment]
        for item, decision in draft.decisions.items()
        if decision.action or decision.comment
    ]
    if draft.comment:
        rows.append(["The run", None, draft.comment])
    if rows:
        caption = "If something here still needs following up, pass it on yourself."
        draw(Table("What you entered, which was not recorded", ["On", "Your decision", "Your comment"], rows, caption))


def _items(run: SavedRun, job: Job) -> list[_Item]:
    faults, items = finding_faults(run), []
    for number, finding in enumerate(run.result["findings"], 1):
        message, headline = with_control_names(run, [finding["message"], finding.get("headline", "")])
        items.append(
            _Item(
                name=f"finding {number}",
                key=f"{run.id} {number}",
                title=f"{number}. {finding['severity'].capitalize()}{': ' * bool(headline)}{headline}",
                detail=message.removeprefix(headline).strip(),
                number=number,
                fault=faults.get(number),
            )
        )
    for number, change in enumerate(job.watch.of(run).changes, 1):
        key = f"{run.id} {change.vendor} {change.figure}"
        items.append(_Item(name=f"change {number}", key=key, title=f"Changed: {change}", fault=change_fault(change)))
    return items


def _draw_controls(run: SavedRun, task: Task) -> None:
    draft, items = _draft_of(run), _items(run, task.job)
    keep = partial(_keep_entries, run, items, task.alike)
    notes = [item for item in items if item.fault is None]
    plain("" if items else "The checks that ran gave no findings.")
    for item in (each for each in items if each.fault):
        if item.number or item.fault in task.incidents:
            _draw_item(item, task, draft, keep)
        else:
            note(item.title, help="It goes with this vendor's problem above.")
    if notes:
        with st.expander(counted(len(notes), "note"), run.verdict == "pass"):
            for item in notes:
                _draw_item(item, task, draft, keep)
    if task.alike:
        _draw_alike(task)
        st.checkbox(f"Sign only {run.day}", draft.is_alone, key=f"alone {run.id}", on_change=keep)
    st.text_area(
        "Comment on the run",
        value=draft.comment,
        height=68,
        max_chars=LONGEST_COMMENT,
        key=f"comment {run.id}",
        help="Needed to return it.",
        on_change=keep,
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = ask_name("reviewer")
        label = f"Sign off all {len(task.alike) + 1:,} runs" if task.alike and not draft.is_alone else "Sign off"
        is_signed = st.button(label, f"sign {run.id}", type="primary", on_click=keep)
        is_returned = st.button("Return to the preparer", f"return {run.id}", on_click=keep)
    if is_signed or is_returned:
        _record(task, draft, name, SIGNED if is_signed else RETURNED)


def _draw_alike(task: Task) -> None:
    rows = []
    for run in task.alike:
        findings = (each.get("headline", "") for each in run.outline["findings"])
        said = " ".join([*findings, *map(str, task.job.watch.of(run).changes)]).strip() or run.reason
        rows.append([run.day, run.verdict, said, run.id])
    caption = "These runs have no other fault, so your decisions here are theirs too."
    draw_table(Table("The same incident", ("Day", "Verdict", "What it shows", "Run"), rows, caption))


def _draw_item(item: _Item, task: Task, draft: _ReviewDraft, keep: Callable[[], None]) -> None:
    incident = task.incidents.get(item.fault) if item.fault else None
    inherited = incident.current_decision() if incident else None
    entered = draft.decisions.get(item, inherited or Decision(None))
    with st.container(border=True, gap="xsmall"):
        heading(item.title, 3)
        plain(item.detail)
        if incident and (incident.runs[1:] or incident.decisions()):
            note(f"One incident, {incident.span}: {incident.standing()}.")
        left, right = st.columns([1, 2])
        left.radio(
            f"Decision on {item.name}",
            options=_CHOICES,
            index=list(_CHOICES).index(entered.action) if entered.action else None,
            format_func=_CHOICES.__getitem__,
            key=f"decision {item.key}",
            on_change=keep,
            horizontal=True,
        )
        right.text_input(
            f"Comment on {item.name}",
            value=entered.comment,
            max_chars=LONGEST_COMMENT,
            key=f"comment {item.key}",
            on_change=keep,
        )


def _keep_entries(run: SavedRun, items: Sequence[_Item], alike: Sequence[ListedRun]) -> None:
    """Copy the controls' values into the draft.

    As a callback, it runs even if the controls are not drawn again, as when another reviewer was first. Its arguments
    are what was shown at the click, so nothing saved since is signed unseen.
    """
    draft, entered = _draft_of(run), st.session_state
    draft.decisions = {
        item: Decision(entered.get(f"decision {item.key}"), entered.get(f"comment {item.key}", "")) for item in items
    }
    draft.comment = entered[f"comment {run.id}"]
    draft.alike, draft.is_alone = alike, entered.get(f"alone {run.id}", False)
    draft.is_begun = True


def _record(task: Task, draft: _ReviewDraft, name: str, outcome: str) -> None:
    findings = {item.number: decision for item, decision in draft.decisions.items() if item.number}
    changes: Mapping[Fault, Decision] = {
        item.fault: decision for item, decision in draft.decisions.items() if item.fault and not item.number
    }
    still_alike = {run.id for run in task.alike if not run.was_prepared_by(name)}
    alike = [run for run in draft.alike if run.id in still_alike and outcome == SIGNED and not draft.is_alone]
    try:
        Store().review_together(
            reviews_of(task, findings, changes, alike), acting_as(REVIEWER, name), outcome, draft.comment
        )
    except TsreconError as error:
        show_error(error)
    else:
        draft.is_recorded = True
        others = f" and {counted(len(alike), 'more run')}" if alike else ""
        open_next_review(task.run.id, f"you {outcome} the run of {task.run.day or 'no day'}{others}.", name)
