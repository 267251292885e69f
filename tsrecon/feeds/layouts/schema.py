"""A layout: a TOML file that says how to recognise and read one kind of table. A saved profile is one too."""

import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tsrecon.errors import SettingError
from tsrecon.feeds.column_names import ROLES, plain
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.kinds import OF_A_ROW
from tsrecon.feeds.layouts.columns import find_column, head_values
from tsrecon.feeds.sources.filenames import check_template, own_name, read_name
from tsrecon.settings.feed import FeedSettings
from tsrecon.stamps.tiers import UNITS

FORMAT = 1
GENERIC = "generic"
KEY_KINDS = ("trade_id", "sip_trade_sequence", "sip_quote_sequence", "venue_sequence", "book_update")
CORRECTION_KINDS = ("corrected", "cancelled", "cancel_notice", "correction_notice")
_VENUE_TABLES = Path(__file__).parent / "venues"

Names = tuple[str, ...]
"""What one column may be called. The first name that a table has is taken."""


@dataclass(frozen=True)
class LayoutClock:
    """A `plan.Clock`, with columns by name. `since_midnight` stamps are counts that mean nothing without a date.

    It applies only to a table whose columns fit the patterns in `when`. Of two for one column, the first is taken.
    """

    column: Names
    capture: str | None = None
    unit: str | None = None
    zone: str | None = None
    date_order: str | None = None
    date_column: Names = ()
    borrows_date: bool = False
    since_midnight: bool = False
    nulls: Names = ()
    optional: bool = False
    rounds: bool = False
    epoch: str | None = None
    fractions: tuple[tuple[str, str], ...] = ()
    late_date_column: Names = ()
    finest_unit: str | None = None
    when: tuple[tuple[str, str], ...] = ()
    stated_date_column: Names = ()
    void_bits: tuple[tuple[str, int], ...] = ()

    def applies_to(self, table: SourceTable) -> bool:
        return all(_mostly(table, name, pattern) for name, pattern in self.when)


@dataclass(frozen=True)
class LayoutKey:
    """A `plan.Key`, with columns by name."""

    columns: tuple[Names, ...]
    kind: str | None = None
    scope: Names = ()


@dataclass(frozen=True)
class LayoutKinds:
    """A `plan.KindColumn`, by name. `codes` has, for each kind, what the column holds in rows of that kind."""

    column: Names
    codes: tuple[tuple[str, Names], ...] = ()
    replay_bits: int = 0


@dataclass(frozen=True)
class Signs:
    """What a table must show to be recognised. `container` is its format. `values` and `name` are patterns."""

    container: str | None = None
    header: tuple[Names, ...] = ()
    lacks: Names = ()
    exact: bool = False
    widths: tuple[int, ...] = ()
    values: tuple[tuple[str, str], ...] = ()
    name: str | None = None

    @property
    def strictness(self) -> tuple[bool, int]:
        """How much a layout asks of a table. Of several that fit, the strictest is taken."""
        return self.container is not None, len(self.header) + len(self.values) + self.exact + bool(self.name)


