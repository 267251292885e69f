"""Turn normalized ticks into the clean tape: drop, adjust and emit ticks, and give each its lineage.

Prices and sizes are exact decimal text, in Parquet too, so that no reader turns them into floats unasked.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from operator import or_

import numpy as np
import polars as pl

from tsrecon.checks.clean_tape import lineage
from tsrecon.checks.clean_tape.breaks import split_factors
from tsrecon.checks.clean_tape.flags import ADJUSTED, DROPPED, RENAMED, naming_of, tick_flags
from tsrecon.checks.clean_tape.lineage import Lineage
from tsrecon.checks.exact_amounts import scaled
from tsrecon.engine.kernels import Array
from tsrecon.engine.workers import in_order
from tsrecon.errors import FeedError
from tsrecon.feeds.column_names import PRICE_ROLES
from tsrecon.feeds.parse.decimals import COMMA, NULL_AMOUNT, Amounts, amounts_of, plain_number
from tsrecon.settings import Settings
from tsrecon.settings.breaks import Break
from tsrecon.stamps.text import counted
from tsrecon.tape.columns import TickColumns, names_at
from tsrecon.tape.rows import tick_place
from tsrecon.tape.run import Run

_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?$"
_STEPS = ("/renamed", "/split", "/fork", "/unreadable")
_ENDINGS = [
    "/normalized" + "".join(step for bit, step in enumerate(_STEPS) if done >> bit & 1)
    for done in range(2 ** len(_STEPS))
]
"""How a lineage ends, by a number that has one bit for each of the steps."""


def cleaned(run: Run, settings: Settings, ticks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """`ticks` are normalized, with the tape's `amount_columns`. Each frame gains `source` and `synthetic`."""
    unreadable = 0
    for frame, count in in_order(_Cleaner(run, settings).clean, ticks):
        unreadable += count
        yield frame
    if unreadable:
        warnings.warn(
            f"The clean tape has {counted(unreadable, 'tick')} whose price or size cannot be read. That value "
            "is left empty, and the tick's source ends in /unreadable.",
            stacklevel=2,
        )


