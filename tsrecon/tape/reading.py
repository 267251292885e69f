"""Read planned inputs into a tape, with every row accounted for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np

from tsrecon.engine.categorical import Categorical
from tsrecon.engine.instructions import unlikely
from tsrecon.engine.kernels import SMALL_BYTES, Array, at, compiling, kernel, unsigned
from tsrecon.engine.spool import Spool, SpooledArray
from tsrecon.engine.workers import advance, each, in_order
from tsrecon.errors import FeedError, SettingError, TsreconError
from tsrecon.feeds import kinds
from tsrecon.feeds.column_names import AMOUNT_ROLES
from tsrecon.feeds.formats.table import Chunk
from tsrecon.feeds.layouts.columns import find_column
from tsrecon.feeds.limits import MAX_SYMBOLS, MAX_TICKS, MAX_VENDORS
from tsrecon.feeds.parse.chunk_stamps import ChunkStamps
from tsrecon.feeds.parse.decimals import PLACES_MASK
from tsrecon.feeds.parse.endings import mark_last_row
from tsrecon.feeds.parse.refusals import refuse_duplicate_ids, refuse_other_header, refuse_unusable
from tsrecon.feeds.parse.replays import mark_opening_replays, set_replays_aside
from tsrecon.feeds.parse.resolver import TimestampResolver
from tsrecon.feeds.parse.restarts import ask_about_restarts
from tsrecon.feeds.parse.scanning import LaneNames, ParsedChunk, Scanner
from tsrecon.feeds.parse.unused_options import refuse_unused_options, unused_options
from tsrecon.feeds.plan import Clock, Plan
from tsrecon.feeds.plan.clock import parse_clock
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.settings.part import Part
from tsrecon.stamps import status
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.symbology.naming import RawNames, layout_exchanges
from tsrecon.tape import Block, Input, Lanes, LostKey, Tape
from tsrecon.tape.naming import lanes_wanted
from tsrecon.tape.read_ahead import chunks_of
from tsrecon.tape.shared_kinds import settled_kinds
from tsrecon.tape.unknown_names import refuse_miscased_values

_TICKS, _LOWEST_NS, _HIGHEST_NS = range(3)
"""The columns of the table of facts by lane."""


def read_tape(plans: Sequence[Plan], settings: Settings, *, head_only: bool = False) -> Tape:
    """Read the planned inputs. With `head_only`, read just the first rows of each, for a preview."""
    _refuse_many_vendors(len({plan.vendor for plan in plans if "vendor" not in plan.roles}))
    named = {plan.vendor for plan in plans if "vendor" not in plan.roles}
    _refuse_unknown_columns(plans, settings.part, named)
    spool = Spool(settings.resources.memory_bytes)
    is_large = not head_only and sum(plan.table.weight for plan in plans) > SMALL_BYTES
    # Scanners look at a few rows. Made before any kernel must be compiled, they let the reading start as numba loads.
    scanners = [Scanner(plan, settings.part.for_vendor(plan.vendor, named), spool) for plan in plans]
    with compiling(is_large or None):
        tables = [plan.table for plan in plans]
        with nullcontext([[table.head()] for table in tables]) if head_only else chunks_of(tables, spool) as chunks:
            vendors, symbols, venues, written_kinds = _scan(scanners, chunks)
        for release_memory in {table.release_memory for table in tables if table.release_memory}:
            release_memory()
        is_recomputed = any(plan.table.source.is_recomputed for plan in plans)
        if not is_recomputed:
            refuse_miscased_values({pair for scanner in scanners for pair in scanner.filter_spellings})
        is_chosen = None
        if settings.part.only:
            inputs = np.repeat(np.arange(len(plans)), [len(scanner.lanes) for scanner in scanners])
            written = RawNames(vendors, symbols, venues, layout_exchanges(plans, inputs))
            is_chosen = lanes_wanted(written, settings, is_recomputed=is_recomputed)
        written_kinds = set_replays_aside(scanners, written_kinds)
        resolved = each("Resolving stamps", partial(_resolve, vendors, symbols), scanners)
        for _, of_source in groupby(scanners, lambda scanner: scanner.plan.table.source):
            mark_opening_replays(list(of_source))
        finish = partial(_finish, settings.part, is_chosen, vendors, written_kinds)
        finished = each("Keeping ticks", lambda job: finish(*job), list(zip(scanners, resolved, strict=True)))
        if not head_only and not is_recomputed:
            _refuse_unused_options(settings, scanners, resolved, symbols)
    tape = _assemble(finished, symbols, venues, written_kinds, spool)
    if not tape.ticks and not head_only:
        if not settings.part.filters():
            raise FeedError(plans[0].table.source.name, "it holds only replays, and no live tick. Record for longer.")
        raise TsreconError(
            f"The filters leave no tick to audit. Widen {setting('from')}, {setting('to')}, {setting('only')} or "
            f"{setting('where')}."
        )
    return tape


def read_other_clock(tape: Tape, input: Input, clock: Clock) -> Iterator[tuple[Block, Array, Array]]:
    """For each block of an input: its ticks' stamps on another of its clocks, and a mask of those that have one."""

    def parse(block: Block) -> ChunkStamps:
        rows, stamps = block.all_chunk_rows(), block.other_stamps.get(clock)
        if stamps:
            stamps = copy(stamps) if rows is None else stamps.of_rows(rows)
        if not stamps:
            cells = dict(zip(clock.columns, block.cells(clock.columns), strict=True))
            stamps = ChunkStamps(block.chunk, rows, parse_clock(clock, cells), tape.spool)
        stamps.first_line, stamps.lanes = block.first_line, block.lanes.read
        return stamps

    blocks = [block for block in input.blocks if len(block)]
    chunk_stamps = list(in_order(parse, blocks))
    TimestampResolver(input.plan, clock, chunk_stamps, tape.lanes.vendor.codes, tape.lanes.raw_symbol.codes).run()
    for block, stamps in zip(blocks, chunk_stamps, strict=True):
        yield block, stamps.ns.read(), status.is_accepted(stamps.statuses())


