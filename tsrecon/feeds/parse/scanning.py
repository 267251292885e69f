"""The first pass over an input: each chunk is split and parsed on its own, then takes its place in line."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from tsrecon.engine.categorical import GrowingColumn
from tsrecon.engine.dictionary import Dictionary
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Spool, SpooledArray
from tsrecon.errors import FeedError, TsreconError
from tsrecon.feeds import kinds
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.column_names import AMOUNT_ROLES
from tsrecon.feeds.formats.table import Chunk
from tsrecon.feeds.layouts.columns import find_column
from tsrecon.feeds.limits import MAX_SYMBOLS, MAX_VENDORS
from tsrecon.feeds.parse.chunk_stamps import ChunkStamps
from tsrecon.feeds.parse.comparisons import cells_meeting
from tsrecon.feeds.parse.corrections import parse_corrections, set_notices_apart
from tsrecon.feeds.parse.decimals import PLACES_BITS, Amounts, amounts_in, amounts_of, is_unreadable, parse_decimals
from tsrecon.feeds.parse.keys import fingerprints
from tsrecon.feeds.parse.other_lines import mark_other_lines
from tsrecon.feeds.parse.session_messages import mark_session_messages
from tsrecon.feeds.plan import Clock, Plan
from tsrecon.feeds.plan.clock import parse_clock
from tsrecon.feeds.plan.kind_columns import row_kinds
from tsrecon.messages import setting
from tsrecon.settings.part import Condition, Part
from tsrecon.stamps import status

_NAME_ROLES = ("vendor", "symbol", "symbol_suffix")
_KIND_MIXER = 0x0123_4567_89AB_CDEF
_FIRST_RECORDS = 20


@dataclass
class ParsedChunk:
    """Every row of a chunk, parsed. `wanted` is None where no filter on a column applies.

    `other_stamps` are those of the clocks that latency is taken from, other than the audited one. `live` counts the
    stamped rows that are no replay. `lacking` has, for a JSON key that the first records all have, the rows without it.
    """

    stamps: ChunkStamps
    other_stamps: dict[Clock, ChunkStamps]
    line_count: int
    keys: tuple[SpooledArray, SpooledArray] | None
    amounts: dict[str, SpooledArray]
    corrections: SpooledArray | None
    unreadable: Counter[str]
    tick_ids: SpooledArray | None
    wanted: SpooledArray | None
    is_open_ended: bool
    live: int
    lacking: dict[int, SpooledArray]
    lanes: SpooledArray = field(init=False)


class LaneNames:
    """What each lane of all the inputs is called in its file."""

    def __init__(self) -> None:
        self.vendors, self.symbols, self.venues = GrowingColumn(), GrowingColumn(), GrowingColumn()
        self.kinds = GrowingColumn()


class LaneCells(NamedTuple):
    """What gives a chunk's rows their lanes: a hash for each row, its naming columns, and any `row_kinds`."""

    hashes: Array
    cells: dict[int, Cells]
    kinds: Array | None


