"""Give each lane its canonical symbol: the user's map first, then the built-in tables, then changes of symbol.

The tables read a spelling once for the whole run, so vendors that write it alike stay together whatever their names.
Only the user's map, or venue columns that name different kinds of market, can part them.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array
from tsrecon.errors import SettingError
from tsrecon.feeds.plan import Plan
from tsrecon.settings.breaks import Break
from tsrecon.settings.reference import EVERY_VENDOR, Alias
from tsrecon.symbology.renames import Renames
from tsrecon.symbology.symbols import anywhere, exchange_of, on_exchange, us_exchange
from tsrecon.symbology.tables import SPOT_LAYOUTS


@dataclass(frozen=True)
class RawNames:
    """What the files say, by lane. `layout` is as `layout_exchanges` gives it. `lowest_ns` is None until it is read."""

    vendor: Categorical
    symbol: Categorical
    venue: Categorical
    layout: Categorical
    lowest_ns: Array | None = None


def layout_exchanges(plans: Sequence[Plan], inputs: Array) -> Categorical:
    """For lanes of these inputs, the exchange that the file's layout belongs to, or ''."""
    keys = [(plan.layout, len(plan.table.columns)) for plan in plans]
    return Categorical(inputs, tuple(SPOT_LAYOUTS.get(key) or SPOT_LAYOUTS.get((key[0], None), "") for key in keys))


class Naming:
    """`symbol` is each lane's canonical symbol, and `is_renamed` says whether a change of symbol gave it."""

    def __init__(
        self,
        written: RawNames,
        symbol_map: Sequence[Alias],
        breaks: Sequence[Break],
        joined: Iterable[tuple[str, str]] = (),
    ) -> None:
        """`joined` are the canonical symbols that matching has taken as others, each with that other."""
        self._written, self._joined = written, dict(joined)
        self._raw_codes = written.symbol.code_of
        self._readings, by_venue = _read_spellings(written)
        self._preferred = self._preferred_names(symbol_map)
        self._targets = {alias.canonical for alias in symbol_map}
        self._mapped = defaultdict[str, set[str]](set)
        for alias in symbol_map:
            self._mapped[alias.raw].add(alias.canonical)
        changes = [each for each in breaks if each.kind == "symbol_change"]
        self._renames = Renames((self._spelling(each.subject), self._spelling(each.to), each.at_ns) for each in changes)
        self.symbol = self._old_symbol = written.symbol
        self.is_renamed = np.zeros(len(written.symbol.codes), bool)
        if self._readings or by_venue or symbol_map:
            self.symbol = self._old_symbol = self._named(symbol_map, by_venue)
        if changes:
            self._rename()
        self._codes = self.symbol.code_of

    def _named(self, symbol_map: Sequence[Alias], by_venue: dict[int, str]) -> Categorical:
        written = self._written
        names = np.array(written.symbol.names, object)
        for raw in self._readings.keys() | filter(self._raw_codes.__contains__, self._preferred):
            names[self._raw_codes[raw]] = self._by_tables(raw)
        names = names[written.symbol.codes]
        for lane, name in by_venue.items():
            names[lane] = self._preferred.get(name, name)
        for lane, name in mapped_lanes(written.vendor, written.symbol, symbol_map):
            names[lane] = name
        return Categorical.of(names.tolist())

    def _rename(self) -> None:
        names, lowest_ns = self.symbol.texts(np.arange(len(self.is_renamed))), self._written.lowest_ns
        for lane in np.flatnonzero([name in self._renames for name in names]).tolist():
            name = self._renames.latest(names[lane], None if lowest_ns is None else int(lowest_ns[lane]))
            self.is_renamed[lane], names[lane] = name != names[lane], name
        self.symbol = Categorical.of(names.tolist())

    def canonical(self, name: str) -> str:
        """The canonical form of a symbol that a user wrote in any spelling."""
        unjoined = self._unjoined(name)
        return self._joined.get(unjoined, unjoined)

    def _unjoined(self, name: str) -> str:
        if name in self._codes:
            return name
        if name in self._raw_codes:
            first, last = (self.symbol.names[code] for code in self._meanings[:, self._raw_codes[name]])
            if first != last:
                raise SettingError(
                    f"{name} stands for both {first} and {last} in these feeds. Name the one that is meant."
                )
            return first
        return self._renames.latest(self._spelling(name))

    def code(self, name: str) -> int | None:
        return self._codes.get(self.canonical(name))

    def renamed_from(self, name: str) -> Array:
        """A mask of the lanes that bore this name until a change of symbol."""
        return self.is_renamed & (self._old_symbol.codes == self._old_symbol.code_of.get(self._spelling(name), -1))

    def lanes_named(self, names: Iterable[str]) -> Array:
        """A mask of the lanes of these symbols, however they are written."""
        names = set(names)
        is_spelled_so = np.isin(
            self._written.symbol.codes, [self._raw_codes[name] for name in names if name in self._raw_codes]
        )
        others = (self.code(name) for name in names if name in self._codes or name not in self._raw_codes)
        return np.isin(
            self.symbol.codes, [*self.symbol.codes[is_spelled_so], *(code for code in others if code is not None)]
        )

    @cached_property
    def _meanings(self) -> Array:
        """For each spelling, the lowest and the highest code of the symbols that it stands for."""
        meanings = np.repeat(np.array([[len(self._codes)], [0]], np.int32), len(self._raw_codes), axis=1)
        np.minimum.at(meanings[0], self._written.symbol.codes, self.symbol.codes)
        np.maximum.at(meanings[1], self._written.symbol.codes, self.symbol.codes)
        return meanings

    def _preferred_names(self, symbol_map: Sequence[Alias]) -> dict[str, str]:
        """Where the map's canonical symbol is a spelling that the tables know, its other spellings follow it."""
        targets = defaultdict[str, set[str]](set)
        for alias in symbol_map:
            if alias.raw != alias.canonical:
                targets[self._reading(alias.canonical)].add(alias.canonical)
        return {name: min(wanted) for name, wanted in targets.items() if len(wanted) == 1}

    def _reading(self, name: str) -> str:
        if name in self._raw_codes:
            return self._readings.get(name, name)
        return symbol.to_canonical() if (symbol := anywhere(name)) else name

    def _by_tables(self, name: str) -> str:
        reading = self._reading(name)
        return self._preferred.get(reading, name if name in self._targets else reading)

    def _spelling(self, name: str) -> str:
        mapped = self._mapped.get(name, ())
        return min(mapped) if len(mapped) == 1 and name not in self._targets else self._by_tables(name)


