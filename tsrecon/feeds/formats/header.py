"""Find the separator and the header in the first lines of delimited text, under any title."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from tsrecon.feeds.column_names import is_usual_name, suggests_time
from tsrecon.stamps import status
from tsrecon.stamps.scalar import parse_text

SEPARATORS = ",;\t|"
_LINES = 60
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_VALUE = re.compile(r"[-+]?[.,]?\d[\d\s.,:/+\-TDZEe]*|.*\d:\d\d.*")
_UNIT = re.compile(r"\W*|[(\[]\D*[)\]]|[mµun]?s|UTC|USD|EUR|GBP|JPY|shares|lots")
"""A cell in a row of units, or a rule, under the header."""
_TYPE = re.compile(
    r"(U?Int|Float|Decimal|Enum|Date|DateTime|Time)\d*(\(.*)?|String|Bool|UUID"
    r"|(FixedString|Nullable|LowCardinality|Array|Tuple|Map)\(.*"
)
"""A cell in the row of types that ClickHouse writes under the header."""


@dataclass(frozen=True)
class Header:
    """How a table begins. `lines` and `size` (in bytes) are what comes before the first data row."""

    separator: str
    columns: tuple[str, ...]
    is_named: bool
    lines: int
    size: int


class _Fit(NamedTuple):
    """How well a separator fits the first lines. Fits are compared field by field, and higher is better."""

    usual_names: int
    heads_most_rows: bool
    rows_as_wide: int
    values: int
    is_no_decimal_mark: bool
    width: int


def lines_of(data: bytes) -> Iterator[bytes]:
    """The lines of some bytes, with their ends, split only as far as they are asked for."""
    return (found[0] for found in _LINE.finditer(data))


def find_header(head: bytes) -> Header | None:
    """The separator and header that fit the first lines best, or None if all are blank."""
    numbered = (number for number, line in enumerate(lines_of(head)) if line.strip(b" \r\n\t,;|\xef\xbb\xbf"))
    filled = list(islice(numbered, _LINES))
    if not filled:
        return None
    raw_lines = list(islice(lines_of(head), filled[-1] + 1))
    texts = [raw_lines[number].decode("utf-8-sig", "backslashreplace").rstrip("\r\n") for number in filled]
    # Separators that the text lacks all fit alike, so one of them is tried.
    absent = [each for each in SEPARATORS if not any(each in text for text in texts)]
    tried = [each for each in SEPARATORS if each not in absent[1:]]
    _, separator, position, columns = max((_try(separator, texts) for separator in tried), key=lambda fit: fit[0])
    has_units = 0 <= position < len(texts) - 1 and _describes_columns(_fields(texts[position + 1], separator))
    lines = filled[position + has_units] + 1 if position >= 0 else filled[_titles(texts, separator, len(columns))]
    if position > 0 and (first := _first_row_above(texts, separator, position, position + has_units + 1)) is not None:
        lines = filled[first]
    size = sum(map(len, raw_lines[:lines])) or (3 if head.startswith(b"\xef\xbb\xbf") else 0)
    return Header(separator, columns, position >= 0, lines, size)


def _describes_columns(row: list[str]) -> bool:
    return all(map(_UNIT.fullmatch, row)) or _are_types(row)


def _are_types(row: list[str]) -> bool:
    """Whether a row holds ClickHouse's types. `Date,Time` alone is a header."""
    return all(map(_TYPE.fullmatch, row)) and not all(map(is_usual_name, row))


