"""What the user handed over: files, uploads, frames or records, each perhaps with its vendor's name."""

import hashlib
import io
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from tsrecon.errors import FeedError, TsreconError
from tsrecon.feeds.records import Records, Tick


@dataclass(frozen=True, eq=False)
class Source:
    """`content` is a path, an upload's bytes, a pandas or Polars frame, or records. `name` is what reports show."""

    name: str
    content: Any
    vendor: str | None = None

    @property
    def is_file(self) -> bool:
        return isinstance(self.content, Path | bytes)

    def open(self) -> BinaryIO:
        if isinstance(self.content, bytes):
            return io.BytesIO(self.content)
        try:
            if self.content.exists() and not self.content.is_file():
                raise FeedError(self.name, "this is not a regular file. Save the data to a file first.")
            file = self.content.open("rb")
        except OSError as error:
            raise FeedError(self.name, f"the file cannot be opened ({error.strerror}).") from error
        facts = os.fstat(file.fileno())
        version = (facts.st_size, facts.st_mtime_ns)
        if self.__dict__.setdefault("_version", version) != version:
            file.close()
            raise FeedError(self.name, "the file has changed since it was read. Audit it again.")
        return file

    @cached_property
    def size(self) -> int | None:
        if not self.is_file:
            return None
        with self.open() as file:
            return file.seek(0, os.SEEK_END)

    @property
    def sha256(self) -> str | None:
        """Of a file's bytes as they were given. Frames and records have none."""
        if self.is_file and "_sha256" not in self.__dict__:
            digest = hashlib.sha256()
            with self.open() as file:
                while block := file.read(16 * 2**20):
                    digest.update(block)
            self.__dict__["_sha256"] = digest.hexdigest()
        return self.__dict__.get("_sha256")


def gather_sources(inputs: Any) -> list[Source]:
    """Take a path, a frame, a `Source`, a list of those or of `Tick` records, or a mapping of them by vendor."""
    if isinstance(inputs, Mapping):
        sources = [source for vendor, each in inputs.items() for source in _sources(each, str(vendor))]
    else:
        sources = _sources(inputs, None)
    if not sources:
        raise TsreconError("There is nothing to audit. Give at least one file, frame or tick.")
    return _told_apart(sources)


def _sources(given: Any, vendor: str | None) -> list[Source]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str | bytes) and not _is_frame(given)
    items = list(given) if is_many else [given]
    if items and isinstance(items[0], Tick):
        return [Source(vendor or "records", Records(items), vendor)]
    return [source for position, item in enumerate(items, 1) for source in _source(item, vendor, position)]


def _source(item: Any, vendor: str | None, position: int) -> list[Source]:
    if isinstance(item, Source):
        return [item if vendor is None else Source(item.name, item.content, vendor)]
    if _is_frame(item):
        return [Source(vendor or f"frame {position}", item, vendor)]
    if not isinstance(item, str | os.PathLike):
        raise TsreconError(f"A {type(item).__name__} cannot be audited. Give paths, frames or Tick records.")
    named, sign, rest = str(item).partition("=")
    if isinstance(item, str) and vendor is None and sign and named and "/" not in named and not os.path.exists(item):
        vendor, item = named, rest
    return [Source(Path(item).name or str(item), Path(item), vendor)]


def _is_frame(item: Any) -> bool:
    return type(item).__name__ in ("DataFrame", "LazyFrame")


def _told_apart(sources: list[Source]) -> list[Source]:
    """Refuse a file that is given twice, and put folders before the names that files share."""
    seen: set[Path] = set()
    by_name: dict[str, list[Source]] = {}
    for source in sources:
        by_name.setdefault(source.name, []).append(source)
        if isinstance(source.content, Path):
            if source.content.resolve() in seen:
                raise FeedError(source.name, "the same file is given twice. Remove one.")
            seen.add(source.content.resolve())
    renamed: dict[Source, Source] = {}
    for name, group in by_name.items():
        if len(group) == 1:
            continue
        if all(isinstance(source.content, Path) for source in group):
            paths = [Path(os.path.abspath(source.content)) for source in group]
            names = [path.relative_to(os.path.commonpath(paths)).as_posix() for path in paths]
        else:
            names = [f"{name} ({position})" for position in range(1, len(group) + 1)]
        renamed |= {
            source: Source(new, source.content, source.vendor) for source, new in zip(group, names, strict=True)
        }
    return [renamed.get(source, source) for source in sources]