class _Cleaner:
    """`_factors` has every ratio that a size is multiplied by and a price divided by. The first is 1."""

    def __init__(self, run: Run, settings: Settings) -> None:
        market, self._tape = settings.market, run.tape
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

    def clean(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, int]:
        """With the number of its ticks that have an amount which cannot be read."""
        columns = [*frame.columns, "source", "synthetic"]
        ticks = TickColumns(self._tape, frame["arrival_index"].to_numpy())
        flags = ticks.values(lambda block, positions: self._flags.flags[block].take(positions))
        frame = frame.with_columns(
            lane=ticks.lanes,
            factor=self._split_factors(frame, ticks.lanes, flags),
            flags=flags,
            own_chain=self._own_chains(ticks.texts(["source"])["source"]),
            synthetic=False,
        )
        if (flags & DROPPED).any():
            frame = frame.filter(flags & DROPPED == 0)
        frame = self._with_synthetic(frame)
        frame = frame.with_columns(_without_null_marks(frame[role]) for role in self._columns)
        amounts = {role: self._exact(frame, role) for role in self._columns}
        is_unreadable = reduce(or_, (exact.is_null() & frame[role].is_not_null() for role, exact in amounts.items()))
        frame = frame.with_columns(**amounts, source=self._lineages(frame, is_unreadable.to_numpy()))
        return frame.select(columns), int(is_unreadable.sum())

    def _split_factors(self, frame: pl.DataFrame, lanes: Array, flags: Array) -> Array:
        """Each tick's position in `_factors`."""
        factors, rows = np.zeros(len(frame), np.int64), np.flatnonzero(flags & ADJUSTED)
        symbols, ns = self._tape.lanes.symbol.codes[lanes[rows]], frame["timestamp_ns"].to_numpy()[rows]
        for code, (first, times_ns) in self._splits.items():
            own = symbols == code
            factors[rows[own]] = first + len(times_ns) - times_ns.searchsorted(ns[own], "right")
        return factors

    def _with_synthetic(self, frame: pl.DataFrame) -> pl.DataFrame:
        if not self._children:
            return frame
        schema = {"arrival_index": pl.Int64, "child": pl.String, "ratio": pl.Int64}
        children = pl.DataFrame(self._children, schema, orient="row").join(
            frame, "arrival_index", maintain_order="left"
        )
        children = children.with_columns(
            tick_id=pl.format("{}/{}", "tick_id", "child"),
            symbol="child",
            factor="ratio",
            synthetic=True,
            flags=pl.col("flags") & RENAMED,
            **{name: pl.lit(None, pl.String) for name in ("event_key", *self._columns) if name != "size"},
        )
        joined = pl.concat([frame, children.select(frame.columns)])
        return joined.sort("timestamp_ns", "arrival_index", maintain_order=True) if len(children) else frame

    def _exact(self, frame: pl.DataFrame, role: str) -> pl.Series:
        """Plain numbers stay as they are written. The others are worked out once for each distinct value."""
        texts, inputs = frame[role], self._tape.lanes.input[frame["lane"].to_numpy()]
        places, marks, _ = self._columns[role].T
        is_unchanged = ((marks == COMMA) & (places == 0))[inputs] & (frame["factor"].to_numpy() == 0)
        is_done = (texts.str.contains(_PLAIN_NUMBER) & pl.Series(is_unchanged)) | texts.is_null()
        if not len(rows := np.flatnonzero(~is_done.to_numpy())):
            return texts
        places, marks, grouped = self._columns[role][inputs[rows]].T
        values = frame.select("factor", text=role)[rows].with_columns(places=places, mark=marks, grouped=grouped)

        def exact(factor: int, text: str, places: int, mark: int, grouped: int) -> str | None:
            amount, ratio = plain_number(text, Amounts(0, places, mark, bool(grouped))), self._factors[factor]
            scale = (1 / ratio if role in PRICE_ROLES else ratio) / 10**places
            return None if amount is None else f"{scaled(Decimal(amount), scale):f}"

        distinct = values.unique()
        distinct = distinct.with_columns(
            exact=pl.Series([exact(*row) for row in distinct.iter_rows()], dtype=pl.String)
        )
        return texts.clone().scatter(
            rows, values.join(distinct, values.columns, "left", maintain_order="left")["exact"]
        )

    def _own_chains(self, sources: pl.Series) -> pl.Series:
        """The chain in a tick's `source` column, or a token for other text there. It is null where there is none."""
        if sources.null_count() == len(sources):
            return sources
        is_chain = sources.str.contains(f"^{lineage.CHAIN}$")
        is_chain &= sources.str.contains("/", literal=True) | (sources.str.len_bytes() <= lineage.MOST_TOKEN)
        tokens = {name: str(Lineage.of_source(name)) for name in sources.filter(~is_chain).unique()}
        return sources.replace(tokens) if tokens else sources

    def _lineages(self, frame: pl.DataFrame, is_unreadable: Array) -> pl.Series:
        """Each starts with the tick's own chain, or else with its vendor's token."""
        flags = frame["flags"].to_numpy()
        steps = (flags & RENAMED > 0, flags & ADJUSTED > 0, frame["synthetic"].to_numpy(), is_unreadable)
        endings = np.packbits(steps, axis=0, bitorder="little")[0]
        vendors = self._tape.lanes.vendor.codes[frame["lane"].to_numpy()].astype(np.int64)
        of_vendors = [chain + ending for chain in self._vendor_chains for ending in _ENDINGS]
        lineages = names_at(of_vendors, vendors * len(_ENDINGS) + endings)
        if frame["own_chain"].null_count() < len(frame):
            lineages = (frame["own_chain"] + names_at(_ENDINGS, endings)).fill_null(lineages)
        for row in (lineages.str.len_bytes() > lineage.MOST_CHARACTERS).arg_true().head(1):
            file, line = tick_place(self._tape, frame["arrival_index"][row])
            problem = (
                f"its source would grow to {lineages[row][:120]!r}, over the {lineage.MOST_CHARACTERS} "
                "characters of a lineage, so no clean tape is written. Shorten the source column."
            )
            raise FeedError(file, problem, line)
        return lineages


def _without_null_marks(amounts: pl.Series) -> pl.Series:
    return amounts.replace(NULL_AMOUNT, None) if (amounts == NULL_AMOUNT).any() else amounts
