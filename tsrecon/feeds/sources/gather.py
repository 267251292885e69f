"""Turn what the user handed over into sources, each with a name of its own."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from tsrecon.errors import FeedError, TsreconError
from tsrecon.feeds.sources.arrow_stream import ArrowStreamSource, is_arrow_stream
from tsrecon.feeds.sources.base import Source
from tsrecon.feeds.sources.bucket import BucketSource, parse_address
from tsrecon.feeds.sources.copied import CopiedSource, ScratchCopy
from tsrecon.feeds.sources.disk import Disk
from tsrecon.feeds.sources.fetching import fetch_all
from tsrecon.feeds.sources.file import FileSource
from tsrecon.feeds.sources.filenames import read_name, stem
from tsrecon.feeds.sources.frame import FrameSource, is_frame
from tsrecon.feeds.sources.paths import FoundFile, find_files
from tsrecon.feeds.sources.pipe import PipeSource
from tsrecon.feeds.sources.records import RecordsSource, Tick
from tsrecon.settings.addresses import STANDARD_INPUT, is_url
from tsrecon.settings.option import split_label


def gather_sources(inputs: object, root: Path | None = None) -> list[Source]:
    """Take a path, a frame, an Arrow stream, a `Source`, a list of those or of `Tick` records, or a mapping by vendor.

    A path may be a folder, a glob or a pattern, here or in a bucket; or a pipe, with `-` for standard input.
    With a `root`, a path can name only the files in that folder, so a visitor's text may be given.
    """
    sources = list_sources(inputs, root)
    fetch_all(sources)
    return sources


def list_sources(inputs: object, root: Path | None = None) -> list[Source]:
    """As `gather_sources`, but nothing is fetched until it is read."""
    if isinstance(inputs, Mapping):
        sources = [source for vendor, each in inputs.items() for source in _sources(each, str(vendor), root)]
    else:
        sources = _sources(inputs, None, root)
    if not sources:
        raise TsreconError("There is nothing to audit. Give at least one file, frame or tick.")
    _refuse_repeats(sources)
    return _sharing_copies(_numbered(_with_folders(sources)))


def apply_name_pattern(sources: Iterable[Source], pattern: str) -> list[Source]:
    """Read vendor, symbol and date from each name, by a pattern such as `{vendor}_{symbol}_{date}`, where it fits."""
    assigned = []
    for source in sources:
        facts = read_name(pattern, "/".join(source.name.split("/")[-1 - pattern.count("/") :])) or {}
        assigned.append(replace(source, vendor=facts.pop("vendor", source.vendor), facts={**source.facts, **facts}))
    return assigned


def _sources(given: object, vendor: str | None, root: Path | None) -> list[Source]:
    items: list[Any] = [given]
    is_one = isinstance(given, str | bytes) or is_frame(given) or is_arrow_stream(given)
    if isinstance(given, Iterable) and not is_one and type(given).__name__ != "ndarray":
        items = list(given)
    if not items and vendor is not None:
        raise FeedError(vendor, "no file, frame or tick is given for this vendor. Give its ticks, or leave it out.")
    if items and isinstance(items[0], Tick):
        return [RecordsSource(vendor or "records", items, vendor=vendor)]
    return [source for position, item in enumerate(items, 1) for source in _source(item, vendor, position, root)]


def _source(item: object, vendor: str | None, position: int, root: Path | None) -> list[Source]:
    if isinstance(item, Source):
        return [item if vendor is None else replace(item, vendor=vendor)]
    if is_frame(item):
        return [FrameSource(vendor or f"frame {position}", item, vendor=vendor)]
    if is_arrow_stream(item):
        return [ArrowStreamSource(vendor or f"table {position}", item, vendor=vendor)]
    if not isinstance(item, str | os.PathLike):
        fix = "Give paths, pandas or Polars frames, Arrow tables or streams, or Tick records."
        raise TsreconError(f"A value of type {type(item).__name__} cannot be audited. {fix}")
    text = os.fspath(item)
    named, rest = split_label(text)
    is_labelled = isinstance(item, str) and vendor is None and named
    if is_labelled and not os.path.exists(Path(root or "", text)):
        vendor, text = named, rest
    if not text or "\0" in text:
        raise TsreconError(f"{item!r} is not a path. Give a file, a folder, a glob or a pattern.")
    sources = _at_address(text) if root is None else [_file(each) for each in Disk(root).find(text)]
    return [_with_vendor(source, vendor) for source in sources]


def _at_address(text: str) -> list[Source]:
    if text == STANDARD_INPUT:
        return [PipeSource("stdin")]
    if is_url(text):
        bucket, path = parse_address(text)
        return [
            BucketSource(each.name, bucket, each.path, bucket.version(each.path), facts=each.facts)
            for each in find_files(bucket, start=PurePosixPath(), given=path, label=text)
        ]
    found = Disk().find(text)
    if Path(text).is_fifo():
        return [PipeSource(each.name, Path(each.path), facts=each.facts) for each in found]
    return [_file(each) for each in found]


def _file(found: FoundFile) -> Source:
    return FileSource(found.name, Path(found.path), facts=found.facts)


def _with_vendor(source: Source, vendor: str | None) -> Source:
    """The source with its vendor: the one that the user named, or else the one that its path gives."""
    facts = dict(source.facts)
    from_path = facts.pop("vendor", None)
    return replace(source, vendor=vendor or from_path, facts=facts)


def _sharing_copies(sources: list[Source]) -> list[Source]:
    """The sources, with one scratch copy for a pipe or stream that is given for two vendors."""
    copies: dict[Hashable, ScratchCopy] = {}
    shared = []
    for source in sources:
        if isinstance(source, CopiedSource) and copies.setdefault(source.identity, source.copy) is not source.copy:
            source = replace(source, copy=copies[source.identity])
        shared.append(source)
    return shared


def _refuse_repeats(sources: list[Source]) -> None:
    """Refuse a file that is given twice, unless under two vendors' names to compare two of its clocks."""
    seen: dict[object, set[str | None]] = {}
    for source in sources:
        if source.location and not source.is_recomputed:
            vendors = seen.setdefault(source.identity, set())
            if vendors and (source.vendor is None or vendors & {source.vendor, None}):
                raise FeedError(source.name, "the same file is given twice. Remove one.")
            vendors.add(source.vendor)


def _with_folders(sources: list[Source]) -> list[Source]:
    """Where folders share a stem, name all their files from the folder above them, wherever that one lies."""
    paths = {
        source: source.location
        for source in sources
        if source.location and source.name == source.location.name and not source.is_recomputed
    }
    by_stem: dict[str, set[PurePath]] = {}
    for path in paths.values():
        by_stem.setdefault(stem(path.name), set()).add(path.parent)
    folders = {folder for sharing in by_stem.values() if len(sharing) > 1 for folder in sharing}
    if not folders:
        return sources
    top = os.path.commonpath(list(folders))
    names = {source: path.relative_to(top).as_posix() for source, path in paths.items() if path.parent in folders}
    return [replace(source, name=names[source]) if source in names else source for source in sources]


def _numbered(sources: list[Source]) -> list[Source]:
    """Number the different files that still share a name."""
    by_name: dict[str, list[object]] = {}
    for source in sources:
        if not source.is_recomputed and source.identity not in (sharing := by_name.setdefault(source.name, [])):
            sharing.append(source.identity)
    return [
        replace(source, name=f"{source.name} ({by_name[source.name].index(source.identity) + 1})")
        if not source.is_recomputed and len(by_name[source.name]) > 1
        else source
        for source in sources
    ]
