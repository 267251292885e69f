"""Give a tape's lanes their canonical symbols and venues."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.settings.reference import EVERY_VENDOR, Alias
from tsrecon.symbology.naming import Naming, RawNames, layout_exchanges
from tsrecon.symbology.symbols import REGISTERED
from tsrecon.symbology.venues import canonical_venues
from tsrecon.tape import Tape
from tsrecon.tape.unknown_names import refuse_unknown_aliases, refuse_unknown_filter, refuse_unused_maps


def matching_settings(settings: Settings) -> Hashable:
    """The settings that decide which ticks are one event. Matching is done again when they change."""
    market = settings.market
    changes = tuple(each for each in market.breaks if each.kind == "symbol_change")
    return market.match, market.symbol_map, market.venue_map, changes


def raw_names(tape: Tape) -> RawNames:
    lanes = tape.lanes
    layout = layout_exchanges([each.plan for each in tape.inputs], lanes.input)
    return RawNames(lanes.vendor, lanes.raw_symbol, lanes.raw_venue, layout, lanes.lowest_ns)


def with_canonical_names(tape: Tape, settings: Settings) -> Tape:
    lanes, market = tape.lanes, settings.market
    symbol = Naming(raw_names(tape), market.symbol_map, market.breaks).symbol
    venue = canonical_venues(lanes.vendor, lanes.raw_venue, market.venue_map)
    named = replace(lanes, symbol=symbol, venue=venue)
    if not tape.is_recomputed:
        refuse_unknown_aliases(setting("symbol_map"), market.symbol_map, lanes.vendor, lanes.raw_symbol)
        refuse_unknown_aliases(setting("venue_map"), market.venue_map, lanes.vendor, lanes.raw_venue)
        refuse_unused_maps(settings, named)
    return replace(tape, lanes=named)


def with_registered(settings: Settings, tape: Tape) -> Settings:
    """Add to the symbol map what `Symbol.register` says of this tape, so that the settings alone repeat the run."""
    return _with_registered(settings, raw_names(tape))


def lanes_wanted(written: RawNames, settings: Settings, *, is_recomputed: bool) -> Array:
    """Of all inputs' lanes, as the files spell them, a mask of those that `--only` names in any spelling."""
    market = _with_registered(settings, written).market
    names = Naming(written, market.symbol_map, market.breaks)
    if not is_recomputed:
        refuse_unknown_filter(names, settings.part.only, written.symbol.names)
    return names.lanes_named(settings.part.only)


def _with_registered(settings: Settings, written: RawNames) -> Settings:
    if not REGISTERED:
        return settings
    spellings = {raw for _, raw in REGISTERED}
    found = defaultdict[str, dict[str, str | None]](dict)
    lanes = np.arange(len(written.symbol.codes))
    for vendor, raw, venue in zip(
        *(each.texts(lanes) for each in (written.vendor, written.symbol, written.venue)), strict=True
    ):
        if raw in spellings:
            symbol = REGISTERED.get((venue.casefold(), raw)) or REGISTERED.get((vendor.casefold(), raw))
            found[raw][vendor] = symbol.to_canonical() if symbol else found[raw].get(vendor)
    aliases = list(settings.market.symbol_map)
    listed = {(alias.vendor.casefold(), alias.raw) for alias in aliases}
    for raw, by_vendor in found.items():
        names = set(filter(None, by_vendor.values()))
        # A vendor that writes the same spelling follows, so that registering never parts two that matched.
        shared = min(names) if len(names) == 1 else None
        for vendor, own in by_vendor.items():
            if (name := own or shared) and listed.isdisjoint({(vendor.casefold(), raw), (EVERY_VENDOR, raw)}):
                aliases.append(Alias(vendor, raw, name))
    return settings.updated({"symbol_map": aliases})
