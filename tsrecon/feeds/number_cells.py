"""A typed column of numbers, which is spelled out only for those who ask for its text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel
from tsrecon.feeds.cells import NO_DIGITS, Cells, Numbers, read_only
from tsrecon.stamps.numbers import power_of_ten

MAX_PLACES = 18
_WIDEST = len("0.") + 19
_SURE_DIGITS = 15
"""No two decimals of so few digits are the same float, so the one that gives a float back is its shortest spelling."""
_SMALLEST_FLOAT = 1e-4
"""Smaller ones are written with an exponent."""
_NEGATIVE_ZERO_BITS = -(2**63)


@dataclass(frozen=True, kw_only=True)
class NumberCells(Cells):
    """Cells in every way, but the buffer and its spans are made when they are first used."""

    values: Numbers
    data: Array = field(init=False)
    starts: Array = field(init=False)
    ends: Array = field(init=False)

    def __getattr__(self, name: str) -> Array:
        if name not in ("data", "starts", "ends"):
            raise AttributeError(name)
        data, (starts, ends) = np.empty(len(self) * _WIDEST, np.uint8), np.empty((2, len(self)), np.int32)
        _spell(len(self), *self.values, data, starts, ends)
        vars(self).update(data=read_only(data), starts=starts, ends=ends)
        return vars(self)[name]

    def __len__(self) -> int:
        return len(self.values.digits)

    def take(self, rows: Array) -> "NumberCells":
        return replace(self, values=Numbers(self.values.digits[rows], self.values.places[rows]))

    def numbers(self) -> Numbers:
        return self.values

    def _could_be(self, texts: Sequence[str]) -> Array:
        wanted = (Cells.of([text]).numbers() for text in texts)
        return np.isin(self.values.digits, [each.digits[0] for each in wanted if each])


def whole_numbers(values: Array, is_null: Array | None, *, places: int = 0) -> Numbers | None:
    """Integers of any width, with the point this far from their end. None if one has a sign, or passes int64."""
    digits = np.require(values, np.int64, ["C_CONTIGUOUS", "ALIGNED", "WRITEABLE"])
    if is_null is not None:
        digits = np.where(is_null, 0, digits)
    if digits.min(initial=0) < 0:
        return None
    numbers = Numbers(digits, np.full(len(digits), places, np.uint8))
    if is_null is not None:
        numbers.digits[is_null], numbers.places[is_null] = NO_DIGITS, 0
    return numbers


def float_numbers(values: Array) -> Numbers | None:
    """Floats as they are printed, with one place at least. NaN is empty. None if one has a sign, or is long or tiny."""
    if values.view(np.int64).min(initial=0) == _NEGATIVE_ZERO_BITS:
        return None
    numbers = Numbers(np.empty(len(values), np.int64), np.empty(len(values), np.uint8))
    return numbers if _shortest(len(values), read_only(values), *numbers) else None


def without_trailing_zeros(numbers: Numbers) -> Numbers:
    trimmed = Numbers(numbers.digits.copy(), numbers.places.copy())
    _drop_zeros(len(trimmed.digits), *trimmed)
    return trimmed


@kernel
def _shortest(count: int, values: Array, digits: Array, places: Array) -> bool:
    """Find the shortest decimal that gives each float back, and return whether all have one.

    Each is tried with as many places as the one before needed at most, and then loses its trailing zeros.
    """
    most = 1
    for row in range(count):
        value = values[row]
        if value != value:
            digits[row], places[row] = NO_DIGITS, 0
            continue
        if value < _SMALLEST_FLOAT and value != 0:
            return False
        while True:
            scale = float(power_of_ten(most))
            if value * scale >= 10.0**_SURE_DIGITS or most > _SURE_DIGITS:
                return False
            whole = int(value * scale + 0.5)
            if whole / scale == value:
                break
            most += 1
        digits[row], places[row] = _trimmed(whole, most, 1)
    return True


@kernel
def _drop_zeros(count: int, digits: Array, places: Array) -> None:
    for row in range(count):
        digits[row], places[row] = _trimmed(at(digits, row), at(places, row), 0)


@inlined
def _trimmed(digits: int, places: int, fewest_places: int) -> tuple[int, int]:
    while places >= fewest_places + 3 and digits % 1000 == 0:
        digits, places = digits // 1000, places - 3
    while places > fewest_places and digits % 10 == 0:
        digits, places = digits // 10, places - 1
    return digits, places


@kernel
def _spell(count: int, digits: Array, places: Array, data: Array, starts: Array, ends: Array) -> None:
    size = 0
    for row in range(count):
        rest, fraction = at(digits, row), at(places, row)
        starts[row] = size
        if rest != NO_DIGITS:
            length = fraction + 1
            while length < 19 and rest >= power_of_ten(length):
                length += 1
            i = size = size + length + (1 if fraction else 0)
            for place in range(length):
                if fraction and place == fraction:
                    i -= 1
                    data[i] = 46
                i -= 1
                rest, data[i] = rest // 10, 48 + rest % 10
        ends[row] = size