@dataclass(frozen=True)
class Layout:
    text: str
    name: str
    clocks: tuple[LayoutClock, ...]
    title: str = ""
    vendor: str = ""
    made_for: str = ""
    checked: bool = False
    encoding: str | None = None
    recognise: Signs = Signs()
    columns: tuple[tuple[str, Names], ...] = ()
    venue: tuple[Names, ...] = ()
    keys: tuple[LayoutKey, ...] = ()
    kinds: tuple[LayoutKinds, ...] = ()
    not_clocks: Names = ()
    rare_keys: Names = ()
    corrections: tuple[tuple[str, Names], ...] = ()
    quotes_of: str | None = None
    price_places: int = 0
    keeps_clock: bool = False
    file_names: Names = ()
    upper_case_symbol: bool = False
    market_zones: tuple[tuple[str, str], ...] = ()
    venue_names: tuple[tuple[str, str], ...] = ()

    def fits(self, table: SourceTable) -> bool:
        signs = self.recognise
        if signs == Signs() or signs.container not in (None, table.format):
            return False
        if signs.widths and (table.has_header or not _is_as_wide(table, signs.widths)):
            return False
        present = set(map(plain, table.columns))
        if signs.exact and len(table.columns) != len(signs.header):
            return False
        if not all(present.intersection(map(plain, names)) for names in signs.header):
            return False
        if present.intersection(map(plain, signs.lacks)):
            return False
        if signs.name and not re.search(signs.name, own_name(table.name)):
            return False
        return all(_mostly(table, name, pattern) for name, pattern in signs.values)

    def read_name(self, *names: str) -> dict[str, str]:
        """The symbol and date in the first of these file names that fits one of the layout's."""
        found = (read_name(template, own_name(name)) for name in names for template in self.file_names)
        facts = next(filter(None, found), {})
        return facts | ({"symbol": facts["symbol"].upper()} if self.upper_case_symbol and "symbol" in facts else {})


def _is_as_wide(table: SourceTable, widths: tuple[int, ...]) -> bool:
    """Whether a table has one of these widths. A separator at the end of each row adds no column."""
    width = len(table.columns)
    return width in widths or (width - 1 in widths and not any(head_values(table, width - 1)))


def _mostly(table: SourceTable, name: str, pattern: str) -> bool:
    """Whether most of a column's first values fit a pattern. A damaged row or two must not hide a layout."""
    column = find_column(table, name)
    values = [] if column is None else list(filter(None, head_values(table, column)))
    return 2 * sum(bool(re.fullmatch(pattern, value)) for value in values) > len(values)


def parse_layout(text: str, where: str) -> Layout:
    """Read and check a layout's TOML. `where` names the text in an error."""
    try:
        values = tomllib.loads(text)
        if values.pop("format", None) != FORMAT:
            raise SettingError(f"it must begin with format = {FORMAT}, the only one that this version reads.")
        if not values.get("name") or not values.get("clocks"):
            raise SettingError("it needs a name and at least one [[clocks]] table.")
        checked = _checked(values, _LAYOUT)
        key = LayoutKey(columns=checked.pop("key", ()), scope=checked.pop("key_scope", ()))
        if key.columns:
            checked["keys"] = (key, *checked.get("keys", ()))
        return Layout(text, **checked)
    except (ValueError, TypeError, RecursionError, re.error) as error:
        raise SettingError(f"{where} is not a usable layout: {error}") from error


Parser = Callable[[Any], Any]


def _checked(values: Any, parsers: Mapping[str, Parser]) -> dict[str, Any]:
    checked = {}
    for name, value in _of(dict)(values).items():
        if name not in parsers:
            raise SettingError(f"{name!r} is none of {', '.join(parsers)}.")
        try:
            checked[name] = parsers[name](value)
        except ValueError as error:
            raise SettingError(f"{name}: {error}") from error
    return checked


def _of(kind: type, check: Parser = str) -> Parser:
    def parse(value: Any) -> Any:
        if type(value) is not kind:
            raise SettingError(f"{value!r} is not of type {kind.__name__}.")
        check(value)
        return value

    return parse


def _several(parse: Parser) -> Parser:
    return lambda value: tuple(map(parse, value if isinstance(value, list) else [value]))


def _pairs(parse: Parser) -> Parser:
    return lambda value: tuple((name, parse(each)) for name, each in _of(dict)(value).items())


def _among(*choices: object) -> Parser:
    def check(value: Any) -> None:
        if value not in choices:
            raise SettingError(f"{value!r} is none of {', '.join(map(str, choices))}.")

    return check


def _clock(value: Any) -> LayoutClock:
    if not _of(dict)(value).get("column"):
        raise SettingError("each clock needs a column.")
    return LayoutClock(**_checked(value, _CLOCK))


