"""Exclude the rows of a table that its type column calls heartbeats or other messages of the connection.

JSON messages are sorted by their labels before they become rows, in `formats.json_kinds`, with the same words.
"""

from collections.abc import Callable, Collection

import numpy as np

from tsrecon.engine.dictionary import Dictionary
from tsrecon.engine.kernels import Array
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.formats.table import Chunk
from tsrecon.feeds.kinds import is_heartbeat, is_session_message
from tsrecon.feeds.parse.decimals import NO_NUMBER, PLACES_BITS
from tsrecon.feeds.plan import Plan
from tsrecon.stamps import status


def mark_session_messages(plan: Plan, chunk: Chunk, statuses: Array, amounts: Collection[Array]) -> None:
    """Give such rows the status `NO_TICK`. `amounts` are the chunk's packed prices and sizes.

    A row with an amount other than zero stays a tick, whatever it is called. So does one with an event key, such as the
    `ack` of an order, unless it is a heartbeat.
    """
    if not plan.type_columns:
        return
    # A heartbeat may lack its stamp, or the fields after its type. Any other damage is still reported.
    rows = np.flatnonzero(status.is_candidate(statuses) | (statuses == status.TOO_FEW_FIELDS))
    for packed in amounts:
        own = packed[rows]
        rows = rows[(own == NO_NUMBER) | (own >> PLACES_BITS == 0)]
    if not len(rows):
        return
    cells = chunk.cells([*plan.type_columns, *plan.key[:1]], rows)
    is_keyless = cells.pop().is_in([""]) if plan.key else True
    for types in cells:
        is_no_tick = _where(is_heartbeat, types) | (_where(is_session_message, types) & is_keyless)
        statuses[rows[is_no_tick]] = status.NO_TICK


def _where(test: Callable[[str], bool], cells: Cells) -> Array:
    """A mask of the cells that pass a test, which is called once for each distinct text."""
    codes, first_rows = Dictionary().encode(cells.hashes())
    return np.array(list(map(test, cells.take(first_rows).texts())), bool)[codes]
