"""XLSX workbooks. Each sheet becomes the CSV that it would be saved as, but with every digit that its cells hold."""

import datetime
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any
from zipfile import ZipFile, ZipInfo

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from tsrecon.errors import FeedError
from tsrecon.feeds.column_names import is_usual_name
from tsrecon.feeds.formats.archives import is_workbook, nested, open_zip
from tsrecon.feeds.formats.delimited import table_of_rows
from tsrecon.feeds.formats.streams import Stream, cut_short
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.limits import MAX_SHEET_CELLS
from tsrecon.feeds.sources.filenames import looks_like_ticks

_KEPT_DIGITS = 15
_CELL = re.compile(rb"""r=["']([A-Za-z]+)(\d{1,10})["']""")


def sheet_tables(stream: Stream) -> list[SourceTable]:
    """A table for each sheet whose header has usual names, or else for the first. Others are remarked on."""
    data = stream.whole()
    archive = open_zip(stream, io.BytesIO(data))
    if not is_workbook(archive):
        raise nested(stream.name)
    _refuse_vast_sheets(stream, archive)
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in names
            }
    except (CalamineError, ValueError, OverflowError) as error:
        raise cut_short(stream.name, str(error)) from error
    tables = {name: _table(stream, rows) for name, rows in sheets.items() if rows}
    if not tables:
        raise FeedError(stream.name, "the workbook is empty. Export it again.")
    of_ticks = [name for name, table in tables.items() if sum(map(is_usual_name, table.columns)) > 1] or [*tables][:1]
    unread = [name for name in tables if name not in of_ticks]
    doubtful = [name for name in unread if _has_stamps(tables[name])]
    return [
        replace(
            tables[name],
            name=f"{stream.name}/{name}" if len(of_ticks) > 1 else stream.name,
            remarks=tuple(
                f"sheet {each!r} is left out, as no table of ticks" for each in unread if each not in doubtful
            ),
            left_out=tuple(f"sheet {each!r} of {stream.name}" for each in doubtful),
        )
        for name in of_ticks
    ]


def _has_stamps(table: SourceTable) -> bool:
    columns = (cells.texts() for cells in table.head().scan(range(len(table.columns))).cells)
    return looks_like_ticks("\n".join(map(",".join, zip(*columns, strict=True))).encode())


def _refuse_vast_sheets(stream: Stream, archive: ZipFile) -> None:
    """Refuse sheets that span too many cells. The reader makes room for them all, however few are filled."""
    cells = 0
    for member in (each for each in archive.infolist() if "sheet" in each.filename.lower()):
        with replace(stream, layers=(partial(_part, archive, member),)).open() as file:
            rows, letters, rest = 0, {b"A"}, b""
            while text := file.read(2**22):
                places = _CELL.findall(rest + text)
                columns, numbers = zip(*places, strict=True) if places else ((), ())
                rows, rest = max(rows, *map(int, numbers), 0), text[-256:]
                letters.update(columns)
        cells += rows * max(map(_column_number, letters))
    if cells > MAX_SHEET_CELLS:
        raise FeedError(stream.name, f"its sheets span over {MAX_SHEET_CELLS:,} cells. Save the ticks as CSV.")


def _part(archive: ZipFile, member: ZipInfo, _: object) -> Any:
    return archive.open(member)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper()[:8])))


def _table(stream: Stream, rows: Sequence[Sequence[Any]]) -> SourceTable:
    columns = list(zip(*rows, strict=True))
    table = table_of_rows(stream, zip(*map(_texts, columns), strict=True))
    return replace(table, format="xlsx", cut=frozenset(at for at, column in enumerate(columns) if _is_cut(column)))


def _texts(column: Sequence[Any]) -> list[str]:
    has_times = datetime.datetime in set(map(type, column))
    return [_text(value, has_times) for value in column]


def _text(value: Any, has_times: bool) -> str:
    if isinstance(value, float):
        return _number(value)
    if isinstance(value, datetime.datetime | datetime.time):
        return value.isoformat(timespec="microseconds" if value.microsecond % 1000 else "milliseconds")
    if isinstance(value, datetime.date) and has_times:
        return f"{value}T00:00:00.000"
    return str(value).replace("\r", " ").replace("\n", " ")


def _number(value: float) -> str:
    """A cell's number as text. Past 2^53 a cell holds no exact units, so the digits that it lacks are zeros."""
    if abs(value) < 2**53:
        return f"{value:.0f}" if value.is_integer() else repr(value)
    return f"{Decimal(_as_shown(value) if float(_as_shown(value)) == value else f'{value:.15e}'):f}"


def _as_shown(value: float) -> str:
    return f"{value:.{_KEPT_DIGITS - 1}e}"


def _is_cut(column: Sequence[Any]) -> bool:
    """Whether numbers fill a cell's digits, unless they are whole and show that a 16th digit was kept."""
    numbers = [abs(value) for value in column if isinstance(value, float)]
    long = [value for value in numbers if value >= 10**_KEPT_DIGITS]
    if long:
        return max(long) >= 2**53 or all(value % 10 == 0 for value in long)
    return any(not value.is_integer() and float(f"{value:.{_KEPT_DIGITS - 2}e}") != value for value in numbers)
