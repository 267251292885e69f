"""Say why none of two vendors' keys match, and what is most likely to fix it, from a sample of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np

from tsrecon.checks.order.strays import usual_span_ns
from tsrecon.checks.wording import listed, span_in_words
from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array
from tsrecon.feeds.parse.keys import NO_KEY, fingerprints
from tsrecon.matching.pairing import Pair
from tsrecon.messages import setting
from tsrecon.tape import Block, Tape
from tsrecon.tape.run import Run

_SAMPLE_TICKS = 5_000
_MAX_COLUMNS = 100
_MAX_PARTNERS = 20
_KEY_TEXTS = 200
_MAX_CLOSE_NAMES = 2_000
"""A symbol's near spellings are sought among this many of the other vendor's, since `difflib` is slow."""
_MIN_OVERLAP = 0.3
"""Another column is proposed as the key if it holds this share of the other vendor's keys."""
_MIXER = 0x2545F4914F6CDD1D
"""An odd multiplier, which spreads a symbol's code over all 64 bits."""


class Reason(NamedTuple):
    """Why keys do not match: the JSON's `cause`, the sentences that give it with its fix, and its figures."""

    cause: str
    advice: str
    evidence: dict[str, Any]


@dataclass(frozen=True)
class _KeySample:
    """Some of a vendor's keyed ticks: their positions in each block, and their lanes, stamps and keys."""

    tape: Tape
    vendor: str
    parts: list[tuple[Block, Array]]
    lanes: Array
    ns: Array
    keys: Array

    def with_symbols(self, keys: Array) -> Array:
        """The keys mixed with their symbols, so that they are equal only within one symbol."""
        return keys ^ self.tape.lanes.symbol.codes[self.lanes].astype(np.int64) * _MIXER

    def key_texts(self) -> list[str]:
        block, rows = self.parts[0]
        columns = (cells.texts() for cells in block.cells(self.tape.inputs[block.input].plan.key, rows[:_KEY_TEXTS]))
        return ["+".join(parts) for parts in zip(*columns, strict=True)]

    def other_columns(self) -> Iterator[tuple[str, Array]]:
        """Each column that could be the key instead, and the keys that it would give."""
        plan = self.tape.inputs[self.parts[0][0].input].plan
        if any(self.tape.inputs[block.input].plan.table.columns != plan.table.columns for block, _ in self.parts):
            return
        taken = {*plan.roles.values(), *plan.venue, *(clock.column for clock in (plan.clock, *plan.clocks))}
        for column, name in enumerate(plan.table.columns[:_MAX_COLUMNS]):
            if column not in taken - {plan.roles.get("tick_id"), plan.roles.get("sequence")}:
                yield name, np.concatenate([fingerprints(block.cells([column], rows))[0] for block, rows in self.parts])


def why_unmatched(run: Run, pair: Pair) -> list[Reason]:
    tape = run.tape
    spans = [usual_span_ns(run, vendor) or (0, 0) for vendor in (pair.a, pair.b)]
    start_ns, end_ns = max(first for first, _ in spans), min(last for _, last in spans)
    a, b = (_sample(tape, vendor, start_ns if start_ns <= end_ns else None) for vendor in (pair.a, pair.b))
    reasons = []
    if start_ns > end_ns:
        words = (
            f"They share no period: {pair.a} runs {span_in_words(*spans[0])}, and {pair.b} "
            f"{span_in_words(*spans[1])}. Give files of one period, or check {setting('date')} and {setting('zone')}."
        )
        reasons.append(Reason("period", words, {}))
    symbols = tape.lanes.symbol.codes
    if not np.isin(symbols[tape.lanes_of(pair.a)], symbols[tape.lanes_of(pair.b)]).any():
        reasons.append(_about_symbols(a, b))
    elif pair.events.scope.by_venue and not reasons and _overlap(a.with_symbols(a.keys), b.with_symbols(b.keys)):
        partners = _partners(a, b, tape.lanes.venue, a.with_symbols(a.keys), b.with_symbols(b.keys))
        words = (
            f"Their keys agree, but their venue codes differ: {_pairs_in_words(a, b, partners)}. Map the codes with "
            f"{setting('venue_map')}, or match across venues with {setting('key_scope', 'none')}."
        )
        reasons.append(Reason("venues", words, {"partners": partners}))
    return reasons or [_about_keys(a, b)]


def _sample(tape: Tape, vendor: str, from_ns: int | None) -> _KeySample:
    """The first keyed ticks from an instant on, or from the start if there are none."""
    lanes, left = tape.lanes_of(vendor), _SAMPLE_TICKS
    parts, columns = [], []
    for block in tape.blocks:
        if left and block.keys and vendor in tape.inputs[block.input].vendors:
            wanted = lanes[block.lanes.read()] & (block.keys[1].read() != NO_KEY)
            rows = np.flatnonzero(wanted if from_ns is None else wanted & (block.ns.read() >= from_ns))[:left]
            if len(rows):
                parts.append((block, rows))
                columns.append([spooled.read()[rows] for spooled in (block.lanes, block.ns, block.keys[0])])
                left -= len(rows)
    if not parts:
        return _sample(tape, vendor, None)
    return _KeySample(tape, vendor, parts, *map(np.concatenate, zip(*columns, strict=True)))