def _refuse_unused_options(
    settings: Settings, scanners: Sequence[Scanner], resolved: Sequence["_Resolved"], symbols: Categorical
) -> None:
    if not (settings.feeds or settings.feed.zone or settings.feed.epoch or settings.feed.date):
        return
    unused = []
    for scanner, (resolver, parsed_tally) in zip(scanners, resolved, strict=True):
        own_symbols = symbols.part(scanner.lanes).names
        options = unused_options(scanner.plan, parsed_tally, own_symbols, uses_zone=resolver.uses_zone)
        unused.append((scanner.plan, set(options)))
    refuse_unused_options(settings, unused)


def _refuse_unknown_columns(plans: Sequence[Plan], part: Part, vendors: set[str]) -> None:
    for given in part.where:
        applied = [(plan, own) for plan in plans if (own := given.for_vendor(plan.vendor, vendors))]
        if all(find_column(plan.table, own.column) is None for plan, own in applied):
            own = applied[0][1]
            whose = "" if own == given else f" of {given.column}"
            hint = ", and no file is of a vendor of that name" if "=" in own.value and not whose else ""
            raise SettingError(f"{setting('where')}: no input{whose} has a column {own.column!r}{hint}.")


def _refuse_many_vendors(count: int) -> None:
    if count > MAX_VENDORS:
        raise TsreconError(
            f"There are {count} vendors, and a run takes {MAX_VENDORS}. Name each file's vendor, as in alpha=FILE."
        )


