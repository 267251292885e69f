"""A short cut for a column of stamps such as `2023-11-14T14:30:07.250Z`.

One that differs from an earlier stamp, its *model*, only in the digits of its seconds is in the same minute and has
the same form. So the grammar need read only the models, and nothing here decides what a stamp means.
"""

from typing import Any

from tsrecon.engine.instructions import WORD
from tsrecon.engine.kernels import Array, at, inlined, kernel
from tsrecon.engine.words import are_same
from tsrecon.stamps.numbers import power_of_ten, read_digits, read_many_digits

_SECONDS, _FRACTION = len("2023-11-14T14:30:"), len("2023-11-14T14:30:07.")
_COLON, _POINT, _DASH, _SLASH = b":.-/"


@kernel
def find_models(count: int, data: Array, starts: Array, ends: Array, model_rows: Array, later_ns: Array) -> int:
    """Find how much later each row is than its model, and return how many models there are.

    A row that is not like the last model becomes the next.
    """
    models = model = length = digits = model_ns = 0
    for row in range(count):
        i, end = at(starts, row), at(ends, row)
        ns = _read_like(data, i, end, model, digits) if length and end - i == length else -1
        if ns < 0:
            digits = _fraction_digits(data, i, end)
            ns = model_ns = _read_like(data, i, end, i, digits) if digits >= 0 else -1
            model, length = i, end - i if ns >= 0 else 0
            model_rows[models] = row
            models += 1
        later_ns[row] = ns - model_ns
    return models


@inlined
def _fraction_digits(data: Any, i: int, end: int) -> int:
    """How many digits a stamp has after its seconds, or -1 if no other can be read by it."""
    if end - i < _FRACTION - 1 or end + WORD > len(data):
        return -1
    if not _is_year_first(data, i):
        return -1
    if end - i < _FRACTION or at(data, i + _FRACTION - 1) != _POINT:
        return 0
    digits = read_digits(data, i + _FRACTION, min(end, i + _FRACTION + 10), 0)[1] - i - _FRACTION
    return digits if digits <= 9 else -1


@inlined
def _is_year_first(data: Any, i: int) -> bool:
    """Whether digits and marks stand as in `2023-11-14T14:30:07`, which puts the seconds' place beyond doubt."""
    for place in range(_FRACTION - 1):
        if (48 <= at(data, i + place) <= 57) == (place >= 4 and place % 3 == 1):
            return False
    is_date = _DASH <= at(data, i + 4) <= _SLASH and _DASH <= at(data, i + 7) <= _SLASH
    return is_date and at(data, i + _SECONDS - 4) == _COLON and at(data, i + _SECONDS - 1) == _COLON


@inlined
def _read_like(data: Any, i: int, end: int, model: int, digits: int) -> int:
    """The nanoseconds into its model's minute, or -1 if the stamp is not like that one. They are of one length."""
    rest = _FRACTION + digits if digits else _FRACTION - 1
    if end + WORD > len(data) or not are_same(data, i, model, _SECONDS):
        return -1
    seconds, stop = read_digits(data, i + _SECONDS, i + _SECONDS + 2, 0)
    if stop != i + _SECONDS + 2 or seconds > 59 or not are_same(data, i + rest, model + rest, end - i - rest):
        return -1
    if not digits:
        return seconds * 10**9
    fraction, stop = read_many_digits(data, i + _FRACTION, i + rest, 0)
    if stop != i + rest or at(data, i + _FRACTION - 1) != _POINT:
        return -1
    return seconds * 10**9 + fraction * power_of_ten(9 - digits)
