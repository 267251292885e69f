"""Find JSON records and their values in bytes. A number stays the text that the file has, so no digit is lost.

JSON libraries turn numbers into floats, and stop at a file's first bad record. Here that is a fault of one row.

`byte | 32` folds `[` onto `{`, `]` onto `}`, and capitals onto small letters, so that one comparison finds either.
"""

from typing import Any

from tsrecon.engine.instructions import WORD, word_at
from tsrecon.engine.kernels import Array, at, byte_kernel, inlined, kernel, wrapping_product
from tsrecon.engine.words import are_same, find_byte, first_place, marks
from tsrecon.stamps import status

_LF, _SPACE, _QUOTE, _COMMA, _COLON, _PLUS, _BACKSLASH = b'\n ",:+\\'
_OPEN, _CLOSE, _OPEN_LIST, _CLOSE_LIST = b"{}[]"
_HASH, _BACKTICK, _SLASH = b"#`/"
_LETTER_A, _LETTER_N, _LETTER_Z = b"anz"
_MIX = 0x100000001B3
"""The prime of FNV-1a, the hash that turns a path into its code."""
_TRACKED_DEPTH = 60
MAX_DEPTH = 8
"""Objects nested deeper than this are one value."""
MAX_SHAPE = 256
"""Records with more values than this are each read in full."""


def path_code(path: tuple[bytes, ...]) -> int:
    """The code that `pick_values` works out for a value under these keys, as the file spells them."""
    code = 0
    for byte in b"".join(key + b'"' for key in path):
        code = wrapping_product(code ^ byte, _MIX)
    return code


@byte_kernel
def find_lines(size: int, data: Array, bounds: Array) -> tuple[int, int]:
    """Return how many lines are not blank, a comment or a code fence, and how many line ends there are."""
    i = count = line_ends = 0
    while i < size:
        end = find_byte(data, i, size, _LF)
        if skip_spaces(data, i, end) < end and not _is_comment(data, i, end):
            bounds[count, 0], bounds[count, 1] = i, end
            count += 1
        line_ends += 1 if end < size else 0
        i = end + 1
    return count, line_ends


@byte_kernel
def has_backslash(size: int, data: Array) -> bool:
    return find_byte(data, 0, size, _BACKSLASH) < size


@inlined
def json_start(data: Any, i: int, end: int) -> int:
    """Where the JSON in a line starts, or `end`. A bracket before a letter is a logger's, as in `[INFO]`."""
    while i < end:
        byte = at(data, i)
        if byte == _OPEN or (byte == _OPEN_LIST and not _is_letter(data, i + 1, end)):
            return i
        i += 1
    return end


@inlined
def _is_letter(data: Any, i: int, end: int) -> bool:
    return i < end and _LETTER_A <= at(data, i) | 32 <= _LETTER_Z


@inlined
def _is_comment(data: Any, i: int, end: int) -> bool:
    byte = at(data, i)
    return byte == _HASH or byte == _BACKTICK or (byte == _SLASH and i + 1 < end and at(data, i + 1) == _SLASH)


@byte_kernel
def find_values(size: int, data: Array, bounds: Array) -> tuple[int, int]:
    """Find whole values in a row. Return how many, and where that stopped: at a `]`, or a value not yet whole."""
    i = count = 0
    while True:
        while i < size and (at(data, i) <= _SPACE or at(data, i) == _COMMA):
            i += 1
        if i == size or at(data, i) == _CLOSE_LIST:
            return count, i
        end = _record_end(data, i, size) if at(data, i) | 32 == _OPEN else _remnant_end(data, i, size)
        if end > size:
            return count, i
        bounds[count, 0], bounds[count, 1] = i, max(end, i + 1)
        i = max(end, i + 1)
        count += 1


