"""Find the kinds of message, in any format: by a column's words, by a stream's labels, or by the values."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tsrecon.engine.dictionary import Dictionary
from tsrecon.engine.kernels import Array
from tsrecon.feeds import kinds
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.column_names import AMOUNT_ROLES, SIDES, plain
from tsrecon.feeds.layouts.columns import first_column, head_values
from tsrecon.feeds.layouts.schema import Layout
from tsrecon.feeds.plan import KindColumn, Plan
from tsrecon.feeds.plan.bars import are_bars
from tsrecon.feeds.plan.clock import has_bit
from tsrecon.feeds.plan.sample import Sample

_REPLAYS = {word: kind for word, kind in kinds.KIND_OF_WORD.items() if kind == kinds.REPLAY}
_LIVE = ("update", "realtime", "live", "delta", "incremental", "insert", "delete", "set")
_SIDES_OF_A_QUOTE = dict.fromkeys(("bid", "ask", "bestbid", "bestask"), kinds.QUOTE)
"""In a column that also has `trade`, these words are kinds. Otherwise they are the side of a trade."""
_TYPE = re.compile(r"T|(?i:e|ev|ch|channel|topic|event|action|(msg|message|event|rec|record)?[_ ]?(type|kind))")
_FLAG_OF_REPLAY = re.compile("(is)?(snap(shot)?|replay(ed)?|backfill(ed)?|historical)")
_YES, _NO = ("true", "t", "1", "y", "yes"), ("false", "f", "0", "n", "no", "")
_ORDERS = ("add", "new", "modify", "open")
"""In a column that has these words, `cancel` is of an order, and as much an event as any other."""


def is_kind_word(text: str) -> bool:
    # SNAP is a ticker, as are HB and PING.
    return text != "SNAP" and plain(text) in (*kinds.KIND_OF_WORD, *_LIVE, "heartbeat")


def kind_columns(sample: Sample, plan: Plan, layout: Layout | None) -> tuple[KindColumn, ...]:
    """The columns that give rows' kinds: those in the layout, and any whose first values are mostly such words."""
    named = [
        KindColumn(column, {plain(code): kind for kind, codes in each.codes for code in codes}, each.replay_bits)
        for each in (layout.kinds if layout else ())
        if (column := first_column(sample.table, each.column)) is not None
    ]
    free = sample.others({*plan.used_columns, *(each.column for each in named)})
    found_kinds = {column: _words_of_echoes(sample, plan, column) | _kind_of_word(sample, column) for column in free}
    return (*named, *(KindColumn(column, words) for column, words in found_kinds.items() if words))


def type_columns(sample: Sample, plan: Plan) -> tuple[int, ...]:
    """The columns that may call a row a heartbeat: those that give kinds, and those of words that are named as types.

    In a table that has no amounts and only such rows, they are what the user came to audit, and are left alone.
    """
    if sample.table.format == "json":
        return ()
    names, has_amounts = sample.table.columns, not plan.roles.keys().isdisjoint(AMOUNT_ROLES)
    with_kinds = {each.column for each in plan.kind_columns}
    typed = (each for each in sample.others(plan.used_columns) if each in with_kinds or _TYPE.fullmatch(names[each]))
    return tuple(
        column
        for column in typed
        if (words := set(sample.words(column))) and (has_amounts or not all(map(kinds.is_session_message, words)))
    )


def _words_of_echoes(sample: Sample, plan: Plan, column: int) -> dict[str, str]:
    """The words, in a column that is named as a type, whose rows only repeat another word's trades."""
    if not (plan.key and _TYPE.fullmatch(sample.table.columns[column]) and sample.words(column)):
        return {}
    identity = [*plan.key, *plan.venue, *(plan.roles[role] for role in ("symbol", "price") if role in plan.roles)]
    first_word: dict[tuple[str, ...], str] = {}
    rows, echoes = Counter[str](), Counter[str]()
    for word, *event in zip(*map(sample.texts, (column, *identity)), strict=True):
        if event[0] and word.lower() not in SIDES:
            rows[word] += 1
            echoes[word] += first_word.setdefault(tuple(event), word) != word
    words = [word for word in rows if 2 * echoes[word] > rows[word]]
    differs_by_case = len(set(map(plain, rows))) < len(rows)
    return {} if differs_by_case else dict.fromkeys(map(plain, words), kinds.ECHO)