def mapped_lanes(vendor: Categorical, raw: Categorical, aliases: Sequence[Alias]) -> Iterable[tuple[int, str]]:
    """The lanes that a map names, each with its canonical text. A vendor's own row comes before one for all."""
    table = {(alias.vendor.casefold(), alias.raw): alias.canonical for alias in aliases}
    spellings = {alias.raw for alias in aliases}
    is_listed = np.array([name in spellings for name in raw.names], bool) if aliases else np.zeros(len(raw.names), bool)
    for lane in np.flatnonzero(is_listed[raw.codes]).tolist():
        text = raw.names[raw.codes[lane]]
        if name := table.get((vendor.names[vendor.codes[lane]].casefold(), text), table.get((EVERY_VENDOR, text))):
            yield lane, name


def _read_spellings(written: RawNames) -> tuple[dict[str, str], dict[int, str]]:
    """The canonical form of each spelling that the tables change, and of each lane whose own venue settles it."""
    raws = written.symbol.names
    readings = {raw: symbol.to_canonical() for raw in raws if (symbol := anywhere(raw))}
    _keep_listings_apart(readings, written)
    by_layout, by_vendor, by_venue = (
        _on_exchanges(each, written.symbol) for each in (written.layout, written.vendor, written.venue)
    )
    for by_lane in (by_layout | by_vendor, by_venue):
        votes = defaultdict[str, set[str]](set)
        for lane, name in by_lane.items():
            votes[raws[written.symbol.codes[lane]]].add(name)
        readings |= {raw: min(names) for raw, names in votes.items() if len(names) == 1}
    return {raw: name for raw, name in readings.items() if raw != name}, by_venue


def _on_exchanges(exchange: Categorical, symbol: Categorical) -> dict[int, str]:
    # A US venue adds nothing to a spelling: its tickers are canonical as they are.
    tables = [table if (table := exchange_of(name)) != "us" else "" for name in exchange.names]
    lanes = np.flatnonzero(np.array(list(map(bool, tables)), bool)[exchange.codes]).tolist()
    found = ((lane, on_exchange(tables[exchange.codes[lane]], symbol.names[symbol.codes[lane]])) for lane in lanes)
    return {lane: each.to_canonical() for lane, each in found if each}


def _keep_listings_apart(readings: dict[str, str], written: RawNames) -> None:
    """Keep one US exchange's ticks, such as `IBM.N`, apart from the ticker if the run has another exchange's too."""
    listed = {raw: exchange for raw in readings if (exchange := us_exchange(raw))}
    if not listed:
        return
    tickers = {readings[raw] for raw in listed}
    exchanges, by_vendor = defaultdict[str, set[str]](set), defaultdict[tuple[int, str], set[str]](set)
    for vendor, code in zip(written.vendor.codes.tolist(), written.symbol.codes.tolist(), strict=True):
        raw = written.symbol.names[code]
        if (ticker := readings.get(raw, raw)) in tickers:
            by_vendor[vendor, ticker].add(listed.get(raw, ""))
    for raw, exchange in listed.items():
        exchanges[readings[raw]].add(exchange)
    parted = {ticker for ticker, found in exchanges.items() if len(found) > 1}
    parted |= {ticker for (_, ticker), found in by_vendor.items() if len(found) > 1}
    for raw in listed:
        if readings[raw] in parted:
            del readings[raw]
