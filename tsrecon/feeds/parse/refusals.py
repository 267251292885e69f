"""What stops the audit once a whole table has been parsed."""

import re
import unicodedata

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.errors import FeedError, NotStatedError, TsreconError
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.parse.chunk_stamps import ChunkStamps
from tsrecon.feeds.parse.scanning import ParsedChunk
from tsrecon.feeds.plan import Plan
from tsrecon.messages import embed
from tsrecon.stamps import status

_COUNT_OF_DAYS = re.compile(r"[3-6]\d{4}[.,]\d+")
"""As a spreadsheet holds the years from 1982 to 2091."""
_IDS_IN_MEMORY = 20_000_000
_DAYS_CURE = (
    " If it is a spreadsheet's count of days, which cannot hold a stamp exactly, format the column as "
    "yyyy-mm-dd hh:mm:ss.000 and save it again."
)


def refuse_other_header(plan: Plan, chunk_stamps: list[ChunkStamps]) -> None:
    for stamps in chunk_stamps:
        if stamps.tally[status.OTHER_HEADER]:
            line, _ = stamps.place(int(np.argmax(stamps.statuses() == status.OTHER_HEADER)), [plan.clock.column])
            problem = "a second header has other columns, or another order. Save each part as a file of its own."
            raise FeedError(plan.name, problem, line)


def refuse_unusable(plan: Plan, chunk_stamps: list[ChunkStamps], tally: Array) -> None:
    if (status.is_stamp.count(tally) or tally[status.REPLAY]) and not (
        plan.is_strict and status.is_rejected.count(tally)
    ):
        return
    for stamps in chunk_stamps:
        if status.is_rejected.count(stamps.tally):
            found = stamps.statuses()
            position = int(np.argmax(status.is_rejected(found)))
            line, value = stamps.place(position, [plan.clock.column])
            problem = f"{value[:80]!r} cannot be read: {embed(status.REASONS[found[position]])}."
            if odd := next((char for char in value if not char.isascii()), None):
                problem += f" It holds the character {unicodedata.name(odd, repr(odd))}; export plain digits."
            if _COUNT_OF_DAYS.fullmatch(value):
                problem += _DAYS_CURE
            if plan.is_strict:
                raise TsreconError(f"Tick {stamps.place(position, [plan.roles['tick_id']])[1]!r}: {problem}")
            if found[position] == status.NO_UNIT_FITS:
                raise NotStatedError(plan.name, f"no row is usable. {problem}", line, option="unit")
            raise FeedError(plan.name, f"no row is usable. {problem}", line)
    problem = (
        "has no data rows"
        if not (tally[status.NO_CLOCK] or plan.clock.optional)
        else "has no stamp on the chosen clock"
    )
    raise FeedError(plan.name, f"the file {problem}.")


def refuse_duplicate_ids(plan: Plan, chunks: list[ParsedChunk]) -> None:
    """Look for equal hashes, a share of them at a time, then compare the texts behind them."""
    empty = Cells.of([""]).hashes()[0]
    shares = 1 + sum(len(parsed.stamps.ns) for parsed in chunks) // _IDS_IN_MEMORY

    def hashes(parsed: ParsedChunk) -> tuple[Array, Array]:
        """A chunk's hashed ids, and a mask of those that are a tick's."""
        assert parsed.tick_ids is not None
        values = parsed.tick_ids.read()
        return values, (values != empty) & status.is_candidate(parsed.stamps.statuses())

    for share in range(shares):
        found = np.sort(
            np.concatenate(
                [ids[used & (ids % shares == share)] if shares > 1 else ids[used] for ids, used in map(hashes, chunks)]
            )
        )
        if not len(twice := found[1:][found[1:] == found[:-1]]):
            continue
        first_line: dict[str, int] = {}
        for parsed in chunks:
            ids, used = hashes(parsed)
            for position in np.flatnonzero(used & np.isin(ids, twice[:100])).tolist():
                line, text = parsed.stamps.place(position, [plan.roles["tick_id"]])
                if first_line.setdefault(text, line) != line:
                    places = f"{'records' if plan.is_strict else 'lines'} {first_line[text]} and {line}"
                    raise FeedError(plan.name, f"duplicate tick_id {text!r} in {places}. Give each tick its own id.")
