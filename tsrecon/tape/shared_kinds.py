"""Settle, for a whole run, which kinds of message are distinguished, and which have a counterpart to compare with."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array
from tsrecon.feeds import kinds
from tsrecon.feeds.plan import Plan

_MAY_STAND_FOR = {
    "": (kinds.TRADE, kinds.QUOTE, kinds.BOOK),
    kinds.TRADE: (kinds.ECHO,),
    kinds.ECHO: (kinds.TRADE, kinds.QUOTE),
    kinds.QUOTE: (kinds.ECHO,),
}
"""A feed of one kind is compared with the nearest that a feed of several has."""


def settled_kinds(
    plans: Sequence[Plan], *, inputs: Array, vendors: Categorical, written: Categorical, ticks: Array
) -> tuple[Categorical, Array]:
    """By lane: its kind, and whether it is compared. `written` is the kind that its own file gives it."""
    if len(written.names) == 1 and written.names[0] not in kinds.NEVER_COMPARED:
        return Categorical(written.codes, ("",)), np.ones(len(ticks), bool)
    width = len(written.names)
    groups, group_of_lane = np.unique(vendors.codes.astype(np.int64) * width + written.codes, return_inverse=True)
    pairs = [(group // width, written.names[group % width]) for group in groups.tolist()]
    sent = defaultdict[int, Counter[str]](Counter)
    for (vendor, kind), count in zip(pairs, np.bincount(group_of_lane, ticks).tolist(), strict=True):
        if count and kind not in kinds.NEVER_COMPARED:
            sent[vendor][kind] = int(count)

    is_mixed = np.array([_may_mix_trades_and_quotes(plan) for plan in plans])[inputs] & (ticks > 0)
    joins_quotes = any(len(sent[vendor]) == 1 for vendor in np.unique(vendors.codes[is_mixed]).tolist())
    names = [_within_vendor(kind, sent[vendor], joins_quotes=joins_quotes) for vendor, kind in pairs]
    own = {
        vendor: {_within_vendor(kind, each, joins_quotes=joins_quotes) for kind in each}
        for vendor, each in sent.items()
    }
    distinguished = set().union(*(each for each in own.values() if len(each) > 1))
    names = [
        name if name in kinds.NEVER_COMPARED or len(own[vendor]) > 1 else _nearest(name, distinguished)
        for (vendor, _), name in zip(pairs, names, strict=True)
    ]

    senders = defaultdict[str, set[int]](set)
    for (vendor, kind), name in zip(pairs, names, strict=True):
        if kind in sent[vendor]:
            senders[name].add(vendor)
    is_alone = len({vendor for vendor, each in sent.items() if each}) < 2
    is_compared = [name not in kinds.NEVER_COMPARED and (is_alone or len(senders[name]) > 1) for name in names]
    named = Categorical.of(names)
    return Categorical(named.codes[group_of_lane], named.names), np.array(is_compared)[group_of_lane]


def _may_mix_trades_and_quotes(plan: Plan) -> bool:
    """A table with the columns of both, in which nothing says which a row is."""
    is_told = plan.table.message_kind or any(kinds.TRADE in each.kind_of_word.values() for each in plan.kind_columns)
    return "price" in plan.roles and "bid" in plan.roles and not is_told


def _within_vendor(kind: str, sent: Counter[str], *, joins_quotes: bool) -> str:
    """Rows of no known kind go with most of their vendor's."""
    kind = kind or next((name for name, _ in sent.most_common() if name), "")
    return kinds.TRADE if joins_quotes and kind == kinds.QUOTE else kind


def _nearest(kind: str, distinguished: set[str]) -> str:
    if not distinguished:
        return ""
    return next((each for each in (kind, *_MAY_STAND_FOR.get(kind, ())) if each in distinguished), kind)
