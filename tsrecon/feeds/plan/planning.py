"""Plan one table, from what the user, its path, its layout and its own columns say; see `precedence`."""

import re
from dataclasses import replace
from pathlib import Path

from tsrecon.feeds.column_names import AMOUNT_ROLES
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.layouts.columns import find_column, first_column, named_column, present_columns, some
from tsrecon.feeds.layouts.schema import GENERIC, Layout
from tsrecon.feeds.plan import Key, Plan, generic
from tsrecon.feeds.plan.clock_planning import ClockPlanner
from tsrecon.feeds.plan.keys import offered_keys, with_key
from tsrecon.feeds.plan.kind_columns import kind_columns, kind_of_table, type_columns
from tsrecon.feeds.plan.precedence import ABSENT, chosen
from tsrecon.feeds.plan.sample import Sample
from tsrecon.feeds.plan.symbol_column import find_symbol
from tsrecon.feeds.sources.filenames import read_partitions
from tsrecon.messages import Message, setting
from tsrecon.settings.feed import NONE, FeedSettings

_MARKET_FOLDERS = 3
"""A market's name, which gives its zone, is looked for in this many folders above a file."""
_OPTION_OF_ROLE = {role: f"{role}_column" for role in ("symbol", *AMOUNT_ROLES, "date", "vendor")} | {
    "sequence": "sequence"
}


def plan_table(table: SourceTable, layout: Layout | None, vendor: str, stated: FeedSettings) -> Plan:
    table = _with_rare_keys(table, layout.rare_keys if layout else ())
    sample, facts, guesses = Sample(table), _facts(table, layout), list(table.remarks)
    roles = _roles(sample, layout, stated)
    venue, keys = _scoped(table, layout, stated, roles.get("venue"), _keys(table, layout, stated, roles, guesses))
    key = keys[0].columns if keys else ()
    clocks = ClockPlanner(sample, layout, stated, facts=facts, roles=roles, key=key, guesses=guesses).clocks()
    guesses += _remarks_on_bytes(sample, roles) + _remarks_on_words(sample, roles)
    known = chosen(user=stated.to_options(), path=facts, layout={"encoding": layout and layout.encoding})
    plan = Plan(
        table=table,
        layout="records" if "format" in roles else GENERIC,
        vendor=vendor,
        clock=clocks[0],
        clocks=tuple(clocks),
        roles={role: column for role, column in roles.items() if role not in ("date", "format", "venue")},
        symbol=known.get("symbol", ""),
        venue=venue,
        keys=tuple(keys),
        guesses=tuple(map(Message, guesses)),
        overrides=tuple(stated.to_options()),
        facts=facts,
        encoding=known.get("encoding"),
        keeps_clock=bool(stated.time or stated.unit or stated.epoch or stated.capture),
    )
    plan = with_key(plan, keys[0]) if keys else plan
    plan = _with_layout(plan, layout) if layout else _with_guesses(sample, plan, stated)
    if plan.is_strict:
        return plan
    plan = replace(plan, kind_columns=kind_columns(sample, plan, layout))
    return replace(plan, kind=kind_of_table(sample, plan), type_columns=type_columns(sample, plan))


def _roles(sample: Sample, layout: Layout | None, stated: FeedSettings) -> dict[str, int]:
    table = sample.table
    user = {
        role: ABSENT if name.lower() == NONE else named_column(table, name, option)
        for role, option in _OPTION_OF_ROLE.items()
        if (name := getattr(stated, option))
    }
    if stated.symbol_column:
        user["symbol_suffix"] = ABSENT
    path = {"vendor": ABSENT} if table.source.vendor else {}
    if layout is None:
        return chosen(user=user, path=path, guessed=generic.usual_roles(sample))
    listed = {role: first_column(table, names) for role, names in layout.columns}
    guessed = {} if layout.recognise.exact else {"vendor": generic.usual_roles(sample).get("vendor")}
    return chosen(user=user, path=path, layout=listed, guessed=guessed)


def _remarks_on_bytes(sample: Sample, roles: dict[str, int]) -> list[str]:
    typed = [role for role in AMOUNT_ROLES if role in roles and sample.table.format in ("parquet", "arrow", "frame")]
    if not (unread := [role for role in typed if sample.holds_bytes(roles[role])]):
        return []
    columns = some([sample.table.columns[roles[role]] for role in unread])
    return [
        f"the bytes in {columns} are no numbers, and are not read; export them as decimals, or name another column "
        f"with {setting(_OPTION_OF_ROLE[unread[0]])}"
    ]


