"""Gaps in a source's counter, and silences in its stamps. A hole's group is its source's slot."""

from collections.abc import Sequence

import numpy as np

from tsrecon.checks.clean_tape.flags import PlacedBreak
from tsrecon.checks.health.holes import Holes, Streaks
from tsrecon.checks.health.sources import Sources
from tsrecon.engine.dictionary import Dictionary
from tsrecon.engine.kernels import Array
from tsrecon.engine.workers import in_order
from tsrecon.errors import FeedError
from tsrecon.feeds.parse.decimals import NO_NUMBER, PLACES_BITS, PLACES_MASK, parse_decimals
from tsrecon.messages import setting
from tsrecon.tape import Block, Input

NO_TICK = -1
_SAMPLE_ROWS = 20_000
"""Enough of a file's first rows to show whether its counter runs within each symbol."""
_SLOT_STRIDE = 2**32 + 40_503
"""Puts a slot above any lane's code. It is odd, so that the low bits differ too."""
_MAX_PLACES = 18
"""A higher power of ten does not fit int64."""


def find_gaps(sources: Sources) -> tuple[Holes, set[int]]:
    """The numbers that never came, and the slots that have a counter. A number that comes late is no gap."""
    found, counted = [Streaks(1).holes()], set[int]()
    for input in sources.tape.inputs:
        if "sequence" in input.plan.roles and input.ticks:
            holes, slots = _gaps_in(sources, input)
            found.append(holes)
            counted |= slots
    return Holes(*map(np.concatenate, zip(*found, strict=True))), counted


def _gaps_in(sources: Sources, input: Input) -> tuple[Holes, set[int]]:
    tape, column = sources.tape, input.plan.roles["sequence"]

    def read(block: Block) -> tuple[Array, Array, Array, Array]:
        """Each row's slot, lane, number and reference. Rows that were rejected or filtered out did arrive too."""
        rows, lanes, refs = block.all_chunk_rows(), block.lanes.read(), np.arange(len(block)) + block.start
        if rows is None:
            slots = sources.slots(block)
        else:
            left_out = block.left_out.read()
            order = np.argsort(np.concatenate([rows, left_out[:, 0]]))
            joined = ((rows, left_out[:, 0]), (lanes, left_out[:, 2]), (refs, np.full(len(left_out), NO_TICK)))
            rows, lanes, refs = (np.concatenate(parts)[order] for parts in joined)
            slots = sources.slots_of_rows(block, rows, lanes)
        numbers = _whole_numbers(parse_decimals(block.chunk.cells([column], rows)[0]))
        return np.where(numbers == NO_NUMBER, -1, slots), lanes, numbers, refs

    streaks, counters, slot_of_counter = Streaks(1, restarts=True), Dictionary(), []
    is_by_lane: bool | None = None
    has_numbers = False
    for slots, lanes, numbers, refs in in_order(read, input.blocks):
        has_numbers |= bool((numbers != NO_NUMBER).any())
        if is_by_lane is None:
            is_by_lane = _counts_by_lane(*(each[:_SAMPLE_ROWS] for each in (slots, lanes, numbers)))
        owners = lanes if is_by_lane else tape.lanes.vendor.codes.take(lanes)
        codes, new_rows = counters.encode(owners + slots.astype(np.int64) * _SLOT_STRIDE)
        slot_of_counter.append(slots[new_rows])
        streaks.add(np.where(slots < 0, np.int32(-1), codes), numbers, refs)
    if not has_numbers:
        name = input.plan.table.columns[column]
        raise FeedError(
            input.plan.name, f"{name} holds no whole numbers. Give {setting('sequence')} another column, or none."
        )
    holes, slots = streaks.holes(), np.concatenate(slot_of_counter)
    holes = holes._replace(group=slots[holes.group].astype(np.int64))
    holes = holes.where((holes.before_ref != NO_TICK) | (holes.after_ref != NO_TICK))
    before = np.where(holes.before_ref == NO_TICK, holes.after_ref, holes.before_ref)
    after = np.where(holes.after_ref == NO_TICK, holes.before_ref, holes.after_ref)
    # Where the higher number is the earlier one, in the file and in time, the counter started again.
    is_restart = (after < before) & (tape.take("ns", after) < tape.take("ns", before))
    return holes._replace(before_ref=before, after_ref=after).where(~is_restart), set(slots.tolist())


def _whole_numbers(packed: Array) -> Array:
    numbers, places = packed >> PLACES_BITS, packed & PLACES_MASK
    if places.any():
        numbers, rests = np.divmod(numbers, 10 ** places.clip(max=_MAX_PLACES))
        numbers[rests != 0] = NO_NUMBER
    numbers[packed == NO_NUMBER] = NO_NUMBER
    return numbers


def _counts_by_lane(slots: Array, lanes: Array, numbers: Array) -> bool:
    """Whether the counter runs within each symbol and venue, as trade ids do, rather than across the whole source."""

    def steps_of_one(order: Array) -> int:
        return int(np.count_nonzero(np.abs(np.diff(numbers[order])) == 1))

    return steps_of_one(np.lexsort((lanes, slots))) >= steps_of_one(np.argsort(slots, kind="stable"))


def find_silences(sources: Sources, limit_ns: int, halts: Sequence[PlacedBreak]) -> Holes:
    """Pauses of more than `limit_ns` between a source's stamps. What a halt covers of one does not count."""
    streaks = Streaks(limit_ns)
    for block, slots in zip(sources.tape.blocks, in_order(sources.timed_slots, sources.tape.blocks), strict=True):
        streaks.add(slots, block.ns.read(), np.arange(block.start, block.start + len(block)))
    holes = streaks.holes()
    for halt in halts:
        start_ns, until_ns = halt.entry.at_ns, halt.entry.until_ns
        overlaps = (holes.before < until_ns) & (holes.after > start_ns)
        slots = np.unique(holes.group[overlaps]).tolist()
        overlaps &= np.isin(holes.group, [slot for slot in slots if _explains_pause(sources, slot, halt, halts)])
        halted = holes.where(overlaps)
        ahead = halted._replace(after=np.full(len(halted.group), start_ns))
        behind = halted._replace(before=np.full(len(halted.group), until_ns))
        parts = [holes.where(~overlaps), *(each.where(each.after - each.before > limit_ns) for each in (ahead, behind))]
        holes = Holes(*map(np.concatenate, zip(*parts, strict=True)))
    return holes.where(np.lexsort((holes.before, holes.group)))


def _explains_pause(sources: Sources, slot: int, halt: PlacedBreak, halts: Sequence[PlacedBreak]) -> bool:
    """Whether a halt explains a source's pause: it carries that symbol, and none that traded on through the halt."""
    lanes, (start_ns, until_ns) = sources.tape.lanes, (halt.entry.at_ns, halt.entry.until_ns)
    own = (sources.ticks[slot] > 0)[lanes.vendor.codes] & (lanes.ticks > 0)
    during = (each for each in halts if each.entry.at_ns < until_ns and each.entry.until_ns > start_ns)
    halted = [each.code for each in during if each.code is not None]
    is_open = own & (sources.strays.lowest_ns < start_ns) & (sources.strays.highest_ns >= until_ns)
    is_open &= ~np.isin(lanes.symbol.codes, halted)
    return bool((own & (lanes.symbol.codes == halt.code)).any() and not is_open.any())
