"""Counts in bins of time, as bars that can be selected."""

from collections.abc import Sequence

import numpy as np

from tsrecon.charts.axes import TimeBins
from tsrecon.charts.drill import period_in_words
from tsrecon.charts.model import Series
from tsrecon.charts.palette import FAULT
from tsrecon.engine.kernels import Array
from tsrecon.stamps.text import counted


def bars(name: str, colour: str, bins: TimeBins, counts: Array, noun: str, remarks: Sequence[str] = ()) -> Series:
    """A bar for each bin that is not empty. `remarks`, one for each bin, end the hover text. Faults are hatched."""
    filled = np.flatnonzero(counts).tolist()
    hover = [
        f"{counted(int(counts[at]), noun)} {period_in_words(*bins.bounds(at))}{remarks[at] if remarks else ''}"
        for at in filled
    ]
    x, picks = [at + 0.5 for at in filled], [bins.bounds(at) for at in filled]
    return Series(name, "bars", x, counts[filled].tolist(), colour, hover, width=1, marked=colour == FAULT, picks=picks)
