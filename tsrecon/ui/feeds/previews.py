"""Previews of how each file would be read. Each is cached until the file or its settings change."""

from collections.abc import Container, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from tsrecon.engine.workers import advance, reporting_to
from tsrecon.errors import FeedError, NotStatedError, TsreconError
from tsrecon.feeds.plan import Plan
from tsrecon.feeds.plan.first_stamps import needs_date
from tsrecon.feeds.plan.profiles import list_profiles
from tsrecon.feeds.plan.recognise import Recogniser, plan_sources, vendors_of
from tsrecon.feeds.sources import Source
from tsrecon.feeds.sources.disk import Disk
from tsrecon.settings import Settings
from tsrecon.tape.preview import Preview, preview, written_symbols


@dataclass(frozen=True, eq=False)
class FeedFile:
    """One file on the page. `key` distinguishes its controls from other files'."""

    source: Source
    vendor: str
    preview: Preview
    key: str

    @property
    def is_ready(self) -> bool:
        return self.preview.is_ready

    @property
    def error(self) -> TsreconError | None:
        return self.preview.error

    @property
    def is_broken(self) -> bool:
        """Whether it cannot be read or has no stamp in any column, as when a server sent an error in its place."""
        lacks_stamps = self.plan is None and any(
            each.choices == self.preview.columns for each in self.preview.questions
        )
        return self.error is not None or lacks_stamps

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        """Every symbol in a file that is ready, as it spells them. This reads it whole."""
        return written_symbols(self.preview.plans) if self.is_ready else ()

    @cached_property
    def facts_in_use(self) -> dict[str, str]:
        """The symbol and date from its name or the table of files, each only if its rows have none of their own."""
        is_used = {"symbol": True, "date": True}
        if self.is_ready:
            is_used["symbol"] = any(row.symbol == self.source.facts.get("symbol") for row in self.preview.rows)
            is_used["date"] = "date" in self.source.facts and any(
                needs_date(plan.table, clock) for plan in self.preview.plans for clock in plan.clocks
            )
        return {name: fact for name, fact in self.source.facts.items() if is_used.get(name)}

    @property
    def plan(self) -> Plan | None:
        return next(iter(self.preview.plans), None)

    @property
    def clock(self) -> str | None:
        return self.plan.table.columns[self.plan.clock.column] if self.plan else None

    @property
    def has_vendor_column(self) -> bool:
        return any("vendor" in plan.roles for plan in self.preview.plans)

    @property
    def table_names(self) -> set[str]:
        return {self.source.name, *(plan.name for plan in self.preview.plans)}

    @property
    def status(self) -> str:
        return "Ready" if self.is_ready else "Cannot be read" if self.error else "Needs an answer"


def names_of(files: Iterable[FeedFile]) -> set[str]:
    """The names under which settings reach these files."""
    return {name for file in files for name in (file.vendor, file.source.name)}


def for_vendors_of(files: Sequence[FeedFile], settings: Settings) -> tuple[Settings, set[str]]:
    """The settings without those for absent vendors, and their names. With a vendor column, all are kept."""
    if any(file.has_vendor_column for file in files):
        return settings, set()
    return settings.for_vendors(file.vendor for file in files)


def settings_for(files: Sequence[FeedFile], settings: Settings) -> Settings:
    """The settings without those for other files and vendors, which an audit would refuse."""
    names = names_of(files)
    settings = settings.updated({"absent": set(settings.part.absent) - names})
    settings, _ = for_vendors_of(files, settings)
    return replace(settings, feeds={name: overrides for name, overrides in settings.feeds.items() if name in names})


