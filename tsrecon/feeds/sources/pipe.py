"""Standard input, a named pipe, or a shell's `<(command)`."""

import os
import shutil
import sys
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import BinaryIO

from tsrecon.errors import FeedError
from tsrecon.feeds.sources.copied import CopiedSource

_BLOCK_BYTES = 2**20


@dataclass(frozen=True, eq=False)
class PipeSource(CopiedSource):
    """A pipe, or standard input with no `path`. Its end does not show whether its writer finished or died."""

    path: Path | None = None

    @property
    def local_path(self) -> Path:
        """Standard input may be redirected from a file, which no output may then replace."""
        return self.path or Path("/dev/stdin")

    @property
    def identity(self) -> Hashable:
        return os.path.realpath(self.local_path)

    @property
    def location(self) -> PurePath:
        return Path(os.path.abspath(self.local_path))

    def write_to(self, file: BinaryIO) -> None:
        with self._opened() as pipe:
            shutil.copyfileobj(pipe, file, _BLOCK_BYTES)

    def _opened(self) -> BinaryIO:
        if self.path is None and (sys.stdin is None or sys.stdin.isatty()):
            raise FeedError(self.name, "nothing is piped in. Pipe the ticks into the command, or name a file.")
        try:
            return open(self.path or os.dup(sys.stdin.fileno()), "rb", buffering=0)
        except OSError as error:
            raise FeedError(self.name, f"the pipe cannot be opened ({error.strerror or error}).") from error
