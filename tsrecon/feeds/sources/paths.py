"""The files that a path, a folder, a glob or a `{vendor}/{symbol}/{date}` pattern stands for."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple, Protocol

from tsrecon.errors import FeedError, NoFileError
from tsrecon.feeds.limits import MAX_FILES
from tsrecon.feeds.sources.filenames import (
    PLACE,
    check_template,
    fits_but_for_tail,
    is_data_name,
    is_never_data,
    read_name,
    read_partitions,
)

_WILDCARD_OR_PLACE = re.compile(r"[*?\[]|\{\w+\}")


class FileTree(Protocol):
    """Folders of files: a `Disk` or a `Bucket`."""

    def exists(self, path: PurePath) -> bool: ...

    def is_file(self, path: PurePath) -> bool: ...

    def is_folder(self, path: PurePath) -> bool:
        """Whether the path is a folder that can be listed."""

    def may_enter(self, path: PurePath) -> bool:
        """False for what lies outside the folder that a server offers."""

    def absolute(self, path: PurePath) -> PurePath: ...

    def could_hold_ticks(self, path: PurePath) -> bool:
        """Going by the file's first bytes."""

    def glob(self, folder: PurePath, pattern: str, *, with_hidden: bool) -> Iterator[PurePath]:
        """The files and folders that match, as Python's recursive `glob` finds them."""


class FoundFile(NamedTuple):
    """A file that a search found. `name` is for reports, and `facts` are what its path says."""

    path: PurePath
    name: str
    facts: dict[str, str]


def find_files(tree: FileTree, start: PurePath, given: PurePath, label: str) -> list[FoundFile]:
    """The files that a path or a pattern names, in order of path.

    `given` leads on from `start`, whose own name is no pattern. `label` is what errors call it.
    """
    path = start / given
    wild = next((at for at, part in enumerate(given.parts) if _WILDCARD_OR_PLACE.search(part)), None)
    if wild is None or tree.exists(path):
        folder, rest = path, "**/*"
    else:
        folder, rest = start.joinpath(*given.parts[:wild]), "/".join(given.parts[wild:])
    if not tree.may_enter(folder):
        raise FeedError(label, "this is outside the folder that the server offers.")
    search = _Search(tree, folder, with_hidden=folder == path)
    if folder == path and not tree.is_folder(path):
        return [search.found(path)._replace(name=path.name or label)]
    if ".." in rest.split("/"):
        raise FeedError(label, "a pattern cannot go up a folder after a wildcard. Spell out that part.")
    found = list(islice(search.by_template(rest) if "{" in rest else search.by_glob(rest), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise FeedError(label, f"this is over {MAX_FILES:,} files. Audit one day at a time.")
    if not found:
        problem = "the folder holds no data file." if folder == path else "no file matches this pattern."
        raise NoFileError(label, problem)
    found.sort(key=lambda each: each.path.parts)
    search.note_left_out(found)
    return found


@dataclass
class _Search:
    """One search of a file tree. `skipped` gathers what cannot be read, or may hold ticks despite its name."""

    tree: FileTree
    folder: PurePath
    with_hidden: bool
    skipped: set[PurePath] = field(default_factory=set)

    def found(self, path: PurePath) -> FoundFile:
        return FoundFile(path, path.name, read_partitions(self.tree.absolute(path).as_posix()))

    def by_glob(self, pattern: str) -> Iterator[FoundFile]:
        for path in self.tree.glob(self.folder, pattern, with_hidden=self.with_hidden):
            name = self._name(path)
            if is_never_data(name) or self.tree.is_folder(path):
                continue
            if not self.tree.is_file(path) or not self.tree.may_enter(path):
                if is_data_name(name):
                    self.skipped.add(path)
            elif is_data_name(name):
                yield self.found(path)
            elif self.tree.could_hold_ticks(path):
                self.skipped.add(path)

    def by_template(self, template: str) -> Iterator[FoundFile]:
        """The files that fit a pattern with placeholders.

        A pattern that ends at a folder takes the files in it.

        A file is skipped if its name fits but for a tail, as that of a second part or a second copy does.
        """
        check_template(template)
        for tail in ("", "/*"):
            for path, _, partitions in self.by_glob(re.sub(r"\*+", "*", PLACE.sub("*", template) + "*" + tail)):
                name = self._name(path)
                if (facts := read_name(template, name.rpartition("/")[0] if tail else name)) is not None:
                    yield FoundFile(path, name, partitions | facts)
                elif not tail and fits_but_for_tail(template, name) and self.tree.could_hold_ticks(path):
                    self.skipped.add(path)

    def note_left_out(self, found: list[FoundFile]) -> None:
        """Note each skipped file on the found one whose path is most like it, so that a batch gets its day right."""
        paths = [each.path.parts for each in found]
        for path in sorted(self.skipped - {each.path for each in found}):
            at = bisect(paths, path.parts)
            neighbours = found[max(at - 1, 0) : at + 1]
            facts = max(neighbours, key=lambda each: _shared_start(str(each.path), str(path))).facts
            facts["left_out"] = facts.get("left_out", "") + self._name(path) + "\n"

    def _name(self, path: PurePath) -> str:
        return path.relative_to(self.folder).as_posix()


def _shared_start(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
