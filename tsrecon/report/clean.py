"""The clean tape, as Polars frames in time order."""

from collections.abc import Iterator

import polars as pl

from tsrecon.checks.clean_tape.rewriting import Cleaner, frames_of
from tsrecon.report.frames import tick_windows
from tsrecon.settings import Settings
from tsrecon.tape.run import Run


def clean_frames(run: Run, settings: Settings) -> Iterator[pl.DataFrame]:
    cleaner = Cleaner(run, settings)
    yield from frames_of(tick_windows(run, settings, cleaner.clean, fields=cleaner.fields))