@dataclass
class PreviewCache:
    """Makes and caches the previews.

    `roots` gives each file picked on the server the folder that it must stay within. `unfinished` has the files whose
    previews were cancelled; those already made are kept.
    """

    roots: dict[Path, Path] = field(default_factory=dict)
    unfinished: list[Source] = field(default_factory=list)
    _previews: dict[Hashable, tuple[Source, Preview]] = field(default_factory=dict)
    _profiles: list[str] = field(default_factory=list)
    _last: tuple[Hashable, list[FeedFile]] = field(default_factory=lambda: (None, []))

    def files(self, sources: Sequence[Source], settings: Settings) -> list[FeedFile]:
        if (profiles := [layout.text for layout in list_profiles()]) != self._profiles:
            self._previews, self._profiles, self._last = {}, profiles, (None, [])
        asked = (tuple(sources), settings.feed, tuple(settings.feeds.items()))
        if asked != self._last[0]:
            self.unfinished = list(sources)
            self._last = asked, self._preview_all(sources, settings)
        self.unfinished = []
        return self._last[1]

    def look_again(self, identities: Container[Hashable]) -> None:
        """Forget the previews of these files on the server, which may have been rewritten."""
        self._previews = {key: kept for key, kept in self._previews.items() if kept[0].identity not in identities}

    def root_of(self, source: Source) -> Path | None:
        return self.roots.get(source.local_path) if source.local_path else None

    def add_fault(self, file: FeedFile, settings: Settings, error: FeedError) -> None:
        """Show this error in the file's preview, until its settings change."""
        if isinstance(error, NotStatedError):
            faulty = replace(file.preview, questions=(error,), rows=())
        else:
            faulty = replace(file.preview, error=error, rows=())
        self._previews[_preview_key(file.source, file.vendor, settings)] = file.source, faulty
        self._last = None, []

    def under_shown_vendors(self, files: Sequence[FeedFile], settings: Settings) -> list[Source]:
        """The files' sources, with a vendor's name pinned wherever leaving other files out would change it."""
        for file in files:
            self._refuse_escape(file.source)
        # A copy forgets the size and time of a file on the server, which may since have been written again.
        sources = [replace(each.source) if each.source.local_path else each.source for each in files]
        return [
            source if vendor == file.vendor else replace(source, vendor=file.vendor)
            for source, vendor, file in zip(sources, vendors_of(sources, settings), files, strict=True)
        ]

    def _preview_all(self, sources: Sequence[Source], settings: Settings) -> list[FeedFile]:
        files: list[FeedFile] = []
        seen: dict[str, int] = {}
        recogniser = Recogniser()
        for source, vendor in zip(sources, recogniser.vendors(sources, settings), strict=True):
            advance("Looking at the files", len(files) / len(sources))
            seen[source.name] = seen.get(source.name, 0) + 1
            key = f"{source.name} {seen[source.name]}"
            files.append(FeedFile(source, vendor, self._preview(source, vendor, settings, recogniser), key))
        present = {source.identity for source in sources}
        self._previews = {key: kept for key, kept in self._previews.items() if kept[0].identity in present}
        clocks = self._clocks_to_audit([file for file in files if file.is_ready], settings)
        return [self._on_clock(file, clocks.get(file), settings) for file in files]

    def _preview(
        self, source: Source, vendor: str, settings: Settings, recogniser: Recogniser | None = None
    ) -> Preview:
        key = _preview_key(source, vendor, settings)
        if key not in self._previews:
            try:
                self._refuse_escape(source)
                with reporting_to(None):
                    self._previews[key] = source, preview(source, settings, vendor, recogniser)
            except FeedError as error:
                return Preview(vendor, error=error)
        return self._previews[key][1]

    def _refuse_escape(self, source: Source) -> None:
        """Raise if a picked file has since become a link that leads out of the server's folder."""
        if source.local_path and (root := self.root_of(source)):
            Disk(root).find(str(source.local_path.relative_to(root)))

    def _clocks_to_audit(self, ready: list[FeedFile], settings: Settings) -> dict[FeedFile, str]:
        """The clock that each file is audited on beside the others, which may not be the one it would use alone."""
        if all(len(plan.clocks) == 1 for file in ready for plan in file.preview.plans):
            return {}
        by_source = {file.source: file for file in ready}
        # What only the files together can show is said when they are audited.
        with suppress(TsreconError):
            plans = plan_sources(list(by_source), settings_for(ready, settings))
            return {by_source[plan.table.source]: plan.table.columns[plan.clock.column] for plan in reversed(plans)}
        return {}

    def _on_clock(self, file: FeedFile, clock: str | None, settings: Settings) -> FeedFile:
        if clock in (None, file.clock):
            return file
        on_clock = settings.updated({"feeds": {file.source.name: {"time": clock}}})
        return replace(file, preview=self._preview(file.source, file.vendor, on_clock))


def _preview_key(source: Source, vendor: str, settings: Settings) -> Hashable:
    overrides = settings.for_feed(vendor, source.name)
    return source.name, source.identity, bool(source.vendor), repr((source.facts, source.layouts)), overrides
