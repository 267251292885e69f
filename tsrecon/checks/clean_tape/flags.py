"""For each tick, whether an asset rule or a data break dropped or rewrote it. Each reason is one bit of a byte.

Asset rules judge every tick as it was traded. A tick that is dropped for several reasons is counted under each in the
findings, and under the first of halt, tick size, minimum size and cancellation in the flow, so that it adds up.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tsrecon.checks.clean_tape.assets import OFF_TICK, TOO_SMALL, flag_violations, packed_limits
from tsrecon.checks.clean_tape.breaks import FORK, HALT, KIND_CODES, SPLIT, reaches
from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.engine.spool import SpooledArray
from tsrecon.engine.workers import each
from tsrecon.errors import SettingError
from tsrecon.feeds.parse.corrections import is_withdrawn
from tsrecon.feeds.parse.decimals import NO_NUMBER, Amounts, amounts_of, is_unreadable, parse_decimals
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.settings.breaks import Break
from tsrecon.settings.reference import Alias, Asset
from tsrecon.symbology.naming import Naming
from tsrecon.tape import Block, Tape
from tsrecon.tape.naming import raw_names
from tsrecon.tape.run import Run
from tsrecon.tape.unknown_names import refuse_times_in_1970, refuse_unknown_symbols

HALTED, ADJUSTED, RENAMED, UNREADABLE, WITHDRAWN = 4, 8, 16, 32, 64
DROPPED = OFF_TICK | TOO_SMALL | HALTED | WITHDRAWN
_FLAG_VALUES = np.arange(2 * WITHDRAWN)
_NONE = np.zeros(0, np.int64)
_NEVER = 2**63 - 1
_KIND, _AT, _UNTIL = range(3)
"""The columns of the table of breaks that the kernel reads."""
_STAMP, _ROW = range(2)
"""The columns that say which tick emits a fork's children."""


@dataclass(frozen=True)
class PlacedBreak:
    """A break with its asset's canonical symbol, and that symbol's code if the tape has it."""

    entry: Break
    symbol: str
    code: int | None


@dataclass(frozen=True, eq=False)
class TickFlags:
    """Every tick's flags, with their totals.

    `tally` counts ticks by vendor and flags. `touched` counts, for each break, the ticks that it changed or emitted.
    `forks` pairs the reference of each tick that emits synthetic ones with the fork's position in `breaks`.
    """

    tape: Tape
    breaks: tuple[PlacedBreak, ...]
    ruled_symbols: int
    flags: dict[Block, SpooledArray]
    tally: Array
    touched: tuple[int, ...]
    forks: tuple[tuple[int, int], ...]

    def count(self, any_of: int = 0, none_of: int = 0, vendor: str | None = None) -> int:
        chosen = ((_FLAG_VALUES & any_of > 0) | (not any_of)) & (_FLAG_VALUES & none_of == 0)
        rows = self.tally if vendor is None else self.tally[[self.tape.vendors.index(vendor)]]
        return int(rows[:, chosen].sum())

    def refs(self, flag: int) -> Iterator[dict[str, Array]]:
        for block, flags in self.flags.items():
            yield {"ref": np.flatnonzero(flags.read() & flag) + block.start}

    def flags_of(self, refs: Array) -> Array:
        flags = np.empty(len(refs), np.uint8)
        for block, positions, places in self.tape.locate(refs):
            flags[places] = self.flags[block].take(positions)
        return flags


def placed_breaks(run: Run, settings: Settings) -> tuple[PlacedBreak, ...]:
    market = settings.market
    return run.once(_placed, market.symbol_map, market.breaks) if market.breaks else ()


def tick_flags(run: Run, settings: Settings) -> TickFlags:
    market = settings.market
    return run.once(_flagged, market.symbol_map, market.breaks, market.assets)


def naming_of(run: Run, symbol_map: tuple[Alias, ...], breaks: tuple[Break, ...]) -> Naming:
    """The naming that gives the canonical symbol of a rule or a break. Get it through `run.once`."""
    joined = [(each.spelling, each.symbol) for each in run.joined_symbols]
    return Naming(raw_names(run.tape), symbol_map, breaks, joined)


