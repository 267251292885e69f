"""Data breaks as JSON entries: one asset's list, or an object of symbol → list."""

import json
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from tsrecon.errors import FeedError, SettingError
from tsrecon.messages import embed
from tsrecon.settings.reference import Upload, exact_number, file_text, items_of
from tsrecon.stamps import status
from tsrecon.stamps.scalar import parse_text
from tsrecon.stamps.text import format_instant

FIELDS = {
    "split": ("ratio",),
    "dividend": ("amount", "currency"),
    "symbol_change": ("from", "to"),
    "fork": ("parent", "children"),
    "halt": ("until_ns",),
}


@dataclass(frozen=True)
class Break:
    """A split, dividend, change of symbol, fork or halt.

    `symbol` is the list's asset, or '' if it was not named. `subject` is a change's `from` or a fork's `parent`.
    """

    symbol: str
    at_ns: int
    kind: str
    source: str
    ratio: Fraction = Fraction(1)
    amount: Decimal = Decimal(0)
    currency: str = ""
    subject: str = ""
    to: str = ""
    children: tuple[tuple[str, Fraction], ...] = ()
    until_ns: int = 0

    @property
    def event(self) -> Hashable:
        """What identifies a split or a fork, so that two sources' entries are not both applied. Otherwise None."""
        return (self.symbol, self.at_ns, self.ratio, self.children) if self.kind in ("split", "fork") else None

    def to_entry(self) -> dict[str, Any]:
        values = {
            "ratio": str(self.ratio),
            "amount": f"{self.amount:f}",
            "currency": self.currency,
            "from": self.subject,
            "to": self.to,
            "parent": self.subject,
            "until_ns": format_instant(self.until_ns),
            "children": [{"symbol": symbol, "ratio": str(ratio)} for symbol, ratio in self.children],
        }
        common = {"effective_at_ns": format_instant(self.at_ns), "kind": self.kind, "source": self.source}
        return common | {name: values[name] for name in FIELDS[self.kind]}


def parse_breaks(value: Any) -> tuple[Break, ...]:
    """From `[SYMBOL=]FILE`, entries, or objects of symbol → entries; one or a list. They come back in time order."""
    found: list[Break] = []
    places: dict[Hashable, str] = {}
    for place, symbol, entry in _placed(value):
        try:
            parsed = parse_break(symbol, entry)
        except SettingError as error:
            raise SettingError(f"{place}: {error}") from error
        if parsed.event in places:
            raise SettingError(f"{place}: this {parsed.kind} is also {places[parsed.event]}. Keep one of the two.")
        if parsed.event:
            places[parsed.event] = place
        found.append(parsed)
    refuse_conflicting_changes((each.subject, each.to) for each in found if each.kind == "symbol_change")
    return tuple(sorted(found, key=lambda each: (each.at_ns, each.symbol, json.dumps(each.to_entry()))))


def show_breaks(breaks: Iterable[Break]) -> dict[str, list[dict[str, Any]]]:
    shown: dict[str, list[dict[str, Any]]] = {}
    for each in breaks:
        shown.setdefault(each.symbol, []).append(each.to_entry())
    return shown


def refuse_conflicting_changes(changes: Iterable[tuple[str, str]]) -> None:
    """Refuse changes of symbol that give one name two successors, or form a cycle."""
    new_names: dict[str, str] = {}
    for old, new in changes:
        if new_names.setdefault(old, new) != new:
            raise SettingError(f"changes of symbol turn {old} into both {new_names[old]} and {new}. Keep one.")
    try:
        TopologicalSorter({old: [new] for old, new in new_names.items()}).prepare()
    except CycleError as error:
        cycle = " to ".join(reversed(error.args[1]))
        raise SettingError(f"changes of symbol form a cycle, from {cycle}. Remove one of them.") from error


def _placed(value: Any) -> Iterator[tuple[str, str, Any]]:
    """Each entry, with where it stands, for messages, and its symbol."""
    for position, item in enumerate(items_of(value), 1):
        if isinstance(item, str | Path | Upload):
            yield from _in_file(item)
        elif isinstance(item, Mapping) and not {"kind", "effective_at_ns"} & item.keys():
            yield from _in_lists("", item)
        else:
            yield f"entry {position}", "", item