@inlined
def _record_end(data: Any, start: int, end: int) -> int:
    """Where a record ends. One that was cut short ends where the next begins.

    That is at a `{` in the place of a key, or on the record's second line if that opens just as its first does. `lists`
    is a stack of bits, one for each open bracket, set where that is a list's.
    """
    depth = lists = breaks = 0
    i = last = start
    while i < end:
        byte = at(data, i)
        if byte == _QUOTE:
            last = i
            i = string_end(data, i + 1, end)
            breaks += 1 if i < end and at(data, i) == _LF else 0
        elif byte | 32 == _OPEN:
            if depth > 0:
                if byte == _OPEN and lists & 1 == 0 and depth < _TRACKED_DEPTH and at(data, last) != _COLON:
                    return i
                if breaks == 1 and _opens_alike(data, start, last, i, end):
                    return i
            depth += 1
            if depth < _TRACKED_DEPTH:
                lists = lists << 1 | (1 if byte == _OPEN_LIST else 0)
            last = i
        elif byte | 32 == _CLOSE:
            if depth == 1:
                return i + 1
            if depth < _TRACKED_DEPTH:
                lists >>= 1
            depth -= 1
            last = i
        elif byte > _SPACE:
            last = i
        elif byte == _LF:
            breaks += 1
        i += 1
    return end + 1


@inlined
def _opens_alike(data: Any, start: int, last: int, i: int, end: int) -> bool:
    """Whether `i` begins a line, with the bracket and first key that the record at `start` has.

    `last` is where the token before it starts.
    """
    before = i - 1
    while at(data, before) <= _SPACE and at(data, before) != _LF:
        before -= 1
    if at(data, before) != _LF or at(data, start) != at(data, i) or at(data, last) == _OPEN_LIST:
        return False
    if at(data, i) == _OPEN_LIST:
        return at(data, start + 1) != _OPEN_LIST
    while i < end and at(data, start) == at(data, i) and at(data, i) != _LF:
        if at(data, i) == _COLON:
            return True
        start, i = start + 1, i + 1
    return False


@inlined
def _remnant_end(data: Any, i: int, end: int) -> int:
    """Where a bare value among the records ends, or what is left of a record that has lost its start."""
    has_keys = False
    while i < end:
        byte = at(data, i)
        if byte == _CLOSE:
            return i + 1
        if byte | 32 == _OPEN or byte == _CLOSE_LIST or (not has_keys and (byte == _COMMA or byte == _LF)):
            return i
        has_keys = has_keys or byte == _COLON
        i += 1
    return end + 1


@inlined
def string_end(data: Any, i: int, end: int) -> int:
    """Where a string ends, given the place after its opening quote: its closing one, a line's end, or `end`."""
    while i < end:
        if i + WORD <= len(data):
            word = word_at(data, i)
            marked = marks(word, _QUOTE) | marks(word, _LF) | marks(word, _BACKSLASH)
            if not marked:
                i += WORD
                continue
            i += first_place(marked)
            if i >= end:
                break
        byte = at(data, i)
        if byte == _QUOTE or byte == _LF:
            return i
        i += 2 if byte == _BACKSLASH else 1
    return end


@inlined
def value_end(data: Any, i: int, end: int) -> int:
    """Where a value ends, which is past `end` if it does not close before that."""
    depth = 0
    while i < end:
        byte = at(data, i)
        if byte == _QUOTE:
            i = string_end(data, i + 1, end)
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


@inlined
def _word_end(data: Any, i: int, end: int) -> int:
    """Where a number, `true`, `false` or `null` ends."""
    while i < end and at(data, i) > _COMMA and at(data, i) | 32 != _CLOSE:
        i += 1
    return value_end(data, i, end) if i < end and at(data, i) == _PLUS else i


@inlined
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


@inlined
def skip_spaces(data: Any, i: int, end: int) -> int:
    while i < end and at(data, i) <= _SPACE:
        i += 1
    return i


@inlined
def _read_value(data: Any, i: int, end: int) -> tuple[int, int, int]:
    """Return the span of a value's text, and where it ends: past `end` if there is no whole value."""
    byte = at(data, i)
    if byte == _QUOTE:
        stop = string_end(data, i + 1, end)
        return i + 1, stop, stop + 1
    stop = value_end(data, i, end) if byte | 32 == _OPEN else _word_end(data, i, end)
    is_null = byte == _LETTER_N and stop == i + 4
    return i, i if is_null else stop, end + 1 if stop == i else stop


