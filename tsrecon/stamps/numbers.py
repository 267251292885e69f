"""Counts since the epoch or since midnight, scaled as decimal text."""

from typing import Any

import numpy as np

from tsrecon.engine.instructions import WORD, lowest_bit, unlikely, word_at
from tsrecon.engine.kernels import at, inlined, inlined_as, wrapping_difference, wrapping_product
from tsrecon.engine.words import ONES, first_place
from tsrecon.stamps import forms, status

YEAR_1990_NS = 631_152_000 * 10**9
YEAR_2100_NS = 4_102_444_800 * 10**9
TWO_DAYS_NS = 172_800 * 10**9
_MAX_DIGITS = 19
_POWERS = np.array([10**exponent for exponent in range(19)])


@inlined_as(lambda exponent: _POWERS[np.uint64(exponent)])
def power_of_ten(exponent: int) -> int:
    return 10**exponent


@inlined
def read_digits(data: Any, i: int, end: int, value: int) -> tuple[int, int]:
    """Append the digits at `i` to `value`, and return it with where they end. The caller keeps them to 18."""
    while i < end:
        digit = at(data, i) - 48
        if digit < 0 or digit > 9:
            break
        value = value * 10 + digit
        i += 1
    return value, i


@inlined
def read_many_digits(data: Any, i: int, end: int, value: int) -> tuple[int, int]:
    """As `read_digits`, but a word at a time, which is quicker where there are several or their number varies."""
    while i + WORD <= len(data):
        word = word_at(data, i) ^ 48 * ONES
        count = min(first_place(_others(word)), end - i)
        if count <= 0:
            return value, i
        value = value * power_of_ten(count) + _value_of_digits(wrapping_product(word, 1 << 8 * (WORD - count)))
        i += count
        if count < WORD or i == end:
            return value, i
    return read_digits(data, i, end, value)


@inlined
def read_plain(data: Any, i: int, end: int) -> tuple[int, int]:
    """Digits with at most one point among them, as one int64, and how many follow the point; or else -1 and 0."""
    length = end - i
    if unlikely(not 0 < length <= _MAX_DIGITS + 1 or end + WORD > len(data)):
        return -1, 0
    # The first word takes the odd bytes, so that all others are whole.
    size = (length - 1 & WORD - 1) + 1
    word, places = wrapping_product(word_at(data, i) ^ 48 * ONES, 1 << 8 * (WORD - size)), -1
    if _others(word):
        word, places = _without_point(word)
        if unlikely(places < 0 or length == 1):
            return -1, 0
        places += length - size
    digits = _value_of_digits(word)
    if length <= WORD:
        return digits, max(places, 0)
    i += size
    while i < end:
        word, scale = word_at(data, i) ^ 48 * ONES, 10**WORD
        i += WORD
        if unlikely(_others(word)):
            word, in_word = _without_point(word)
            if in_word < 0 or places >= 0:
                return -1, 0
            places, scale = in_word + end - i, 10 ** (WORD - 1)
        digits = wrapping_difference(wrapping_product(digits, scale), -_value_of_digits(word))
    if unlikely(digits < 0 or (length > _MAX_DIGITS and places < 0)):
        return -1, 0
    return digits, max(places, 0)


@inlined
def _others(word: int) -> int:
    """Mark the bytes of a word that are no digit.

    Bits in the upper half of each byte that is over 9: they are set, or become so when 6 is added.
    """
    return (word | wrapping_difference(word, -6 * ONES)) & ~(15 * ONES)


@inlined
def _without_point(word: int) -> tuple[int, int]:
    """Of a word with `_others`: its digits closed up, and how many followed the point; -1 if it has anything else."""
    shift = lowest_bit(_others(word)) & 56
    word ^= (46 ^ 48) << shift
    is_plain = _others(word) | word >> shift & 255 == 0
    before = word & (1 << shift) - 1
    return word ^ before | before << 8, WORD - 1 - (shift >> 3) if is_plain else -1


@inlined
def _value_of_digits(word: int) -> int:
    """The value of eight digits, one to a byte, by SWAR: they are joined into twos, fours, then one number."""
    word = wrapping_product(word, 10 << 8 | 1) >> 8 & 0x00FF00FF00FF00FF
    word = wrapping_product(word, 100 << 16 | 1) >> 16 & 0x0000FFFF0000FFFF
    return wrapping_product(word, 10_000 << 32 | 1) >> 32