def _in_file(file: str | Path | Upload) -> Iterator[tuple[str, str, Any]]:
    symbol = ""
    if isinstance(file, str) and "=" in file and not Path(file).is_file():
        # Symbols such as ES=F hold the sign themselves, and so may a folder's name.
        cuts = [found.start() for found in re.finditer("=", file)]
        cut = next((cut for cut in cuts if Path(file[cut + 1 :]).is_file()), cuts[0])
        symbol, file = file[:cut], file[cut + 1 :]
    name, text = file_text(file)
    try:
        content = json.loads(text, parse_float=Decimal)
    except json.JSONDecodeError as error:
        raise FeedError(name, f"this is not JSON ({error.msg}).", error.lineno) from error
    if symbol and isinstance(content, dict):
        raise FeedError(name, f"the file names its own symbols. Give it without {symbol}=.")
    return _in_lists(f"{name}, ", content if isinstance(content, dict) else {symbol: content})


def _in_lists(where: str, lists: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    for symbol, entries in lists.items():
        if not isinstance(entries, list | tuple):
            raise SettingError(f"{where}{symbol or 'the content'} must be a list of entries, in [ and ].")
        for position, entry in enumerate(entries, 1):
            yield f"{where}entry {position}" + (f" of {symbol}" if symbol else ""), symbol.strip(), entry


def parse_break(symbol: str, entry: Any, labels: Mapping[str, str] | None = None) -> Break:
    """One entry of a symbol's list. An error calls a field by its name in JSON, unless `labels` has another."""
    if not isinstance(entry, Mapping):
        raise SettingError("an entry must be an object with effective_at_ns, kind and source.")
    fields = _EntryFields(entry, labels or {})
    kind = fields.text("kind").lower()
    if kind not in FIELDS:
        raise SettingError(f"kind {kind!r} is none of {', '.join(FIELDS)}.")
    symbol = fields.text("symbol") if "symbol" in entry else symbol
    at_ns = fields.instant("effective_at_ns")
    details: dict[str, Any]
    if kind == "split":
        details = {"ratio": fields.ratio()}
    elif kind == "dividend":
        amount = exact_number(fields.value("amount"), fields.label("amount"))
        details = {"amount": amount, "currency": fields.text("currency")}
    elif kind == "symbol_change":
        details = {"subject": fields.text("from"), "to": fields.text("to")}
    elif kind == "fork":
        details = {"subject": fields.text("parent"), "children": fields.children()}
    else:
        details = {"until_ns": fields.instant("until_ns")}
        if details["until_ns"] <= at_ns:
            raise SettingError(f"{fields.label('until_ns')} must be later than {fields.label('effective_at_ns')}.")
    return Break(symbol=symbol, at_ns=at_ns, kind=kind, source=fields.text("source"), **details)


@dataclass(frozen=True)
class _EntryFields:
    entry: Mapping[str, Any]
    labels: Mapping[str, str]

    def label(self, field: str) -> str:
        return self.labels.get(field, field)

    def value(self, field: str) -> Any:
        if self.entry.get(field) is None:
            raise SettingError(f"{self.label(field)} is missing.")
        return self.entry[field]

    def text(self, field: str) -> str:
        value = self.value(field)
        if not isinstance(value, str) or not value.strip():
            raise SettingError(f"{self.label(field)} must be text that is not empty.")
        return value.strip()

    def instant(self, field: str) -> int:
        text = str(self.value(field))
        if re.fullmatch(r"-?\d{1,19}", text):
            if abs(int(text)) < 2**63:
                return int(text)
        elif re.match(r"\d{4}-", text) and (parsed := parse_text(text))[1] == status.INSTANT:
            return parsed[0]
        raise SettingError(
            f"{self.label(field)} must be whole nanoseconds since 1970 or like 2025-03-10T14:30:00Z, "
            f"and is {text[:40]}."
        )

    def ratio(self) -> Fraction:
        """A number, or `3/2` or `3:2`."""
        texts = re.split("[/:]", str(self.value("ratio")), maxsplit=1)
        parts = [Fraction(exact_number(text, self.label("ratio"))) for text in texts]
        if not all(parts):
            raise SettingError(f"{self.label('ratio')} must be above zero.")
        return parts[0] / parts[1] if len(parts) > 1 else parts[0]

    def children(self) -> tuple[tuple[str, Fraction], ...]:
        children, label = self.value("children"), self.label("children")
        if not isinstance(children, list | tuple) or not children or not all(isinstance(c, Mapping) for c in children):
            raise SettingError(f"{label} must be a list of objects with symbol and ratio.")
        try:
            return tuple((each.text("symbol"), each.ratio()) for each in (_EntryFields(c, {}) for c in children))
        except SettingError as error:
            raise SettingError(f"among {label}, {embed(error)}") from error
