"""The files that a path, a folder, a glob or a `{vendor}/{symbol}/{date}` pattern stands for."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tsrecon.errors import FeedError
from tsrecon.feeds.filenames import PLACE, check_template, is_data_name, read_name
from tsrecon.feeds.limits import MAX_FILES

Found = tuple[Path, str, dict[str, str]]
"""A file, its name for reports, and what a pattern read from its path."""


def find_files(text: str, root: Path | None = None) -> list[Found]:
    """In order of path. With a `root`, a relative path starts there, and no file outside it is taken."""
    path = Path(text) if root is None else root / text
    given = Path(text).parts
    wild = next((at for at, part in enumerate(given) if re.search(r"[*?\[]|\{\w+\}", part)), None)
    if wild is None or os.path.lexists(path):
        folder, rest = path, "**/*"
    else:
        folder, rest = Path(root or "", *given[:wild]), "/".join(given[wild:])
    if not _is_within(folder, root):
        raise FeedError(text, "this is outside the folder that the server offers.")
    if folder == path and not path.is_dir():
        return [(path, path.name or text, {})]
    if ".." in rest.split("/"):
        raise FeedError(text, "a pattern cannot go up a folder after a wildcard. Spell out that part.")
    matches = _matches(folder, rest) if "{" in rest else _globbed(folder, rest)
    found = list(islice((each for each in matches if _is_within(each[0], root)), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise FeedError(text, f"this is over {MAX_FILES:,} files. Audit one day at a time.")
    if not found:
        raise FeedError(text, "the folder holds no data file." if folder == path else "no file matches this pattern.")
    return sorted(found, key=lambda each: each[0].parts)


def _is_within(path: Path, root: Path | None) -> bool:
    return root is None or Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def _globbed(folder: Path, pattern: str) -> Iterator[Found]:
    for name in glob.iglob(pattern, root_dir=folder, recursive=True):
        if is_data_name(Path(name).as_posix()) and (folder / name).is_file():
            yield folder / name, Path(name).name, {}


def _matches(folder: Path, template: str) -> Iterator[Found]:
    """A pattern that ends at a folder takes the files in it."""
    check_template(template)
    for tail in ("", "/*"):
        for path, _, _ in _globbed(folder, re.sub(r"\*+", "*", PLACE.sub("*", template) + "*" + tail)):
            name = path.relative_to(folder).as_posix()
            if (facts := read_name(template, name.rpartition("/")[0] if tail else name)) is not None:
                yield path, name, facts