def _remarks_on_words(sample: Sample, roles: dict[str, int]) -> list[str]:
    """A remark if the column of prices opens with no number at all, as when it is filled with `#REF!`."""
    column = roles.get("price")
    if column is None or not sample.words(column) or any(map(str.isdigit, "".join(sample.texts(column)))):
        return []
    return [f"{sample.table.columns[column]} opens with no prices; name another with {setting('price_column')}"]


def _keys(
    table: SourceTable, layout: Layout | None, stated: FeedSettings, roles: dict[str, int], guesses: list[str]
) -> list[Key]:
    keys = offered_keys(table, layout, stated.key, guesses)
    if layout is None and stated.symbol_column and not stated.key:
        return [each for each in keys if roles.get("symbol") not in each.columns]
    return keys


def _with_layout(plan: Plan, layout: Layout) -> Plan:
    """The plan with a layout's facts. Its ranges of ids hold only where its own key is used."""
    has_own_key = any(plan.key == present_columns(plan.table, each.columns) for each in layout.keys)
    return replace(
        plan,
        roles={role: at for role, at in plan.roles.items() if has_own_key or role not in ("last_key", "key_count")},
        layout=layout.name,
        layout_title=layout.title or layout.name,
        layout_text=layout.text,
        price_places=layout.price_places,
        venue_names=dict(layout.venue_names),
        corrections={code: kind for kind, codes in layout.corrections for code in codes},
        quotes_of=layout.quotes_of,
        keeps_clock=plan.keeps_clock or layout.keeps_clock,
    )


def _with_guesses(sample: Sample, plan: Plan, stated: FeedSettings) -> Plan:
    """Look among the columns that are left for the symbol and the key, where nothing has said what they are."""
    is_new = not plan.table.source.is_recomputed
    if not ("symbol" in plan.roles or plan.symbol or stated.symbol_column):
        column = find_symbol(sample, plan, is_key_stated=bool(stated.key))
        if column is None:
            plan = replace(plan, may_lack_symbol=is_new)
        else:
            guess = f"{plan.table.columns[column]} is taken as the symbol; choose with {setting('symbol_column')}"
            plan = replace(plan, roles={**plan.roles, "symbol": column}, guesses=(*plan.guesses, Message(guess)))
    if is_new and not (plan.key or stated.key or plan.is_strict):
        generic.ask_for_key(sample, plan.used_columns)
    return plan


def _with_rare_keys(table: SourceTable, names: tuple[str, ...]) -> SourceTable:
    """The table with columns for JSON keys that the layout knows of and the first records lack."""
    unseen = [name for name in names if find_column(table, name) is None]
    if not unseen or table.widened is None:
        return table
    wider = table.widened(unseen)
    return replace(table, columns=wider.columns, head=wider.head, chunks=wider.chunks)


def _facts(table: SourceTable, layout: Layout | None) -> dict[str, str]:
    """What the file's path says: its symbol, date, market and partitions."""
    source = table.source
    partitions = read_partitions(table.name.removeprefix(source.name))
    if layout is None:
        return partitions | dict(source.facts)
    facts = layout.read_name(table.name, source.name)
    path = Path(source.name)
    if source.location and not source.is_recomputed:
        path = Path(*source.location.parent.parts[-_MARKET_FOLDERS:], path.name)
    words = [word for part in reversed(path.parts) for word in re.findall("[a-z]+", part.lower())]
    if market := next(filter(dict(layout.market_zones).__contains__, words), None):
        facts["market"] = market
    return facts | partitions | dict(source.facts)


def _scoped(
    table: SourceTable, layout: Layout | None, stated: FeedSettings, usual_venue: int | None, keys: list[Key]
) -> tuple[tuple[int, ...], list[Key]]:
    """The columns that name the venue, and the keys with what each is unique within."""
    venue = present_columns(table, layout.venue) if layout else () if usual_venue is None else (usual_venue,)
    if not stated.key_scope:
        known = ("venue", "day") if venue else ("day",)
        return venue, [replace(key, scope=tuple(part for part in key.scope if part in known)) for key in keys]
    parts = [part for part in stated.key_scope.split("+") if part.lower() not in ("", NONE)]
    within = tuple(named_column(table, part, "key_scope") for part in parts if part.lower() != "day")
    scope = ("venue",) * bool(within) + ("day",) * (len(within) < len(parts))
    return within or venue, [replace(key, scope=scope) for key in keys]
