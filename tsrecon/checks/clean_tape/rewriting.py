"""Turn normalized ticks into the clean tape: drop, adjust and emit ticks, and give each its lineage.

Prices and sizes are exact decimal text, in Parquet too, so that no reader turns them into floats unasked.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl

from tsrecon.checks.clean_tape import lineage
from tsrecon.checks.clean_tape.breaks import split_factors
from tsrecon.checks.clean_tape.flags import ADJUSTED, DROPPED, RENAMED, naming_of, tick_flags
from tsrecon.checks.clean_tape.lineage import Lineage
from tsrecon.checks.exact_amounts import scaled
from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.errors import FeedError
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.column_names import PRICE_ROLES
from tsrecon.feeds.parse.decimals import COMMA, NULL_AMOUNT, Amounts, amounts_of, plain_number
from tsrecon.settings import Settings
from tsrecon.settings.breaks import Break
from tsrecon.stamps.text import counted
from tsrecon.tape.columns import TickColumns, fields_of, names_at
from tsrecon.tape.rows import tick_place
from tsrecon.tape.run import Run

_MINUS, _POINT, _ZERO, _NINE = b"-.09"
_WORKING_COLUMNS = ("row", "factor", "synthetic")
_STEPS = ("/renamed", "/split", "/fork", "/unreadable")
_ENDINGS = [
    "/normalized" + "".join(step for bit, step in enumerate(_STEPS) if done >> bit & 1)
    for done in range(2 ** len(_STEPS))
]
"""How a lineage ends, by a number that has one bit for each of the steps."""


class Cleaned(NamedTuple):
    """A window of the clean tape, and how many of its ticks have an amount that cannot be read.

    `rows` has, for each of its rows, the row of the normalized ticks that it comes from.
    """

    frame: pl.DataFrame
    rows: Array
    unreadable: int


def frames_of(windows: Iterable[Cleaned]) -> Iterator[pl.DataFrame]:
    """Each window's frame, and at the end one warning for all the amounts that could not be read."""
    unreadable = 0
    for window in windows:
        unreadable += window.unreadable
        yield window.frame
    if unreadable:
        warnings.warn(
            f"The clean tape has {counted(unreadable, 'tick')} whose price or size cannot be read. That value "
            "is left empty, and the tick's source ends in /unreadable.",
            stacklevel=2,
        )


