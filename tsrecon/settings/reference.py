"""Reference tables: symbol maps, venue maps and asset rules, from a file or inline.

A file is read as soon as it is named, so that settings carry their tables with them.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tsrecon.errors import FeedError, SettingError
from tsrecon.settings.option import listed
from tsrecon.settings.renaming import Renaming

Entry = TypeVar("Entry", "Alias", "Asset")
Row = tuple[str, Mapping[str, Any]]
"""Where a row is, for messages, and its values by column."""

EVERY_VENDOR = "*"
MAX_DIGITS = 17


class Alias(NamedTuple):
    vendor: str
    raw: str
    canonical: str


class Asset(NamedTuple):
    symbol: str
    tick_size: Decimal | None
    min_trade_size: Decimal | None


class Upload(NamedTuple):
    """A file's content, which stands wherever its path may."""

    name: str
    content: bytes


def file_text(file: str | Path | Upload) -> tuple[str, str]:
    """A file's name and text."""
    name = file.name if isinstance(file, Upload) else str(file)
    try:
        return name, (file.content if isinstance(file, Upload) else Path(file).read_bytes()).decode("utf-8-sig")
    except OSError as error:
        raise FeedError(name, f"the file cannot be read ({error.strerror}).") from error
    except UnicodeDecodeError as error:
        raise FeedError(name, "the file is not UTF-8 text. Save it as UTF-8.") from error


def items_of(value: Any) -> list[Any]:
    return [value] if isinstance(value, Upload) else listed(value)


def exact_number(value: Any, what: str) -> Decimal:
    """A number that is not negative. A float is read as its shortest decimal, and 0,01 as 0.01."""
    text = str(value).strip()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise SettingError(f"{what} {text!r} reads as both thousands and a fraction. Write it without the comma.")
    if not re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", text, re.ASCII):
        raise SettingError(f"{what} must be a number that is not negative, such as 0.01, and is {text[:40]!r}.")
    return Decimal(text.replace(",", "."))


def asset_rule(symbol: str, tick_size: Any, min_trade_size: Any) -> Asset:
    """Either limit may be empty, and is then not checked."""

    def limit(value: Any, what: str) -> Decimal | None:
        if not _text(value):
            return None
        number = exact_number(value, what).normalize()
        if len(number.as_tuple().digits) > MAX_DIGITS or not -30 <= number.adjusted() < MAX_DIGITS:
            raise SettingError(f"{what} {value} has too many digits. Keep it to {MAX_DIGITS}.")
        return number

    asset = Asset(symbol, limit(tick_size, "tick_size"), limit(min_trade_size, "min_trade_size"))
    if asset.tick_size == 0:
        raise SettingError("tick_size must be above zero. Leave it empty for a symbol that has none.")
    return asset


def parse_aliases(value: Any) -> tuple[Alias, ...]:
    def alias(row: Mapping[str, Any]) -> Alias:
        return Alias(_text(row["vendor"]) or EVERY_VENDOR, _filled(row, "raw"), _filled(row, "canonical"))

    return _entries(_rows(value, Alias._fields), alias, lambda each: (each.vendor.casefold(), each.raw))


def follow_aliases(aliases: tuple[Alias, ...], renaming: Renaming) -> tuple[Alias, ...]:
    """A map after a renaming. It names vendors in any case, and may list more than one audit has."""
    changed = {old.casefold(): new for old, new in renaming.vendors.items() if old != new}
    renamed = ((alias, changed.get(alias.vendor.casefold(), alias.vendor)) for alias in aliases)
    kept = {(vendor.casefold(), alias.raw): alias._replace(vendor=vendor) for alias, vendor in renamed if vendor}
    return tuple(kept[key] for key in sorted(kept))


def parse_assets(value: Any) -> tuple[Asset, ...]:
    def asset(row: Mapping[str, Any]) -> Asset:
        return asset_rule(_filled(row, "symbol"), row["tick_size"], row["min_trade_size"])

    return _entries(_rows(value, Asset._fields), asset, lambda each: (each.symbol,))


def show_table(entries: Iterable[Alias | Asset]) -> list[dict[str, str]]:
    return [
        {name: f"{cell:f}" if isinstance(cell, Decimal) else cell or "" for name, cell in entry._asdict().items()}
        for entry in entries
    ]


def _text(value: Any) -> str:
    return "" if value is None else str(value).strip()


def _filled(row: Mapping[str, Any], column: str) -> str:
    if not _text(row[column]):
        raise SettingError(f"{column} is empty. Fill it in, or remove the row.")
    return _text(row[column])


def _entries(
    rows: Iterable[Row], make: Callable[[Mapping[str, Any]], Entry], key: Callable[[Entry], tuple[str, ...]]
) -> tuple[Entry, ...]:
    found: dict[tuple[str, ...], tuple[Entry, str]] = {}
    for place, row in rows:
        try:
            entry = make(row)
        except SettingError as error:
            raise SettingError(f"{place}: {error}") from error
        earlier, earlier_place = found.setdefault(key(entry), (entry, place))
        if earlier[1:] != entry[1:]:
            raise SettingError(f"{place}: {key(entry)[-1]!r} has other values in {earlier_place}. Keep one of the two.")
    return tuple(found[name][0] for name in sorted(found))


def _rows(value: Any, columns: tuple[str, ...]) -> Iterator[Row]:
    for position, item in enumerate(items_of(value.to_dict("records") if hasattr(value, "iloc") else value), 1):
        if isinstance(item, str | Path | Upload):
            yield from _file_rows(*file_text(item), columns)
            continue
        row = item if isinstance(item, Mapping) else dict(zip(columns, listed(item), strict=False))
        if not row.keys() <= set(columns):
            raise SettingError(f"row {position} must have the fields {', '.join(columns)}.")
        if any(map(_text, row.values())):
            yield f"row {position}", dict.fromkeys(columns) | dict(row)


def _file_rows(name: str, text: str, columns: tuple[str, ...]) -> Iterator[Row]:
    separator = max(",;\t|", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        records = [(reader.line_num, fields) for fields in reader if any(map(str.strip, fields))]
    except csv.Error as error:
        raise FeedError(name, f"this is not a table ({error}). Save it as CSV.", reader.line_num) from error
    line, titles = records[0] if records else (1, [])
    header = [re.sub(r"[\W_]+", "_", title.strip()).casefold() for title in titles]
    if missing := [column for column in columns if column not in header]:
        raise FeedError(name, f"there is no column {missing[0]!r}. Head the columns {', '.join(columns)}.", line)
    for line, fields in records[1:]:
        if any(fields[len(header) :]):
            raise FeedError(name, f"the row has more fields than the header. Quote any that holds {separator!r}.", line)
        yield f"{name}, line {line}", dict.fromkeys(columns) | dict(zip(header, fields, strict=False))
