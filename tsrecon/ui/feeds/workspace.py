"""The files and choices that a visitor is preparing. They reach the other pages when they are audited."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from tsrecon.errors import FeedError, SettingError, TsreconError
from tsrecon.feeds.limits import MAX_FILES
from tsrecon.feeds.plan.recognise import vendors_of
from tsrecon.feeds.sources import MemorySource, Source, gather_sources
from tsrecon.settings import Settings
from tsrecon.settings.option import OptionGroup
from tsrecon.settings.samples import samples_folder
from tsrecon.ui.feeds.namesakes import COPY_NUMBER, free_name, has_name, replaceable, replaced_by
from tsrecon.ui.feeds.previews import FeedFile, PreviewCache, for_vendors_of, names_of, settings_for

Group = TypeVar("Group", Settings, OptionGroup)

_OF_ONE_FILE = ("date", "symbol")
_OF_ONE_CLOCK = ("time", "capture", "unit")


@dataclass
class Workspace:
    """One visitor's files and settings on the Feeds page.

    `vendors` maps file names to the vendors that a loaded settings file gives, for files that may come later.
    `replaced` maps file names to the content that a later upload replaced. A setting whose vendor or file has gone
    stays, among the `unused_names`, until the visitor drops it.
    """

    sources: list[Source] = field(default_factory=list)
    settings: Settings = field(default_factory=Settings)
    vendors: dict[str, str] = field(default_factory=dict)
    previews: PreviewCache = field(default_factory=PreviewCache)
    replaced: dict[str, Source] = field(default_factory=dict)
    _removed: list[Source] = field(default_factory=list)
    _former_vendors: set[str] = field(default_factory=set)
    _split_from: dict[str, str] = field(default_factory=dict)
    _renamed: list[Mapping[str, str | None]] = field(default_factory=list)
    _followed: tuple[list[Source], Settings] = field(default_factory=lambda: ([], Settings()))
    _audited: tuple[list[Source], Settings] = field(default_factory=lambda: ([], Settings()))

    def follow(self, sources: list[Source], settings: Settings) -> None:
        """Take over what other pages have changed since the last call: a setting, or the whole run."""
        sources_before, before = self._followed
        self._followed = sources, settings
        if sources and sources != sources_before:
            self.sources, self.settings = list(sources), settings
            self.mark_audited(sources, settings)
        elif _are_samples(sources) == _are_samples(self.sources):
            self._audited = self._audited[0], _with_changes(self._audited[1], before, settings)
            # The other pages know the vendors by the names that they had when they were audited.
            for changes in self._renamed:
                before, settings = before.with_vendors_changed(changes), settings.with_vendors_changed(changes)
            self.settings = _with_changes(self.settings, before, settings)

    def _change_vendors(self, files: Sequence[FeedFile], changes: Mapping[str, str]) -> None:
        """Rename vendors in the settings."""
        vendors = {file.vendor: changes.get(file.vendor, file.vendor) for file in files}
        self._renamed.append(vendors)
        self.settings = self.settings.with_vendors_changed(vendors)

    def mark_audited(self, sources: list[Source], settings: Settings) -> None:
        """Record that this run was made from the workspace, so that `follow` keeps the files that it left out."""
        self._followed, self._audited = (sources, settings), (list(self.sources), self.settings)
        self._renamed = []

    @property
    def is_audited(self) -> bool:
        return self._audited == (self.sources, self.settings)

    @property
    def files(self) -> list[FeedFile]:
        return self.previews.files(self.sources, self.settings)

    @property
    def absent_files(self) -> list[str]:
        """Files that a reopened run or loaded settings record as left out, and that have not been added since."""
        return sorted(set(self.settings.part.left_out) - {source.name for source in self.sources})

    @property
    def left_out(self) -> list[str]:
        return [*self.absent_files, *(file.source.name for file in self.files if not file.is_ready)]

    @property
    def holds_samples(self) -> bool:
        """Whether the files are the samples. Their settings, which include an invented split, must go with them."""
        return _are_samples(self.sources) and not self.previews.roots

    def clear(self) -> None:
        self.sources, self.settings, self.vendors, self.previews = [], Settings(), {}, PreviewCache()
        self.replaced, self._removed, self._former_vendors, self._split_from = {}, [], set(), {}

    def add_uploads(self, uploads: Sequence[Source]) -> list[str]:
        """Add uploads, each replacing an earlier file of its name.

        Return the names that were here already, unchanged.
        """
        self._make_room(len(uploads))
        earlier, repeated = replaceable(self.files, uploads), []
        for upload in uploads:
            name = free_name(upload, self.sources)
            if any(source.name == name for source in self.sources):
                repeated.append(upload.name)
            elif older := replaced_by(upload, earlier):
                self._put_in_place(older.source, upload)
                earlier = [file for file in earlier if file.source.identity != older.source.identity]
                if not older.is_broken:
                    self.replaced[older.source.name] = older.source
            elif removed := self._removed_as(upload):
                self._removed.remove(removed)
                self.sources.append(replace(upload, name=removed.name, vendor=removed.vendor, facts=removed.facts))
            else:
                self.sources.append(replace(upload, name=name, vendor=self.vendors.get(name)))
        return repeated

    def _removed_as(self, upload: Source) -> Source | None:
        """The latest removed file of the upload's name, with the vendor, symbol and date that it had."""
        here = {source.name for source in self.sources}
        return next((each for each in self._removed[::-1] if has_name(each, upload) and each.name not in here), None)

    def keep_both(self, file: FeedFile) -> None:
        """Bring back the content that was replaced, and take the later upload as a file of its own."""
        later = self._current(file).source
        if earlier := self.replaced.get(later.name):
            self._put_in_place(later, earlier)
            upload = replace(later, name=COPY_NUMBER.sub("", later.name).rpartition("/")[2], vendor=None, facts={})
            self.sources.append(replace(upload, name=free_name(upload, self.sources)))

    def namesake(self, file: FeedFile) -> FeedFile | None:
        """The earlier file under whose name this one was uploaded."""
        name = COPY_NUMBER.sub("", file.source.name)
        return next((each for each in self.files if each.source.name == name != file.source.name), None)

    def replace_namesake(self, file: FeedFile) -> None:
        file = self._current(file)
        if earlier := self.namesake(file):
            self.remove([file])
            self._put_in_place(earlier.source, file.source)

    def _put_in_place(self, old: Source, new: Source) -> None:
        """Replace a file's content, and keep its name, vendor, symbol and date, and so its settings."""
        self.replaced.pop(old.name, None)
        self.sources = [
            replace(new, name=each.name, vendor=each.vendor, facts=each.facts)
            if each.identity == old.identity
            else each
            for each in self.sources
        ]

    def add_from_server(self, inputs: Sequence[str | Path], root: Path) -> None:
        """Add files from the server's folder. Those that share a name are named with their folders."""
        found = gather_sources(inputs, root)
        self._make_room(len(found))
        again = {source.identity for source in found}
        self.previews.look_again(again)
        assigned = {source.identity: source.vendor for source in self.sources}
        found = [replace(source, vendor=source.vendor or assigned.get(source.identity)) for source in found]
        picked = [each for each in self.sources if self.previews.root_of(each) and each.identity not in again]
        others = [each for each in self.sources if each not in picked and each.identity not in again]
        named = gather_sources(
            [
                replace(each, name=each.local_path.name) if each.local_path and not each.vendor else each
                for each in (*picked, *found)
            ]
        )
        self.previews.roots |= {source.local_path: root for source in found if source.local_path}
        self.sources = [*others, *(replace(each, vendor=each.vendor or self.vendors.get(each.name)) for each in named)]

    def _make_room(self, files: int) -> None:
        if self.holds_samples:
            self.clear()
        if len(self.sources) + files > MAX_FILES:
            raise TsreconError(f"A run takes {MAX_FILES:,} files. Audit one day at a time.")

    def _current(self, file: FeedFile) -> FeedFile:
        """The file as it is now. Another control's callback may have changed it since the page was drawn."""
        return next((each for each in self.files if each.key == file.key), file)

    def remove(self, files: Sequence[FeedFile]) -> None:
        """Remove files. Their settings apply again if files of the same names are added."""
        if self.holds_samples and len(files) == len(self.sources):
            self.clear()
            return
        files = list(map(self._current, files))
        for source in (file.source for file in files):
            self.replaced.pop(source.name, None)
            self._removed.append(MemorySource(source.name, b"", vendor=source.vendor, facts=source.facts))
        self.settings = self.settings.updated({"left_out": self.absent_files})
        self._former_vendors |= {file.vendor for file in files}
        leaving = {file.source for file in files}
        self.sources = [source for source in self.sources if source not in leaving]

    def sharing_choices(self, file: FeedFile) -> list[FeedFile]:
        """The files that a correction to this one applies to: those of the same vendor with the same columns."""
        same_vendor = (each for each in self.files if each.vendor == file.vendor)
        return [each for each in same_vendor if each.preview.columns == file.preview.columns]

    def override(self, file: FeedFile, option: str, value: Any) -> None:
        """Set a file's option, under its vendor's name if possible, so that saved settings suit tomorrow's files."""
        file = self._current(file)
        sharing = [file] if option in _OF_ONE_FILE else self.sharing_choices(file)
        feeds = {each.source.name: {option: None} for each in sharing}
        others = [each for each in self.files if each.vendor == file.vendor and each not in sharing]
        is_for_vendor = all(each.is_broken and option not in _OF_ONE_FILE for each in others)
        for name in [file.vendor] if is_for_vendor else list(feeds):
            feeds[name] = {option: value or None}
        self.settings = self.settings.updated({"feeds": feeds})
        if option == "layout":
            # A reopened run holds each file to the layout that it was saved with.
            freed = {each.source for each in sharing}
            self.sources = [replace(source, layouts={}) if source in freed else source for source in self.sources]

    def forget_choices(self, file: FeedFile) -> None:
        self._forget(names_of([self._current(file)]))

    def _forget(self, names: set[str]) -> None:
        feeds = {name: overrides for name, overrides in self.settings.feeds.items() if name not in names}
        self.settings = replace(self.settings, feeds=feeds)

    def reassign(self, changes: Mapping[Source, Source]) -> None:
        """Give files another vendor, symbol or date. Their former vendor's settings go with them."""
        before = self.files
        self.sources = [changes.get(source, source) for source in self.sources]
        moves = list(zip(before, vendors_of(self.sources, self.settings), strict=True))
        feeds = dict(self.settings.feeds)
        for file, vendor in moves:
            if file.vendor != vendor and (overrides := self.settings.feeds.get(file.vendor)):
                is_whole = all(other.vendor == file.vendor for other, to in moves if to == vendor)
                name = vendor if is_whole else file.source.name
                feeds[name] = overrides.updated(feeds[name].to_options()) if name in feeds else overrides
        self.settings = replace(self.settings, feeds=feeds)
        gone = names_of(before) - {name for file, vendor in moves for name in (vendor, file.source.name)}
        self._forget(gone)
        former = {file.vendor for file in before}
        self._former_vendors |= former
        self._split_from |= {to: file.vendor for file, to in moves if to not in former}
        # A vendor is renamed when its last file goes to a name that began with its files. One that joins another vendor
        # must not pass on its own allowance to hold only a part, or its precision.
        leaving = ((file.vendor, to) for file, to in moves if file.vendor in gone)
        self._change_vendors(
            before, {old: to for old, to in leaving if to not in former or self._split_from.get(to) == old}
        )

    def rename(self, file: FeedFile, vendor: str | None) -> None:
        file, vendor = self._current(file), (vendor or "").strip() or None
        # A name that comes from a series of files would change as one leaves it.
        others = [each.source for each in self.files if each.vendor == file.vendor and vendor]
        self.reassign(
            {each: replace(each, vendor=file.vendor) for each in others}
            | {file.source: replace(file.source, vendor=vendor)}
        )

    def compare_clocks(self, file: FeedFile, column: str) -> None:
        """Take the file a second time, on another clock. Each of the two is a vendor named after its clock."""
        file = self._current(file)
        if file.clock is None or column == file.clock:
            raise SettingError("Choose a clock other than the one that is being audited.")
        first, second = (replace(file.source, vendor=f"{file.vendor} {name}") for name in (file.clock, column))
        overrides = self.settings.for_feed(file.vendor, file.source.name).to_options()
        feeds = {
            first.vendor: overrides | {"time": file.clock},
            second.vendor: overrides | dict.fromkeys(_OF_ONE_CLOCK) | {"time": column},
        }
        position = self.sources.index(file.source)
        conditions = {str(each): each.split([file.vendor]) for each in self.settings.part.where}
        own = [dict.fromkeys(feeds, str(condition)) for owner, condition in conditions.values() if owner]
        gone = names_of([file]) - names_of(each for each in self.files if each is not file)
        kept = [text for text, (owner, _) in conditions.items() if owner not in gone]
        self._forget(gone)
        self.sources[position : position + 1] = [first, second]
        self.settings = self.settings.updated({"feeds": feeds, "where": [*kept, *own] or None})

    def unused_names(self) -> list[str]:
        """The names in the settings that match no file or vendor here."""
        unused = self.settings.feeds.keys() - names_of(self.files)
        _, absent = for_vendors_of(self.files, self.settings)
        gone = {vendor for vendor in self._gone_vendors() if self._without([vendor]) != self.settings}
        return sorted(unused | absent | gone)

    def unused_options(self) -> list[str]:
        """The options that mention any of the `unused_names`."""
        used = self._used_settings()
        given, kept = self.settings.to_options(), used.to_options()
        options = [option for option in given if option != "feeds" and given[option] != kept.get(option)]
        options += ["for"] * (self.settings.recipient != used.recipient)
        for name in sorted(self.settings.feeds.keys() - used.feeds.keys()):
            options += self.settings.feeds[name].to_options()
        return list(dict.fromkeys(options))

    def forget_unused(self) -> None:
        self.settings = self._used_settings()

    def _used_settings(self) -> Settings:
        return settings_for(self.files, self.present_settings)

    @property
    def present_settings(self) -> Settings:
        """The settings without those for vendors that were removed, including their filters and map rows."""
        return self._without(self._gone_vendors())

    def _gone_vendors(self) -> set[str]:
        return self._former_vendors - {file.vendor for file in self.files}

    def _without(self, vendors: Collection[str]) -> Settings:
        kept: dict[str, str | None] = {file.vendor: file.vendor for file in self.files}
        return self.settings.with_vendors_changed(kept | dict.fromkeys(vendors)) if vendors else self.settings

    def to_audit(self) -> tuple[list[Source], Settings]:
        """The files that are ready, under the vendors that the page shows, and settings that name those left out."""
        ready = [file for file in self.files if file.is_ready]
        sources = self.previews.under_shown_vendors(ready, self.settings)
        return sources, settings_for(ready, self.present_settings).updated({"inputs": None, "left_out": self.left_out})

    def attach_error(self, error: FeedError) -> bool:
        """Show a fault that lies beyond the first rows beside its file. False if it is no file's."""
        at_fault = [file for file in self.files if error.file in file.table_names]
        for file in at_fault:
            self.previews.add_fault(file, self.settings, error)
        return bool(at_fault)


def _with_changes(settings: Group, before: Group, after: Group) -> Group:
    """A three-way merge: `settings` with each option that changed from `before` to `after`."""
    changes: dict[str, Any] = {}
    for name in (each.name for each in fields(settings)):
        own, old, new = (getattr(each, name) for each in (settings, before, after))
        if old != new:
            changes[name] = _with_changes(own, old, new) if isinstance(own, OptionGroup) else new
    return replace(settings, **changes)


def _are_samples(sources: Sequence[Source]) -> bool:
    folder = samples_folder()
    return bool(sources) and all(each.local_path and each.local_path.parent == folder for each in sources)
