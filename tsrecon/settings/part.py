"""Filters that choose a part of the files. What they leave out is counted as excluded."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from operator import ge, gt, le, lt
from typing import Any, NamedTuple

from tsrecon.errors import SettingError
from tsrecon.settings.option import OptionGroup, listed, names, option
from tsrecon.settings.renaming import Renaming
from tsrecon.stamps import status
from tsrecon.stamps.scalar import parse_text
from tsrecon.stamps.text import format_instant

_CONDITION = re.compile(r"(.+?)(!=|<=|>=|=|<|>)(.*)")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)", re.ASCII)
COMPARISONS: Mapping[str, Callable[[Any, Any], Any]] = {"<": lt, "<=": le, ">": gt, ">=": ge}


class Condition(NamedTuple):
    """One `--where`. `operator` is `=` or `!=` for text, or one of `COMPARISONS` for exact decimals."""

    column: str
    operator: str
    value: str

    def __str__(self) -> str:
        return f"{self.column}{self.operator}{self.value}"

    @classmethod
    def parse(cls, text: str) -> "Condition":
        found = _CONDITION.fullmatch(text)
        if not found:
            raise SettingError(f"{text!r} is not a condition, such as venue=N, venue!=D or size>=100.")
        condition = cls(found[1].strip(), found[2], found[3].strip())
        if condition.is_comparison and not _NUMBER.fullmatch(condition.value):
            raise SettingError(f"{text!r} does not compare with a number. Write it as size>=100 or price<12.5.")
        if condition.value.startswith(("<", ">", "=")) and _NUMBER.fullmatch(condition.value[1:].strip()):
            raise SettingError(f"{text!r} has no known operator. Use =, !=, <, <=, > or >=.")
        return condition

    @property
    def negated(self) -> bool:
        return self.operator == "!="

    @property
    def is_comparison(self) -> bool:
        return self.operator in COMPARISONS

    def split(self, vendors: Collection[str]) -> tuple[str | None, "Condition"]:
        """The vendor that this condition is for, or None for all, and the condition without it.

        A value may hold `=`, so only a known vendor's name is split off.
        """
        text = str(self)
        for vendor in sorted(vendors, key=len, reverse=True):
            if text.startswith(f"{vendor}=") and _CONDITION.fullmatch(rest := text.removeprefix(f"{vendor}=")):
                return vendor, Condition.parse(rest)
        return None, self

    def for_vendor(self, vendor: str, vendors: Collection[str]) -> "Condition | None":
        """The condition as it applies to one of the `vendors`, or None if it is another's."""
        owner, condition = self.split(vendors)
        return condition if owner in (None, vendor) else None


def _instant(value: Any) -> int:
    ns, kind = parse_text(str(value))
    if not (status.is_dated(kind) or kind == status.DATE) or not re.match(r"\s*\d{4}", str(value)):
        raise SettingError(f"{value!r} is not an instant. Write it as 2025-03-10T14:30:00Z; with no offset it is UTC.")
    return ns


def _symbols(value: Any) -> tuple[str, ...]:
    symbols = value.split(",") if isinstance(value, str) else value
    return names(str(symbol).strip() for symbol in symbols)


def _spelt(value: Any) -> list[str]:
    """Text, or lists and mappings of it such as `{"fills": {"35": "8"}}`, as on the command line."""
    if isinstance(value, Mapping):
        return [f"{name}={text}" for name, inner in value.items() for text in _spelt(inner)]
    return [text for item in listed(value) for text in (_spelt(item) if isinstance(item, Mapping) else [str(item)])]


def _conditions(value: Any) -> tuple[Condition, ...]:
    return tuple(map(Condition.parse, _spelt(value)))


def _follow_conditions(conditions: tuple[Condition, ...], renaming: Renaming) -> tuple[Condition, ...]:
    kept = []
    for owner, condition in (each.split(renaming.vendors) for each in conditions):
        if owner is None:
            kept.append(condition)
        elif vendor := renaming.new_name(owner):
            kept += _conditions({vendor: str(condition)})
    return tuple(kept)


def _day(value: Any) -> str:
    try:
        return date.fromisoformat(str(value)).isoformat()
    except ValueError:
        raise SettingError(f"{value!r} is not a date. Write it as 2025-03-10.") from None


def _hashes(value: Any) -> tuple[str, ...]:
    for text in names(value):
        if not re.fullmatch(r"[0-9a-f]{64}", text):
            raise SettingError(f"{text!r} is not a SHA-256. Write it as sha256sum does.")
    return names(value)


@dataclass(frozen=True)
class Part(OptionGroup):
    from_ns: int | None = option(
        None,
        "TIME",
        "leave out earlier ticks; UTC unless it has an offset",
        parse=_instant,
        show=format_instant,
        name="from",
    )
    to_ns: int | None = option(
        None, "TIME", "leave out ticks at or after this time", parse=_instant, show=format_instant, name="to"
    )
    only: tuple[str, ...] = option((), "SYMBOL,…", "keep only these symbols", parse=_symbols, show=list)
    where: tuple[Condition, ...] = option(
        (),
        "[VENDOR=]COLUMN=VALUE",
        "keep rows with any of a column's given values; != leaves them out, and <, <=, > and >= compare numbers",
        parse=_conditions,
        show=lambda conditions: list(map(str, conditions)),
        follow=_follow_conditions,
        repeatable=True,
    )
    left_out: tuple[str, ...] = option(
        (),
        "NAME",
        "record that a file which belongs in this audit is not among its inputs",
        parse=names,
        show=list,
        repeatable=True,
    )
    absent: tuple[str, ...] = option(
        (), "VENDOR", "record that a vendor sent no file", parse=names, show=list, repeatable=True
    )
    day: str | None = option(None, "DATE", "the trading day that the files should hold", parse=_day)
    stale: tuple[str, ...] = option(
        (),
        "SHA256",
        "record that a file with this hash was delivered for an earlier day",
        parse=_hashes,
        show=list,
        repeatable=True,
    )

    def for_vendor(self, vendor: str, vendors: Collection[str]) -> "Part":
        """A copy with only the conditions that apply to this one of the `vendors`."""
        return replace(self, where=tuple(filter(None, (each.for_vendor(vendor, vendors) for each in self.where))))

    def filters(self) -> dict[str, Any]:
        """The options that choose ticks, without those that only say something of the files."""
        return {
            name: value
            for name, value in self.to_options().items()
            if name not in ("left_out", "absent", "day", "stale")
        }