def _scan(scanners: list[Scanner], chunks: Sequence[Iterable[Chunk]]) -> tuple[Categorical, ...]:
    """Parse each scanner's `chunks`. Return each lane's vendor, symbol, venue and kind."""
    jobs = ((position, chunk) for position, own in enumerate(chunks) for chunk in own)
    weights, names = np.cumsum([0, *(scanner.plan.table.weight + 1 for scanner in scanners)]), LaneNames()
    results = in_order(lambda job: (job[0], scanners[job[0]].parse(job[1])), jobs)
    for position, own in groupby(results, lambda result: result[0]):
        for _, (parsed, lane_cells) in own:
            scanners[position].append(parsed, lane_cells, names)
            done = weights[position] + min(parsed.stamps.chunk.share, 1) * (weights[position + 1] - weights[position])
            advance("Reading", done / weights[-1])
        scanners[position].close()
    return tuple(column.finished() for column in (names.vendors, names.symbols, names.venues, names.kinds))


class _Resolved(NamedTuple):
    """One input's resolver, and the tally of its statuses from before they were resolved."""

    resolver: TimestampResolver
    parsed_tally: Array


def _resolve(vendors: Categorical, symbols: Categorical, scanner: Scanner) -> _Resolved:
    """Turn one input's stamps into instants."""
    plan, chunks = scanner.plan, scanner.chunks
    if not chunks:
        raise FeedError(plan.name, "the file has no data rows. Export it again.")
    chunk_stamps = [parsed.stamps for parsed in chunks]
    refuse_other_header(plan, chunk_stamps)
    if not plan.is_strict:
        mark_last_row(plan, chunks)
    parsed_tally = _tally(chunk_stamps)
    own_symbols = symbols.codes[scanner.lanes.start : scanner.lanes.stop]
    resolver = TimestampResolver(plan, plan.clock, chunk_stamps, vendors.part(scanner.lanes).codes, own_symbols).run()
    refuse_unusable(plan, chunk_stamps, _tally(chunk_stamps))
    if "tick_id" in plan.roles:
        refuse_duplicate_ids(plan, chunks)
    if plan.may_lack_symbol:
        ask_about_restarts(plan, chunk_stamps)
    return _Resolved(resolver, parsed_tally)


def _tally(chunk_stamps: Sequence[ChunkStamps]) -> Array:
    return sum((stamps.tally for stamps in chunk_stamps), np.zeros(status.STATUS_COUNT, np.int64))


@dataclass
class _Finished:
    """One input, with its lanes' vendors, facts and most decimal places. The vendors' names may repeat."""

    input: Input
    vendors: Categorical
    places: dict[str, Array]
    facts: Array


