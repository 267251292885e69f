"""The rules of a review: who may give one, and what it must hold."""

import re
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tsrecon.export.signoff import ACCEPTED, ESCALATED, RETURNED, SIGNED, TOGETHER, TrailEntry
from tsrecon.stamps.text import counted
from tsrecon.store.database import StoreError
from tsrecon.store.escalations import referring
from tsrecon.store.runs import AWAITING, ListedRun, SavedRun
from tsrecon.store.trail import Person, log

SHOWN = "was shown"
"""The trail's action for a change from the usual that the reviewer neither accepted nor escalated."""


@dataclass(frozen=True)
class Decision:
    """What a reviewer decided about one finding. `action` is accepted or escalated, or None for neither.

    `follows` refers to the same decision on an earlier day of the same incident.
    """

    action: str | None
    comment: str = ""
    follows: str = ""


@dataclass(frozen=True)
class Review:
    """One run's review: `decisions` by each finding's number, from 1, and on each change that was shown."""

    run_id: str
    decisions: Mapping[int, Decision] = field(default_factory=dict)
    changes: Mapping[str, Decision] = field(default_factory=dict)


def obstacle(run: SavedRun, name: str) -> str | None:
    """Why this person cannot review this run, if there is a reason."""
    if run.faults():
        return "This run differs from its trail, so it cannot be reviewed. Restore a backup."
    if review := run.signoff.review:
        return f"This run was already {review.action} by {review.person}, and a run is reviewed once."
    if run.status != AWAITING:
        return f"Run {run.superseded_by} supersedes this one. Review that instead."
    if run.was_prepared_by(name):
        return "You prepared this run, so somebody else must review it."
    return None


def review_comment(run: ListedRun) -> str:
    """What the reviewer wrote of the whole run, as a sentence. It is empty if they wrote nothing."""
    review = run.signoff.review
    return f"{review.person} wrote: “{review.comment}”" if review and review.comment else ""


def lapse_in_words(run: ListedRun) -> str:
    """That the run took a signed one's place, as sentences that name nobody. It is empty if it did not."""
    if not (signed := run.lapsed_signature):
        return ""
    return f"It replaces the signed run {signed.run_id}, which History keeps. That signature does not cover this run."


def move_in_words(run: ListedRun) -> str:
    """That the run was moved to another day, as a sentence. It is empty if it was not."""
    if not (move := run.move):
        return ""
    reason = f": “{move.comment}”" if move.comment else ", with no reason."
    return f"Moved from {run.saved_day or 'no day'} to {run.day} by {move.person}{reason}"


def decisions_of(run: ListedRun) -> dict[int, TrailEntry]:
    """What the reviewer decided of each finding, by its number from 1."""
    decided = (entry for entry in run.signoff.entries if entry.action in (ACCEPTED, ESCALATED))
    return {int(found[1]): entry for entry in decided if (found := re.match(r"finding (\d+):", entry.subject))}


def log_review(
    database: sqlite3.Connection,
    run: SavedRun,
    review: Review,
    *,
    person: Person,
    outcome: str,
    comment: str,
    others: int,
) -> None:
    """Put a review on a run's trail. `others` counts the runs that are signed with it, in one act."""
    findings = dict(enumerate(run.result["findings"], 1))
    if reason := obstacle(run, person.name) or _what_is_incomplete(findings, outcome, review, comment):
        raise StoreError(f"{run.label}: {reason} No run was signed." if others else reason)
    decided = {_subject(at, findings[at]): each for at, each in sorted(review.decisions.items()) if each.action}
    for subject, decision in {**decided, **review.changes}.items():
        log(database, run.id, decision.action or SHOWN, person, referring(subject, decision.follows), decision.comment)
    together = f", {TOGETHER} {counted(others, 'other run')}" if others else ""
    log(database, run.id, outcome, person, f"run {run.id}{together}", comment)


def _what_is_incomplete(findings: Mapping[int, Any], outcome: str, review: Review, comment: str) -> str | None:
    if outcome not in (SIGNED, RETURNED):
        return f"A review ends as {SIGNED} or {RETURNED}, not as {outcome!r}."
    if unknown := review.decisions.keys() - findings.keys():
        return f"This run has no finding {min(unknown)}."
    named = {f"finding {number}": decision for number, decision in sorted(review.decisions.items())}
    named |= {subject.partition(":")[0]: decision for subject, decision in review.changes.items()}
    for name, decision in named.items():
        if decision.action not in (ACCEPTED, ESCALATED) and (decision.action or decision.comment.strip()):
            return f"Accept or escalate {name}, so that your comment on it is kept."
        if decision.action == ESCALATED and not decision.comment.strip():
            return f"Say in its comment why you escalate {name}."
    if outcome == RETURNED:
        return None if comment.strip() else "Say in the comment on the run what the preparer should change."
    decided = {number for number, decision in review.decisions.items() if decision.action}
    undecided = [str(at) for at, finding in findings.items() if finding["severity"] != "note" and at not in decided]
    if not undecided:
        return None
    return (
        "Accept or escalate each problem and each inconclusive finding before you sign. "
        f"Still open: {', '.join(undecided)}."
    )


def _subject(number: int, finding: Mapping[str, Any]) -> str:
    return f"finding {number}: {finding['code']} ({', '.join(finding['vendors'])})"