def _kind_of_word(sample: Sample, column: int) -> dict[str, str]:
    """The kind for each word that a column may hold, or nothing if most of its first values are other words."""
    name = sample.table.columns[column]
    if _FLAG_OF_REPLAY.fullmatch(plain(name)) and set(map(plain, sample.texts(column))) <= {*_YES, *_NO}:
        return dict.fromkeys(_YES, kinds.REPLAY)
    words = [plain(word) for word in sample.words(column) if word and not kinds.is_heartbeat(word)]
    known = dict(_REPLAYS)
    if sample.table.format == "json" and name == "action":
        known["partial"] = kinds.REPLAY
    seen = {kinds.KIND_OF_WORD.get(word) for word in words}
    if seen - {None, kinds.REPLAY} and set(words).isdisjoint(_ORDERS):
        known |= kinds.KIND_OF_WORD | (_SIDES_OF_A_QUOTE if kinds.TRADE in seen else {})
    return known if 2 * sum(word in known or word in _LIVE for word in words) > len(words) else {}


def row_kinds(plan: Plan, cells: Mapping[int, Cells]) -> Array | None:
    """Each row's position in `kinds.OF_A_ROW`, or None if no column gives one. Of several, the highest holds."""
    found = None
    for each in plan.kind_columns:
        own = cells[each.column]
        if each.replay_bits:
            found_kinds = has_bit(own, each.replay_bits) * np.uint8(kinds.REPLAY_CODE)
        else:
            codes, first_rows = Dictionary().encode(own.hashes())
            words = (each.kind_of_word.get(plain(text), "") for text in own.take(first_rows).texts())
            found_kinds = np.array(list(map(kinds.OF_A_ROW.index, words)), np.uint8)[codes]
        found = found_kinds if found is None else np.maximum(found, found_kinds)
    return found


def kind_of_table(sample: Sample, plan: Plan) -> str:
    """The kind of the rows that do not give their own."""
    label = plan.table.message_kind
    if are_bars(sample, plan):
        return kinds.CANDLE if label or (plan.key and plan.layout_text) else kinds.BAR
    if labelled := kinds.kind_of_label(label):
        return kinds.QUOTE if labelled == kinds.ECHO and "price" not in plan.roles else labelled
    if "price" in plan.roles:
        return kinds.TRADE
    if "bid" in plan.roles or "ask" in plan.roles:
        return kinds.QUOTE
    return kinds.BOOK if plan.key_kind == "book_update" else label


def with_echoes(plans: Sequence[Plan]) -> Iterator[Plan]:
    """The plans of one stream's tables, with any that repeats the main table's trades made an echo."""

    def first_events(plan: Plan) -> set[tuple[str, ...]]:
        symbol = [plan.roles["symbol"]] if "symbol" in plan.roles else []
        rows = zip(*(head_values(plan.table, column) for column in (*symbol, *plan.key)), strict=True)
        return {row for row in rows if row[-1]}

    trades = [plan for plan in plans if plan.kind == kinds.TRADE and plan.key and plan.table.message_kind]
    events = {plan.name: first_events(plan) for plan in trades} if len(trades) > 1 else {}
    main = max(
        (plan for plan in trades if plan.name in events),
        key=lambda plan: (plain(plan.table.message_kind) in kinds.KIND_OF_WORD, len(events[plan.name])),
        default=None,
    )
    for plan in plans:
        is_echo = main and plan is not main and not events[main.name].isdisjoint(events.get(plan.name, ()))
        yield replace(plan, kind=kinds.ECHO) if is_echo else plan
