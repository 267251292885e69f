"""Whole columns for a long table of ticks, as Polars series.

`rows.tick_rows` gives the same values for a page of rows. Here each column is read once, in the order of the blocks,
and is put into the table's order by one gather.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np
import polars as pl
import pyarrow as pa

from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array, at, inlined, kernel, unsigned
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.plan import Plan
from tsrecon.tape import Block, Tape

_DAY_NS = 86_400 * 10**9
_UTC_TEMPLATE = np.frombuffer(b"0000-00-00T00:00:00.000000000Z", np.uint8)
_UTC_BYTES, _DATE_BYTES = len(_UTC_TEMPLATE), len("0000-00-00")
_QUOTE, _SPACE, _LAST_ASCII, _ZERO = ord('"'), ord(" "), 127, ord("0")


class TickColumns:
    """The ticks with these references, in the order given or else by time and then by reference."""

    def __init__(self, tape: Tape, refs: Array, *, by_time: bool = False) -> None:
        self._tape, self._located = tape, list(tape.locate(refs))
        if by_time:
            self._order = np.argsort(self._in_block_order(_stamps), kind="stable")
        else:
            self._order = np.empty(len(refs), np.int64)
            self._order[_joined([places for _, _, places in self._located])] = np.arange(len(refs))

    def values(self, of_block: Callable[[Block, Array], Array]) -> Array:
        """`of_block` gives the values of the ticks at some positions of a block."""
        return self._in_block_order(of_block)[self._order]

    def _in_block_order(self, of_block: Callable[[Block, Array], Array]) -> Array:
        return _joined([of_block(block, positions) for block, positions, _ in self._located])

    def refs(self) -> Array:
        return self.values(lambda block, positions: positions.astype(np.int64) + block.start)

    def stamps_ns(self) -> Array:
        return self.values(_stamps).astype(np.int64, copy=False)

    def lines(self) -> Array:
        def of_block(block: Block, positions: Array) -> Array:
            return block.chunk.lines(block.chunk_rows(positions)).astype(np.int64) + block.first_line

        return self.values(of_block)

    @cached_property
    def lanes(self) -> Array:
        return self.values(lambda block, positions: block.lanes.take(positions)).astype(np.int64)

    def names(self, by_lane: Categorical) -> pl.Series:
        return names_at(by_lane.names, by_lane.codes[self.lanes])

    def files(self) -> pl.Series:
        return self.names(Categorical(self._tape.lanes.input, tuple(each.plan.name for each in self._tape.inputs)))

    def texts(self, roles: Sequence[str]) -> dict[str, pl.Series]:
        """As the files write them, and null where that is nothing. A role is one of a plan's, or `event_key`."""
        parts = {role: [pl.Series(dtype=pl.String)] for role in roles}
        for position, group in groupby(self._located, lambda each: each[0].input):
            plan, located = self._tape.inputs[position].plan, list(group)
            wanted = sorted({column for role in roles for column in _columns_of(plan, role)})
            cells = [block.cells(wanted, positions) for block, positions, _ in located if wanted]
            series = dict(zip(wanted, map(text_series, zip(*cells, strict=True)), strict=True))
            count = sum(len(positions) for _, positions, _ in located)
            for role in roles:
                parts[role].append(_as_one([series[column] for column in _columns_of(plan, role)], count))
        return {role: self._in_order(pl.concat(each)) for role, each in parts.items()}

    def _in_order(self, column: pl.Series) -> pl.Series:
        return column.clear(len(column)) if column.null_count() == len(column) else column.rechunk().gather(self._order)


def _stamps(block: Block, positions: Array) -> Array:
    return block.ns.take(positions)


def _joined(parts: Sequence[Array]) -> Array:
    return np.concatenate(parts) if parts else np.zeros(0, np.int64)


def _columns_of(plan: Plan, role: str) -> Sequence[int]:
    if role == "event_key":
        return plan.key
    return [plan.roles[role]] if role in plan.roles else []


def _as_one(columns: Sequence[pl.Series], count: int) -> pl.Series:
    """A key of several columns has a plus between them."""
    if len(columns) == 1:
        return columns[0]
    if not columns:
        return pl.Series(dtype=pl.String).clear(count)
    return pl.select(pl.concat_str([pl.lit(each).fill_null("") for each in columns], separator="+")).to_series()


def names_at(names: Sequence[str | None], codes: Array) -> pl.Series:
    return pl.Series(names, dtype=pl.String).gather(codes.astype(np.int64, copy=False))


def text_series(pieces: Sequence[Cells]) -> pl.Series:
    """One column from its pieces, with null for an empty cell."""
    return pl.concat(map(_text_series, pieces))


def _text_series(cells: Cells) -> pl.Series:
    """Plain ASCII is copied straight into Arrow's form. Other text must first be decoded and unquoted."""
    count, data, starts, ends = cells.spans
    offsets = np.zeros(count + 1, np.int64)
    np.cumsum(ends - starts, out=offsets[1:])
    text = np.empty(offsets[-1], np.uint8)
    if not _copy_plain(count, data, starts, ends, text):
        return cells.series().replace("", None)
    is_filled = ends > starts
    return _from_buffers(offsets, text, None if is_filled.all() else np.packbits(is_filled, bitorder="little"))


def _from_buffers(offsets: Array, text: Array, validity: Array | None = None) -> pl.Series:
    buffers = [None if each is None else pa.py_buffer(each) for each in (validity, offsets, text)]
    return pl.Series(pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers))


@kernel
def _copy_plain(count: int, data: Array, starts: Array, ends: Array, text: Array) -> bool:
    """Return whether every byte is printable ASCII other than a quote."""
    size, is_plain = 0, True
    for row in range(count):
        for i in range(at(starts, row), at(ends, row)):
            byte = at(data, i)
            is_plain &= (byte >= _SPACE) & (byte < _LAST_ASCII) & (byte != _QUOTE)
            text[unsigned(size)] = byte
            size += 1
    return is_plain


def utc_series(stamps_ns: Array) -> pl.Series:
    """As ISO text with nine digits of the second. It is quickest for stamps in order, whose date seldom changes."""
    days = stamps_ns // _DAY_NS
    is_new_day = np.diff(days, prepend=days[:1] - 1) != 0
    dates = np.datetime_as_string(days[is_new_day].astype("datetime64[D]")).astype(f"S{_DATE_BYTES}")
    templates = np.tile(_UTC_TEMPLATE, (len(dates), 1))
    templates[:, :_DATE_BYTES] = dates.view(np.uint8).reshape(-1, _DATE_BYTES)
    text = np.repeat(templates, np.diff(np.flatnonzero(is_new_day), append=len(days)), axis=0).ravel()
    _write_times(len(stamps_ns), stamps_ns % _DAY_NS, text)
    return _from_buffers(np.arange(len(stamps_ns) + 1, dtype=np.int64) * _UTC_BYTES, text)


@kernel
def _write_times(count: int, times_of_day_ns: Array, text: Array) -> None:
    for row in range(count):
        ns, start = at(times_of_day_ns, row), row * _UTC_BYTES + _DATE_BYTES + 1
        seconds = ns // 10**9
        _write_digits(text, start, 2, seconds // 3600)
        _write_digits(text, start + 3, 2, seconds // 60 % 60)
        _write_digits(text, start + 6, 2, seconds % 60)
        _write_digits(text, start + 9, 9, ns % 10**9)


@inlined
def _write_digits(text: Array, start: int, width: int, value: int) -> None:
    for place in range(width):
        text[unsigned(start + width - 1 - place)] = _ZERO + value % 10
        value //= 10
