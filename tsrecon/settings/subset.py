"""The rules by which a vendor carries only a part of the events, as `--subset VENDOR=RULE` spells them."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tsrecon.errors import SettingError
from tsrecon.settings.option import listed
from tsrecon.settings.part import Condition
from tsrecon.settings.renaming import Renaming
from tsrecon.stamps.text import parse_duration, spell_duration

GRAMMAR = "a condition such as venue=N,P, venue!=D or size>=100, or price-changes, conflated:100ms or snapshots:1s"
_AND_OUTSIDE_QUOTES = re.compile(r' and (?=(?:[^"]*"[^"]*")*[^"]*$)')


@dataclass(frozen=True)
class RowRule:
    """The rows whose `column`, which may be a role, is among the `values`, is not, or is beyond the one value."""

    column: str
    operator: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.column}{self.operator}{','.join(map(_quoted, self.values))}"


@dataclass(frozen=True)
class PriceChanges:
    """A quote only when its bid or ask moves."""

    def __str__(self) -> str:
        return "price-changes"


@dataclass(frozen=True)
class Conflated:
    """Each symbol's latest quote, at most once in an interval. Snapshots send it again when it has not changed."""

    interval_ns: int
    is_snapshots: bool = False

    def __str__(self) -> str:
        return f"{'snapshots' if self.is_snapshots else 'conflated'}:{spell_duration(self.interval_ns)}"


Rule = RowRule | PriceChanges | Conflated
Subsets = tuple[tuple[str, tuple[Rule, ...]], ...]
"""Vendors in order of name, each with its rules, which all hold. With none, any part will do."""


def spelled(rules: Sequence[Rule]) -> str:
    return " and ".join(map(str, rules))


def parse_rules(text: str) -> tuple[Rule, ...]:
    """One rule, or several joined by ` and `."""
    return tuple(_rule(part.strip()) for part in _AND_OUTSIDE_QUOTES.split(text))


def _rule(text: str) -> Rule:
    if text == str(PriceChanges()):
        return PriceChanges()
    kind, _, interval = text.partition(":")
    if kind in ("conflated", "snapshots"):
        if not interval or not (interval_ns := parse_duration(interval)):
            raise SettingError(f"{text!r} needs an interval above zero, as in {kind}:100ms.")
        return Conflated(interval_ns, is_snapshots=kind == "snapshots")
    if not re.search(".[=<>]", text):
        raise SettingError(f"{text!r} is no rule. Write {GRAMMAR}.")
    column, operator, rest = Condition.parse(text)
    values = next(csv.reader([rest], skipinitialspace=True)) or [""]
    return RowRule(column, operator, tuple(sorted({value.strip() for value in values})))


def _quoted(value: str) -> str:
    return '"' + value.replace('"', '""') + '"' if re.search('^$|^[=<>]|[,"]| and ', value) else value


def parse_subsets(value: Any) -> Subsets:
    """From `VENDOR`, `VENDOR=RULE` or `{VENDOR: RULE or RULES}`, or a list of those."""
    by_vendor: dict[str, list[Rule]] = {}
    for vendor, rules in _entries(value):
        own = by_vendor.setdefault(vendor, [])
        own += [rule for rule in dict.fromkeys(rules) if rule not in own]
        if sum(isinstance(rule, Conflated) for rule in own) > 1:
            raise SettingError(f"{vendor} is given two intervals. Keep one.")
    return tuple((vendor, tuple(by_vendor[vendor])) for vendor in sorted(by_vendor))


def _entries(value: Any) -> Iterator[tuple[str, Sequence[Rule]]]:
    for item in listed(value):
        if isinstance(item, Mapping):
            for vendor, texts in item.items():
                yield str(vendor), [rule for text in listed(texts) if text for rule in parse_rules(str(text))]
            continue
        vendor, _, text = str(item).partition("=")
        # A vendor's name may hold `=`. One that names nobody is refused once the vendors are known.
        is_rule = re.search("[=<>]|^(price-changes|conflated|snapshots)", text.strip())
        yield (vendor, parse_rules(text)) if is_rule else (str(item), ())


def show_subsets(subsets: Subsets) -> list[Any]:
    return [{vendor: spelled(rules)} if rules or "=" in vendor else vendor for vendor, rules in subsets]


def follow_subsets(subsets: Subsets, renaming: Renaming) -> Subsets:
    kept = {name: rules for vendor, rules in subsets if (name := renaming.new_name(vendor))}
    return tuple((vendor, kept[vendor]) for vendor in sorted(kept))