def _finish(
    part: Part,
    is_chosen: Array | None,
    all_vendors: Categorical,
    written_kinds: Categorical,
    scanner: Scanner,
    resolved: _Resolved,
) -> _Finished:
    """Make one input's blocks. `is_chosen`, `all_vendors` and `written_kinds` are by lane, for all inputs."""
    chunks, resolver = scanner.chunks, resolved.resolver
    vendors, first_lane = all_vendors.part(scanner.lanes), scanner.lanes.start
    tally, rounded = _tally(resolver.chunk_stamps), sum(stamps.rounded for stamps in resolver.chunk_stamps)
    resolver.chunk_stamps = []  # So that each chunk's arrays can go once its block is made.
    lost_keys: dict[int, LostKey] = {}
    facts = np.zeros((len(scanner.lanes), 3), np.int64)
    places = {role: np.zeros(len(facts), np.uint8) for role in chunks[0].amounts}
    facts[:, _LOWEST_NS], facts[:, _HIGHEST_NS] = HIGHEST_NS, LOWEST_NS
    blocks, unreadable = [], sum((parsed.unreadable for parsed in chunks), Counter[str]())
    while chunks:
        parsed = chunks.pop(0)
        block = _block(parsed, part, is_chosen, scanner.spool)
        _count_lost_keys(parsed, block, lost_keys)
        lanes = block.lanes.read()
        _tally_lanes(len(block), block.ns.read(), lanes, first_lane, facts)
        for role, packed in block.amounts.items():
            own_places = packed.narrow.read().astype(np.uint8) & PLACES_MASK
            if own_places.max(initial=0) > places[role].min():
                _tally_places(len(block), own_places, lanes, first_lane, places[role])
        blocks.append(block)

    # A name counts as a vendor's only if a well-formed row bears it; other rows count as the first vendor's.
    left_out: Counter[tuple[int, int]] = Counter()
    for block in blocks:
        _, row_status, lane = block.left_out.read().T.astype(np.int64)
        codes, counts = np.unique(
            vendors.codes[lane - first_lane] * status.STATUS_COUNT + row_status, return_counts=True
        )
        left_out.update(
            {divmod(code, status.STATUS_COUNT): n for code, n in zip(codes.tolist(), counts.tolist(), strict=True)}
        )
    real = {*np.flatnonzero(np.bincount(vendors.codes[facts[:, _TICKS] > 0])).tolist()}
    real |= {vendor for vendor, row_status in left_out if not status.is_malformed(row_status)}
    names = [name if code in real else vendors.names[min(real)] for code, name in enumerate(vendors.names)]
    by_name: Counter[tuple[str, int]] = Counter()
    for (vendor, row_status), count in left_out.items():
        by_name[names[vendor], row_status] += count
    is_replay = written_kinds.texts(np.flatnonzero(facts[:, _TICKS])[:1] + first_lane) == kinds.REPLAY
    plan = replace(scanner.plan, clock=resolver.clock)
    input = Input(
        plan=replace(plan, clocks=(plan.clock,)) if is_replay.any() else plan,
        blocks=tuple(blocks),
        vendors=tuple(sorted(set(names))),
        left_out=dict(by_name),
        units={names[vendor]: units for vendor, units in resolver.units.items()},
        tally=tally,
        assumed_utc=resolver.assumed_utc,
        rounded=rounded,
        unreadable_amounts=dict(unreadable),
        lost_keys=lost_keys,
        is_live=not is_replay.any(),
    )
    return _Finished(input=input, vendors=replace(vendors, names=tuple(names)), places=places, facts=facts)


def _count_lost_keys(parsed: ParsedChunk, block: Block, lost_keys: dict[int, LostKey]) -> None:
    for column, lacking in parsed.lacking.items():
        rows = lacking.read() if block.rows is None else np.intersect1d(lacking.read(), block.rows.read())
        if len(rows):
            so_far = lost_keys.get(column) or LostKey(0, int(block.chunk.lines(rows[:1])[0]) + block.first_line)
            lost_keys[column] = so_far._replace(ticks=so_far.ticks + len(rows))


def _block(parsed: ParsedChunk, part: Part, is_chosen: Array | None, spool: Spool) -> Block:
    stamps = parsed.stamps
    rows, left_out = None, np.zeros((0, 3), np.int32)
    is_filtered = parsed.wanted is not None or part.only or part.from_ns is not None or part.to_ns is not None
    if is_filtered or status.is_accepted.count(stamps.tally) < len(stamps.ns):
        statuses, ns = stamps.statuses(), stamps.ns.read()
        unwanted = np.zeros(len(statuses), bool) if parsed.wanted is None else ~parsed.wanted.read()
        statuses[unwanted & status.is_unchecked(statuses)] = status.FILTERED
        if is_chosen is not None:
            unwanted |= ~is_chosen[parsed.lanes.read()]
        if part.from_ns is not None:
            unwanted |= status.is_accepted(statuses) & (ns < part.from_ns)
        if part.to_ns is not None:
            unwanted |= status.is_accepted(statuses) & (ns >= part.to_ns)
        # A ragged row's fields cannot be trusted to say whether it is wanted.
        statuses[unwanted & (status.is_candidate(statuses) | (statuses == status.NO_CLOCK))] = status.FILTERED
        rows = np.flatnonzero(status.is_accepted(statuses)).astype(np.int32)
        others = np.flatnonzero(status.is_rejected(statuses) | status.is_excluded(statuses))
        left_out = np.column_stack([others, statuses[others], parsed.lanes.read()[others]]).astype(np.int32)

    def kept(column: SpooledArray) -> SpooledArray:
        return column if rows is None else spool.put_narrow(column.read()[rows])

    # `_assemble` sets `input` and `start`, once every input is read.
    return Block(
        input=0,
        chunk=stamps.chunk,
        first_line=stamps.first_line,
        start=0,
        rows=None if rows is None else spool.put(rows),
        ns=kept(stamps.ns),
        lanes=kept(parsed.lanes),
        tiers=kept(stamps.tiers),
        keys=parsed.keys and (kept(parsed.keys[0]), kept(parsed.keys[1])),
        amounts={role: kept(column) for role, column in parsed.amounts.items()},
        corrections=None if parsed.corrections is None else kept(parsed.corrections),
        left_out=spool.put(left_out),
        other_stamps=parsed.other_stamps,
    )


