"""Symbols that only one vendor has, and what each may be called by the others. A partner is proposed, never applied."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.workers import each
from tsrecon.stamps.text import SECOND_NS
from tsrecon.symbology.symbols import AssetClass, of_canonical
from tsrecon.tape import Block, Tape
from tsrecon.tape.prices import Prices
from tsrecon.tape.run import Run

_PROBES = 20
"""A symbol's first ticks, this many, are looked for in the other symbols."""
_MIN_PROBES = 3
"""A partner must share this many of them, and over half."""


@dataclass(frozen=True)
class UnsharedSymbol:
    """A symbol of one vendor alone, with its `spellings`, any `partner` to propose, and the evidence `why`."""

    vendor: str
    symbol: str
    spellings: tuple[str, ...]
    ticks: int
    partner: str = ""
    why: str = ""


def unshared_symbols(run: Run) -> tuple[UnsharedSymbol, ...]:
    """The symbols that only one vendor has: those with a partner first, then the busiest.

    Of two that are each other's partner, only one gets the proposal.
    """
    tape = run.tape
    lanes, names = tape.lanes, tape.lanes.symbol.names
    has = np.zeros((len(names), len(tape.vendors)), bool)
    has[lanes.symbol.codes[lanes.ticks > 0], lanes.vendor.codes[lanes.ticks > 0]] = True
    holders = has.sum(axis=1)
    is_unshared = (holders == 1) & (len(tape.vendors) > 1) & np.array(list(map(bool, names)))
    if not is_unshared.any():
        return ()
    spellings, ticks = defaultdict[int, set[str]](set), Counter[int]()
    for lane in np.flatnonzero(is_unshared[lanes.symbol.codes] & (lanes.ticks > 0)).tolist():
        code = int(lanes.symbol.codes[lane])
        spellings[code].add(lanes.raw_symbol.names[lanes.raw_symbol.codes[lane]])
        ticks[code] += int(lanes.ticks[lane])
    by_letters = defaultdict[str, list[int]](list)
    for code in np.flatnonzero(holders).tolist():
        by_letters[_letters(names[code])].append(code)
    by_prices = _by_prices(tape, is_unshared)

    def preference(code: int) -> tuple[int, bool, int, int]:
        """Higher for the name to keep: more vendors have it, the tables know it, or it is shorter."""
        return holders[code], of_canonical(names[code]).asset_class != AssetClass.OTHER, -len(names[code]), -code

    def described(code: int) -> UnsharedSymbol:
        vendor, name = int(has[code].argmax()), names[code]
        candidates = [*((other, "the same letters") for other in by_letters[_letters(name)]), *by_prices[code]]
        proposals = (
            (names[other], why)
            for other, why in candidates
            if not has[other, vendor] and preference(other) > preference(code) and not _are_distinct(name, names[other])
        )
        partner, why = next(proposals, ("", ""))
        return UnsharedSymbol(
            vendor=tape.vendors[vendor],
            symbol=name,
            spellings=tuple(sorted(spellings[code])),
            ticks=ticks[code],
            partner=partner,
            why=why,
        )

    return tuple(sorted(map(described, spellings), key=lambda each: (not each.partner, -each.ticks, each.symbol)))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).upper().replace("XBT", "BTC")


def _are_distinct(name: str, other: str) -> bool:
    """Whether the tables know both symbols, such as BTC/USDT and BTC/USD, which makes them two instruments."""
    return all(of_canonical(each).asset_class != AssetClass.OTHER for each in (name, other))


def _by_prices(tape: Tape, is_unshared: Array) -> defaultdict[int, list[tuple[int, str]]]:
    """For each unshared symbol, those with the same price in the same second as most of its first few ticks."""
    priced = Prices(tape)
    blocks = priced.blocks

    def fingerprints(block: Block) -> Array:
        """Rows of (symbol, a hash of second and price)."""
        prices = priced.of(block)
        hashes = prices.view(np.int64) ^ block.ns.read() // SECOND_NS * 0x2545F4914F6CDD1D
        return np.column_stack([tape.lanes.symbol.codes[block.lanes.read()], hashes])[~np.isnan(prices)]

    def probes(block: Block) -> Array:
        rows = fingerprints(block)
        return _first_of_each(rows[is_unshared[rows[:, 0]]])

    none = np.zeros((0, 2), np.int64)
    sought = np.unique(_first_of_each(np.concatenate([none, *each("Seeking partners", probes, blocks)])), axis=0)
    hashes = np.unique(sought[:, 1])

    def sightings(block: Block) -> Array:
        rows = fingerprints(block)
        return rows[hashes[hashes.searchsorted(rows[:, 1]).clip(max=len(hashes) - 1)] == rows[:, 1]]

    seen = defaultdict[int, list[int]](list)
    found = each("Seeking partners", sightings, blocks if len(hashes) else [])
    for symbol, fingerprint in np.unique(np.concatenate([none, *found]), axis=0).tolist():
        seen[fingerprint].append(symbol)
    totals = Counter(sought[:, 0].tolist())
    votes = Counter(
        (code, other) for code, fingerprint in sought.tolist() for other in seen[fingerprint][:_PROBES] if other != code
    )
    partners = defaultdict[int, list[tuple[int, str]]](list)
    for (code, other), count in votes.most_common():
        if count >= _MIN_PROBES and 2 * count > totals[code]:
            partners[code].append(
                (other, f"the same price in the same second on {count} of {totals[code]} ticks tried")
            )
    return partners


def _first_of_each(rows: Array) -> Array:
    """The first `_PROBES` rows of each symbol."""
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    return rows[np.arange(len(rows)) - rows[:, 0].searchsorted(rows[:, 0]) < _PROBES]
