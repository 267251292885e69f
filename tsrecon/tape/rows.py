"""From ticks back to the rows that they came from, as Polars frames. Instants are exact: int64, and ISO text."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tsrecon.engine.kernels import SMALL_ROWS, Array, compiling
from tsrecon.errors import SettingError
from tsrecon.feeds.column_names import AMOUNT_ROLES
from tsrecon.feeds.secrets import masked
from tsrecon.stamps import status
from tsrecon.stamps.status import StatusSet
from tsrecon.tape import Block, Tape

if TYPE_CHECKING:
    import polars as pl

Batch = Mapping[str, Array]
ROW_COLUMNS = ("vendor_id", "symbol", "timestamp_utc", "raw_timestamp", "event_key", "file", "line")
_TEXT_COLUMNS = frozenset(("event_key", "raw_timestamp", *AMOUNT_ROLES))
_BATCH_ROWS = 1_000_000
_PAGE_ROWS = 500
"""So few rows are made sooner than their kernels could be compiled."""
_REASONS = status.REASONS | status.EXCLUSIONS
_has_no_fields = StatusSet(*status.is_malformed.members, *status.is_unchecked.members)


@dataclass(frozen=True)
class Listing:
    """A table of any length, made only when it is asked for.

    `batches` yields its rows as a few integer columns, and `describe` turns one such batch into what the user sees.
    `empty` is a batch of no rows.
    """

    count: int
    batches: Callable[[], Iterable[Batch]]
    describe: Callable[[Batch], "pl.DataFrame"]
    empty: Batch

    def frames(self, limit: int | None = None) -> Iterator["pl.DataFrame"]:
        """The rows in order, in at least one frame."""
        left = self.count if limit is None else min(limit, self.count)
        waiting, size, is_first = [self.empty], 0, True
        for batch in self.batches() if left else ():
            waiting.append({name: column[:left] for name, column in batch.items()})
            taken = len(next(iter(waiting[-1].values())))
            size, left = size + taken, left - taken
            if size >= _BATCH_ROWS:
                yield self.describe(joined_batches(waiting))
                waiting, size, is_first = [self.empty], 0, False
            if not left:
                break
        if size or is_first:
            yield self.describe(joined_batches(waiting))

    def frame(self, limit: int | None = None) -> "pl.DataFrame":
        import polars as pl

        return pl.concat(self.frames(limit), how="vertical_relaxed")


def joined_batches(batches: list[Batch]) -> Batch:
    filled = [batch for batch in batches if len(next(iter(batch.values())))] or batches[:1]
    return {name: np.concatenate([batch[name] for batch in filled]) for name in batches[0]}


def no_rows(*names: str) -> Batch:
    return {name: np.zeros(0, np.int64) for name in names}


def tick_listing(tape: Tape, count: int, batches: Callable[[], Iterable[Batch]], *extra: str) -> Listing:
    """List ticks by their rows. Each batch has their references as `ref`, and the `extra` columns to show."""

    def describe(batch: Batch) -> "pl.DataFrame":
        import polars as pl

        return tick_rows(tape, batch["ref"]).with_columns(pl.Series(name, batch[name]) for name in extra)

    return Listing(count, batches, describe, no_rows("ref", *extra))


def tick_rows(tape: Tape, refs: Array, columns: Iterable[str] = ROW_COLUMNS) -> "pl.DataFrame":
    """Some ticks, in the order given.

    The columns on offer are `ROW_COLUMNS`, `timestamp_ns`, `arrival_index` and the amounts. The raw stamp, the key and
    the amounts are as the file writes them, or null where it has none.
    """
    import polars as pl

    from tsrecon.tape.columns import TickColumns, fields_of
    from tsrecon.tape.formatting import utc_series

    columns = list(columns)
    with compiling((tape.ticks > SMALL_ROWS and len(refs) > _PAGE_ROWS) or None):
        ticks = TickColumns(tape, tape.locate(refs), fields_of(tape, _TEXT_COLUMNS.intersection(columns)))
        makers: dict[str, Callable[[], pl.Series | Array]] = {
            "vendor_id": lambda: ticks.names(tape.lanes.vendor),
            "symbol": lambda: ticks.names(tape.lanes.symbol),
            "timestamp_ns": ticks.stamps_ns,
            "timestamp_utc": lambda: utc_series(ticks.stamps_ns()),
            "file": ticks.files,
            "line": ticks.lines,
            "arrival_index": ticks.refs,
        }
        return pl.DataFrame({name: ticks.text(name) if name in _TEXT_COLUMNS else makers[name]() for name in columns})


def tick_place(tape: Tape, ref: int) -> tuple[str, int]:
    """One tick's file and line."""
    block, positions, _ = next(tape.locate(np.array([ref])))
    return tape.inputs[block.input].plan.name, int(lines_of(block, positions)[0])