def _placed(run: Run, symbol_map: tuple[Alias, ...], breaks: tuple[Break, ...]) -> tuple[PlacedBreak, ...]:
    naming = run.once(naming_of, symbol_map, breaks)
    placed = _place_breaks(run.tape, naming, breaks)
    if not run.tape.is_recomputed:
        refuse_times_in_1970(breaks, run.tape)
        refuse_unknown_symbols(setting("breaks"), naming, [each.symbol for each in placed], once_each=False)
    return placed


def _flagged(
    run: Run, symbol_map: tuple[Alias, ...], breaks: tuple[Break, ...], assets: tuple[Asset, ...]
) -> TickFlags:
    naming = run.once(naming_of, symbol_map, breaks)
    if not run.tape.is_recomputed:
        refuse_unknown_symbols(setting("assets"), naming, [each.symbol for each in assets])
    return _flag_ticks(run.tape, naming, assets, run.once(_placed, symbol_map, breaks))


def _place_breaks(tape: Tape, naming: Naming, breaks: Sequence[Break]) -> tuple[PlacedBreak, ...]:
    """Each break with its symbol.

    A list that was given without one is about the asset that it renames or forks, or else about the tape's only one.
    """
    lanes = tape.lanes
    subjects = {naming.canonical(each.subject) for each in breaks if each.subject and not each.symbol}
    implied = subjects or {lanes.symbol.names[code] for code in np.unique(lanes.symbol.codes[lanes.ticks > 0])}
    placed, events = [], set()
    for entry in breaks:
        if not (name := entry.subject or entry.symbol):
            if len(implied) > 1:
                raise SettingError(
                    f"{setting('breaks')}: a {entry.kind} names no symbol, and {len(implied):,} could be meant. Give "
                    "the list as SYMBOL=FILE, or as an object of symbol → list."
                )
            name = min(implied)
        symbol = naming.canonical(name)
        if entry.kind in ("split", "fork"):
            if (event := (symbol, entry.at_ns, entry.ratio, entry.children)) in events:
                raise SettingError(
                    f"{setting('breaks')}: one {entry.kind} of {symbol} is listed under two spellings. Keep one."
                )
            events.add(event)
        placed.append(PlacedBreak(entry, symbol, naming.code(name)))
    return tuple(placed)


