"""The symbols and venue codes whose canonical name differs from what a vendor wrote."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from tsrecon.engine.categorical import Categorical
from tsrecon.tape import Tape
from tsrecon.tape.run import Run


@dataclass(frozen=True)
class MappedName:
    vendor: str
    raw: str
    canonical: str
    ticks: int


def mapped_symbols(run: Run) -> tuple[MappedName, ...]:
    return _mapped(run.tape, run.tape.lanes.raw_symbol, run.tape.lanes.symbol)


def mapped_venues(run: Run) -> tuple[MappedName, ...]:
    return _mapped(run.tape, run.tape.lanes.raw_venue, run.tape.lanes.venue)


def _mapped(tape: Tape, raw: Categorical, canonical: Categorical) -> tuple[MappedName, ...]:
    """The names that were changed, in order of canonical name."""
    if raw is canonical:
        return ()
    lanes = np.flatnonzero(tape.lanes.ticks)
    lanes = lanes[raw.texts(lanes) != canonical.texts(lanes)]
    ticks = Counter[tuple[str, str, str]]()
    names = zip(canonical.texts(lanes), tape.lanes.vendor.texts(lanes), raw.texts(lanes), strict=True)
    for name, count in zip(names, tape.lanes.ticks[lanes].tolist(), strict=True):
        ticks[name] += count
    return tuple(
        MappedName(vendor=vendor, raw=spelling, canonical=name, ticks=count)
        for (name, vendor, spelling), count in sorted(ticks.items())
    )
