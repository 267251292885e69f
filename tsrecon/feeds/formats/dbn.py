"""Databento Binary Encoding. `databento-dbn` reads the metadata and describes the records, and NumPy reads them."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import databento_dbn as dbn
import numpy as np

from tsrecon.engine.dictionary import Dictionary
from tsrecon.engine.kernels import Array, at, byte_kernel, kernel
from tsrecon.engine.spool import Spool, SpooledArray
from tsrecon.errors import FeedError
from tsrecon.feeds.cells import Cells, read_only
from tsrecon.feeds.formats.streams import CHUNK_BYTES, Stream, cut_short
from tsrecon.feeds.formats.table import HEAD_ROWS, Scan, SourceTable
from tsrecon.feeds.number_cells import NumberCells, whole_numbers, without_trailing_zeros
from tsrecon.stamps.text import DAY_NS

_ERROR, _SYMBOL_MAPPING, _SYSTEM = 0x15, 0x16, 0x17
_HEADER_BYTES = 16
_PRICE_PLACES = 9
_FIELD_BYTES = 22
"""Room for any 64-bit number as text, with a sign and a point."""
_ZERO, _POINT, _MINUS = b"0.-"
_MIXER = 0x2545F4914F6CDD1D
"""Odd, so that distinct codes times this stay distinct. Their high bytes then serve as a hash."""
_EPOCH = datetime.date(1970, 1, 1)
_MAX_METADATA_BYTES = 2**29


@dataclass
class _Decoding:
    """One pass over a stream. An instrument has `dated` symbols (first day, day after, name) or a `live` one."""

    stream: Stream
    read: Callable[[int], bytes]
    dated: dict[int, list[tuple[int, int, str]]] = field(default_factory=dict)
    live: dict[int, str] = field(default_factory=dict)
    kind: Any = None
    rtype: int = -1

    def __post_init__(self) -> None:
        start = self.read(8)
        size = int.from_bytes(start[4:], "little")
        self._decoder = dbn.DBNDecoder(upgrade_policy=dbn.VersionUpgradePolicy.AS_IS)  # type: ignore[arg-type]
        self._decoder.write(start + self.read(min(size, _MAX_METADATA_BYTES)))
        decoded: list[Any] = self._decoder.decode()
        if not decoded:
            raise cut_short(self.stream.name, "its metadata stops short")
        self._has_ts_out = decoded[0].ts_out
        for symbol, intervals in decoded[0].mappings.items():
            for each in intervals:
                # A request by instrument id maps the other way.
                number, name = (each["symbol"], symbol) if each["symbol"].isdecimal() else (symbol, each["symbol"])
                if number.isdecimal() and name:
                    days = ((each[end] - _EPOCH).days for end in ("start_date", "end_date"))
                    self.dated.setdefault(int(number), []).append((next(days), next(days), name))

    def batches(self) -> Iterator[tuple[Array, Cells, Array]]:
        """Records, with the symbols that they use and each one's position among those."""
        rest = b""
        while more := self.read(CHUNK_BYTES):
            data = np.frombuffer(rest + more, np.uint8)
            offsets = np.empty(len(data) // _HEADER_BYTES + 1, np.int32)
            count, used = _walk(len(data), data, offsets)
            if used < 0:
                raise cut_short(self.stream.name, "a record is shorter than its header")
            rest, offsets = data[used:].tobytes(), offsets[:count]
            rtypes = data[offsets + 1]
            for offset in offsets[rtypes == _SYMBOL_MAPPING].tolist():
                mapping = self._decode(data, offset)
                self.live[mapping.instrument_id] = mapping.stype_out_symbol
            if len(offsets := offsets[(rtypes < _ERROR) | (rtypes > _SYSTEM)]):
                records = self._records(data, offsets)
                yield records, *self._symbols(records)
        if rest:
            raise cut_short(self.stream.name, "its last record stops short")

    def _decode(self, data: Array, offset: int) -> Any:
        self._decoder.write(data[offset : offset + 4 * int(data[offset])].tobytes())
        return self._decoder.decode()[0]

    def _records(self, data: Array, offsets: Array) -> Array:
        if self.kind is None:
            self.kind, self.rtype = type(self._decode(data, offsets[0])), data[offsets[0] + 1]
        dtype = np.dtype([*self.kind._dtypes, *[("ts_out", "u8")] * self._has_ts_out])
        if (data[offsets + 1] != self.rtype).any() or (data[offsets] != dtype.itemsize // 4).any():
            raise FeedError(self.stream.name, "it mixes kinds of record. Save one schema to a file, such as trades.")
        if offsets[-1] - offsets[0] == (len(offsets) - 1) * dtype.itemsize:
            return np.frombuffer(data, dtype, len(offsets), offsets[0])
        return np.lib.stride_tricks.sliding_window_view(data, dtype.itemsize)[offsets].view(dtype)[:, 0]

    def _symbols(self, records: Array) -> tuple[Cells, Array]:
        days = records["ts_recv" if "ts_recv" in (records.dtype.names or ()) else "ts_event"] // DAY_NS
        codes = records["instrument_id"].astype(np.int64) << 20 | days.astype(np.int64)
        which, first_rows = Dictionary().encode((codes * _MIXER).byteswap())
        return Cells.of([self._symbol(*divmod(code, 2**20)) for code in codes[first_rows].tolist()]), which

    def _symbol(self, instrument: int, day: int) -> str:
        named = (name for first, after, name in self.dated.get(instrument, ()) if first <= day < after)
        return next(named, None) or self.live.get(instrument) or str(instrument)


@dataclass
class DbnChunk:
    records: SpooledArray
    dtype: Any
    symbols: Cells
    which: SpooledArray
    columns: tuple[str, ...]
    prices: Sequence[str]
    share: float

    def scan(self, columns: Sequence[int]) -> Scan:
        return Scan(self.cells(columns, None), None, len(self.which))

    def cells(self, columns: Sequence[int], rows: Array | None) -> list[Cells]:
        chosen = slice(None) if rows is None else rows
        records = self.records.view().view(self.dtype)[chosen]
        return [
            self.symbols.take(self.which.view()[chosen])
            if name == "symbol"
            else _cells(records[name], name in self.prices)
            for name in map(self.columns.__getitem__, columns)
        ]

    def lines(self, rows: Array) -> Array:
        return rows

    def row_text(self, row: int) -> str:
        return ",".join(cells.texts()[0] for cells in self.cells(range(len(self.columns)), np.array([row])))


def dbn_table(stream: Stream) -> SourceTable:
    def chunks(spool: Spool, limit: int | None = None) -> Iterator[DbnChunk]:
        done = 0
        with stream.open() as file:
            decoding = _Decoding(stream, file.read)
            for records, symbols, which in decoding.batches():
                kind, done = decoding.kind, done + records.nbytes
                extra = ["ts_out"] * ("ts_out" in (records.dtype.names or ()))
                kept = records if limit is None else records[:limit].copy()
                yield DbnChunk(
                    records=spool.put(kept.view(np.uint8)),
                    dtype=records.dtype,
                    symbols=symbols,
                    which=spool.put(which[:limit].copy()),
                    columns=(*kind._ordered_fields, *extra, "symbol"),
                    prices=kind._price_fields,
                    share=done / stream.size,
                )

    head = next(chunks(Spool(2**62), HEAD_ROWS), None)
    if head is None:
        raise FeedError(stream.name, "the file has no data rows. Export it again.")
    return SourceTable(
        stream.source, stream.name, "dbn", head.columns, lambda: head, chunks, stream.size, is_unpacked_to_spool=True
    )


def _cells(values: Array, is_price: bool) -> Cells:
    """A field as cells. The highest 64-bit value stands for none, and a price loses its trailing zeros."""
    if values.dtype.kind == "S":
        data = np.ascontiguousarray(values).view(np.uint8)
        starts = np.arange(len(values), dtype=np.int32) * values.itemsize
        return Cells(read_only(data), starts, starts + np.strings.str_len(values).astype(np.int32))
    values = np.ascontiguousarray(values)
    is_null = values == np.iinfo(values.dtype).max if values.itemsize == 8 else np.zeros(len(values), bool)
    places = _PRICE_PLACES if is_price else 0
    if numbers := whole_numbers(values, is_null if is_null.any() else None, places=places):
        return NumberCells(values=without_trailing_zeros(numbers) if places else numbers)
    return _spelled(values, is_null, places)


def _spelled(values: Array, is_null: Array, places: int) -> Cells:
    """Numbers as text, for a column with a sign in it or a value beyond int64."""
    count = len(values)
    sizes = np.abs(values.astype(np.int64)).view(np.uint64) if values.dtype.kind == "i" else values.astype(np.uint64)
    data, starts = np.empty(count * _FIELD_BYTES, np.uint8), np.empty(count, np.int32)
    tens, units = (part.view(np.int64) for part in np.divmod(sizes, 10))
    _write_numbers(count, tens, units, values < 0, places, data, starts)
    ends = np.arange(1, count + 1, dtype=np.int32) * _FIELD_BYTES
    starts[is_null] = ends[is_null]
    return Cells(read_only(data), starts, ends)


@byte_kernel
def _walk(size: int, data: Array, offsets: Array) -> tuple[int, int]:
    """Find the records, whose first byte is their length in words. Return how many, and where they end or -1."""
    i = count = 0
    while i < size and i + 4 * at(data, i) <= size:
        if 4 * at(data, i) < _HEADER_BYTES:
            return count, -1
        offsets[count] = i
        count += 1
        i += 4 * at(data, i)
    return count, i


@kernel
def _write_numbers(
    count: int, tens: Array, units: Array, is_negative: Array, places: int, data: Array, starts: Array
) -> None:
    """Write each number at the end of its field, without a fraction's trailing zeros."""
    for row in range(count):
        i = end = _FIELD_BYTES * (row + 1)
        rest, digit, left = at(tens, row), at(units, row), places
        while True:
            if digit or left <= 0 or i < end:
                i -= 1
                data[i] = _ZERO + digit
            left -= 1
            if left == 0 and i < end:
                i -= 1
                data[i] = _POINT
            if rest == 0 and left < 0:
                break
            rest, digit = rest // 10, rest % 10
        if is_negative[row]:
            i -= 1
            data[i] = _MINUS
        starts[row] = i
