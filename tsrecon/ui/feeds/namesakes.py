"""Uploads whose name is already taken: which earlier file one replaces, or what to call it if both are kept."""

import re
from collections.abc import Sequence
from itertools import count

from tsrecon.feeds.sources import MemorySource, Source
from tsrecon.ui.feeds.previews import FeedFile

COPY_NUMBER = re.compile(r" \(\d+\)$")
"""What ends the name of a second upload under one name."""


def free_name(upload: Source, sources: Sequence[Source]) -> str:
    """The upload's name, with a number added if a file with other content has it."""
    contents = {source.name: source.local_path or source.sha256 for source in sources}
    names = (upload.name if nth == 1 else f"{upload.name} ({nth})" for nth in count(1))
    return next(name for name in names if contents.get(name, upload.sha256) == upload.sha256)


def has_name(source: Source, upload: Source) -> bool:
    """Whether a file has the upload's name, apart from any folder or copy number."""
    return f"/{COPY_NUMBER.sub('', source.name)}".endswith(f"/{upload.name}")


def replaceable(files: Sequence[FeedFile], uploads: Sequence[Source]) -> list[FeedFile]:
    """The files that these uploads may replace: all but those that they repeat unchanged."""
    again = {(upload.name, upload.sha256) for upload in uploads}
    return [file for file in files if file.source.local_path or (file.source.name, file.source.sha256) not in again]


def replaced_by(upload: Source, files: Sequence[FeedFile]) -> FeedFile | None:
    """The file that an upload replaces: the only one of its name or, of several, the broken or truncated one."""
    named = list({file.source.identity: file for file in files if has_name(file.source, upload)}.values())
    if len(named) > 1:
        named = [file for file in named if file.is_broken or _is_start_of(file.source, upload)]
    return named[0] if len(named) == 1 else None


def _is_start_of(part: Source, whole: Source) -> bool:
    return isinstance(part, MemorySource) and isinstance(whole, MemorySource) and whole.data.startswith(part.data)