@inlined
def read_decimal(data: Any, i: int, end: int, group: int) -> tuple[bool, int, int, int, int, bool]:
    """Read an unsigned decimal number, with a point or a comma and any exponent. `group` parts thousands, or is -1.

    Return whether it is one; its first 18 significant digits; twice the 19th, plus one if any later digit is not
    zero; how many significant digits it has; how many of its digits follow the point; whether it has an exponent.
    """
    start = i
    head = tail = count = 0
    point = -1
    while i < end:
        byte = at(data, i)
        if 48 <= byte <= 57:
            if count == 0 and byte == 48:
                i += 1
            elif count < 18:
                head, stop = read_digits(data, i, min(end, i + 18 - count), head)
                count += stop - i
                i = stop
            else:
                tail = 2 * (byte - 48) if count == 18 else tail | (1 if byte != 48 else 0)
                count += 1
                i += 1
        elif byte == group:
            if point >= 0 or read_digits(data, i + 1, min(end, i + 5), 0)[1] != i + 4:
                return False, 0, 0, 0, 0, False
            i += 1
        elif (byte == 46 or byte == 44) and point < 0:
            i += 1
            point = i
        else:
            break
    places = i - point if point >= 0 else 0
    has_digits = i - start > (1 if point >= 0 else 0)
    if i == end or not has_digits:
        return has_digits, head, tail, count, places, False
    if at(data, i) | 32 != 101 or i + 1 == end:
        return False, 0, 0, 0, 0, False
    sign = at(data, i + 1)
    i += 2 if sign == 43 or sign == 45 else 1
    exponent, stop = read_digits(data, i, min(end, i + 4), 0)
    return i < stop and stop == end, head, tail, count, places + (exponent if sign == 45 else -exponent), True


@inlined
def _group_mark(data: Any, i: int, end: int) -> int:
    """The byte that parts thousands, as in a spreadsheet's 1,700,000,000; -1 unless it does so twice."""
    if end - i > 10 and at(data, i) > 48:
        for place in range(i + 1, i + 4):
            byte = at(data, place)
            if byte < 48:
                return byte if byte != 45 and byte != 43 and at(data, place + 4) == byte else -1
    return -1


@inlined
def parse_number(data: Any, i: int, end: int, mode: int) -> tuple[int, int]:
    first = at(data, i)
    negative = first == 45
    i += 1 if negative or first == 43 else 0
    valid, head, tail, count, places, has_exponent = read_decimal(data, i, end, _group_mark(data, i, end))
    if not valid:
        return 0, status.UNREADABLE
    unit = mode & forms.READING
    declared = unit < forms.AS_TEXT
    if not declared:
        # From 1990 to 2100, seconds have 9 or 10 digits, milliseconds 12 or 13, and so on.
        unit = (count - places - 9) // 3
        if negative or unit < 0 or unit > 3:
            return 0, status.NO_UNIT_FITS
    if mode & forms.FROM_FLOAT and unit == 3:
        return 0, status.FLOAT_NANOSECONDS
    if has_exponent and places < 0:
        return 0, status.SHORT_EXPONENT
    tier = min(unit + (places + 2) // 3, 2 if mode & forms.FROM_FLOAT else 3)
    ns, form = _to_nanoseconds(head, tail, count, count - places + 9 - 3 * unit, negative, mode)
    if form != 0 and form != forms.ROUNDED:
        return 0, form if declared or form == status.BELOW_NANOSECOND else status.NO_UNIT_FITS
    form |= tier << forms.TIER_SHIFT
    if declared:
        return ns, form | (status.TIME_OF_DAY if mode & forms.HAS_DATE and 0 <= ns < TWO_DAYS_NS else status.INSTANT)
    if YEAR_1990_NS <= ns < YEAR_2100_NS:
        return ns, form | unit
    return 0, status.NO_UNIT_FITS


@inlined
def _to_nanoseconds(head: int, tail: int, count: int, wanted: int, negative: bool, mode: int) -> tuple[int, int]:
    """Take the first `wanted` of `count` significant digits as a whole number."""
    if count == 0:
        return 0, 0
    if wanted > 19:
        return 0, status.OUT_OF_RANGE
    kept_digits = min(count, 18)
    sign = -1 if negative else 1
    if wanted == 19:
        head *= power_of_ten(18 - kept_digits)
        if head > 922337203685477580 or (head == 922337203685477580 and tail >> 1 > (8 if negative else 7)):
            return 0, status.OUT_OF_RANGE
        return (0, status.BELOW_NANOSECOND) if tail & 1 else (sign * head * 10 + sign * (tail >> 1), 0)
    if wanted >= count:
        return sign * head * power_of_ten(wanted - count), 0
    if wanted < 0:
        return 0, status.BELOW_NANOSECOND
    unit = power_of_ten(kept_digits - wanted)
    whole, rest = head // unit, head % unit
    if rest == 0 and tail == 0:
        return sign * whole, 0
    if mode & forms.ROUNDING:
        return sign * (whole + (1 if 2 * rest >= unit or (unit == 1 and tail >= 10) else 0)), forms.ROUNDED
    return 0, status.BELOW_NANOSECOND
