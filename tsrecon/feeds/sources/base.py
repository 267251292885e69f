"""What the rest of the project may ask of an input, whatever kind it is."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path, PurePath
from typing import BinaryIO

from tsrecon.engine.kernels import Array
from tsrecon.engine.once import computed_once
from tsrecon.errors import TsreconError

_HASHED_BYTES = 16 * 2**20
"""At a time. After each piece the hashing waits its turn at the interpreter, which a busy thread keeps for 5 ms."""


@dataclass(frozen=True, eq=False)
class Source(ABC):
    """One input. `name` is what reports show.

    `facts` are the `symbol`, `date`, `venue`, `market` and `dataset` that its path gives, and as `left_out` the files
    beside it that were skipped, one to a line. `layouts` fixes the layout of each of its tables, by name, as when
    a saved run is read again.

    Frames and `Tick` records are Python objects, with no bytes to hash or to store. All else is a `ByteSource`.
    """

    name: str
    _: KW_ONLY
    vendor: str | None = None
    facts: Mapping[str, str] = field(default_factory=dict)
    layouts: Mapping[str, str] = field(default_factory=dict)

    @property
    @abstractmethod
    def identity(self) -> Hashable:
        """Equal for two sources that are the same file or the same object, under whatever names."""

    @property
    def content_key(self) -> Hashable:
        """Equal for two sources only if they hold the same ticks now, so that one reading can serve for both."""
        return self.sha256 or self

    @property
    def local_path(self) -> Path | None:
        """The user's own file on this machine, if the source is one."""
        return None

    @property
    def location(self) -> PurePath | None:
        """The source's whole path, on this machine or in a bucket, for what the names of its folders say."""
        return None

    @property
    def is_recomputed(self) -> bool:
        """Whether it comes from a saved run. Its reading was accepted once, so no question added since may stop it."""
        return bool(self.layouts)

    @property
    def size(self) -> int | None:
        """The count of its bytes, if it has any."""
        return None

    @property
    def listed_size(self) -> int | None:
        """The size as it is stored, which is known without fetching the source."""
        return self.size

    @property
    def sha256(self) -> str | None:
        """The hash of the source's bytes as they were given, if it has any."""
        return None

    def open(self) -> BinaryIO:
        """Open the bytes as a seekable file. Every call gives the same bytes, or raises."""
        raise TsreconError(f"{self.name} is a frame or records, so it has no bytes to read. Give it as a file.")


class ByteSource(Source):
    """A source whose format is recognised from its bytes, which can be read as often as they are needed."""

    @abstractmethod
    def open(self) -> BinaryIO: ...

    @abstractmethod
    def view(self, offset: int, size: int) -> Array:
        """Some of its bytes, without a copy. Do not write to them."""

    def piece(self, offset: int, size: int) -> Array:
        """Some of the source's bytes, for a pass over all of them. Do not write to them."""
        return self.view(offset, size)

    @property
    def copies_pieces(self) -> bool:
        """Whether `piece` gives a copy, which stays the same whatever becomes of the source."""
        return False

    @property
    def is_in_memory(self) -> bool:
        """True of an upload. It need not be spooled again, and gets tighter limits on what it may expand to."""
        return False

    @computed_once
    def size(self) -> int:
        with self.open() as file:
            return file.seek(0, os.SEEK_END)

    @computed_once
    def sha256(self) -> str:
        digest = hashlib.sha256()
        for offset in range(0, self.size, _HASHED_BYTES):
            digest.update(self.piece(offset, min(self.size - offset, _HASHED_BYTES)).data)
        return digest.hexdigest()