def _key(value: Any) -> LayoutKey:
    if not _of(dict)(value).get("columns"):
        raise SettingError("each key needs columns.")
    return LayoutKey(**_checked(value, _KEY))


def _kinds(value: Any) -> LayoutKinds:
    if not _of(dict)(value).get("column"):
        raise SettingError("each table of kinds needs a column.")
    checked = _checked(value, _KINDS)
    column, replay_bits = checked.pop("column"), checked.pop("replay_bits", 0)
    return LayoutKinds(column=column, codes=tuple(checked.items()), replay_bits=replay_bits)


def _venue_names(value: Any) -> Any:
    """A layout's venue names: a table of its own, or the name of one that several layouts share."""
    return _pairs(_TEXT)(_shared_venue_names(value) if isinstance(value, str) else value)


@cache
def _shared_venue_names(name: str) -> dict[str, Any]:
    paths = {path.stem: path for path in sorted(_VENUE_TABLES.glob("*.toml"))}
    _among(*paths)(name)
    return tomllib.loads(paths[name].read_text("utf-8"))


_TEXT, _SWITCH, _PATTERN = _of(str), _of(bool), _of(str, re.compile)
_NAMES = _several(_TEXT)
_BITS = _of(int, _among(*(2**bit for bit in range(32))))
_KINDS = {"replay_bits": _BITS, **dict.fromkeys(("column", *filter(None, OF_A_ROW)), _NAMES)}
_SETTINGS = {name: option.parse for name, (_, option) in FeedSettings.options().items()}
_CLOCK = {
    **dict.fromkeys(("column", "date_column", "late_date_column", "stated_date_column", "nulls"), _NAMES),
    "void_bits": _pairs(_BITS),
    **{name: _SETTINGS[name] for name in ("capture", "unit", "epoch", "zone", "date_order")},
    "fractions": _pairs(_of(str, _among("ms", "us", "ns"))),
    "finest_unit": _of(str, _among(*UNITS)),
    "when": _pairs(_PATTERN),
    **dict.fromkeys(("borrows_date", "since_midnight", "optional", "rounds"), _SWITCH),
}
_SIGNS = {
    "container": _TEXT,
    "header": _several(_NAMES),
    "lacks": _NAMES,
    "exact": _SWITCH,
    "widths": _several(_of(int)),
    "values": _pairs(_PATTERN),
    "name": _PATTERN,
}
_SCOPE = _several(_of(str, _among("venue", "day")))
_KEY = {"columns": _several(_NAMES), "kind": _of(str, _among(*KEY_KINDS)), "scope": _SCOPE}
_ONLY_IN_LAYOUTS = ("sequence", "symbol_suffix", "last_key", "key_count", "correction")
_COLUMNS = dict.fromkeys((*(role for role in ROLES if role not in ("venue", "date")), *_ONLY_IN_LAYOUTS), _NAMES)
_LAYOUT: dict[str, Parser] = {
    **dict.fromkeys(("name", "title", "vendor", "made_for"), _TEXT),
    **dict.fromkeys(("checked", "keeps_clock", "upper_case_symbol"), _SWITCH),
    **dict.fromkeys(("venue", "key"), _several(_NAMES)),
    "encoding": _SETTINGS["encoding"],
    "clocks": _several(_clock),
    "recognise": lambda value: Signs(**_checked(value, _SIGNS)),
    "columns": lambda value: tuple(_checked(value, _COLUMNS).items()),
    "key_scope": _SCOPE,
    "keys": _several(_key),
    "kinds": _several(_kinds),
    "not_clocks": _NAMES,
    "rare_keys": _NAMES,
    "corrections": lambda value: tuple(_checked(value, dict.fromkeys(CORRECTION_KINDS, _NAMES)).items()),
    "quotes_of": _of(str, _among("venue", "market")),
    "price_places": _of(int, _among(*range(18))),
    "file_names": _several(_of(str, check_template)),
    "market_zones": _pairs(_SETTINGS["zone"]),
    "venue_names": _venue_names,
}
