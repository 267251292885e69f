"""Prices and sizes as exact decimals in one int64: the digits, times 64, plus how many of them follow the point.

Up to 17 significant digits are kept, and any further fraction is truncated. The comma in `1,234` may group thousands or
start a fraction, so a column's first values decide. Where they do not, it is no number.
"""

import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel
from tsrecon.feeds.cells import NO_DIGITS, Cells
from tsrecon.feeds.column_names import PRICE_ROLES
from tsrecon.feeds.plan import Plan
from tsrecon.stamps.numbers import power_of_ten, read_decimal

NO_NUMBER = -(2**63)
NULL_AMOUNT = str(2**63 - 1)
"""What fixed-point feeds write where there is no price."""
PLACES_BITS, PLACES_MASK = 6, 63
COMMA, POINT = b",."
_SCALES = np.array([10.0**places for places in range(PLACES_MASK + 1)])
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", re.ASCII)
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([,.' ])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d+)?", re.ASCII)


class Amounts(NamedTuple):
    """How a column writes numbers. `implied_places` is 4 for one that holds prices times 10 000.

    `mark` is the byte that may group thousands, and `is_grouped` says that some value shows that it does.
    """

    position: int = 0
    implied_places: int = 0
    mark: int = COMMA
    is_grouped: bool = False


PLAIN_AMOUNTS = Amounts()


def amounts_of(plan: Plan, role: str) -> Amounts | None:
    """The table's column for one of `AMOUNT_ROLES`, if it has one."""
    if role not in plan.roles:
        return None
    return amounts_in(plan, plan.roles[role], plan.price_places if role in PRICE_ROLES else 0)


def amounts_in(plan: Plan, position: int, implied_places: int = 0) -> Amounts:
    """How the table's column at this position writes numbers."""
    column = Amounts(position, implied_places)
    groups, fractions = _marks_in(plan, position)
    prices = [plan.roles[role] for role in PRICE_ROLES if role in plan.roles]
    if not fractions and prices and _marks_in(plan, prices[0])[1] == {","}:
        # Beside prices such as 100,01, a size of 1.121 is over a thousand.
        return column._replace(mark=POINT, is_grouped=True)
    mark = "." if fractions == {","} or (not fractions and "." in groups) else ","
    return column._replace(mark=ord(mark), is_grouped=mark in groups)


def _marks_in(plan: Plan, position: int) -> tuple[set[str], set[str]]:
    """The marks that a column's first values show to group thousands, and those that they show to start a fraction."""
    texts = set(map(_bare, plan.table.head().scan([position]).cells[0].texts()))
    groups = {found[2] for text in texts if not _PLAIN.fullmatch(text) and (found := _GROUPED.fullmatch(text))}
    fractions = {mark for mark in ",." for text in texts if mark in text and _is_plain(text, ord(mark))}
    return groups, fractions | {found[3][0] for found in map(_GROUPED.fullmatch, texts) if found and found[3]}


def plain_number(text: str, column: Amounts = PLAIN_AMOUNTS) -> str | None:
    """A number with a point and nothing else in it: no currency sign, and no groups of thousands."""
    text = _bare(text)
    if _is_plain(text, column.mark):
        return text.replace(",", ".")
    found = _GROUPED.fullmatch(text)
    if not found or (_PLAIN.fullmatch(text) and not column.is_grouped):
        return None
    return found[1].replace(found[2], "") + (found[3] or "").replace(",", ".")


def _bare(text: str) -> str:
    return re.sub("[$€£¥]", "", unicodedata.normalize("NFKC", text)).strip()


def _is_plain(text: str, mark: int) -> bool:
    return bool(_PLAIN.fullmatch(text)) and not _may_group(text.encode(), 0, len(text), mark)


def parse_decimals(cells: Cells, column: Amounts = PLAIN_AMOUNTS) -> Array:
    """Each cell's packed decimal, or NO_NUMBER where it holds none."""
    packed = np.empty(len(cells), np.int64)
    if (
        column.mark != POINT
        and (numbers := cells.numbers())
        and _pack(len(cells), *numbers, column.implied_places, packed)
    ):
        return packed
    if _parse(*cells.spans, column.implied_places, column.mark, packed):
        rows = np.flatnonzero(is_unreadable(cells, packed))
        _, first, which = np.unique(cells.take(rows).hashes(), return_index=True, return_inverse=True)
        plain = Cells.of([plain_number(text, column) or "" for text in cells.take(rows[first]).texts()])
        again = np.empty(len(plain), np.int64)
        _parse(*plain.spans, column.implied_places, COMMA, again)
        packed[rows] = again[which]
    packed[_null_rows(cells)] = NO_NUMBER
    return packed


def is_unreadable(cells: Cells, packed: Array) -> Array:
    """A mask of the cells that hold something, but no number."""
    unreadable = packed == NO_NUMBER
    rows = np.flatnonzero(unreadable)
    if len(rows):
        unreadable[rows] = ~cells.take(rows).is_in(["", NULL_AMOUNT])
    return unreadable


def _null_rows(cells: Cells) -> Array:
    rows = np.flatnonzero(cells.ends - cells.starts == len(NULL_AMOUNT))
    return rows[cells.take(rows).is_in([NULL_AMOUNT])] if len(rows) else rows


def as_floats(packed: Array) -> Array:
    """The nearest floats, with NaN for NO_NUMBER: for ratios and charts, never for output."""
    return np.where(packed == NO_NUMBER, np.nan, (packed >> PLACES_BITS) / _SCALES[packed & PLACES_MASK])


@inlined
def _may_group(data: Any, start: int, end: int, mark: int) -> bool:
    if end - start < 5 or at(data, end - 4) != mark:
        return False
    first = start + 1 if at(data, start) == 45 or at(data, start) == 43 else start
    return 5 <= end - first <= 7 and at(data, first) != 48


@kernel
def _pack(count: int, digits: Array, places: Array, implied_places: int, packed: Array) -> bool:
    """Return whether all fit as they are."""
    highest = 0
    for row in range(count):
        value = at(digits, row)
        highest = max(highest, value)
        value = min(value, 10**17) * 64 + at(places, row) + implied_places
        packed[row] = NO_NUMBER if at(digits, row) == NO_DIGITS else value
    return highest < 10**17 and 0 <= implied_places <= PLACES_MASK - 19


@kernel
def _parse(count: int, data: Array, starts: Array, ends: Array, implied_places: int, mark: int, packed: Array) -> int:
    """Return how many cells hold something other than a plain number."""
    others = 0
    for row in range(count):
        i, end = at(starts, row), at(ends, row)
        sign = at(data, i) if i < end else 0
        valid, digits, _, kept_digits, places, _ = read_decimal(data, i + 1 if sign == 45 or sign == 43 else i, end, -1)
        valid = valid and not (places == 3 and _may_group(data, i, end, mark))
        places += implied_places
        if kept_digits > 17:
            digits, places, kept_digits = digits // 10, places - (kept_digits - 17), 17
        if places < 0 and kept_digits - places <= 17:
            digits, places = digits * power_of_ten(-places), 0
        if valid and 0 <= places <= PLACES_MASK:
            packed[row] = (-digits if sign == 45 else digits) * 64 + places
        else:
            packed[row] = NO_NUMBER
            others += 1 if i < end else 0
    return others


@inlined
def value_of(packed: int) -> float:
    """A packed amount as a float."""
    return (packed >> PLACES_BITS) / 10.0 ** float(packed & PLACES_MASK)
