"""Each vendor's volume, and its share of the market's, which is that of every event that any vendor has."""

from dataclasses import dataclass
from decimal import Context, Decimal
from functools import reduce

import numpy as np

from tsrecon.checks.subsets.directions import Direction, all_directions, duplicate_refs, positions_in
from tsrecon.engine.kernels import Array, at, kernel, unsigned
from tsrecon.feeds.parse.corrections import is_withdrawn
from tsrecon.feeds.parse.decimals import NO_NUMBER, PLACES_BITS, PLACES_MASK, as_floats
from tsrecon.tape import Block
from tsrecon.tape.run import Run

SHARE_DIGITS = 6
_LOW_BITS = 30
"""Digits are added in two halves, so that no sum of two billion sizes overflows."""
_EXACT = Context(prec=120)
_SCALES = 10.0 ** -np.arange(PLACES_MASK + 1)


@dataclass(frozen=True)
class Volume:
    """A vendor's volume in its own unit, without duplicates or cancels, and its `share` of the market's."""

    exact: str | None
    share: float | None


def volumes(run: Run) -> dict[str, Volume]:
    """Each vendor's volume. Get it through `run.once`."""
    tape, lanes = run.tape, run.tape.lanes
    repeats = duplicate_refs(run)
    sums, by_lane = np.zeros((len(tape.vendors), PLACES_MASK + 1, 3), np.int64), np.zeros(len(lanes))
    owners = np.where(lanes.has_own_volume, lanes.vendor.codes, -1).astype(np.int32)
    for block in tape.blocks:
        if "size" in block.amounts:
            sizes = _sizes(block, slice(None))
            sizes[positions_in(block, repeats)] = NO_NUMBER
            _add(len(block), sizes, block.lanes.read(), owners, _SCALES, sums, by_lane)
    exact = {vendor: _exact(own) for vendor, own in zip(tape.vendors, sums, strict=True)}
    shares = _shares(run, [vendor for vendor in tape.vendors if exact[vendor] is not None], by_lane)
    return {vendor: Volume(exact[vendor], shares.get(vendor)) for vendor in tape.vendors}


def _sizes(block: Block, rows: Array | slice) -> Array:
    sizes = block.amounts["size"].take(rows).astype(np.int64)
    if block.corrections is not None:
        sizes[is_withdrawn(block.corrections.take(rows))] = NO_NUMBER
    return sizes


def _exact(sums: Array) -> str | None:
    total = Decimal(0)
    for places, (_, high, low) in enumerate(sums.tolist()):
        total = _EXACT.add(total, _EXACT.scaleb((high << _LOW_BITS) + low, -places))
    return f"{_EXACT.normalize(total):f}" if sums.any() else None


def _shares(run: Run, vendors: list[str], by_lane: Array) -> dict[str, float]:
    """Each vendor's share of the market: the fullest vendor's events, plus each next one's that all before it lack."""
    tape, directions = run.tape, {(direction.has, direction.lacks): direction for direction in all_directions(run)}
    ranked = sorted(vendors, key=lambda vendor: -tape.ticks_of(vendor))
    ranked = [vendor for vendor in ranked if vendor == ranked[0] or (vendor, ranked[0]) in directions]
    own, market = {}, 0.0
    for place, vendor in enumerate(ranked if ranked[1:] else ()):
        scales = _to_unit_of_other(directions[vendor, ranked[0]]) if place else np.ones(len(tape.lanes))
        own[vendor] = float((by_lane * scales)[tape.lanes_of(vendor)].sum())
        against = [directions[vendor, other] for other in ranked[:place] if (vendor, other) in directions]
        market += _only_its_own(against, scales) if place else own[vendor]
    return {vendor: round(min(volume / market, 1), SHARE_DIGITS) for vendor, volume in own.items() if market > 0}


def _to_unit_of_other(direction: Direction) -> Array:
    """By lane, what brings this vendor's sizes to the other's unit."""
    ratios = direction.pair.agreements["size"].ratios[direction.tape.lanes.symbol.codes]
    b_over_a = np.where(ratios > 0, ratios, -1 / ratios)
    return b_over_a if direction.has == direction.pair.a else 1 / b_over_a


def _only_its_own(against: list[Direction], scales: Array) -> float:
    """The volume of the vendor's events that all of those others lack."""
    tape = against[0].tape
    if not all(direction.pair.only_count(direction.has) for direction in against):
        return 0
    lacked = [np.concatenate([batch["ref"] for batch in direction.pair.only(direction.has)]) for direction in against]
    volume = 0.0
    for block, positions, _ in tape.locate(reduce(np.intersect1d, lacked)):
        lanes = block.lanes.take(positions)
        if "size" in block.amounts:
            volume += np.nansum(as_floats(_sizes(block, positions)) * scales[lanes] * tape.lanes.has_own_volume[lanes])
    return float(volume)


@kernel
def _add(count: int, sizes: Array, lanes: Array, owners: Array, scales: Array, sums: Array, by_lane: Array) -> None:
    """Add up sizes, exactly in `sums` and as floats in `by_lane`.

    `sums` has, by vendor and number of decimal places: whether there is any such size, and the two halves of the
    digits.
    """
    for row in range(count):
        packed, lane = at(sizes, row), at(lanes, row)
        owner = at(owners, lane)
        if packed != NO_NUMBER and owner >= 0:
            digits, places = packed >> PLACES_BITS, unsigned(packed & PLACES_MASK)
            sums[unsigned(owner), places, 0] = 1
            sums[unsigned(owner), places, 1] += digits >> _LOW_BITS
            sums[unsigned(owner), places, 2] += digits & (1 << _LOW_BITS) - 1
            by_lane[unsigned(lane)] += digits * scales[places]
