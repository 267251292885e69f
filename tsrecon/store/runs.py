"""Saved runs as they are read back."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from tsrecon.export.document import Document
from tsrecon.export.fingerprint import digest
from tsrecon.export.pack.replay import ReplaySpec
from tsrecon.export.signoff import ESCALATED, RETURNED, SIGNED, SUPERSEDED, UNREVIEWED, SignOff, TrailEntry, same_person
from tsrecon.report.methods import method_versions, recorded_versions
from tsrecon.store import format_1, format_2
from tsrecon.store.database import StoreError
from tsrecon.store.document import document_from_json, with_sign_off
from tsrecon.store.record import RunRecord
from tsrecon.store.trail import DATED, INPUTS_REMOVED, read_trail

AWAITING = "awaiting review"
STATUSES = (AWAITING, SIGNED, ESCALATED, RETURNED, SUPERSEDED)

_LISTED = """
    SELECT id, title, day, verdict, supersedes, lineage, slot, job, outline,
        (SELECT id FROM runs AS later WHERE later.supersedes = runs.id) AS superseded_by,
        EXISTS (SELECT 1 FROM inputs WHERE run = runs.id AND held) AS has_inputs
    FROM runs"""
_EARLIER = """
    SELECT earlier.id FROM runs JOIN runs AS earlier ON earlier.id = runs.supersedes AND earlier.number < runs.number
    WHERE runs.id = ?"""
_migrated_runs: dict[tuple[str, str], tuple[dict[str, Any], str]] = {}


@dataclass(frozen=True)
class ListedRun:
    """A saved run without its result and charts.

    `day` is the one that it is filed under, after any correction, and `saved_day` the one that it was saved under.
    `replaced` is the trail of the latest reviewed run among those that it supersedes, directly or through others.
    """

    id: str
    title: str
    day: str
    saved_day: str
    verdict: str
    supersedes: str | None
    lineage: str | None
    slot: str | None
    job: str | None
    outline: Mapping[str, Any]
    superseded_by: str | None
    has_inputs: bool
    signoff: SignOff
    replaced: SignOff | None

    @property
    def status(self) -> str:
        """One of `STATUSES`. A review stays on record when a later run supersedes this one."""
        if self.signoff.status != UNREVIEWED:
            return self.signoff.status
        return SUPERSEDED if self.superseded_by else AWAITING

    @property
    def standing(self) -> str:
        """The status to show, with any escalations, and with whether a later run has replaced this one."""
        return AWAITING if self.status == AWAITING else self.signoff.standing

    @property
    def lapsed_signature(self) -> SignOff | None:
        """The trail of a signed run that this one replaced, while nobody has reviewed this one."""
        is_lapsed = self.replaced and self.replaced.status == SIGNED and not self.signoff.review
        return self.replaced if is_lapsed else None

    @property
    def move(self) -> TrailEntry | None:
        """The entry that filed it under another day than it was saved under."""
        moves = [entry for entry in self.signoff.entries if entry.action == DATED]
        return moves[-1] if self.day != self.saved_day else None

    @property
    def batch(self) -> tuple[str, str] | None:
        """The settings file and the title of the batch that saved it, if one did."""
        return (self.outline.get("batch_file", ""), self.title) if self.slot else None

    @property
    def preparer(self) -> TrailEntry | None:
        return self.signoff.preparer

    @property
    def reason(self) -> str:
        """The gravest finding of a run that did not pass. The first release kept none here."""
        return self.outline.get("reason", "")

    @property
    def has_other_rules(self) -> bool:
        return recorded_versions(self.outline) != method_versions()

    @property
    def never_had_inputs(self) -> bool:
        return not self.has_inputs and all(entry.action != INPUTS_REMOVED for entry in self.signoff.entries)

    @property
    def vendors(self) -> list[str]:
        return [feed["vendor"] for feed in self.outline["feeds"]]

    @property
    def expected_vendors(self) -> list[str]:
        return [*self.vendors, *self.outline["absent"]]

    @property
    def label(self) -> str:
        return f"{self.day} · {self.title} · {self.id}"

    def corrects(self, earlier: "ListedRun") -> bool:
        """Whether this run took the place of an earlier one of its own day. It may supersede any other too."""
        return self.supersedes == earlier.id and self.saved_day in (earlier.day, earlier.saved_day)

    def was_prepared_by(self, name: str) -> bool:
        return self.preparer is not None and same_person(self.preparer.person, name)


@dataclass(frozen=True)
class SavedRun(ListedRun):
    record: RunRecord

    @cached_property
    def result(self) -> Mapping[str, Any]:
        return json.loads(self.record.result)

    @cached_property
    def replay_spec(self) -> ReplaySpec:
        return ReplaySpec.from_dict(json.loads(self.record.recipe))

    @cached_property
    def versions(self) -> Mapping[str, str]:
        return json.loads(self.record.versions)

    @cached_property
    def document(self) -> Document:
        return with_sign_off(document_from_json(self.record.document), self.signoff)

    def pdf(self) -> bytes:
        from tsrecon.export.pdf import pdf_bytes

        if faults := self.faults():
            raise StoreError(f"This run cannot be printed. {faults[0]}")
        return pdf_bytes(self.document)

    def faults(self) -> list[str]:
        """A sentence for each way in which the run is not as its trail says."""
        is_whole = self.preparer is not None and self.preparer.subject == seal(self.id, self.supersedes, self.record)
        changed = [] if is_whole else ["The stored result, settings or charts differ from those that were saved."]
        return changed + self.signoff.faults(self.record.result_hash)


def seal(run_id: str, supersedes: str | None, record: RunRecord) -> str:
    """The subject of a trail's first entry. It binds what the result hash leaves out: sentences, names and charts."""
    return f"run {run_id}, record {digest([run_id, supersedes, vars(record)])}"