class Scanner:
    """Parses the chunks of one input.

    `parse` may run on any thread. `append` takes its results in the order of the chunks, input after input.
    """

    def __init__(self, plan: Plan, part: Part, spool: Spool) -> None:
        self.plan, self.spool = plan, spool
        self.chunks: list[ParsedChunk] = []
        self.lanes = range(0)
        """Its own, among those of all the inputs."""
        self._vendors: set[str] = set()
        self.filter_spellings: set[tuple[str, str]] = set()
        """Each value of a filter that the rows have in some letter case, with how they write it."""
        self._dictionary = Dictionary()
        self._amounts = {role: found for role in AMOUNT_ROLES if (found := amounts_of(plan, role))}
        self._line = plan.table.first_line
        self._filters: dict[tuple[int, bool], list[str]] = {}
        self._comparisons: list[tuple[Condition, Amounts]] = []
        for condition in part.where:
            if (column := find_column(plan.table, condition.column)) is None:
                continue
            if condition.is_comparison:
                self._comparisons.append((condition, amounts_in(plan, column)))
            else:
                self._filters.setdefault((column, condition.negated), []).append(condition.value)
        roles = plan.roles
        self._lane_columns = [*(roles[role] for role in _NAME_ROLES if role in roles), *plan.venue]
        others = [roles[role] for role in (*AMOUNT_ROLES, "tick_id", "correction") if role in roles]
        filtered = [column for column, _ in self._filters] + [each.position for _, each in self._comparisons]
        self._other_clocks = [clock for clock in plan.clock_pair or () if clock.column != plan.clock.column]
        self._used_columns = sorted({*plan.clock.columns, *plan.key, *self._lane_columns, *others, *filtered})
        telling_kinds = (each.column for each in plan.kind_columns)
        on_other_clocks = (column for clock in self._other_clocks for column in clock.columns)
        self._columns = sorted({*self._used_columns, *telling_kinds, *on_other_clocks})
        self._expected_columns = _expected_columns(plan)

    def parse(self, chunk: Chunk) -> tuple[ParsedChunk, LaneCells]:
        plan, put = self.plan, self.spool.put_narrow
        scan = chunk.scan(self._columns)
        cells = dict(zip(self._columns, scan.cells, strict=True))
        stamps = parse_clock(plan.clock, cells)
        if scan.faults is not None:
            stamps.statuses = np.where(scan.faults, scan.faults, stamps.statuses)
        packed_amounts = {role: parse_decimals(cells[each.position], each) for role, each in self._amounts.items()}
        mark_session_messages(plan, chunk, stamps.statuses, packed_amounts.values())
        is_stamp = status.is_stamp(stamps.statuses)
        if not is_stamp.all() and not plan.is_strict:
            mark_other_lines(plan, chunk, stamps.statuses, self._used_columns)
            self._excuse_empty_rows(stamps.statuses, cells)
        lanes = self._lane_cells(cells, len(stamps.ns))
        is_live = is_stamp if lanes.kinds is None else is_stamp & (lanes.kinds != kinds.REPLAY_CODE)
        keys = fingerprints([cells[column] for column in plan.key]) if plan.key else None
        corrections = None
        if "correction" in plan.roles:
            corrections = parse_corrections(cells[plan.roles["correction"]], plan.corrections)
            if keys:
                keys = keys[0].copy(), keys[1]
                set_notices_apart(*keys, corrections)
        wanted = self._wanted(cells)
        tick_id = plan.roles.get("tick_id")
        amounts, unreadable = {}, Counter[str]()
        for role, packed in packed_amounts.items():
            is_lost = is_unreadable(cells[plan.roles[role]], packed) & is_stamp
            amounts[role], unreadable[role] = put(packed, shared_bits=PLACES_BITS), int(np.count_nonzero(is_lost))
        parsed = ParsedChunk(
            stamps=ChunkStamps(chunk, None, stamps, self.spool),
            other_stamps={
                clock: ChunkStamps(chunk, None, parse_clock(clock, cells), self.spool) for clock in self._other_clocks
            },
            line_count=scan.line_count,
            keys=None if keys is None else (put(keys[0]), put(keys[1])),
            amounts=amounts,
            corrections=None if corrections is None else put(corrections),
            unreadable=unreadable,
            tick_ids=None if tick_id is None else put(cells[tick_id].hashes()),
            wanted=None if wanted is None else self.spool.put(wanted),
            is_open_ended=scan.is_open_ended,
            live=0 if plan.kind == kinds.REPLAY else int(np.count_nonzero(is_live)),
            lacking={
                column: self.spool.put(rows)
                for column in self._expected_columns
                if len(rows := np.flatnonzero((cells[column].ends == 0) & is_live))
            },
        )
        return parsed, lanes

    def _lane_cells(self, cells: dict[int, Cells], count: int) -> LaneCells:
        row_codes = row_kinds(self.plan, cells)
        hashes = np.zeros(count, np.int64) if row_codes is None else row_codes.astype(np.int64) * _KIND_MIXER
        for column in self._lane_columns:
            cells[column].hashes(hashes)
        return LaneCells(hashes, {column: cells[column] for column in self._lane_columns}, row_codes)

    def _excuse_empty_rows(self, statuses: Array, cells: dict[int, Cells]) -> None:
        """Mark as no tick the rows that have neither a stamp on an optional clock nor an amount."""
        rows = np.flatnonzero(statuses == status.NO_CLOCK)
        if len(rows) and self._amounts:
            amounts = (cells[each.position].take(rows) for each in self._amounts.values())
            statuses[rows[np.logical_and.reduce([each.starts == each.ends for each in amounts])]] = status.NO_TICK

    def _wanted(self, cells: dict[int, Cells]) -> Array | None:
        wanted = [cells[column].is_in(values) != negated for (column, negated), values in self._filters.items()]
        wanted += [cells_meeting(cells[each.position], condition, each) for condition, each in self._comparisons]
        for (column, _), values in self._filters.items():
            spellings = [
                (value, other) for value in values for other in (value, value.upper(), value.lower(), value.title())
            ]
            is_written = np.isin(Cells.of([other for _, other in spellings]).hashes(), cells[column].hashes())
            self.filter_spellings.update(compress(spellings, is_written))
        return np.logical_and.reduce(wanted) if wanted else None

    def append(self, parsed: ParsedChunk, of_lanes: LaneCells, names: LaneNames) -> None:
        parsed.stamps.first_line = self._line
        self._line += parsed.line_count
        codes, new_rows = self._dictionary.encode(of_lanes.hashes)
        first_lane = len(names.symbols) - len(self.lanes)
        self.lanes = range(first_lane, first_lane + self._dictionary.size)
        if len(new_rows):
            texts = {column: _names(each.take(new_rows)) for column, each in of_lanes.cells.items()}
            self._name_lanes(texts, len(new_rows), names)
            row_codes = [0] * len(new_rows) if of_lanes.kinds is None else of_lanes.kinds[new_rows].tolist()
            names.kinds.extend(map(self._kind_of_code().__getitem__, row_codes))
        codes += first_lane
        parsed.lanes = lanes = self.spool.put_narrow(codes)
        parsed.stamps.lanes = lambda: lanes.read() - first_lane
        if len(codes):
            self.chunks.append(parsed)

    def _kind_of_code(self) -> list[str]:
        """The kind of message that each of `row_kinds`' codes means in this table.

        A table that echoes another, or holds bars, does so whatever its rows call themselves.
        """
        own = self.plan.kind
        is_fixed = own in kinds.ABOUT_OTHER_EVENTS
        return [own if not kind or (is_fixed and kind != kinds.REPLAY) else kind for kind in kinds.OF_A_ROW]

    def close(self) -> None:
        """Free what was needed only to scan, once the last chunk has been appended."""
        self._dictionary = Dictionary()

    def _name_lanes(self, texts: dict[int, list[str]], count: int, names: LaneNames) -> None:
        plan = self.plan
        if plan.is_strict and "vendor" in plan.roles and "" in texts[plan.roles["vendor"]]:
            raise TsreconError("A Tick has an empty vendor_id. Name the vendor of every record.")
        vendors, symbols = (
            [name or default for name in texts[plan.roles[role]]] if role in plan.roles else [default] * count
            for role, default in (("vendor", plan.vendor), ("symbol", plan.symbol))
        )
        if "symbol_suffix" in plan.roles:
            suffixed = zip(symbols, texts[plan.roles["symbol_suffix"]], strict=True)
            symbols = [f"{root} {suffix}".strip() for root, suffix in suffixed]
        parts = zip(*(texts[column] for column in plan.venue), strict=True)
        names.vendors.extend(vendors)
        names.symbols.extend(symbols)
        names.venues.extend(map(plan.venue_name, parts) if plan.venue else [plan.facts.get("venue", "")] * count)
        self._vendors.update(vendors)
        # Damaged rows can bring a few names that turn out to be no vendor's.
        if len(self._vendors) > 4 * MAX_VENDORS:
            raise FeedError(
                plan.name, f"it names over {MAX_VENDORS} vendors. Split it, or give {setting('vendor_column', 'none')}."
            )
        if len(self.lanes) > MAX_SYMBOLS:
            raise FeedError(plan.name, f"it has over {MAX_SYMBOLS:,} symbols. Check its {setting('symbol_column')}.")


def _expected_columns(plan: Plan) -> list[int]:
    """The JSON keys that the audit uses, and that the first records all have. Updates leave out what is unchanged."""
    if plan.table.format != "json" or plan.kind in (kinds.BOOK, *kinds.ABOUT_OTHER_EVENTS):
        return []
    used = sorted({*plan.key, *(plan.roles[role] for role in ("symbol", *AMOUNT_ROLES) if role in plan.roles)})
    first = plan.table.head().scan([plan.clock.column, *used]).cells[1:]
    return [column for column, cells in zip(used, first, strict=True) if cells.ends[:_FIRST_RECORDS].all()]


def _names(cells: Cells) -> list[str]:
    names = cells.texts()
    if all(map(str.isascii, names)):
        return names
    return [name if name.isascii() else unicodedata.normalize("NFC", name).strip() for name in names]