def _overlap(a: Array, b: Array) -> float:
    """How many distinct keys the two share, as a share of the smaller sample."""
    return len(np.intersect1d(a, b)) / min(len(a), len(b))


def _partners(a: _KeySample, b: _KeySample, names: Categorical, keys_a: Array, keys_b: Array) -> list[list[str]]:
    """The pairs of names that the two give to one key, commonest first. Each key's nearest two ticks count."""
    order = np.lexsort((np.concatenate([a.ns, b.ns]), keys := np.concatenate([keys_a, keys_b])))
    codes, is_b = names.codes[np.concatenate([a.lanes, b.lanes])][order], order >= len(keys_a)
    ns = np.concatenate([a.ns, b.ns])[order].astype(np.uint64)
    rows = np.flatnonzero((keys[order][1:] == keys[order][:-1]) & (is_b[1:] != is_b[:-1]))
    rows = rows[np.argsort(ns[rows + 1] - ns[rows], kind="stable")]
    rows = rows[np.unique(keys[order][rows], return_index=True)[1]]
    both = np.column_stack([codes[rows + is_b[rows]], codes[rows + ~is_b[rows]]])
    found, counts = np.unique(both, axis=0, return_counts=True)
    partners: dict[str, str] = {}
    for code_a, code_b in found[np.argsort(-counts, kind="stable")].tolist():
        if names.names[code_a] not in partners and names.names[code_b] not in partners.values():
            partners[names.names[code_a]] = names.names[code_b]
    return [list(each) for each in partners.items()][:_MAX_PARTNERS]


def _pairs_in_words(a: _KeySample, b: _KeySample, partners: list[list[str]]) -> str:
    ours, theirs = partners[0]
    more = f", and likewise for {len(partners) - 1} more" if len(partners) > 1 else ""
    return f"{a.vendor}'s {ours[:60]!r} looks like {b.vendor}'s {theirs[:60]!r}{more}"


def _about_symbols(a: _KeySample, b: _KeySample) -> Reason:
    lanes = a.tape.lanes
    ours, theirs = (sorted(set(lanes.raw_symbol.texts(a.tape.lanes_of(side.vendor)))) for side in (a, b))
    for side, names, others in ((a, ours, theirs), (b, theirs, ours)):
        if names == [""]:
            symbol = others[0][:60] if len(others) == 1 else "SYMBOL"
            fix = (
                f"Give it with {setting('symbol', symbol, vendor=side.vendor)}, or name its column with "
                f"{setting('symbol_column')}."
            )
            return Reason("symbols", f"{side.vendor} names no symbol. {fix}", {"partners": []})
    partners = _partners(a, b, lanes.raw_symbol, a.keys, b.keys) if _overlap(a.keys, b.keys) else []
    if not partners:
        candidates = theirs[:_MAX_CLOSE_NAMES]
        partners = [[name, close] for name in ours[:_MAX_PARTNERS] for close in get_close_matches(name, candidates, 1)]
    if partners:
        words = (
            f"They spell their symbols differently: {_pairs_in_words(a, b, partners)}. Map them with "
            f"{setting('symbol_map')}."
        )
    else:
        words = (
            f"They have no symbol in common: {a.vendor} has {listed(ours)}, and {b.vendor} has {listed(theirs)}. If "
            f"those are the same instruments, map them with {setting('symbol_map')}."
        )
    return Reason("symbols", words, {"partners": partners})


def _about_keys(a: _KeySample, b: _KeySample) -> Reason:
    if _overlap(a.with_symbols(a.keys), b.with_symbols(b.keys)):
        words = f"The same keys occur on different days, which are different events. Check {setting('date')}."
        return Reason("period", words, {})
    ours, theirs = a.key_texts(), b.key_texts()
    words = f"Their keys differ: {a.vendor}'s look like {ours[0][:60]!r}, and {b.vendor}'s like {theirs[0][:60]!r}."
    columns = [
        (_overlap(own.with_symbols(keys), other.with_symbols(other.keys)), own.vendor, name, other.vendor)
        for own, other in ((a, b), (b, a))
        for name, keys in own.other_columns()
    ]
    overlap, vendor, column, other = max(columns, default=(0.0, "", "", ""))
    if overlap >= _MIN_OVERLAP:
        fix = f"{vendor}'s column {column[:60]} holds {other}'s keys: use {setting('key', column[:60], vendor=vendor)}."
        return Reason("keys", f"{words} {fix}", {"vendor": vendor, "column": column})
    for vendor, texts, others in ((a.vendor, ours, theirs), (b.vendor, theirs, ours)):
        prefix = re.split(r"\d", texts[0])[0]
        shared = {text.removeprefix(prefix) for text in texts} & set(others)
        if prefix and 2 * len(shared) >= min(len(ours), len(theirs)):
            fix = f"They agree but for {vendor}'s prefix {prefix[:60]!r}: export its keys without that."
            return Reason("keys", f"{words} {fix}", {"vendor": vendor, "prefix": prefix})
    fix = f"Choose a column that both take from the venue with {setting('key')}, or give {setting('key', 'none')}."
    return Reason("keys", f"{words} {fix}", {})