class Cleaner:
    """Applies a run's asset rules and data breaks to windows of ticks, which must have been read with its `fields`.

    `_factors` has every ratio that a size is multiplied by and a price divided by. The first is 1.
    """

    def __init__(self, run: Run, settings: Settings) -> None:
        market, self._tape = settings.market, run.tape
        self.fields = fields_of(run.tape, (*run.tape.amount_columns, "source"))
        self._flags = tick_flags(run, settings)
        self._vendor_chains = [str(Lineage.of_source(vendor)) for vendor in self._tape.vendors]
        self._columns = {
            role: np.array([(amounts_of(each.plan, role) or Amounts())[1:] for each in self._tape.inputs])
            for role in self._tape.amount_columns
        }
        splits = defaultdict[int, list[Break]](list)
        for placed in self._flags.breaks:
            if placed.entry.kind == "split" and placed.code is not None:
                splits[placed.code].append(placed.entry)
        self._factors, self._splits = [Fraction(1)], {}
        for code, entries in splits.items():
            self._splits[code] = len(self._factors), np.array([each.at_ns for each in entries])
            self._factors += split_factors(entries)
        self._children = []
        for ref, position in self._flags.forks:
            names = run.once(naming_of, market.symbol_map, market.breaks)
            for child, ratio in self._flags.breaks[position].entry.children:
                self._children.append((ref, names.canonical(child), len(self._factors)))
                self._factors.append(ratio)

    def clean(self, ticks: TickColumns, normalized: pl.DataFrame) -> Cleaned:
        """The normalized ticks gain the tape's `amount_columns`, `source` and `synthetic`."""
        flags = ticks.values(self._flags.flags.__getitem__, np.uint8)
        factors = self._split_factors(normalized, ticks.lanes, flags)
        frame = normalized.hstack([ticks.text(role).alias(role) for role in (*self._columns, "source")])
        rows, is_synthetic = np.arange(len(frame)), np.zeros(len(frame), bool)
        lanes = ticks.lanes
        if self._children or (flags & DROPPED).any():
            frame = self._with_synthetic(frame.with_columns(row=rows, factor=factors).filter(flags & DROPPED == 0))
            rows, factors, is_synthetic = (frame.drop_in_place(name).to_numpy() for name in _WORKING_COLUMNS)
            lanes, flags = lanes[rows], np.where(is_synthetic, flags[rows] & RENAMED, flags[rows])
        is_unreadable = np.zeros(len(frame), bool)
        for role in self._columns:
            is_odd = ticks.cells_where(role, _is_not_plain_number)
            exact, unreadable = self._exact(frame[role], lanes, factors, is_odd.take(rows) if is_odd.any() else False)
            frame.replace_column(frame.get_column_index(role), exact)
            is_unreadable[unreadable] = True
        steps = (flags & RENAMED > 0, flags & ADJUSTED > 0, is_synthetic, is_unreadable)
        source = self._lineages(frame, lanes, steps)
        frame = frame.with_columns(source=source, synthetic=is_synthetic)
        return Cleaned(frame, rows, int(np.count_nonzero(is_unreadable)))

    def _split_factors(self, frame: pl.DataFrame, lanes: Array, flags: Array) -> Array:
        """Each tick's position in `_factors`."""
        factors, rows = np.zeros(len(frame), np.int32), np.flatnonzero(flags & ADJUSTED != 0)
        symbols, ns = self._tape.lanes.symbol.codes[lanes[rows]], frame["timestamp_ns"].to_numpy()[rows]
        for code, (first, times_ns) in self._splits.items():
            own = symbols == code
            factors[rows[own]] = first + len(times_ns) - times_ns.searchsorted(ns[own], "right")
        return factors

    def _with_synthetic(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A fork's ticks follow the tick that emits them. The frame gains the column `synthetic`."""
        frame = frame.with_columns(synthetic=False)
        schema = {"arrival_index": pl.Int64, "child": pl.String, "ratio": pl.Int32}
        children = pl.DataFrame(self._children, schema, orient="row")
        children = children.join(frame, "arrival_index", maintain_order="left").with_columns(
            tick_id=pl.format("{}/{}", "tick_id", "child"),
            symbol="child",
            factor="ratio",
            synthetic=True,
            **{name: pl.lit(None, pl.String) for name in ("event_key", *self._columns) if name != "size"},
        )
        if children.is_empty():
            return frame
        return pl.concat([frame, children.select(frame.columns)]).sort("row", maintain_order=True)

    def _exact(self, texts: pl.Series, lanes: Array, factors: Array, is_odd: Array | bool) -> tuple[pl.Series, Array]:
        """A role's amounts as exact decimals, and the rows of those that cannot be read.

        A plain number that needs no scaling stays as it is written. The others are worked out once for each value.
        """
        role, inputs = texts.name, self._tape.lanes.input
        places, marks, _ = self._columns[role].T
        is_changed = (factors != 0) | is_odd
        if (needs_parsing := (marks != COMMA) | (places != 0)).any():
            is_changed |= needs_parsing[inputs].take(lanes)
        if not len(rows := np.flatnonzero(is_changed)):
            return texts, rows
        places, marks, grouped = self._columns[role][inputs[lanes[rows]]].T
        values = pl.DataFrame(
            {"factor": factors[rows], "text": texts[rows], "places": places, "mark": marks, "grouped": grouped}
        ).with_columns(pl.col("text").replace(NULL_AMOUNT, None))

        def exact(factor: int, text: str, places: int, mark: int, grouped: int) -> str | None:
            amount, ratio = plain_number(text, Amounts(0, places, mark, bool(grouped))), self._factors[factor]
            scale = (1 / ratio if role in PRICE_ROLES else ratio) / 10**places
            return None if amount is None else f"{scaled(Decimal(amount), scale):f}"

        distinct = values.drop_nulls().unique()
        distinct = distinct.with_columns(exact=pl.Series([exact(*row) for row in distinct.rows()], dtype=pl.String))
        found = values.join(distinct, values.columns, "left", maintain_order="left")["exact"]
        is_unreadable = found.is_null() & values["text"].is_not_null()
        return texts.clone().scatter(rows, found), rows[is_unreadable.to_numpy()]

    def _lineages(self, frame: pl.DataFrame, lanes: Array, steps: Sequence[Array]) -> pl.Series:
        """Each tick's own chain, or else its vendor's token, and then those of `_STEPS` whose masks have the tick."""
        endings = np.zeros(len(frame), np.uint8)
        for bit, is_done in enumerate(steps):
            endings += is_done * np.uint8(1 << bit)
        of_vendors = [chain + ending for chain in self._vendor_chains for ending in _ENDINGS]
        lineages = names_at(of_vendors, self._tape.lanes.vendor.codes.take(lanes) * len(_ENDINGS) + endings)
        if frame["source"].null_count() == len(frame):
            return lineages  # A vendor's token leaves room for every step.
        lineages = (_own_chains(frame["source"]) + names_at(_ENDINGS, endings)).fill_null(lineages)
        for row in (lineages.str.len_bytes() > lineage.MAX_CHARACTERS).arg_true().head(1):
            file, line = tick_place(self._tape, frame["arrival_index"][row])
            problem = (
                f"its source would grow to {lineages[row][:120]!r}, over the {lineage.MAX_CHARACTERS} "
                "characters of a lineage, so no clean tape is written. Shorten the source column."
            )
            raise FeedError(file, problem, line)
        return lineages


def _own_chains(sources: pl.Series) -> pl.Series:
    """The chain in each tick's `source` column, or a token for other text there. It is null where there is none."""
    is_chain = sources.str.contains(f"^{lineage.CHAIN}$")
    is_chain &= sources.str.contains("/", literal=True) | (sources.str.len_bytes() <= lineage.MAX_TOKEN)
    tokens = {name: str(Lineage.of_source(name)) for name in sources.filter(~is_chain).unique()}
    return sources.replace(tokens) if tokens else sources


def _is_not_plain_number(cells: Cells) -> Array:
    """A plain number is empty or matches `-?(0|[1-9][0-9]*)([.][0-9]+)?`, and is not `NULL_AMOUNT`."""
    is_odd = np.empty(len(cells), bool)
    _mark_not_plain(*cells.spans, is_odd)
    return is_odd | cells.is_in([NULL_AMOUNT])


@kernel
def _mark_not_plain(count: int, data: Array, starts: Array, ends: Array, is_odd: Array) -> None:
    for row in range(count):
        start, end = at(starts, row), at(ends, row)
        if end - start > 1 and at(data, start) == _MINUS:
            start += 1
        points = others = 0
        for i in range(start, end):
            points += at(data, i) == _POINT
            others += (at(data, i) < _ZERO) | (at(data, i) > _NINE)
        is_odd[row] = start < end and (
            others > min(points, 1)
            or _POINT in (at(data, start), at(data, end - 1))
            or (at(data, start) == _ZERO and start + 1 < end and at(data, start + 1) != _POINT)
        )
