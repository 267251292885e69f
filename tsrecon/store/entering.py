"""Enter a run in the database: as a new one, in an earlier one's place, or not at all where it is already there."""

import json
import secrets
import sqlite3
from functools import partial

from tsrecon.export.signoff import PREPARED, RETURNED, SUPERSEDED, SUPERSEDES
from tsrecon.store.compare import correction_in_words
from tsrecon.store.database import StoreError
from tsrecon.store.record import RunRecord
from tsrecon.store.runs import corrections_of, read_run, seal
from tsrecon.store.trail import Person, log


def enter_run(
    database: sqlite3.Connection, record: RunRecord, hashes: list[str], person: Person, supersedes: str | None
) -> str:
    """Enter a run and return its id. `hashes` are those of the inputs that are stored with it."""
    if existing := _already_saved(database, record, person, bool(hashes), supersedes):
        return existing
    if supersedes and (later := read_run(database, supersedes).superseded_by):
        raise StoreError(f"Run {later} already supersedes run {supersedes}. Supersede that one instead.")
    run_id, supersedes = secrets.token_hex(6), supersedes or _predecessor(database, record)
    row = {"id": run_id, "supersedes": supersedes, **vars(record)}
    database.execute(f"INSERT INTO runs ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", list(row.values()))
    database.executemany("INSERT INTO inputs VALUES (?, ?, 1)", [(run_id, sha256) for sha256 in hashes])
    log(database, run_id, PREPARED, person, seal(run_id, supersedes, record))
    if supersedes:
        earlier = read_run(database, supersedes)
        why = correction_in_words(earlier, read_run(database, run_id))
        log(database, run_id, SUPERSEDES, person, f"run {supersedes}, result {earlier.signoff.result_hash}", why)
        log(database, supersedes, SUPERSEDED, person, f"by run {run_id}, result {record.result_hash}")
    return run_id


def _already_saved(
    database: sqlite3.Connection, record: RunRecord, person: Person, has_inputs: bool, supersedes: str | None
) -> str | None:
    """The id of the same run, if it is there: after a second click, or a batch that anyone started twice."""
    rows = database.execute("SELECT id FROM runs WHERE result_hash = ? ORDER BY number DESC", [record.result_hash])
    for run in (read_run(database, run_id) for (run_id,) in rows.fetchall()):
        is_open = not run.superseded_by and run.status != RETURNED
        is_theirs = bool(record.slot) or run.was_prepared_by(person.name)
        is_alike = (run.title, run.slot, run.job, run.has_inputs) == (record.title, record.slot, record.job, has_inputs)
        if is_open and is_theirs and is_alike and supersedes in (None, run.supersedes):
            return run.id
    return None


def _predecessor(database: sqlite3.Connection, record: RunRecord) -> str | None:
    """The run that a batch's run replaces: the batch's own for that day, or the last correction of that."""
    if not record.slot:
        return None
    outline, find = json.loads(record.outline), partial(read_run, database)
    rows = database.execute(
        "SELECT id FROM runs WHERE day = ? AND title = ? AND slot NOT NULL ORDER BY number DESC",
        [record.day, record.title],
    )
    for run in (find(run_id) for (run_id,) in rows.fetchall()):
        # The slot changes with the inputs, as when a vendor is added, and that is still the same batch's day.
        is_same_batch = all(run.outline.get(name) == outline[name] for name in ("batch_file", "filters"))
        if (run.slot == record.slot or is_same_batch) and not (last := corrections_of(run, find)[-1]).superseded_by:
            return last.id
    return None
