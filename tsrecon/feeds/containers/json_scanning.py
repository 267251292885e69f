"""Find JSON records and their values in bytes. A number stays the text that the file has, so no digit is lost.

JSON libraries turn numbers into floats, and stop at a file's first bad record. Here that is a fault of one row.
"""

from typing import Any

from tsrecon.engine.kernels import Array, at, byte_kernel, kernel, step, wrapping_product
from tsrecon.stamps import forms

_LF, _SPACE, _QUOTE, _COMMA, _COLON, _PLUS, _BACKSLASH = b'\n ",:+\\'
_OPEN, _CLOSE, _OPEN_LIST, _CLOSE_LIST = b"{}[]"
_MIX = 0x100000001B3
MAX_DEPTH = 8
"""Objects nested deeper than this are one value."""


def path_code(path: tuple[bytes, ...]) -> int:
    """The code that `pick_values` works out for a value under these keys, as the file spells them."""
    code = 0
    for byte in b"".join(key + b'"' for key in path):
        code = wrapping_product(code ^ byte, _MIX)
    return code


@byte_kernel
def find_values(size: int, data: Array, bounds: Array) -> tuple[int, int]:
    """Whole values, one after another. Return how many, and where it stopped: at a `]`, or at a value not yet whole."""
    i = count = 0
    while True:
        while i < size and (at(data, i) <= _SPACE or at(data, i) == _COMMA):
            i += 1
        if i == size or at(data, i) == _CLOSE_LIST:
            return count, i
        end = _value_end(data, i, size)
        if end > size:
            return count, i
        bounds[count, 0], bounds[count, 1] = i, max(end, i + 1)
        i = max(end, i + 1)
        count += 1


@step
def _string_end(data: Any, i: int, end: int) -> int:
    """From just after its opening quote to its closing one, a line's end, or `end`."""
    while i < end:
        byte = at(data, i)
        if byte == _QUOTE or byte == _LF:
            return i
        i += 2 if byte == _BACKSLASH else 1
    return end


@step
def _value_end(data: Any, i: int, end: int) -> int:
    """Past `end` if the value does not close before it."""
    depth = 0
    while i < end:
        byte = at(data, i)
        if byte == _QUOTE:
            i = _string_end(data, i + 1, end)
        elif byte | 32 == _OPEN:
            depth += 1
        elif byte | 32 == _CLOSE:
            if depth <= 1:
                return i + depth
            depth -= 1
        elif depth == 0 and (byte == _COMMA or byte <= _SPACE):
            return i
        i += 1
    return end + 1


@step
def _word_end(data: Any, i: int, end: int) -> int:
    """Of a number, `true`, `false` or `null`."""
    while i < end and at(data, i) > _COMMA and at(data, i) | 32 != _CLOSE:
        i += 1
    return _value_end(data, i, end) if i < end and at(data, i) == _PLUS else i


@step
def _read_key(data: Any, i: int, end: int, code: int) -> tuple[int, int]:
    """Fold a key into its parent's code, and return that with where the key ends."""
    while i < end:
        byte = at(data, i)
        code = wrapping_product(code ^ byte, _MIX)
        i += 1
        if byte == _QUOTE:
            break
        if byte == _BACKSLASH and i < end:
            code = wrapping_product(code ^ at(data, i), _MIX)
            i += 1
    return code, i


@step
def _skip_spaces(data: Any, i: int, end: int) -> int:
    while i < end and at(data, i) <= _SPACE:
        i += 1
    return i


@kernel
def pick_values(
    count: int, data: Array, bounds: Array, codes: Array, parents: Array, spans: Array, faults: Array
) -> None:
    """Put the value with each of `codes` in `spans`. In a record that is a list, a value's code is its position."""
    for row in range(count):
        is_whole = _pick(data, bounds[row, 0] + 0, bounds[row, 1] + 0, codes, parents, spans, row)
        faults[row] = 0 if is_whole else forms.MALFORMED


@step
def _pick(data: Any, i: int, end: int, codes: Any, parents: Any, spans: Any, row: int) -> bool:
    i = _skip_spaces(data, i, end)
    if i == end or at(data, i) | 32 != _OPEN:
        return False
    is_list = at(data, i) == _OPEN_LIST
    depth, code = 0, -1
    parents[0] = 0
    i += 1
    while True:
        i = _skip_spaces(data, i, end)
        if i == end:
            return False
        byte = at(data, i)
        if byte == (_CLOSE_LIST if is_list else _CLOSE):
            i += 1
            depth -= 1
        else:
            if is_list:
                code += 1
            elif byte != _QUOTE:
                return False
            else:
                code, i = _read_key(data, i + 1, end, at(parents, depth))
                i = _skip_spaces(data, i, end)
                if i >= end or at(data, i) != _COLON:
                    return False
                i = _skip_spaces(data, i + 1, end)
                if i == end:
                    return False
                byte = at(data, i)
                if byte == _OPEN and depth + 1 < MAX_DEPTH:
                    depth += 1
                    parents[depth] = code
                    i += 1
                    continue
            if byte == _QUOTE:
                start, stop = i + 1, _string_end(data, i + 1, end)
                i = stop + 1
                start = _skip_spaces(data, start, stop)
                while stop > start and at(data, stop - 1) <= _SPACE:
                    stop -= 1
            else:
                start, i = i, _value_end(data, i, end) if byte | 32 == _OPEN else _word_end(data, i, end)
                stop = start if byte == 110 and i == start + 4 else i
                if i == start:
                    return False
            if i > end:
                return False
            for slot in range(len(codes)):
                if at(codes, slot) == code:
                    spans[slot, 0, row], spans[slot, 1, row] = start, stop
        i = _skip_spaces(data, i, end)
        if i < end and at(data, i) == _COMMA:
            i += 1
        elif depth >= 0 and (i == end or at(data, i) | 32 != _CLOSE):
            return False
        if depth < 0:
            return _skip_spaces(data, i, end) == end
