"""The zone that a row states for itself: by name at the end of its stamp, or in a column."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tsrecon.engine.dictionary import Dictionary
from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.errors import FeedError
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.parse.chunk_stamps import ChunkStamps
from tsrecon.feeds.plan import Clock, Plan
from tsrecon.stamps import forms
from tsrecon.stamps.spelled import zone_name_start
from tsrecon.stamps.zones import states_zone


def stated_zones(plan: Plan, clock: Clock, stamps: ChunkStamps, positions: Array) -> Iterator[tuple[str, Array]]:
    """Each zone that these rows state, with the positions of its rows. Rows that state none have the empty name."""
    if stamps.remarks & forms.NAMES_ZONE:
        names = _names_in_stamps(stamps.cells(clock.column, positions))
    elif clock.zone_column is not None:
        names = stamps.cells(clock.zone_column, positions)
    else:
        yield "", positions
        return
    codes, first_rows = Dictionary().encode(names.hashes())
    for code, text in enumerate(names.take(first_rows).texts()):
        name = text.removesuffix("]")
        if name and not states_zone(name):
            line, _ = stamps.place(positions[first_rows[code]], [clock.column])
            raise FeedError(plan.name, f"{name[:80]!r} is not a time zone. Use a name such as America/New_York.", line)
        yield name, positions[codes == code]


def _names_in_stamps(cells: Cells) -> Cells:
    starts = np.empty(len(cells), np.int32)
    _find_names(*cells.spans, starts)
    return replace(cells, starts=starts)


@kernel
def _find_names(count: int, data: Array, starts: Array, ends: Array, name_starts: Array) -> None:
    for row in range(count):
        name_starts[row] = zone_name_start(data, at(starts, row), at(ends, row))