def _try(separator: str, texts: list[str]) -> tuple[_Fit, str, int, tuple[str, ...]]:
    """How well a separator fits, with the header's position (-1 for none) and the columns under it."""
    rows = [_fields(text, separator) for text in texts]
    values = [sum(bool(_VALUE.fullmatch(cell)) for cell in row) for row in rows]
    data_widths = Counter(len(row) for row, count in zip(rows, values, strict=True) if count)
    width = data_widths.most_common(1)[0][0] if data_widths else len(rows[0])
    fit = _Fit(0, False, 0, sum(values), is_no_decimal_mark=width > 1 and separator != ",", width=width)
    position = _header_position(rows, values, width)
    if position is None:
        return fit._replace(rows_as_wide=data_widths[width] if width > 1 else 0), separator, -1, _numbered([""] * width)
    names, below = rows[position], rows[position + 1 :]
    usual = sum(map(is_usual_name, names))
    if _have_row_names(names, below):
        names = ["", *names]
    as_wide = sum(len(row) == len(names) for row in below)
    while len(names) > 1 and not names[-1] and not any(row[len(names) - 1 :] > [""] for row in rows):
        names = names[:-1]
    fit = fit._replace(
        usual_names=usual,
        heads_most_rows=width > 1 and 2 * as_wide > len(below) and any(values),
        rows_as_wide=as_wide if usual or width > 1 else 0,
    )
    return fit, separator, position, _numbered(names)


def _header_position(rows: list[list[str]], values: list[int], width: int) -> int | None:
    """The row with the most usual names, and then the most names. `values` counts each row's numbers and stamps."""
    first_data = next((at for at, row in enumerate(rows) if values[at] and len(row) == width), len(rows))
    scores = {}
    for at, row in enumerate(rows):
        usual, names = sum(map(is_usual_name, row)), sum(map(bool, row))
        is_text = not values[at] or 2 * values[at] < usual
        is_above_data = at < first_data and 2 * names > width
        if is_text and (usual or is_above_data) and not _are_types(row):
            scores[at] = usual, names
    return max(scores, key=scores.__getitem__, default=None)


def _have_row_names(names: list[str], rows: list[list[str]]) -> bool:
    """Whether each row begins with a name of its own that the header leaves out, as R writes a table."""
    whole = [row for row in rows if len(row) == len(names) + 1]
    if 2 * len(whole) <= len(rows) or not any(row[-1] for row in whole) or len({row[0] for row in whole}) < len(whole):
        return False
    stamps = [at for at, cell in enumerate(whole[0]) if status.is_stamp(parse_text(cell)[1])]
    clocks = [at for at, name in enumerate(names) if suggests_time(name)]
    is_shifted = any(at + 1 in stamps and at not in stamps for at in clocks)
    has_date_first = parse_text(whole[0][0])[1] == status.DATE
    return is_shifted and not has_date_first if clocks else stamps == [0]


def _first_row_above(texts: list[str], separator: str, header: int, below: int) -> int | None:
    """The first line above the header that is a row, as when files were joined or sorted.

    Such a line is as wide as the header, and its longest value is of the same kind as that of a row below, if any.
    """
    rows = [_fields(text, separator) for text in texts]
    width = len(rows[header])
    shapes = {_shape(row) for row in rows[below:] if len(row) == width}
    for at, row in enumerate(rows[:header]):
        is_label = any(cell.endswith(":") for cell in row)
        if len(row) == width and not is_label and (shape := _shape(row)) and (shape in shapes or not shapes):
            return at
    return None


def _shape(row: list[str]) -> tuple[int, int] | None:
    """Where a row's longest value stands, and what kind of stamp it is."""
    values = [(len(cell), -at) for at, cell in enumerate(row) if _VALUE.fullmatch(cell)]
    if not values:
        return None
    at = -max(values)[1]
    return at, parse_text(row[at])[1]


def _titles(texts: list[str], separator: str, width: int) -> int:
    """How many lines above a table with no header are a title, or a label and its value."""
    for at, text in enumerate(texts):
        cells = list(filter(None, _fields(text, separator)))
        if len(cells) >= min(width, 3) or not re.match(r"[^\d.+-]", "".join(cells)):
            return at
    return 0


def _fields(text: str, separator: str) -> list[str]:
    try:
        row = (
            text.split(separator)
            if text and '"' not in text
            else next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        )
    except csv.Error:
        row = text.split(separator)
    return [cell.strip() for cell in row]


def _numbered(names: list[str]) -> tuple[str, ...]:
    return tuple(name or f"column {position}" for position, name in enumerate(names, 1))
