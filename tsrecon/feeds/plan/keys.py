"""The ids that a table offers, and the choice among them: the kind that most of the run's vendors have."""

from collections import Counter
from dataclasses import replace

from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.layouts.columns import named_column, present_columns
from tsrecon.feeds.layouts.schema import Layout
from tsrecon.feeds.plan import Key, Plan, generic
from tsrecon.settings.feed import NONE

_USUAL_KIND = "trade_id"
"""What an id of unknown kind is most likely to be."""


def offered_keys(table: SourceTable, layout: Layout | None, named: str | None, guesses: list[str]) -> list[Key]:
    """A table's keys, the best first.

    One that the user `named` is the only one, and has no kind, so that it is compared with any other.
    """
    if named and named.lower() == NONE:
        return []
    own = [
        Key(columns=columns, kind=key.kind, scope=key.scope)
        for key in (layout.keys if layout else ())
        if len(columns := present_columns(table, key.columns)) == len(key.columns)
    ]
    if named:
        parts = [named] if named in table.columns else named.split("+")
        columns = tuple(named_column(table, part, "key") for part in parts)
        narrowest = max((key.scope for key in (layout.keys if layout else ())), key=len, default=())
        return [Key(columns=columns, scope=next((key.scope for key in own if key.columns == columns), narrowest))]
    if layout is None and (columns := generic.usual_key(table, guesses)):
        return [Key(columns=columns)]
    return own


def with_key(plan: Plan, key: Key) -> Plan:
    return replace(plan, key=key.columns, key_kind=key.kind, key_scope=key.scope)


def with_shared_keys(plans: list[Plan]) -> list[Plan]:
    """Give each plan the kind of key that most vendors have. In a tie, its layout's first is taken."""
    offers = {(plan.vendor, key.kind or _USUAL_KIND) for plan in plans for key in plan.keys}
    vendor_counts = Counter(kind for _, kind in offers)
    return [
        with_key(plan, max(plan.keys, key=lambda key: vendor_counts[key.kind or _USUAL_KIND])) if plan.keys else plan
        for plan in plans
    ]
