"""One audit for each day, in this process or on Dask. Workers only compute: this process alone writes to the store."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import date

from tsrecon.batch.cluster import on_cluster
from tsrecon.batch.days import Day
from tsrecon.batch.deliveries import deliveries_of
from tsrecon.errors import TsreconError
from tsrecon.export.fingerprint import digest
from tsrecon.export.versions import versions
from tsrecon.feeds.sources import Source
from tsrecon.history.changes import Change, WatchedRun
from tsrecon.messages import Message
from tsrecon.report import reconcile
from tsrecon.report.methods import method_versions
from tsrecon.store.database import StoreError
from tsrecon.store.escalations import Escalation
from tsrecon.store.gaps import Gap
from tsrecon.store.record import RunRecord
from tsrecon.store.runs import ListedRun, corrections_of
from tsrecon.store.saved import Store
from tsrecon.store.trail import Person


@dataclass(frozen=True)
class Audited:
    """What a worker hands back: a record, an error, or the run by which the day was already done."""

    done_by: str = ""
    record: RunRecord | None = None
    files: Mapping[str, Source] = field(default_factory=dict)
    error: str = ""


Work = Sequence[tuple[Day, Mapping[str | None, str]]]


@dataclass(frozen=True)
class DayResult:
    """How one day ended. A day with no `run` has an `error` or a `closure`.

    `watched` is the run beside its earlier days, and `reopened` the escalations of the day's earlier runs.
    """

    date: date
    run: ListedRun | None = None
    skipped: bool = False
    inputs_added: bool = False
    error: str = ""
    closure: str = ""
    slot: str = ""
    watched: WatchedRun | None = None
    reopened: Sequence[Escalation] = ()

    @property
    def changes(self) -> tuple[Change, ...]:
        return self.watched.changes if self.watched else ()


def run_batch(
    days: Sequence[Day], store: Store, person: Person, scheduler: str | None = None, *, with_inputs: bool = True
) -> Iterator[DayResult]:
    """Each day as it ends. A day is saved before it is yielded, so a batch that is stopped loses no finished day."""
    runs = {run.id: run for run in store.runs()}
    gaps = {(gap.batch_file, gap.title, gap.day): gap for gap in store.gaps()}

    def noted(day: Day, result: DayResult) -> DayResult:
        """Record a day without a run, for History. If the store cannot take that, it is already the day's error."""
        gap = Gap(day.batch_file, day.title, str(day.date), bool(day.closure), day.closure or result.error)
        known = gaps.get((gap.batch_file, gap.title, gap.day))
        with suppress(StoreError):
            if result.run and known:
                store.fill_gap(gap)
            elif not result.run and gap != known:
                store.add_gap(gap)
        return replace(result, slot=day.slot)

    yield from (noted(day, DayResult(day.date, closure=day.closure)) for day in days if day.closure)
    latest = {run.slot: run for run in reversed(runs.values()) if run.slot}.values()
    work = [(day, dict(_done(day, latest, runs))) for day in days if not day.closure]
    with closing(on_cluster(audit_day, work, scheduler) if scheduler else _here(work)) as ended:
        for day, audited in ended:
            try:
                result = _kept(day, audited, store, person, with_inputs=with_inputs)
            except TsreconError as error:
                result = DayResult(day.date, error=Message(error))
            yield noted(day, result)


def _done(day: Day, latest: Iterable[ListedRun], runs: Mapping[str, ListedRun]) -> Iterator[tuple[str | None, str]]:
    """The `job` hash of each earlier audit of this day, and its current run: the batch's own, or a person's correction.

    A run's slot changes when the files move, so it also counts by its day and title.
    """
    for run in latest:
        if run.slot == day.slot or (run.saved_day, run.title) == (str(day.date), day.title):
            chain = corrections_of(run, runs.__getitem__)
            if not chain[-1].superseded_by and not any(each.slot for each in chain[1:]):
                yield run.job, chain[-1].id


def _kept(day: Day, audited: Audited | Exception, store: Store, person: Person, *, with_inputs: bool) -> DayResult:
    if isinstance(audited, Exception):
        return DayResult(day.date, error=f"The cluster could not run this day: {type(audited).__name__}: {audited}")
    if audited.error:
        return DayResult(day.date, error=audited.error)
    if audited.record:
        return DayResult(day.date, store.keep(audited.record, audited.files if with_inputs else {}, person))
    run = store.run(audited.done_by)
    # Inputs that a reviewer removed stay removed, and a correction may have had others.
    if with_inputs and run.slot and run.never_had_inputs:
        return DayResult(day.date, store.add_inputs(run.id, audited.files, person), skipped=True, inputs_added=True)
    return DayResult(day.date, run, skipped=True)


def audit_day(day: Day, done: Mapping[str | None, str]) -> Audited:
    """Audit one day, on any worker. `done` has the ids of its current runs, by their `job` hashes."""
    try:
        sources, plans, settings = deliveries_of(day)
        # A layout counts by its text, since its file may have been edited under the same name.
        readings = [[plan.vendor, plan.layout_text, plan.describe()] for plan in plans]
        rules = [method_versions(), versions()["preset table"]]
        job = digest([[each.sha256 for each in sources], readings, settings.to_options(), rules])
        files = {each.sha256: replace(each) for each in sources if each.sha256}
        if job in done:
            return Audited(done_by=done[job], files=files)
        record = RunRecord.of(reconcile(sources, settings=settings), day.title, batch_file=day.batch_file)
        return Audited(record=replace(record, slot=day.slot, job=job), files=files)
    except TsreconError as error:
        return Audited(error=Message(error))
    except Exception as error:
        return Audited(error=f"The audit stopped: {type(error).__name__}: {error}")


def _here(work: Work) -> Generator[tuple[Day, Audited], None, None]:
    for day, done in work:
        yield day, audit_day(day, done)
