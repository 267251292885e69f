"""Sort the files that are given with a pack: its inputs, the files that its settings came from, and strangers."""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from tsrecon.errors import TsreconError
from tsrecon.export.pack.replay import ReplaySpec
from tsrecon.feeds.sources import Source
from tsrecon.settings.market import MarketSettings
from tsrecon.settings.reference import Upload

_MAX_TABLE_BYTES = 64 * 2**20
_TABLES = [name for name, (_, option) in MarketSettings.options().items() if option.is_path]


@dataclass
class GivenFiles:
    """The given files, sorted. One that is not among the `inputs` has a sentence in one of the other lists."""

    inputs: list[Source] = field(default_factory=list)
    fits: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def sort_given(replay_spec: ReplaySpec, files: Sequence[Source]) -> GivenFiles:
    """Sort the files by their content. A name only shows which input a changed file was meant to be."""
    wanted = {each.sha256 for each in replay_spec.sources}
    by_name = {PurePosixPath(each.name).name: each for each in replay_spec.sources}
    given = GivenFiles()
    for file in files:
        if file.sha256 in wanted:
            given.inputs.append(file)
        elif recorded := by_name.get(PurePosixPath(file.name).name):
            hashes = f"its SHA-256 is {file.sha256}, and not {recorded.sha256}"
            given.faults.append(f"{file.name} differs from the recorded input: {hashes}.")
        else:
            _sort_other(replay_spec, file, given)
    return given


def _sort_other(replay_spec: ReplaySpec, file: Source, given: GivenFiles) -> None:
    content = b""
    if (file.size or 0) <= _MAX_TABLE_BYTES:
        with file.open() as opened:
            content = opened.read(_MAX_TABLE_BYTES)
    if setting := _setting_that_holds(replay_spec, Upload(file.name, content)):
        given.fits.append(f"The pack's {setting.replace('_', ' ')} setting holds every row of {file.name}.")
    elif PurePosixPath(file.name).suffix.lower() == ".toml" and _is_toml(content):
        given.skipped.append(f"{file.name}, which is no input. The pack holds its own settings and layouts.")
    else:
        given.faults.append(f"{file.name} is no input of this pack: its SHA-256 is {file.sha256}.")


def _setting_that_holds(replay_spec: ReplaySpec, file: Upload) -> str | None:
    """The setting that has every row of this file. One setting may have been read from several files."""
    for name in _TABLES:
        with suppress(TsreconError):
            rows = getattr(MarketSettings().updated({name: file}), name)
            recorded = getattr(replay_spec.parsed_settings().market, name)
            if rows and set(map(repr, rows)) <= set(map(repr, recorded)):
                return name
    return None


def _is_toml(content: bytes) -> bool:
    try:
        return bool(tomllib.loads(content.decode("utf-8-sig")))
    except ValueError:
        return False
