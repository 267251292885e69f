"""Ask for the symbol column of a file that lists one instrument and then another, far below its first rows."""

from collections.abc import Sequence

import numpy as np

from tsrecon.feeds.parse.chunk_stamps import ChunkStamps
from tsrecon.feeds.plan import Plan
from tsrecon.feeds.plan.symbol_column import may_be_symbol, symbol_question
from tsrecon.stamps import status

_ROWS_EITHER_SIDE = 10


def ask_about_restarts(plan: Plan, chunk_stamps: Sequence[ChunkStamps]) -> None:
    """Raise if time falls furthest just where a column that is not used goes from one word to another."""
    free = sorted(set(range(len(plan.table.columns))) - plan.used_columns)
    before: tuple[ChunkStamps, int] | None = None
    for stamps in chunk_stamps if free else ():
        rows = np.flatnonzero(status.is_accepted(stamps.statuses()))
        if not len(rows):
            continue
        ns = stamps.ns.read() if len(rows) == len(stamps.ns) else stamps.ns.read()[rows]
        gaps_ns = np.diff(ns, prepend=ns[0] if before is None else before[1])
        fall = int(gaps_ns.argmin())
        if gaps_ns[fall] < 0 and 2 * np.count_nonzero(gaps_ns < 0) < len(rows):
            if fall or before is None:
                earlier = stamps.chunk.cells(free, rows[max(fall - _ROWS_EITHER_SIDE, 0) : fall])
            else:
                earlier = before[0].chunk.cells(free, np.arange(len(before[0].ns))[-_ROWS_EITHER_SIDE:])
            later = stamps.chunk.cells(free, rows[fall : fall + _ROWS_EITHER_SIDE])
            changes = zip(free, earlier, later, strict=True)
            if choices := [plan.table.columns[at] for at, old, new in changes if _changes(old.texts(), new.texts())]:
                raise symbol_question(plan.name, choices, stamps.place(rows[fall], [plan.clock.column])[0])
        before = stamps, int(ns[-1])


def _changes(earlier: list[str], later: list[str]) -> bool:
    words = {*earlier, *later}
    is_steady = min(len(earlier), len(later)) == _ROWS_EITHER_SIDE and len(set(earlier)) == len(set(later)) == 1
    return is_steady and len(words) == 2 and all(map(may_be_symbol, words))
