"""Write an output whole or not at all, and never over an input."""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from tsrecon.errors import SettingError, TsreconError
from tsrecon.report import TimestampReconciliationReport

_OPEN_FILES = Path("/proc/self/fd")
TABLE_SUFFIXES = (".csv", ".parquet")
REPORT_SUFFIXES = (".html", ".pdf", ".xlsx", ".json", ".zip")


def check_path(path: Path, suffixes: Iterable[str]) -> None:
    """Refuse, before any long work, a path that could not be written."""
    if path.suffix.lower() not in suffixes:
        raise SettingError(f"{path}: the name must end in {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise SettingError(f"{path}: there is no folder {path.parent}.")
    if path.is_dir():
        raise SettingError(f"{path} is a folder. Name a file.")
    if not os.access(path.parent, os.W_OK):
        raise SettingError(f"{path}: the folder {path.parent} may not be written to.")


def check_table_path(path: Path) -> None:
    check_path(path, TABLE_SUFFIXES)


def refuse_overwriting(report: TimestampReconciliationReport, paths: Iterable[Path | None]) -> None:
    local_paths = [source.local_path for source in report.tape.sources]
    layouts = [feed.layout for feed in (report.settings.feed, *report.settings.feeds.values()) if feed.layout]
    inputs = [each for each in local_paths if each]
    refuse_replacing(paths, [*inputs, *map(Path, layouts), *report.settings.files])


def refuse_replacing(paths: Iterable[Path | None], read: Iterable[Path]) -> None:
    """Refuse an output that is one of the files that are `read`, by whatever name or link."""
    existing = [each for each in read if os.path.exists(each)]
    for path in paths:
        if path and path.exists() and any(map(path.samefile, existing)):
            raise SettingError(f"{path} is one of the inputs. Write to another file.")


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of any earlier one only once it is whole.

    Until then it has no name (`O_TMPFILE`), so a killed process leaves nothing. Where the system cannot do that it is a
    hidden `.part`, which the next write of the same output removes.
    """
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        _remove_abandoned(path)
        unnamed = _unnamed_file(path.parent)
        with unnamed or partial.open("wb") as file:
            yield file
            if unnamed:
                file.flush()
                _give_name(file, partial)
        partial.replace(path)
    except OSError as error:
        raise TsreconError(f"{path} cannot be written ({error.strerror or error}).") from error
    finally:
        partial.unlink(missing_ok=True)


def _unnamed_file(folder: Path) -> BinaryIO | None:
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with suppress(OSError):
            handle = os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
            return open(_OPEN_FILES / str(handle), "wb", opener=lambda *_: handle)
    return None


def _give_name(file: BinaryIO, path: Path) -> None:
    path.unlink(missing_ok=True)
    open_files = os.open(_OPEN_FILES, os.O_RDONLY)
    try:
        os.link(str(file.fileno()), path, src_dir_fd=open_files)
    finally:
        os.close(open_files)


def _remove_abandoned(path: Path) -> None:
    for partial in path.parent.glob(f".{glob.escape(path.name)}.*.part"):
        process = partial.name.split(".")[-2]
        with suppress(OSError):
            if process.isdecimal() and not _is_running(int(process)):
                partial.unlink()


def _is_running(process: int) -> bool:
    """Whether a process exists. Always False on Windows, where a file that is open cannot be removed anyway."""
    if os.name == "posix":
        with suppress(ProcessLookupError, OverflowError):
            os.kill(process, 0)
            return True
    return False