def list_runs(database: sqlite3.Connection) -> list[ListedRun]:
    """All the runs, the latest saved first."""
    rows = database.execute(f"{_LISTED} ORDER BY number DESC").fetchall()
    return [ListedRun(**_facts(database, row)) for row in rows]


def list_with(database: sqlite3.Connection, action: str) -> list[ListedRun]:
    """The runs whose trails hold this act. The latest saved comes first."""
    holding = "id IN (SELECT run FROM trail WHERE json_extract(entry, '$.action') = ?)"
    rows = database.execute(f"{_LISTED} WHERE {holding} ORDER BY number DESC", [action])
    return [ListedRun(**_facts(database, row)) for row in rows.fetchall()]


def corrections_of(run: ListedRun, find: Callable[[str], ListedRun]) -> list[ListedRun]:
    """The run, and each that has corrected it in turn. The last is superseded only if another day's took its place."""
    chain = [run]
    while (later_id := chain[-1].superseded_by) and (later := find(later_id)).corrects(chain[-1]):
        chain.append(later)
    return chain


def read_run(database: sqlite3.Connection, run_id: str) -> SavedRun:
    row = database.execute(f"{_LISTED} WHERE id = ?", [run_id]).fetchone()
    if row is None:
        raise StoreError("There is no such saved run here. Check the link, or pick a run from the list.")
    names = ", ".join(each.name for each in fields(RunRecord))
    record = RunRecord(*database.execute(f"SELECT {names} FROM runs WHERE id = ?", [run_id]).fetchone())
    return SavedRun(**_facts(database, row), record=record)


def matching(
    runs: Iterable[ListedRun],
    words: str = "",
    verdicts: Collection[str] = (),
    statuses: Collection[str] = (),
    days: Collection[str] = (),
) -> list[ListedRun]:
    """The runs that pass a search. `days` spans from its least to its greatest.

    Each of `words` must be in the title, id, vendors, status, people, comments or escalated findings.
    """

    def fits(run: ListedRun) -> bool:
        said = (f"{entry.person} {entry.comment}" for entry in run.signoff.entries)
        escalated = (f"escalations {entry.subject}" for entry in run.signoff.escalations)
        text = " ".join([run.label, *run.vendors, run.standing, *said, *escalated]).casefold()
        reached = {run.status, *(entry.action for entry in run.signoff.entries)}
        return (
            all(word in text for word in words.casefold().split())
            and (not verdicts or run.verdict in verdicts)
            and (not statuses or not reached.isdisjoint(statuses))
            and (not days or min(days) <= run.day <= max(days))
        )

    return [run for run in runs if fits(run)]


def _facts(database: sqlite3.Connection, row: sqlite3.Row) -> dict[str, Any]:
    try:
        signoff, replaced = read_trail(database, row["id"]), _last_reviewed(database, row["supersedes"])
        outline, day = _outline_and_day(database, row, signoff.result_hash)
    except (ValueError, TypeError, LookupError) as error:
        raise StoreError(f"The saved run {row['id']} is damaged. Restore a backup.") from error
    filed = next((entry.subject for entry in reversed(signoff.entries) if entry.action == DATED), day)
    read = {"day": filed, "saved_day": day, "outline": outline, "signoff": signoff, "replaced": replaced}
    return {**row, **read, "has_inputs": bool(row["has_inputs"])}


def _last_reviewed(database: sqlite3.Connection, run_id: str | None) -> SignOff | None:
    while run_id:
        if (trail := read_trail(database, run_id)).review:
            return trail
        (run_id,) = database.execute(_EARLIER, [run_id]).fetchone() or (None,)
    return None


def _outline_and_day(database: sqlite3.Connection, row: sqlite3.Row, result_hash: str) -> tuple[dict[str, Any], str]:
    """A run's outline and day. A saved run never changes, so an earlier format is migrated once in a process."""
    run_id = row["id"]
    if migrated := _migrated_runs.get((run_id, result_hash)):
        return migrated
    outline, day = json.loads(row["outline"]), row["day"]
    if "symbols" not in outline:
        stored = database.execute("SELECT result, document FROM runs WHERE id = ?", [run_id]).fetchone()
        outline, bulk_day = format_1.outline_and_day(*stored)
        day = day if row["slot"] else bulk_day
    elif format_2.lacks_extremes(outline):
        format_2.add_extremes(database, run_id, outline)
    else:
        return outline, day
    return _migrated_runs.setdefault((run_id, result_hash), (outline, day))
