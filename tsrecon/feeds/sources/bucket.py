"""Objects in S3 or Google Cloud Storage, through PyArrow's file systems.

Credentials, region and endpoint are found by those, in the environment. No object here holds any, so none can reach
a report, a store, a pack or a Dask scheduler.
"""

import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import PurePath, PurePosixPath
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from tsrecon.engine.workers import advance
from tsrecon.errors import FeedError, NoFileError, TsreconError
from tsrecon.feeds.sources.copied import CopiedSource
from tsrecon.feeds.sources.filenames import SNIFFED_BYTES, looks_like_ticks

if TYPE_CHECKING:
    from pyarrow.fs import FileInfo, FileSystem

BLOCK_BYTES = 16 * 2**20
"""One request. A connection that is cut costs no more than this."""
_GCS_PATIENCE = timedelta(seconds=60)
"""Left to itself, Google's client tries again for a quarter of an hour."""
_REQUESTER_PAYS = (
    "A bucket whose requester pays refuses sound credentials in the same way: copy from it with "
    "aws s3 cp --request-payer requester, and give the copy."
)
_ADDRESS = re.compile(r"(s3|gs)://([\w.-]+)(/.*)?", re.DOTALL)
_QUERY = re.compile(r"\?[\w-]+=")
_WILDCARD = re.compile(r"[*?\[]")