def _flag_ticks(tape: Tape, naming: Naming, assets: Sequence[Asset], breaks: tuple[PlacedBreak, ...]) -> TickFlags:
    """Apply the rules and breaks to every tick. Prices and sizes are read only if a rule needs them."""
    lanes, limits = tape.lanes, _limits(naming, assets)
    acting = sorted(
        (each.code, position)
        for position, each in enumerate(breaks)
        if each.code is not None and KIND_CODES[each.entry.kind] in (SPLIT, HALT, FORK)
    )
    entries = [breaks[position].entry for _, position in acting]
    table = np.array([(KIND_CODES[e.kind], e.at_ns, e.until_ns) for e in entries], np.int64).reshape(-1, 3)
    bounds = np.searchsorted([code for code, _ in acting], np.arange(len(limits) + 1))
    is_needed = (limits != NO_NUMBER).any(axis=0)
    columns = [
        [
            amounts_of(input.plan, role) if needed else None
            for role, needed in zip(("price", "size"), is_needed, strict=True)
        ]
        for input in tape.inputs
    ]
    lane_flags = naming.is_renamed.astype(np.uint8) * RENAMED

    def judge(block: Block) -> tuple[SpooledArray, Array, Array, Array]:
        lane_of = block.lanes.read().astype(np.intp)
        symbols, vendors, flags = lanes.symbol.codes[lane_of], lanes.vendor.codes[lane_of], lane_flags[lane_of]
        if block.corrections is not None:
            flags[is_withdrawn(block.corrections.read())] |= WITHDRAWN
        flag_violations(len(block), symbols, *_amounts(block, columns[block.input], flags), limits, flags)
        tally, touched = np.zeros((len(tape.vendors), len(_FLAG_VALUES)), np.int64), np.zeros(len(table), np.int64)
        firsts = np.full((len(table) * len(tape.vendors) if FORK in table[:, _KIND] else 0, 2), _NEVER)
        _apply_breaks(len(block), symbols, vendors, block.ns.read(), bounds, table, flags, tally, touched, firsts)
        found = np.flatnonzero(firsts[:, _ROW] != _NEVER)
        return tape.spool.put(flags), tally, touched, np.column_stack([found, firsts[found] + (0, block.start)])

    spooled, tallies, counts, candidates = zip(*each("Applying rules", judge, tape.blocks), strict=True)
    touched = defaultdict(int, zip((position for _, position in acting), np.sum(counts, axis=0).tolist(), strict=True))
    first_refs: dict[int, int] = {}
    for slot, _, ref in sorted(np.concatenate(candidates).tolist()):
        first_refs.setdefault(slot, ref)
    forks = sorted((ref, acting[slot // len(tape.vendors)][1]) for slot, ref in first_refs.items())
    for _, position in forks:
        touched[position] += len(breaks[position].entry.children)
    for position, placed in enumerate(breaks):
        if placed.entry.kind == "symbol_change":
            touched[position] = int(lanes.ticks[naming.renamed_from(placed.entry.subject)].sum())
    return TickFlags(
        tape=tape,
        breaks=breaks,
        ruled_symbols=int((limits != NO_NUMBER).any(axis=1).sum()),
        flags=dict(zip(tape.blocks, spooled, strict=True)),
        tally=np.sum(tallies, axis=0),
        touched=tuple(touched[position] for position in range(len(breaks))),
        forks=tuple(forks),
    )


def _limits(naming: Naming, assets: Sequence[Asset]) -> Array:
    limits = np.full((len(naming.symbol.names), 2), NO_NUMBER)
    seen: dict[int, Asset] = {}
    for asset in assets:
        if (code := naming.code(asset.symbol)) is not None:
            if (other := seen.setdefault(code, asset))[1:] != asset[1:]:
                raise SettingError(
                    f"{setting('assets')}: {other.symbol} and {asset.symbol} are one symbol. Keep one of the rows."
                )
            limits[code] = packed_limits(asset)
    return limits


def _amounts(block: Block, columns: list[Amounts | None], flags: Array) -> list[Array]:
    present = [column for column in columns if column]
    cells = dict(zip(present, block.cells([column.position for column in present]) if present else (), strict=True))
    amounts = []
    for column, parsed in zip(columns, (block.amounts.get("price"), block.amounts.get("size")), strict=True):
        packed = _NONE
        if column:
            packed = parse_decimals(cells[column], column) if parsed is None else parsed.read()
            flags[is_unreadable(cells[column], packed)] |= UNREADABLE
        amounts.append(packed)
    return amounts


@kernel
def _apply_breaks(
    count: int,
    symbols: Array,
    vendors: Array,
    ns: Array,
    bounds: Array,
    table: Array,
    flags: Array,
    tally: Array,
    touched: Array,
    firsts: Array,
) -> None:
    """`firsts` gets the stamp and row of the earliest kept tick for each fork and vendor."""
    for row in range(count):
        symbol, stamp, found = at(symbols, row), at(ns, row), at(flags, row)
        low, high = at(bounds, symbol), at(bounds, symbol + 1)
        for entry in range(low, high):
            if table[entry, _KIND] == HALT and reaches(HALT, table[entry, _AT], table[entry, _UNTIL], stamp):
                found |= HALTED
                touched[entry] += 1
        for entry in range(low, low if found & DROPPED else high):
            kind, slot = table[entry, _KIND], entry * len(tally) + at(vendors, row)
            if reaches(kind, table[entry, _AT], table[entry, _UNTIL], stamp):
                if kind == SPLIT:
                    found |= ADJUSTED
                    touched[entry] += 1
                elif stamp < firsts[slot, _STAMP]:
                    firsts[slot, _STAMP], firsts[slot, _ROW] = stamp, row
        flags[row] = found
        tally[at(vendors, row), found] += 1