@inlined
def _put(data: Any, start: int, stop: int, spans: Any, slot: int, row: int) -> None:
    start = skip_spaces(data, start, stop)
    while stop > start and at(data, stop - 1) <= _SPACE:
        stop -= 1
    spans[slot, 0, row], spans[slot, 1, row] = start, stop


@kernel
def pick_values(
    count: int, data: Array, bounds: Array, codes: Array, parents: Array, shape: Array, spans: Array, faults: Array
) -> None:
    """Put the value with each of `codes` in `spans`. In a record that is a list, a value's code is its position.

    Most records have the same bytes between their values as the one before, and need no key read. `shape` keeps those
    stretches of the last record that was read in full: the start, the size and the slot of the value that follows.
    """
    values = -1
    for row in range(count):
        start, end = bounds[row, 0] + 0, bounds[row, 1] + 0
        has_margin = end + WORD <= len(data)
        faults[row] = 0
        if not (values >= 0 and has_margin and _pick_alike(data, start, end, shape, values, spans, row)):
            for slot in range(len(codes)):
                spans[slot, 0, row], spans[slot, 1, row] = 0, 0
            values = _pick(data, start, end, codes, parents, shape, spans, row)
            faults[row] = status.MALFORMED if values < 0 else 0
            values = values if has_margin and values < MAX_SHAPE else -1


@inlined
def _pick_alike(data: Any, i: int, end: int, shape: Any, values: int, spans: Any, row: int) -> bool:
    """Pick a record's values if the bytes between them are those in `shape`. Return whether they were."""
    for value in range(values):
        size, slot = at(shape, 3 * value + 1), at(shape, 3 * value + 2)
        if i + size >= end or not are_same(data, i, at(shape, 3 * value), size) or at(data, i + size) == _OPEN:
            return False
        start, stop, i = _read_value(data, i + size, end)
        if slot >= 0 and i <= end:
            _put(data, start, stop, spans, slot, row)
    return end - i == at(shape, 3 * values + 1) and are_same(data, i, at(shape, 3 * values), end - i)


@inlined
def _keep(shape: Any, value: int, start: int, end: int, slot: int) -> None:
    if value < MAX_SHAPE:
        shape[3 * value], shape[3 * value + 1], shape[3 * value + 2] = start, end - start, slot


@inlined
def _pick(data: Any, i: int, end: int, codes: Any, parents: Any, shape: Any, spans: Any, row: int) -> int:
    """Parse a record in full, and keep its `shape`. Return how many values it has, or -1 if it is malformed."""
    after_value, values = i, 0
    i = skip_spaces(data, i, end)
    if i == end or at(data, i) | 32 != _OPEN:
        return -1
    is_list = at(data, i) == _OPEN_LIST
    depth, code = 0, -1
    parents[0] = 0
    i += 1
    while True:
        i = skip_spaces(data, i, end)
        if i == end:
            return -1
        byte = at(data, i)
        if byte == (_CLOSE_LIST if is_list else _CLOSE):
            i += 1
            depth -= 1
        else:
            if is_list:
                code += 1
            elif byte != _QUOTE:
                return -1
            else:
                code, i = _read_key(data, i + 1, end, at(parents, depth))
                i = skip_spaces(data, i, end)
                if i >= end or at(data, i) != _COLON:
                    return -1
                i = skip_spaces(data, i + 1, end)
                if i == end:
                    return -1
                if at(data, i) == _OPEN and depth + 1 < MAX_DEPTH:
                    depth += 1
                    parents[depth] = code
                    i += 1
                    continue
            slot = len(codes) - 1
            while slot >= 0 and at(codes, slot) != code:
                slot -= 1
            _keep(shape, values, after_value, i, slot)
            start, stop, i = _read_value(data, i, end)
            if i > end:
                return -1
            if slot >= 0:
                _put(data, start, stop, spans, slot, row)
            after_value, values = i, values + 1
        i = skip_spaces(data, i, end)
        if i < end and at(data, i) == _COMMA:
            i += 1
        elif depth >= 0 and (i == end or at(data, i) | 32 != _CLOSE):
            return -1
        if depth < 0:
            _keep(shape, values, after_value, end, -1)
            return values if skip_spaces(data, i, end) == end else -1
