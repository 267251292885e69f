"""Rules in plain words, as what a vendor does: `lit` … `has nothing from venue D`."""

from collections.abc import Sequence

from tsrecon.checks.outcome import Naming
from tsrecon.checks.wording import listed
from tsrecon.settings.subset import Conflated, PriceChanges, RowRule, Rule
from tsrecon.stamps.text import format_duration

_LEFT_OUT = {">=": "under {}", ">": "at or under {}", "<=": "over {}", "<": "at or over {}"}
_MAX_NAMES = 5


def rules_in_words(rules: Sequence[Rule], name: Naming, *, noun: str) -> str:
    """What a vendor does under these rules. `noun` is what its feed holds: a quote or a tick."""
    return listed([_in_words(rule, name, noun) for rule in rules], most=len(rules), width=None)


def _in_words(rule: Rule, name: Naming, noun: str) -> str:
    if isinstance(rule, PriceChanges):
        return f"sends a {noun} only when its price moves"
    if isinstance(rule, Conflated):
        which = "standing" if rule.is_snapshots else "latest"
        return f"sends the {which} {noun} every {format_duration(rule.interval_ns)}"
    return _row_rule_in_words(rule, name)


def _row_rule_in_words(rule: RowRule, name: Naming) -> str:
    column = rule.column if rule.column in ("venue", "symbol", "size") else name(rule.column[:60], "column")
    if rule.operator in _LEFT_OUT:
        return f"has nothing {_LEFT_OUT[rule.operator].format(f'{column} {rule.values[0]}')}"
    names = listed(rule.values, most=_MAX_NAMES)
    if rule.column in ("venue", "symbol"):
        which = name(f"{column}{'s' * (len(rule.values) > 1)} {names}", f"certain {column}s")
        return f"carries {which} only" if rule.operator == "=" else f"has nothing from {which}"
    which = f"whose {column} is {name(names.replace(' and ', ' or '), 'a certain value')}"
    return f"has only the rows {which}" if rule.operator == "=" else f"has none of the rows {which}"
