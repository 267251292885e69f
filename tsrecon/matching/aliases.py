"""Join the symbols that no vendor has both of, where their ticks prove that they are one instrument."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tsrecon.engine.kernels import SMALL_ROWS, Array, compiling
from tsrecon.engine.spans import numbers_in
from tsrecon.feeds.column_names import PRICE_ROLES
from tsrecon.feeds.parse.decimals import PLACES_MASK
from tsrecon.matching.alignment.aligner import align
from tsrecon.matching.alignment.costs import Prior
from tsrecon.matching.alignment.sides import Side, part_of, side_of
from tsrecon.matching.contents import HALF_UP, NO_AMOUNT, amount_tokens, shared_places
from tsrecon.matching.entries import Entries
from tsrecon.settings.market import AUTO, MarketSettings
from tsrecon.symbology.symbols import AssetClass, of_canonical
from tsrecon.tape import Tape
from tsrecon.tape.run import JoinedSymbol

SHINGLE = 3
"""Two symbols are tried against each other if they share runs of this many ticks."""
MAX_TICKS = 65_536
"""Of one symbol, so many are enough to tell, even if one feed starts hours late."""
MATCHED_SHARE = 0.5
"""So much must be matched of the thinner symbol, and of the same stretch of the other, which may be several in one."""


def with_symbols_joined(tape: Tape, market: MarketSettings) -> tuple[Tape, tuple[JoinedSymbol, ...]]:
    """The tape with one name for each instrument, and the symbols that were renamed for it."""
    may_read_contents = market.match != "key" and (market.match != AUTO or not _has_records(tape))
    with compiling(tape.ticks > SMALL_ROWS or None):
        found = list(_proven_pairs(tape)) if may_read_contents else []
    if not found:
        return tape, ()
    lanes, holders = tape.lanes, _holders(tape)
    kept_as, joined = np.arange(len(lanes.symbol.names)), []
    for one, other, matched in found:
        kept, dropped = sorted(kept_as[[one, other]].tolist(), key=lambda it: _name_rank(tape, it, holders))
        if not holders[kept] & holders[dropped]:
            vendors = tuple(name for code, name in enumerate(tape.vendors) if holders[dropped] >> code & 1)
            joined.append((dropped, vendors, matched))
            kept_as[kept_as == dropped], holders[kept] = kept, holders[kept] | holders[dropped]
    names = lanes.symbol.names
    symbol = replace(lanes.symbol, codes=kept_as[lanes.symbol.codes].astype(lanes.symbol.codes.dtype))
    return replace(tape, lanes=replace(lanes, symbol=symbol)), tuple(
        JoinedSymbol(vendors, spelling=names[code], symbol=names[kept_as[code]], matched=matched)
        for code, vendors, matched in joined
    )


def _has_records(tape: Tape) -> bool:
    return any(each.plan.is_strict for each in tape.inputs)


def _name_rank(tape: Tape, symbol: int, holders: Array) -> tuple[object, ...]:
    """A sort key that is lowest for the name to keep: more vendors write it, it is known, or it is shorter."""
    name = tape.lanes.symbol.names[symbol]
    is_unknown = of_canonical(name).asset_class == AssetClass.OTHER
    return not name, -int(holders[symbol]).bit_count(), is_unknown, len(name), name


def _holders(tape: Tape) -> Array:
    """By symbol, a bit for each vendor that has it."""
    lanes, holders = tape.lanes, np.zeros(len(tape.lanes.symbol.names), np.uint64)
    has_ticks = lanes.ticks > 0
    bits = np.uint64(1) << lanes.vendor.codes[has_ticks].astype(np.uint64)
    np.bitwise_or.at(holders, lanes.symbol.codes[has_ticks], bits)
    return holders


def _proven_pairs(tape: Tape) -> Iterator[tuple[int, int, int]]:
    """Each two symbols that are one instrument, with how many of their ticks matched. The surest come first."""
    lanes, holders = tape.lanes, _holders(tape)
    ticks = np.bincount(lanes.symbol.codes, lanes.ticks, len(holders))
    kinds = np.unique(holders[ticks > SHINGLE])
    is_unshared = np.isin(holders, [kind for kind in kinds if (kinds & kind == 0).any()]) & (ticks > SHINGLE)
    if not is_unshared.any():
        return
    is_sampled = _fullest_vendors_lanes(tape, is_unshared)
    roles = shared_places(tape, [tape.vendors[code] for code in np.unique(lanes.vendor.codes[is_sampled])])
    if not roles:
        return
    side = _side_by_symbol(tape, is_sampled, list(roles))
    fuller, thinner = _candidates(side, holders)
    if len(fuller):
        a, b = _part(side, fuller), _part(side, thinner)
        partners = align(a, b, Prior(ticks=len(b.ns))).b
        starts, is_linked = b.bounds[:-1], (partners >= 0) & _agree(a, partners.clip(min=0), b)
        matched = np.add.reduceat(is_linked, starts, dtype=np.int64)
        first = np.minimum.reduceat(np.where(is_linked, partners, len(a.ns)), starts)
        compared = np.maximum(np.diff(b.bounds), np.maximum.reduceat(partners, starts) - first + 1)
        for place in np.argsort(-matched, kind="stable").tolist():
            if matched[place] > MATCHED_SHARE * compared[place]:
                yield int(fuller[place]), int(thinner[place]), int(matched[place])


def _agree(a: Side, partners: Array, b: Side) -> Array:
    """A mask of b's ticks that equal their partners, in size alone where either has no price."""
    has_no_price = (a.prices[partners] == NO_AMOUNT) | (b.prices == NO_AMOUNT)
    return (a.tokens[partners] == b.tokens) | (has_no_price & (a.sizes[partners] == b.sizes))


