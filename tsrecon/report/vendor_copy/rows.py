"""The rows behind a finding, fetched afresh from one vendor's own ticks."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from tsrecon.checks.outcome import Finding
from tsrecon.engine.kernels import Array
from tsrecon.matching.listings import skew_series
from tsrecon.settings import Settings
from tsrecon.stamps import status
from tsrecon.tape import Tape
from tsrecon.tape.rows import Batch, Listing, tick_rows

if TYPE_CHECKING:
    import polars as pl

_CELLS = ("raw_timestamp", "event_key", "price", "size")
_MEASURES = ("late_ns", "early_ns", "latency_ns", "silence_ns", "first_missing", "missing")
_SHORT_NAME = 3
"""A vendor's name of up to this length is hidden only where it is a whole word."""


class OwnRows:
    """One vendor's rows. A file goes by its name or, where that may give another vendor away, by a number."""

    def __init__(self, tape: Tape, vendor: str, settings: Settings) -> None:
        self._tape, self._vendor, self._settings = tape, vendor, settings
        self._is_own_lane = tape.lanes_of(vendor)
        self._others = {*tape.vendors, *settings.part.absent} - {vendor}
        own = {
            position: "" if "vendor" in each.plan.roles else each.plan.name
            for position, each in enumerate(tape.inputs)
            if vendor in each.vendors
        }
        self._files = np.full(len(tape.inputs), "", object)
        self._files[list(own)] = self._file_names(list(own.values()))

    def _file_names(self, paths: list[str]) -> list[str]:
        """What each file is called. Folders are the user's own, so they are shown only to tell files apart."""
        names = [path.rpartition("/")[2] for path in paths]
        names = names if len(set(names)) == len(set(paths)) else paths
        revealing = {word for other in self._others for word in _words(other)} - _words(self._vendor)
        hidden = [
            *(word for word in revealing if len(word) > _SHORT_NAME),
            *(each.casefold() for each in self._others if len(each) > _SHORT_NAME),
        ]

        def is_safe(name: str) -> bool:
            return bool(name) and not revealing & _words(name) and not any(each in name.casefold() for each in hidden)

        counts = Counter(names)
        return [name if counts[name] == 1 and is_safe(name) else f"file {nth}" for nth, name in enumerate(names, 1)]

    @cached_property
    def hashes(self) -> dict[str, str | None]:
        """Each file's SHA-256 by its name, or None if it may hold another vendor's rows, or is no file."""
        inputs = self._tape.inputs
        shared = {each.plan.table.source.sha256 for each in inputs if each.vendors != (self._vendor,)}
        hashes = {}
        for name, each in zip(self._files.tolist(), inputs, strict=True):
            sha256 = each.plan.table.source.sha256
            is_mixed = sha256 in shared or "vendor" in each.plan.roles or bool(self._settings.part.where)
            hashes[name] = None if is_mixed else sha256
        return {name: sha256 for name, sha256 in hashes.items() if name}

    def behind(self, finding: Finding) -> Listing:
        """The rows of a finding, with nothing in them that is another vendor's."""
        assert finding.rows
        listing = finding.rows()
        if "status" in listing.empty:
            return replace(listing, describe=partial(self._rejected, listing))
        if finding.code == "missing_events":
            return replace(listing, describe=self._missing)

        def batches() -> Iterator[Batch]:
            return map(self._own_part, listing.batches())

        count = sum(len(batch["ref"]) for batch in batches())
        return Listing(count, batches, self._ticks, self._own_part(listing.empty))

    def _is_own(self, refs: Array) -> Array:
        return self._is_own_lane[self._tape.take("lanes", refs)]

    def _own_part(self, batch: Batch) -> Batch:
        """This vendor's ticks in a batch. Where a row has two vendors', its skew becomes own minus other."""
        if "ref_a" in batch:
            is_a = self._is_own(batch["ref_a"])
            refs, skews = np.where(is_a, batch["ref_a"], batch["ref_b"]), batch["skew_ns"]
            batch = {"ref": refs, "skew_ns": np.where(is_a, -skews, skews)}
        elif "cause_ref" in batch:
            batch = {**batch, "ref": np.where(self._is_own(batch["ref"]), batch["ref"], batch["cause_ref"])}
        is_own = self._is_own(batch["ref"])
        return {name: batch[name][is_own] for name in ("ref", "skew_ns", *_MEASURES) if name in batch}

    def _ticks(self, batch: Batch) -> "pl.DataFrame":
        import polars as pl

        lanes = self._tape.take("lanes", batch["ref"])
        frame = tick_rows(self._tape, batch["ref"], ("line", "timestamp_utc", *_CELLS))
        return frame.select(
            self._file_column(self._tape.lanes.input[lanes]),
            "line",
            self._spellings.gather(lanes),
            "timestamp_utc",
            *(self._unless_named(frame[name]) for name in _CELLS),
            *([skew_series(batch["skew_ns"])] if "skew_ns" in batch else []),
            *(pl.Series(name, batch[name]) for name in _MEASURES if name in batch),
        )

    def _missing(self, batch: Batch) -> "pl.DataFrame":
        """Rows for events that this vendor lacks: only the second, its own symbol, and an id if that is a number."""
        import polars as pl

        tape, symbols = self._tape, self._tape.lanes.symbol
        own_lanes = np.flatnonzero(self._is_own_lane)
        spelt = dict(zip(symbols.codes[own_lanes].tolist(), self._spellings.gather(own_lanes), strict=True))
        by_code = pl.Series("symbol", [spelt.get(code) for code in range(len(symbols.names))], pl.String)
        has_keys = any(each.plan.key for each in tape.inputs_of(self._vendor))
        return tick_rows(tape, batch["ref"], ("timestamp_utc", "event_key")).select(
            by_code.gather(symbols.codes[tape.take("lanes", batch["ref"])]),
            second_utc=pl.col("timestamp_utc").str.head(len("2025-03-11T14:40:11")) + "Z",
            event_key=pl.when(pl.col("event_key").str.contains(r"^[0-9]+$") & has_keys).then("event_key"),
        )

    def _rejected(self, listing: Listing, batch: Batch) -> "pl.DataFrame":
        """Rejected rows. A value is shown only if the whole file is this vendor's, as it could be anyone's."""
        import polars as pl

        inputs = np.array([block.input for each in self._tape.inputs for block in each.blocks], np.int64)
        files = self._file_column(inputs[batch["block"]])
        is_own = files.is_in([name for name, sha256 in self.hashes.items() if sha256]).to_numpy()
        is_shown = pl.Series(is_own & ~status.is_malformed(batch["status"]))
        frame = listing.describe(batch)
        value = pl.when(is_shown).then(self._unless_named(frame["value"]))
        return frame.select(files, "line", raw_timestamp=value, reason="reason")

    def _file_column(self, inputs: Array) -> "pl.Series":
        import polars as pl

        return pl.Series("file", self._files.tolist(), pl.String).gather(inputs)

    @cached_property
    def _spellings(self) -> "pl.Series":
        """By lane, the symbol as the vendor's own rows write it. One from a setting or a file's name is not theirs."""
        import polars as pl

        lanes = self._tape.lanes
        has_column = np.array(["symbol" in each.plan.roles for each in self._tape.inputs])
        written = pl.Series("symbol", lanes.raw_symbol.names, pl.String).gather(lanes.raw_symbol.codes)
        return self._unless_named(written.set(pl.Series(~(self._is_own_lane & has_column[lanes.input])), None))

    def _unless_named(self, cells: "pl.Series") -> "pl.Series":
        """The cells, less any that hold another vendor's name, as a reseller's may."""
        patterns = [
            rf"\b{_escaped(name)}\b" if len(name) <= _SHORT_NAME else _escaped(name)
            for name in sorted(self._others)
            if name
        ]
        if not patterns:
            return cells
        return cells.set(cells.str.contains(f"(?i){'|'.join(patterns)}").fill_null(False), None)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.casefold()))


def _escaped(name: str) -> str:
    return re.sub(r"[^0-9A-Za-z]", lambda found: f"\\u{{{ord(found[0]):X}}}", name)
