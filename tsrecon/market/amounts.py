"""Prices and sizes as the files write them, read exactly or not at all.

`1,234` is a thousand and more to some and little over one to others. It is read as a fraction only in a column whose
other values show a decimal comma, and there `1.234` is the doubtful one. A doubtful value is unreadable.
"""

import re
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, step
from tsrecon.engine.spool import Held
from tsrecon.errors import TsreconError
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.decimals import NO_NUMBER, parse_decimals
from tsrecon.feeds.plan import Plan

COMMA, POINT = b",."
ROUNDED_DIGITS = 20
"""A quotient that never ends, such as a price split three for one, is rounded to this many significant digits."""

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", re.ASCII)


class Column(NamedTuple):
    """`doubtful_mark` is the byte that may group thousands here."""

    position: int
    implied_places: int
    doubtful_mark: int


def amount_column(plan: Plan, role: str) -> Column | None:
    if role not in plan.roles:
        return None
    texts = plan.table.head().scan([plan.roles[role]]).cells[0].texts()
    has_comma = any("," in text and read_amount(text, COMMA) is not None for text in texts)
    has_point = any("." in text and read_amount(text, POINT) is not None for text in texts)
    mark = POINT if has_comma and not has_point else COMMA
    return Column(plan.roles[role], plan.price_places if role == "price" else 0, mark)


def read_amount(text: str, doubtful_mark: int = COMMA) -> Decimal | None:
    if not _NUMBER.fullmatch(text) or _is_doubtful(text.encode(), 0, len(text), doubtful_mark):
        return None
    return Decimal(text.replace(",", "."))


def given_amount(value: Any) -> Decimal:
    """A price or size that a caller passed. A float is read as its shortest decimal."""
    if (amount := read_amount(str(value).strip())) is None:
        raise TsreconError(f"{value!r} cannot be read as a price or a size. Write it as 1234.5.")
    return amount


def packed_amounts(cells: Cells, column: Column, parsed: Held | None) -> tuple[Array, Array]:
    """As `decimals` packs them, or has `parsed` them, and a mask of the cells that are filled but cannot be read."""
    packed = parse_decimals(cells, column.implied_places) if parsed is None else parsed.read().copy()
    is_unreadable = np.empty(len(cells), bool)
    _screen(*cells.spans, column.doubtful_mark, packed, is_unreadable)
    return packed, is_unreadable


def scaled(amount: Decimal, factor: Fraction) -> Decimal:
    """The exact product, where it has a last digit."""
    if factor == 1:
        return amount
    product = Fraction(amount) * factor
    ends = pow(10, product.denominator.bit_length(), product.denominator) == 0
    digits = product.numerator.bit_length() + product.denominator.bit_length() if ends else ROUNDED_DIGITS
    return Context(digits).divide(Decimal(product.numerator), product.denominator)


@step
def _is_doubtful(data: Any, start: int, end: int, mark: int) -> bool:
    if end - start < 5 or at(data, end - 4) != mark:
        return False
    first = start + 1 if at(data, start) == 45 or at(data, start) == 43 else start
    return 5 <= end - first <= 7 and at(data, first) != 48


@kernel
def _screen(count: int, data: Array, starts: Array, ends: Array, mark: int, packed: Array, unreadable: Array) -> None:
    for row in range(count):
        start, end = at(starts, row), at(ends, row)
        if _is_doubtful(data, start, end, mark):
            packed[row] = NO_NUMBER
        unreadable[row] = packed[row] == NO_NUMBER and end > start