def _fullest_vendors_lanes(tape: Tape, is_wanted: Array) -> Array:
    """For each wanted symbol, a mask of the lanes of the vendor that has most of it."""
    lanes = tape.lanes
    is_usable = is_wanted[lanes.symbol.codes] & lanes.is_compared & lanes.has_own_volume
    ticks = np.zeros((len(is_wanted), len(tape.vendors)), np.int64)
    np.add.at(ticks, (lanes.symbol.codes, lanes.vendor.codes), lanes.ticks * is_usable)
    return is_usable & (ticks.argmax(axis=1)[lanes.symbol.codes] == lanes.vendor.codes)


def _side_by_symbol(tape: Tape, is_sampled: Array, roles: list[str]) -> Side:
    """The first ticks of the sampled lanes, for the aligner. A symbol's code is its group."""
    symbol_of_lane, room = tape.lanes.symbol.codes, np.full(len(tape.lanes.symbol.names), MAX_TICKS)
    parts = []
    for block in tape.blocks:
        entries = Entries.of(tape, block)
        lanes = entries.pick(block.lanes.read())
        rows = np.flatnonzero((is_sampled & (room[symbol_of_lane] > 0))[lanes])
        symbols = symbol_of_lane[lanes[rows]]
        room -= np.bincount(symbols, minlength=len(room))
        amounts = (entries.amounts(role).take(rows) for role in roles)
        parts.append([symbols, entries.picked(block.ns).take(rows), *amounts])
    symbols, *columns = (np.concatenate(column).astype(np.int64) for column in zip(*parts, strict=True))
    counts = np.bincount(symbols, minlength=len(room))
    rows = np.argsort(symbols, kind="stable")[numbers_in(counts.cumsum() - counts, counts.clip(max=MAX_TICKS))]
    ns, *values = (column[rows] for column in columns)
    amounts_by_role = dict(zip(roles, values, strict=True))

    def tokens(are_prices: bool) -> Array:
        places = {role: PLACES_MASK for role in roles if (role in PRICE_ROLES) == are_prices}
        return amount_tokens(len(ns), amounts_by_role, places, HALF_UP)

    return side_of(
        bounds=np.concatenate([[0], counts.clip(max=MAX_TICKS).cumsum()]),
        ns=ns,
        ids=np.zeros(len(ns), np.int64),
        stamps=np.zeros(len(ns), np.int64),
        prices=tokens(are_prices=True),
        sizes=tokens(are_prices=False),
        amounts=amounts_by_role,
        has_own_id=np.zeros(len(ns), bool),
    )


def _candidates(side: Side, holders: Array) -> tuple[Array, Array]:
    """Each symbol with the one that it shares most shingles with, among those that none of its vendors has."""
    counts = np.diff(side.bounds)
    symbols = np.repeat(np.arange(len(counts)), counts)
    count = max(len(symbols) - SHINGLE + 1, 0)
    shingles = np.zeros(count, np.int64)
    for offset in range(SHINGLE):
        shingles = shingles * 0x2545F4914F6CDD1D + side.tokens[offset : offset + count]
    rows = np.flatnonzero(symbols[:count] == symbols[SHINGLE - 1 :])
    symbols, shingles = symbols[rows], shingles[rows]
    order = np.argsort(shingles, kind="stable")
    one, other = symbols[order[:-1]], symbols[order[1:]]
    is_vote = (shingles[order[:-1]] == shingles[order[1:]]) & (holders[one] & holders[other] == 0)
    pairs, votes = np.unique(np.column_stack([one, other])[is_vote], axis=0, return_counts=True)
    pairs = pairs[np.argsort(-votes, kind="stable")]
    pairs = pairs[np.unique(np.unique(pairs, return_index=True)[1] // 2)]
    is_turned = counts[pairs[:, 0]] < counts[pairs[:, 1]]
    return np.where(is_turned, pairs[:, 1], pairs[:, 0]), np.where(is_turned, pairs[:, 0], pairs[:, 1])


def _part(side: Side, groups: Array) -> Side:
    counts = np.diff(side.bounds)[groups]
    rows = numbers_in(side.bounds[groups], counts)
    return part_of(side, rows, bounds=np.concatenate([[0], counts.cumsum()]))