class ObjectVersion(NamedTuple):
    """The time is in whole seconds, since a listing may give it more finely than the object itself does."""

    size: int
    modified_s: int

    @classmethod
    def of(cls, info: "FileInfo") -> "ObjectVersion":
        return cls(size=info.size or 0, modified_s=(info.mtime_ns or 0) // 10**9)


class Bucket:
    """A `FileTree` whose paths are `/bucket/key`. It asks the store each question once."""

    def __init__(self, scheme: str, name: str) -> None:
        self.scheme, self.name = scheme, name
        self._entries: dict[PurePath, FileInfo] = {}
        self._listings: dict[tuple[PurePath, bool], list[PurePath]] = {}

    def __reduce__(self) -> tuple[type["Bucket"], tuple[str, str]]:
        """Another process connects with its own credentials."""
        return Bucket, (self.scheme, self.name)

    @cached_property
    def file_system(self) -> "FileSystem":
        from pyarrow import fs

        if self.scheme == "gs":
            return fs.GcsFileSystem(retry_time_limit=_GCS_PATIENCE)
        return fs.FileSystem.from_uri(f"s3://{self.name}")[0]

    def url(self, path: PurePath) -> str:
        return f"{self.scheme}://{_key(path)}"

    @contextmanager
    def asking(self, path: PurePath) -> Iterator["FileSystem"]:
        """The file system, with its errors put in words that name the object."""
        from pyarrow import ArrowException

        try:
            yield self.file_system
        except (OSError, ArrowException) as error:
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            fix = "Check the credentials, the address and the connection."
            if self.scheme == "s3" and "ACCESS_DENIED" in reason:
                fix = f"{fix} {_REQUESTER_PAYS}"
            raise FeedError(self.url(path), f"it cannot be read from the bucket ({reason}). {fix}") from error

    def version(self, path: PurePath) -> ObjectVersion:
        if not self.is_file(path):
            raise NoFileError(self.url(path), "there is no such object or folder. Check the bucket and the name.")
        return ObjectVersion.of(self._entry(path))

    def exists(self, path: PurePath) -> bool:
        return self.is_file(path) or self.is_folder(path)

    def is_file(self, path: PurePath) -> bool:
        return self._entry(path).is_file

    def is_folder(self, path: PurePath) -> bool:
        return self._entry(path).type.name == "Directory"

    def may_enter(self, path: PurePath) -> bool:
        return True

    def absolute(self, path: PurePath) -> PurePath:
        return path

    def could_hold_ticks(self, path: PurePath) -> bool:
        with self.asking(path) as file_system, file_system.open_input_file(_key(path)) as file:
            return looks_like_ticks(file.read(SNIFFED_BYTES))

    def glob(self, folder: PurePath, pattern: str, *, with_hidden: bool) -> Iterator[PurePath]:
        """The paths under a folder that fit a pattern.

        One level at a time, so that only the folders that the pattern enters are listed.
        """
        part, _, rest = pattern.partition("/")
        if part == "**":
            below = [path for path in self._listed(folder, recursive=True) if with_hidden or _is_visible(path, folder)]
            folders = [folder, *filter(self.is_folder, below)]
            found = folders if rest else below
        elif _WILDCARD.search(part):
            found = [path for path in self._listed(folder) if fnmatchcase(path.name, part)]
            found = [path for path in found if with_hidden or part.startswith(".") or _is_visible(path, folder)]
            found = list(filter(self.is_folder, found)) if rest else found
        else:
            found = [folder / part] if rest or self.exists(folder / part) else []
        for path in found:
            yield from self.glob(path, rest, with_hidden=with_hidden) if rest else [path]

    def _entry(self, path: PurePath) -> "FileInfo":
        if path not in self._entries:
            with self.asking(path) as file_system:
                self._entries[path] = file_system.get_file_info(_key(path))
        return self._entries[path]

    def _listed(self, folder: PurePath, *, recursive: bool = False) -> list[PurePath]:
        if (folder, recursive) not in self._listings:
            # PyArrow shows a folder at Google only if an object marks it, so they are all worked out from the keys.
            self._list(folder, recursive=recursive or self.scheme == "gs")
        return self._listings[folder, recursive]

    def _list(self, folder: PurePath, *, recursive: bool) -> None:
        from pyarrow.fs import FileInfo, FileSelector, FileType

        with self.asking(folder) as file_system:
            infos = file_system.get_file_info(FileSelector(_key(folder), allow_not_found=True, recursive=recursive))
        parents = {parent for info in infos for parent in PurePosixPath("/", info.path).parents}
        infos += [FileInfo(_key(each), FileType.Directory) for each in sorted(parents) if folder in each.parents]
        entries: dict[PurePath, FileInfo] = {}
        for info in infos:
            path: PurePath = PurePosixPath("/", info.path)
            _refuse_hidden_objects(self.url(folder), info, entries.get(path))
            # Some tools mark a folder with an empty object of the same name.
            if path != folder and (path not in entries or not info.is_file):
                entries[path] = info
        self._entries |= entries
        self._listings[folder, recursive] = list(entries)
        if recursive:
            children: dict[PurePath, list[PurePath]] = {folder: []}
            for path in entries:
                children.setdefault(path.parent, []).append(path)
            self._listings |= {(parent, False): paths for parent, paths in children.items()}


@dataclass(frozen=True, eq=False)
class BucketSource(CopiedSource):
    """One object, which must still be the `version` that was listed once it has been copied."""

    bucket: Bucket
    path: PurePath
    version: ObjectVersion

    @property
    def identity(self) -> Hashable:
        return self.bucket.url(self.path)

    @property
    def location(self) -> PurePath:
        return self.path

    @property
    def size(self) -> int:
        return self.fetch().size if self._may_be_unpacked else self.version.size

    @property
    def listed_size(self) -> int:
        return self.version.size

    def write_to(self, file: BinaryIO) -> None:
        for block in self._blocks():
            file.write(block)
        with self.bucket.asking(self.path) as file_system:
            version_now = ObjectVersion.of(file_system.get_file_info(_key(self.path)))
        is_whole = file.tell() >= self.version.size if self._may_be_unpacked else file.tell() == self.version.size
        if version_now != self.version or not is_whole:
            raise FeedError(self.bucket.url(self.path), "the object changed while it was read. Audit it again.")

    @property
    def _may_be_unpacked(self) -> bool:
        """Google unpacks an object that is stored with `Content-Encoding: gzip`, and then serves it only whole."""
        return self.bucket.scheme == "gs"

    def _blocks(self) -> Iterator[bytes]:
        with self.bucket.asking(self.path) as file_system:
            as_stream = partial(file_system.open_input_stream, compression=None)
            with (as_stream if self._may_be_unpacked else file_system.open_input_file)(_key(self.path)) as remote:
                done = 0
                while block := remote.read(BLOCK_BYTES):
                    done += len(block)
                    advance("Fetching", done / max(self.version.size, done))
                    yield block


def parse_address(url: str) -> tuple[Bucket, PurePath]:
    """The errors do not repeat the address, since it may hold a secret."""
    scheme = url.partition("://")[0]
    if scheme not in ("s3", "gs"):
        raise TsreconError(f"{scheme}:// addresses are not read. Give s3:// or gs://, or pipe a download in as -.")
    found = _ADDRESS.fullmatch(url)
    if not found or _QUERY.search(url):
        raise TsreconError(
            f"Write the address as {scheme}://BUCKET/PATH, with no wildcard in the bucket's name. "
            "Credentials, region and endpoint go in the environment, never in the address."
        )
    return Bucket(scheme, found[2]), PurePosixPath(f"/{found[2]}{found[3] or ''}")


def _refuse_hidden_objects(folder_url: str, info: "FileInfo", namesake: "FileInfo | None") -> None:
    """Refuse names that would hide objects from a search.

    A bucket allows names that no folder tree can hold, and the objects under them would be missed.
    """
    if "//" in info.path:
        raise FeedError(folder_url, f"a key under {info.path!r} has two slashes in a row. Rename that object.")
    if namesake and namesake.is_file != info.is_file and (namesake.size or info.size):
        raise FeedError(folder_url, f"{info.path!r} names both an object and a folder. Rename one.")


def _key(path: PurePath) -> str:
    return path.as_posix().removeprefix("/")


def _is_visible(path: PurePath, folder: PurePath) -> bool:
    return not any(part.startswith(".") for part in path.relative_to(folder).parts)
