"""The store: save a run, read it back, review it, and remove its inputs."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from tsrecon.engine.workers import Progress
from tsrecon.export.pack.replay import recompute
from tsrecon.export.signoff import RETURNED
from tsrecon.feeds.sources import FileSource, Source
from tsrecon.messages import setting
from tsrecon.report import TimestampReconciliationReport
from tsrecon.settings.places import data_dir
from tsrecon.store.database import StoreError, changing, explained, reading
from tsrecon.store.entering import enter_run
from tsrecon.store.escalations import log_follow_up
from tsrecon.store.gaps import Gap, add_gap, fill_gap, list_gaps
from tsrecon.store.inputs import InputFolder
from tsrecon.store.record import RunRecord
from tsrecon.store.review import Review, log_review
from tsrecon.store.runs import ListedRun, SavedRun, list_runs, list_with, read_run
from tsrecon.store.trail import DATED, INPUTS_ADDED, INPUTS_REMOVED, Person, log


class Store:
    """The saved runs in one folder. It keeps nothing open, so any number of threads and processes may use it."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or data_dir()
        self.inputs = InputFolder(self.folder)

    def runs(self) -> list[ListedRun]:
        """All the runs, the latest saved first."""
        with reading(self.folder) as database:
            return list_runs(database)

    def returned(self, preparer: str = "") -> list[ListedRun]:
        """The returned runs that nothing supersedes yet: this preparer's, or without a name everyone's."""
        with reading(self.folder) as database:
            unanswered = [run for run in list_with(database, RETURNED) if not run.superseded_by]
        return [run for run in unanswered if not preparer or run.was_prepared_by(preparer)]

    def run(self, run_id: str) -> SavedRun:
        with reading(self.folder) as database:
            return read_run(database, run_id)

    def save(
        self, report: TimestampReconciliationReport, person: Person, title: str = "", supersedes: str | None = None
    ) -> SavedRun:
        """Save a report with its inputs. Superseding cannot be undone, so it happens only to a run that is named."""
        sources = report.tape.sources
        files = {each.sha256: each for each in sources if each.sha256}
        is_of_files = all(each.sha256 for each in sources)
        record = RunRecord.of(report, title)
        if supersedes:
            record = _as_correction(record, self.run(supersedes), title.strip(), report.settings.part.day)
        return self.keep(record, files if is_of_files else {}, person, supersedes)

    def keep(
        self, record: RunRecord, files: Mapping[str, Source], person: Person, supersedes: str | None = None
    ) -> SavedRun:
        """Save a record, which a worker may have made. `files` are its inputs, by their hashes."""
        return self._with_files(files, lambda database: enter_run(database, record, list(files), person, supersedes))

    def add_inputs(self, run_id: str, files: Mapping[str, Source], person: Person) -> SavedRun:
        """Store the inputs of a run that was saved without them. It stays the same run, with any review."""

        def enter(database: sqlite3.Connection) -> str:
            run = read_run(database, run_id)
            if files.keys() != {each.sha256 for each in run.replay_spec.sources}:
                raise StoreError(f"These are not the inputs of run {run_id}.")
            if not run.has_inputs:
                database.executemany("INSERT OR REPLACE INTO inputs VALUES (?, ?, 1)", [(run_id, key) for key in files])
                log(database, run_id, INPUTS_ADDED, person, _input_names(run))
            return run_id

        return self._with_files(files, enter)

    def _with_files(self, files: Mapping[str, Source], enter: Callable[[sqlite3.Connection], str]) -> SavedRun:
        """Copy the files to the disk, then call `enter`, which names them in the database and gives the run's id."""
        self.refuse_newer_format()
        placed: list[str] = []
        try:
            with explained(self.folder), ExitStack() as stack:

                def copy(sha256: str) -> Path:
                    file = stack.enter_context(files[sha256].open())
                    return stack.enter_context(self.inputs.copied(file, sha256, files[sha256].name))

                copies = {sha256: copy(sha256) for sha256 in files if not self.inputs.is_whole(sha256)}
                with changing(self.folder) as database:
                    run_id = enter(database)
                    for sha256 in files:
                        # Another run's removal may have taken the file since it was found whole.
                        if sha256 in copies or not self.inputs.path(sha256).exists():
                            placed.append(sha256)
                            self.inputs.place(copies.get(sha256) or copy(sha256), sha256)
                    self._discard_unused(database)
                    return read_run(database, run_id)
        except StoreError:
            if placed:
                with suppress(StoreError), changing(self.folder) as database:
                    self._discard_unused(database, placed)
            raise

    def refuse_newer_format(self) -> None:
        """Raise if a newer release wrote this store. Call it before long work whose result is to be saved."""
        with reading(self.folder):
            pass

    def refuse_empty(self) -> None:
        """Stop a command that needs saved runs, since it was probably given the wrong folder."""
        with reading(self.folder) as database:
            if not database.execute("SELECT 1 FROM runs LIMIT 1").fetchone():
                raise StoreError(
                    f"There are no saved runs in {self.folder}. Name the right folder with {setting('data_dir')}."
                )

    def review_together(self, reviews: Sequence[Review], person: Person, outcome: str, comment: str = "") -> None:
        """Sign or return all of these runs, or none. Each run's trail says with how many others."""
        with changing(self.folder) as database:
            for review in reviews:
                run = read_run(database, review.run_id)
                log_review(
                    database, run, review, person=person, outcome=outcome, comment=comment, others=len(reviews) - 1
                )

    def follow_up(self, reference: str, person: Person, text: str, *, closes: bool = False) -> None:
        """Add a note to the escalation with this reference, or close it."""
        with changing(self.folder) as database:
            log_follow_up(database, reference, person, text, closes=closes)

    def correct_day(self, run_id: str, day: date, person: Person, reason: str) -> SavedRun:
        """File a run under another day. The trail records it, and the result stays as it is."""
        if not reason.strip():
            raise StoreError("Say why the run belongs to another day: the reports of both days show it.")
        with changing(self.folder) as database:
            run = read_run(database, run_id)
            if run.signoff.review and run.was_prepared_by(person.name):
                raise StoreError("This run has been reviewed, so somebody other than its preparer must move it.")
            if run.day != str(day):
                log(database, run_id, DATED, person, str(day), reason)
            return read_run(database, run_id)

    def gaps(self) -> list[Gap]:
        with reading(self.folder) as database:
            return list_gaps(database)

    def add_gap(self, gap: Gap) -> None:
        with changing(self.folder) as database:
            add_gap(database, gap)

    def fill_gap(self, gap: Gap) -> None:
        """Forget why a day had no run, now that it has one."""
        with changing(self.folder) as database:
            fill_gap(database, gap)

    def remove_inputs(self, run_id: str, person: Person, reason: str) -> SavedRun:
        """Delete a run's stored inputs. The hashes stay, and so does a file that another run uses."""
        if not reason.strip():
            raise StoreError("Say why the inputs are removed: the trail records it.")
        with changing(self.folder) as database:
            run = read_run(database, run_id)
            if not run.has_inputs:
                raise StoreError("This run holds no inputs.")
            database.execute("UPDATE inputs SET held = 0 WHERE run = ?", [run_id])
            log(database, run_id, INPUTS_REMOVED, person, _input_names(run), reason)
        # Files go only once the trail says so. If the process dies here, the next save deletes them.
        with changing(self.folder) as database:
            self._discard_unused(database)
            return read_run(database, run_id)

    def recompute(self, run: SavedRun, progress: Progress | None = None) -> TimestampReconciliationReport:
        """Audit the stored inputs again. A later engine may reach another result hash than the run's."""
        if not run.has_inputs:
            raise StoreError("This run's inputs are not stored, so its rows cannot be read again.")
        hashes = [each.sha256 for each in run.replay_spec.sources if each.sha256]
        files = {sha256: FileSource(sha256, self.inputs.path(sha256)) for sha256 in hashes}
        report = recompute(run.replay_spec, files, progress)
        for source, sha256 in zip(report.tape.sources, hashes, strict=True):
            if source.sha256 != sha256:
                raise StoreError(f"The stored copy of {source.name} differs from its hash. Restore a backup.")
        return report

    def held_inputs(self) -> list[str]:
        with reading(self.folder) as database:
            return _held(database)

    def faults(self) -> list[str]:
        """A sentence for each run that differs from its trail, and each input that differs from its hash."""
        found = [f"Run {run.id}: {fault}" for run in self.runs() for fault in self.run(run.id).faults()]
        damaged = (sha256 for sha256 in self.held_inputs() if not self.inputs.is_whole(sha256))
        return found + [f"The input {sha256} is missing or differs from its hash." for sha256 in damaged]

    def _discard_unused(self, database: sqlite3.Connection, others: Sequence[str] = ()) -> None:
        """Delete the removed inputs, and these `others`, unless some run still uses them.

        A file that the database has never heard of is left alone: it may be the database that is out of date.
        """
        removed = (sha256 for (sha256,) in database.execute("SELECT sha256 FROM inputs WHERE NOT held"))
        for sha256 in {*removed, *others}.difference(_held(database)):
            self.inputs.discard(sha256)
        self.inputs.sweep()


def _as_correction(record: RunRecord, earlier: ListedRun, stated_title: str, stated_day: str | None) -> RunRecord:
    """The record with the earlier run's day if it is of the same files, and its title if of the same day."""
    if record.lineage and record.lineage == earlier.lineage and stated_day is None:
        record = replace(record, day=earlier.saved_day)
    has_own_title = earlier.title != ", ".join(earlier.vendors)
    if record.day in (earlier.day, earlier.saved_day) and has_own_title and not stated_title:
        record = replace(record, title=earlier.title)
    return record


def _input_names(run: SavedRun) -> str:
    return "; ".join(f"{each.name} ({each.sha256})" for each in run.replay_spec.sources)


def _held(database: sqlite3.Connection) -> list[str]:
    return [sha256 for (sha256,) in database.execute("SELECT DISTINCT sha256 FROM inputs WHERE held ORDER BY sha256")]