def tick_on_line(tape: Tape, vendor: str, line: int, file: str | None = None) -> int:
    """The reference of a vendor's first tick on a line. `file` is needed only if the vendor has several."""
    inputs = [each for each in tape.inputs_of(vendor) if file in (None, each.plan.name)]
    if len(inputs) != 1:
        names = ", ".join(each.plan.name for each in tape.inputs_of(vendor))
        raise SettingError(f"Name one of {vendor}'s files: {names}.")
    for block in reversed([block for block in inputs[0].blocks if len(block) and block.first_line <= line]):
        is_wanted = (lines_of(block, np.arange(len(block))) == line) & tape.lanes_of(vendor)[block.lanes.read()]
        if is_wanted.any():
            return block.start + int(is_wanted.argmax())
    raise SettingError(f"{inputs[0].plan.name}, line {line}: {vendor} has no tick there.")


def tick_text(tape: Tape, ref: int) -> str:
    """One tick's whole row, as its file has it."""
    block, positions, _ = next(tape.locate(np.array([ref])))
    return block.chunk.row_text(int(block.chunk_rows(positions)[0]))


def lines_of(block: Block, positions: Array) -> Array:
    """The line of its file that each of these ticks starts on."""
    return block.chunk.lines(block.chunk_rows(positions)).astype(np.int64, copy=False) + block.first_line


def _left_out(tape: Tape, vendor: str | None, among: StatusSet) -> Iterator[tuple[int, Block, Array]]:
    blocks = (block for each in tape.inputs for block in each.blocks)
    for position, block in enumerate(blocks):
        rows = block.left_out.read()
        _, statuses, lanes = rows.T
        wanted = among(statuses)
        if vendor is not None:
            wanted &= tape.lanes.vendor.codes[lanes] == tape.vendors.index(vendor)
        if wanted.any():
            yield position, block, rows[wanted]


def first_rejected_rows(
    tape: Tape, limit: int, vendor: str | None = None, *, among: StatusSet = status.is_rejected
) -> list[dict[str, Any]]:
    """Up to `limit` rejected rows. The `value` is the stamp, or the whole of a row that is ragged or not understood."""
    found: list[dict[str, Any]] = []
    for _, block, rows in _left_out(tape, vendor, among):
        plan = tape.inputs[block.input].plan
        positions, statuses, _ = rows[: limit - len(found)].T.copy()
        values = block.chunk.cells([plan.clock.column], positions)[0].texts()
        for row, line, value, row_status in zip(positions, block.chunk.lines(positions), values, statuses, strict=True):
            shown = block.chunk.row_text(int(row)) if _has_no_fields(row_status) else value
            found.append(
                {
                    "file": plan.name,
                    "line": int(line) + block.first_line,
                    "value": masked(shown[:1000])[:200],
                    "reason": _REASONS[row_status],
                }
            )
        if len(found) >= limit:
            break
    return found


def rejected_listing(tape: Tape, vendor: str | None = None, *, among: StatusSet = status.is_rejected) -> Listing:
    """The rejected rows, or those `among` other statuses, each with its file, line, stamp, reason and fields."""
    blocks = [block for each in tape.inputs for block in each.blocks]

    def batches() -> Iterator[Batch]:
        for position, _, rows in _left_out(tape, vendor, among):
            positions, statuses, _ = rows.T.copy()
            yield {"block": np.full(len(rows), position), "row": positions, "status": statuses}

    def describe(batch: Batch) -> "pl.DataFrame":
        import polars as pl

        schema = {"file": pl.String, "line": pl.Int64, "value": pl.String, "reason": pl.String, "row": pl.String}
        parts = [pl.DataFrame(schema=schema)]
        for position in np.unique(batch["block"]).tolist():
            block, chosen = blocks[position], batch["block"] == position
            plan, rows = tape.inputs[block.input].plan, batch["row"][chosen]
            fields = [cells.series() for cells in block.chunk.cells(range(len(plan.table.columns)), rows)]
            joined = pl.select(pl.concat_str([pl.lit(field) for field in fields], separator=",")).to_series()
            # A malformed row's fields do not fit the columns, so joining them would pad or truncate it.
            malformed = np.flatnonzero(_has_no_fields(batch["status"][chosen]))
            as_written = [block.chunk.row_text(row) for row in rows[malformed].tolist()]
            parts.append(
                pl.select(
                    file=pl.lit(plan.name),
                    line=pl.Series(block.chunk.lines(rows), dtype=pl.Int64) + block.first_line,
                    value=fields[plan.clock.column],
                    reason=pl.Series(batch["status"][chosen]).replace_strict(_REASONS),
                    row=joined.scatter(malformed, as_written) if len(malformed) else joined,
                )
            )
        return pl.concat(parts)

    count = sum(len(rows) for _, _, rows in _left_out(tape, vendor, among))
    return Listing(count, batches, describe, no_rows("block", "row", "status"))