@kernel
def _tally_lanes(count: int, ns: Array, lanes: Array, first_lane: int, facts: Array) -> None:
    for row in range(count):
        lane, value = unsigned(at(lanes, row) - first_lane), at(ns, row)
        facts[lane, _TICKS] += 1
        facts[lane, _LOWEST_NS] = min(facts[lane, _LOWEST_NS], value)
        facts[lane, _HIGHEST_NS] = max(facts[lane, _HIGHEST_NS], value)


@kernel
def _tally_places(count: int, own_places: Array, lanes: Array, first_lane: int, most: Array) -> None:
    for row in range(count):
        lane, places = at(lanes, row) - first_lane, at(own_places, row)
        if unlikely(places > at(most, lane)):
            most[lane] = places


def _assemble(
    finished: list[_Finished], symbols: Categorical, venues: Categorical, written_kinds: Categorical, spool: Spool
) -> Tape:
    inputs, start = [], 0
    for position, done in enumerate(finished):
        blocks = []
        for block in done.input.blocks:
            blocks.append(replace(block, input=position, start=start))
            start += len(block)
        inputs.append(replace(done.input, blocks=tuple(blocks)))
    named = Categorical.of([name for done in finished for name in done.vendors.names])
    firsts = accumulate((len(done.vendors.names) for done in finished), initial=0)
    codes = [named.codes[first:][done.vendors.codes] for first, done in zip(firsts, finished, strict=False)]
    vendors = replace(named, codes=np.concatenate(codes))
    _refuse_many_vendors(len(vendors.names))
    if start > MAX_TICKS or len(symbols.names) > MAX_SYMBOLS:
        raise TsreconError(f"A run takes {MAX_TICKS:,} ticks and {MAX_SYMBOLS:,} symbols. Audit one day at a time.")
    ticks, lowest_ns, highest_ns = (
        np.concatenate([done.facts[:, column] for done in finished]) for column in (_TICKS, _LOWEST_NS, _HIGHEST_NS)
    )
    places, first_lane = {role: np.zeros(len(ticks), np.uint8) for role in AMOUNT_ROLES}, 0
    for done in finished:
        for role, most in done.places.items():
            places[role][first_lane : first_lane + len(most)] = most
        first_lane += len(done.facts)
    of_input = np.repeat(np.arange(len(finished), dtype=np.int32), [len(done.facts) for done in finished])
    plans = [each.plan for each in inputs]
    kind, is_compared = settled_kinds(plans, inputs=of_input, vendors=vendors, written=written_kinds, ticks=ticks)
    lanes = Lanes(
        input=of_input,
        vendor=vendors,
        symbol=symbols,
        raw_symbol=symbols,
        venue=venues,
        raw_venue=venues,
        ticks=ticks,
        lowest_ns=lowest_ns,
        highest_ns=highest_ns,
        decimal_places=places,
        kind=kind,
        is_compared=is_compared,
    )
    return Tape(tuple(inputs), lanes, spool)
