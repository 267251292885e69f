"""Escalations, read from the trails. One stays open, and takes notes, until a reviewer closes it.

A fault that lasts is escalated on its first run, and each later run's entry refers to that one. Notes and the closing
go on the trail of every such run, so that each run's report and pack tell the whole story alone.
"""

import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from tsrecon.export.signoff import CLOSED, ESCALATED, NOTED, TrailEntry
from tsrecon.store.database import StoreError
from tsrecon.store.runs import ListedRun, list_with
from tsrecon.store.trail import Person, log

_REFERRING = re.compile(r", as in (run [0-9a-f]+, \w+ \d+)\Z")


def reference_to(run_id: str, subject: str) -> str:
    """What an entry decides, such as "run 848fbe2cff58, finding 1". One that refers to another gives that."""
    found = _REFERRING.search(subject)
    return found[1] if found else f"run {run_id}, {subject.partition(':')[0]}"


def referring(subject: str, reference: str) -> str:
    return f"{subject}, as in {reference}" if reference else subject


@dataclass(frozen=True)
class Escalation:
    """One escalation. `carried_by` has each run that it covers with its entry, the one that raised it first."""

    reference: str
    carried_by: tuple[tuple[ListedRun, TrailEntry], ...]

    @property
    def run(self) -> ListedRun:
        return self.carried_by[0][0]

    @property
    def raised(self) -> TrailEntry:
        return self.carried_by[0][1]

    @property
    def subject(self) -> str:
        """What was escalated, without its number in the run."""
        code, bracket, vendors = self.raised.subject.split(": ", 1)[-1].partition(" (")
        return f"{code.replace('_', ' ')}{bracket}{vendors}"

    @property
    def days(self) -> list[str]:
        """The days that it covers. For a run that was moved, those are both of its days."""
        return sorted({day for run, _ in self.carried_by for day in (run.day, run.saved_day)})

    @property
    def follow_up(self) -> list[TrailEntry]:
        return self.run.signoff.follow_up(self.raised)

    @property
    def closing(self) -> TrailEntry | None:
        return next((entry for entry in self.follow_up if entry.action == CLOSED), None)

    @property
    def standing(self) -> str:
        return f"escalated, closed on {self.closing.at[:10]}" if self.closing else "escalated, still open"

    @property
    def acts(self) -> list[TrailEntry]:
        """Its entries in order of time: the raising, any later day's other words, and the follow-up."""
        by_words = {entry.comment: entry for _, entry in reversed(self.carried_by)}
        return sorted([*by_words.values(), *self.follow_up], key=lambda entry: entry.at)


def escalations_of(runs: Iterable[ListedRun]) -> list[Escalation]:
    """The escalations on these runs' trails, the earliest raised first."""
    carried = [(run, entry) for run in runs for entry in run.signoff.escalations]
    by_reference: dict[str, list[tuple[ListedRun, TrailEntry]]] = {}
    for run, entry in sorted(carried, key=lambda each: (bool(_REFERRING.search(each[1].subject)), each[1].at)):
        by_reference.setdefault(reference_to(run.id, entry.subject), []).append((run, entry))
    return [Escalation(reference, tuple(each)) for reference, each in by_reference.items()]


def log_follow_up(database: sqlite3.Connection, reference: str, person: Person, text: str, *, closes: bool) -> None:
    """Add a note or a closing to each run of an escalation. A note may come after the closing."""
    found = [each for each in escalations_of(list_with(database, ESCALATED)) if each.reference == reference]
    if not found:
        raise StoreError(f"Nothing was escalated as {reference}.")
    (escalation,) = found
    if not text.strip():
        raise StoreError("Say how it was settled: the trail records it." if closes else "Write the note first.")
    if closes and escalation.closing:
        raise StoreError(f"{escalation.closing.person} has already closed this escalation. Add your words as a note.")
    if closes and any(run.was_prepared_by(person.name) for run, _ in escalation.carried_by):
        raise StoreError("You prepared this run, so somebody else must close its escalation.")
    for run, entry in escalation.carried_by:
        log(database, run.id, CLOSED if closes else NOTED, person, entry.subject, text)
