"""How one table is to be read: which column plays which part. Columns are positions in the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.plan.clock import Clock

NO_KEY_IN_WORDS = "none, so events are matched by the venue's stamps, or by their prices and sizes"
# A plain `timestamp` is the receive time beside an exchange's clock, and the event time beside a receive clock.
_PATH_OF_AN_EVENT = ("event", None, "consolidator", "receive")


@dataclass(frozen=True)
class Key:
    """An id that a table offers. Ids of two different kinds, of `KEY_KINDS`, number different things."""

    columns: tuple[int, ...]
    kind: str | None = None
    scope: tuple[str, ...] = ()


@dataclass(frozen=True)
class KindColumn:
    """A column that gives each row's kind: by a word, in its `plain` spelling, or by a bit that marks a replay."""

    column: int
    kind_of_word: Mapping[str, str] = field(default_factory=dict)
    replay_bits: int = 0


@dataclass(frozen=True)
class Plan:
    """How one table is read. With `layout_text` (the layout's TOML) and `facts` (from the path), it is the same
    anywhere.

    - `roles`: the columns for symbol, vendor, the amounts and whatever else a layout's `[columns]` may name. With a
      `last_key` role, a row stands for all ids from its key to that one; with `key_count`, for that many up to its key.
    - `vendor`, `symbol`: for rows that do not name their own. `may_lack_symbol`: nothing so far has given a symbol.
    - `key`, `key_kind`, `key_scope`: the one of `keys` that this run uses. The scope may hold `venue` and `day`.
    - `kind`: that of rows for which no `kind_columns` give one. It is in `feeds.kinds`, a stream's own word, or empty.
    - `type_columns`: those that may call a row a heartbeat.
    - `corrections`: what each code in the `correction` column means.
    - `quotes_of`: whether quotes are each `venue`'s own or the whole `market`'s best, if that is known.
    - `trailers`: a row that starts with one of these words, and is no tick, is not data.
    - `guesses`: choices that the file left open and that could change the result, as sentences for the report.
    - `overrides`: the names of the settings that the user gave.
    - `venue_names`: common names for the vendor's own venue codes.
    - `keeps_clock`: the clock is not changed to suit another feed's.
    """

    table: SourceTable
    layout: str
    vendor: str
    clock: Clock
    clocks: tuple[Clock, ...]
    roles: Mapping[str, int] = field(default_factory=dict)
    symbol: str = ""
    venue: tuple[int, ...] = ()
    key: tuple[int, ...] = ()
    key_kind: str | None = None
    key_scope: tuple[str, ...] = ()
    keys: tuple[Key, ...] = ()
    corrections: Mapping[str, str] = field(default_factory=dict)
    quotes_of: str | None = None
    price_places: int = 0
    trailers: tuple[str, ...] = ("END", "Total", "TOTAL", "Totals", "```")
    guesses: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    layout_title: str = "Columns recognised by their names"
    layout_text: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)
    venue_names: Mapping[str, str] = field(default_factory=dict)
    keeps_clock: bool = False
    encoding: str | None = None
    kind: str = ""
    kind_columns: tuple[KindColumn, ...] = ()
    type_columns: tuple[int, ...] = ()
    may_lack_symbol: bool = False

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def is_strict(self) -> bool:
        """Whether the input is `Tick` records, which raise where a row would be rejected, and default to UTC."""
        return self.table.format == "records"

    @property
    def used_columns(self) -> set[int]:
        clocks = (column for clock in self.clocks for column in (*clock.columns, clock.zone_column))
        return {*self.roles.values(), *self.key, *self.venue, *(column for column in clocks if column is not None)}

    @property
    def left_out(self) -> list[str]:
        """What was skipped in or beside this table's file, though it could hold ticks."""
        return [*self.facts.get("left_out", "").splitlines(), *self.table.left_out]

    @property
    def cut_columns(self) -> list[str]:
        """The clock and key columns whose numbers a spreadsheet has cut short."""
        return [self.table.columns[column] for column in (self.clock.column, *self.key) if column in self.table.cut]

    @property
    def clock_pair(self) -> tuple[Clock, Clock] | None:
        """The event clock and the receive clock, if the table has both."""
        clocks = [self.clock, *(clock for clock in self.clocks if clock.column != self.clock.column)]
        first, last = (pick(clocks, key=lambda clock: _PATH_OF_AN_EVENT.index(clock.capture)) for pick in (min, max))
        return None if first.capture == last.capture else (first, last)

    def venue_name(self, codes: Sequence[str]) -> str:
        """The common name for what a row has in its venue columns: for all the codes together, or else for each."""
        codes = [code.removesuffix(".0") for code in codes]  # As pandas writes a column of numbers that has gaps.
        joined = "/".join(filter(None, codes))
        if not self.venue_names or joined in self.venue_names:
            return self.venue_names.get(joined, joined)
        names = (self.venue_names.get(code, code) for code in codes)
        return "/".join(dict.fromkeys(filter(None, names)))

    def clock_taken_at(self, capture: str) -> Clock | None:
        return next((clock for clock in (self.clock, *self.clocks) if clock.capture == capture), None)

    def describe(self) -> dict[str, object]:
        """The plan by column names, for reports."""
        names, clock = self.table.columns, self.clock
        unusual: dict[str, object] = {"epoch": clock.epoch}
        unusual["fractions"] = {names[column]: unit for column, unit in clock.fractions}
        unusual |= {"key_kind": self.key_kind, "finest_unit": clock.finest_unit}
        unusual["kind_columns"] = [names[each.column] for each in self.kind_columns]
        unusual["zone_column"] = None if clock.zone_column is None else names[clock.zone_column]
        return {name: value for name, value in unusual.items() if value} | {
            "layout": self.layout,
            "container": self.table.format,
            "time": names[clock.column],
            "capture": clock.capture or "unknown",
            "unit": clock.unit,
            "zone": clock.zone,
            "date": clock.date,
            "date_order": clock.date_order,
            "date_column": None if clock.date_column is None else names[clock.date_column],
            "nulls": list(clock.nulls),
            "symbol": self.symbol or None,
            "key": [names[column] for column in self.key],
            "key_scope": list(self.key_scope),
            "venue": [names[column] for column in self.venue],
            "columns": {role: names[column] for role, column in sorted(self.roles.items())},
            "told": list(self.overrides),
        }
