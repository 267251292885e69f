"""Dates and times spelled out: ISO 8601, kdb, FIX, SAS, compact digits, month names, 12-hour clocks, durations."""

from typing import Any

from tsrecon.engine.kernels import at, inlined
from tsrecon.stamps import forms, status
from tsrecon.stamps.numbers import power_of_ten, read_digits, read_many_digits

_MONTH_NAMES = b"january february march april may june july august september october november december"
_MONTHS = tuple(int.from_bytes(name[:8]) for name in _MONTH_NAMES.split())
_WEEKDAYS = tuple(int.from_bytes(name) for name in (b"mon", b"tue", b"wed", b"thu", b"fri", b"sat", b"sun"))
_AM, _PM, _Z, _UTC, _GMT = (int.from_bytes(word) for word in (b"am", b"pm", b"z", b"utc", b"gmt"))
_DAY_WORDS = tuple(int.from_bytes(word) for word in (b"d", b"day", b"days"))
# In the place of a UTC offset: there is none, or the stamp ends in an abbreviation, or in a zone's name.
_NO_OFFSET, _ABBREVIATION, _ZONE_NAME = 1_000_000, 1_000_001, 1_000_002
_SPACE, _PLUS, _COMMA, _DASH, _POINT, _SLASH, _COLON, _BRACKET, _END_BRACKET = b" +,-./:[]"
_BEFORE_TIME = tuple(b"TtD_ ,-:;@|/")


@inlined
def parse_spelled(data: Any, i: int, end: int, mode: int) -> tuple[int, int]:
    remarks = 0
    days, i = _read_whole_days(data, i, end)
    compact = mode & forms.READING == forms.AS_HHMMSS
    dated = not compact and _peek(data, i + 1, end) != _COLON and _peek(data, i + 2, end) != _COLON
    if dated:
        days, remarks, i = _read_date(data, i, end, mode)
        if remarks & forms.STATUS_MASK:
            return 0, remarks
        if i == end:
            return _instant(days * 86400, 0, status.DATE | remarks)
        byte = at(data, i)
        if byte < 48 or byte > 57:
            if byte not in _BEFORE_TIME:
                return 0, status.UNREADABLE
            i = _skip_spaces(data, i + 1, end)
    elif mode & forms.READING == forms.AS_TEXT:
        return 0, status.UNREADABLE

    hour, minute, second, nanos, form, i = _read_time(data, i, end, compact)
    if form & forms.STATUS_MASK:
        return 0, form & forms.STATUS_MASK
    hour, offset_s = _read_suffix(data, i, end, hour, mode & forms.READING != forms.AS_TEXT)
    if hour < 0:
        return 0, status.UNREADABLE
    if hour > 23 or minute > 59 or second > 60:
        return 0, status.NO_SUCH_TIME
    if second == 60:
        return 0, status.LEAP_SECOND
    seconds = days * 86400 + hour * 3600 + minute * 60 + second
    if offset_s >= _NO_OFFSET:
        remarks |= forms.ABBREVIATED if offset_s == _ABBREVIATION else 0
        remarks |= forms.NAMES_ZONE if offset_s == _ZONE_NAME else 0
        return _instant(seconds, nanos, form | remarks | (status.WALL_CLOCK if dated else status.TIME_OF_DAY))
    return _instant(seconds - offset_s, nanos, form | remarks | (status.INSTANT if dated else status.UTC_TIME_OF_DAY))


@inlined
def parse_packed_time(data: Any, i: int, end: int, fraction_digits: int) -> tuple[int, int]:
    """HHMMSS and a fraction of known length as one whole number, which may have lost its leading zeros."""
    number, stop = read_many_digits(data, i, min(end, i + 6 + fraction_digits), 0)
    if stop != end:
        return 0, status.UNREADABLE
    clock, fraction = number // power_of_ten(fraction_digits), number % power_of_ten(fraction_digits)
    hour, minute, second = clock // 10000, clock // 100 % 100, clock % 100
    if hour > 23 or minute > 59 or second > 59:
        return 0, status.NO_SUCH_TIME
    form = status.TIME_OF_DAY | (fraction_digits + 2) // 3 << forms.TIER_SHIFT
    return _instant(hour * 3600 + minute * 60 + second, fraction * power_of_ten(9 - fraction_digits), form)


@inlined
def _read_whole_days(data: Any, i: int, end: int) -> tuple[int, int]:
    """The `0 days` or `0D` before a time of day that is written as a duration, and where that time starts."""
    days = at(data, i) - 48
    if (days == 0 or days == 1) and not 48 <= _peek(data, i + 1, end) <= 57:
        word, stop = _read_word(data, _skip_spaces(data, i + 1, end), end)
        stop = _skip_spaces(data, stop + 1 if _peek(data, stop, end) == _COMMA else stop, end)
        is_time = _peek(data, stop + 1, end) == _COLON or _peek(data, stop + 2, end) == _COLON
        if word in _DAY_WORDS and is_time:
            return days, stop
    return 0, i


@inlined
def _instant(seconds: int, nanos: int, form: int) -> tuple[int, int]:
    if seconds >= 0:
        if seconds > 9223372036 or (seconds == 9223372036 and nanos > 854775807):
            return 0, status.OUT_OF_RANGE
        return seconds * 1_000_000_000 + nanos, form
    if seconds < -9223372037 or (seconds == -9223372037 and nanos < 145224192):
        return 0, status.OUT_OF_RANGE
    return (seconds + 1) * 1_000_000_000 + (nanos - 1_000_000_000), form


@inlined
def _peek(data: Any, i: int, end: int) -> int:
    return at(data, i) if i < end else 0


@inlined
def _skip_spaces(data: Any, i: int, end: int) -> int:
    while i < end and at(data, i) == _SPACE:
        i += 1
    return i


@inlined
def _read_word(data: Any, i: int, end: int) -> tuple[int, int]:
    """The first eight letters of a word, in lower case and packed into an integer, and where the word ends."""
    word, start = 0, i
    while i < end and 97 <= at(data, i) | 32 <= 122:
        if i - start < 8:
            word = word << 8 | at(data, i) | 32
        i += 1
    return word, i


@inlined
def _month_number(word: int) -> int:
    """The month whose name begins with this word of three letters or more; 0 if there is none."""
    for month in range(12):
        name = _MONTHS[month]
        while name > 0xFFFF:
            if name == word:
                return month + 1
            name >>= 8
    return 0


@inlined
def _read_date(data: Any, i: int, end: int, mode: int) -> tuple[int, int, int]:
    """Return days since 1970, a fault or remarks, and where the date ends."""
    if at(data, i) > 57:
        word, stop = _read_word(data, i, min(end, i + 3))
        if word in _WEEKDAYS:
            stop = _read_word(data, i, end)[1]
            i = _skip_spaces(data, stop + 1 if _peek(data, stop, end) == _COMMA else stop, end)
    first = second = third = first_width = third_width = 0
    named = -1
    for part in range(3):
        value, stop = read_digits(data, i, min(end, i + (8 if part == 0 else 4)), 0)
        if stop == i:
            word, stop = _read_word(data, i, end)
            value = _month_number(word)
            if value == 0 or named >= 0 or part == 2:
                return 0, status.UNREADABLE, i
            named = part
        elif stop - i == 8:
            days, fault = _days(value // 10000, value // 100 % 100, value % 100)
            return days, fault, stop
        if part == 2:
            third, third_width, i = value, stop - i, stop
            break
        if part == 0:
            first, first_width = value, stop - i
        else:
            second = value
        i = stop
        byte = _peek(data, i, end)
        if _DASH <= byte <= _SLASH or (named >= 0 and byte == _COMMA):
            i += 1
        elif named < 0 and not (part == 0 and (byte == _SPACE or byte > 64)):
            return 0, status.UNREADABLE, i
        i = _skip_spaces(data, i, end)

    remarks = 0
    if first_width == 4 and named != 0 and third_width <= 2:
        year, month, day = first, second, third
    elif (third_width == 4 or third_width == 2) and (first_width <= 2 or named == 0):
        year = third if third_width == 4 else third + (2000 if third < 70 else 1900)
        month_first = named == 0 or (named < 0 and mode & forms.MONTH_FIRST != 0)
        month, day = (first, second) if month_first else (second, first)
        if named < 0 and first != second and min(first, second) <= 12:
            both = max(first, second) <= 12
            remarks = forms.READS_BOTH_WAYS if both else forms.ONLY_DAY_FIRST if first > 12 else forms.ONLY_MONTH_FIRST
        # 23/11/14 may also put the year first, so it shows no order. Only dates with points never do.
        if named < 0 and third_width == 2 and second <= 12 and at(data, i - 3) != _POINT:
            remarks = forms.READS_BOTH_WAYS
    else:
        return 0, status.UNREADABLE, i
    days, fault = _days(year, month, day)
    return days, fault | remarks, i


@inlined
def _days(year: int, month: int, day: int) -> tuple[int, int]:
    if month < 1 or month > 12 or day < 1 or year < 1:
        return 0, status.NO_SUCH_TIME
    if day > 28:
        leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
        if day > ((29 if leap else 28) if month == 2 else 30 + (month + month // 8) % 2):
            return 0, status.NO_SUCH_TIME
    # Count from March, so that the leap day falls last.
    year, month = (year - 1, month + 9) if month < 3 else (year, month - 3)
    return year * 365 + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - 719469, 0


@inlined
def _read_time(data: Any, i: int, end: int, compact: bool) -> tuple[int, int, int, int, int, int]:
    """Return hour, minute, second, nanoseconds, a fault or the tier, and where the time ends."""
    hour, stop = read_digits(data, i, min(end, i + 2), 0)
    if stop == i:
        return 0, 0, 0, 0, status.UNREADABLE, i
    separator = _peek(data, stop, end)
    # Points or dashes part the time only if they do so twice, as in Db2's 09.30.00.123456.
    is_parted = separator == _COLON or (_DASH <= separator <= _POINT and _peek(data, stop + 3, end) == separator)
    if is_parted:
        minute, i = read_digits(data, stop + 1, min(end, stop + 3), 0)
        if i != stop + 3:
            return 0, 0, 0, 0, status.UNREADABLE, i
        if _peek(data, i, end) != separator:
            return hour, minute, 0, 0, 0, i
        second, stop = read_digits(data, i + 1, min(end, i + 3), 0)
        if stop != i + 3:
            return 0, 0, 0, 0, status.UNREADABLE, i
        bare_fraction = False
    else:
        # HHMMSS, then the fraction in threes. Stored as an integer, it has lost the hour's leading zero.
        width = read_digits(data, i, min(end, i + 18), 0)[1] - i
        if width < 5 or (width % 3 != 0 and not (compact and width % 3 == 2)):
            return 0, 0, 0, 0, status.UNREADABLE, i
        clock, stop = read_digits(data, i, i + (6 if width % 3 == 0 else 5), 0)
        hour, minute, second = clock // 10000, clock // 100 % 100, clock % 100
        bare_fraction = width > 6
    if not bare_fraction:
        mark = _peek(data, stop, end)
        is_fraction = mark == _POINT or mark == _COMMA
        if mark == (_COLON if is_parted else _SPACE):
            # Only a usual length will do, since 09:30:00:5 could mean 5 ms as well as half a second.
            length = read_digits(data, stop + 1, min(end, stop + 11), 0)[1] - stop - 1
            is_fraction = length in (3, 6, 7, 9)
        if not is_fraction:
            return hour, minute, second, 0, 0, stop
        stop += 1
    nanos, i = read_digits(data, stop, min(end, stop + 9), 0)
    digits = i - stop
    if digits == 0:
        return 0, 0, 0, 0, status.UNREADABLE, i
    while 48 <= _peek(data, i, end) <= 57:
        if at(data, i) != 48:
            return 0, 0, 0, 0, status.BELOW_NANOSECOND, i
        i += 1
    return hour, minute, second, nanos * power_of_ten(9 - digits), (digits + 2) // 3 << forms.TIER_SHIFT, i


@inlined
def zone_name_start(data: Any, i: int, end: int) -> int:
    """Where a last word such as `US/Eastern` or `[Europe/Paris]` has its first letter, or else `end`."""
    start, is_name = end, end > i and at(data, end - 1) == _END_BRACKET
    while start > i and at(data, start - 1) != _SPACE and at(data, start - 1) != _BRACKET:
        start -= 1
        is_name = is_name or at(data, start) == _SLASH
    return start if is_name and start > i and 97 <= _peek(data, start, end) | 32 <= 122 else end


@inlined
def _read_suffix(data: Any, i: int, end: int, hour: int, may_abbreviate: bool) -> tuple[int, int]:
    """Read AM or PM, and the zone. Return the hour of 24, or -1 for bad text, and the UTC offset in seconds.

    An abbreviation such as EST or CST means different offsets to different writers, so it is only remarked on.
    So is a zone's name, whose rules are looked up later. A name that follows an offset adds nothing to it.
    """
    if i + 1 == end and at(data, i) == 90:
        return hour, 0
    offset_s = _NO_OFFSET
    name_start = zone_name_start(data, i, end) if may_abbreviate else end
    if name_start < end:
        offset_s, end = _ZONE_NAME, name_start - 1
        while end > i and at(data, end - 1) == _SPACE:
            end -= 1
    word, i = _read_word(data, _skip_spaces(data, i, end), end)
    if word == _AM or word == _PM:
        if hour < 1 or hour > 12:
            return -1, 0
        hour = hour % 12 + (12 if word == _PM else 0)
        word, i = _read_word(data, _skip_spaces(data, i, end), end)
    if word == _Z or word == _UTC or word == _GMT:
        offset_s = 0
    elif word != 0:
        is_abbreviation = (
            may_abbreviate and offset_s == _NO_OFFSET and i == end and 2**8 <= word < 2**32 and word & 255 == 116
        )
        return hour if is_abbreviation else -1, _ABBREVIATION
    if i == end:
        return hour, offset_s
    return _read_offset(data, i, end, hour, word != 0) if word != _Z else (-1, 0)


@inlined
def _read_offset(data: Any, i: int, end: int, hour: int, follows_word: bool) -> tuple[int, int]:
    """As `_read_suffix`, from the sign. An hour of one digit must show that it is whole, as in GMT+1 and +5:30."""
    sign = at(data, i)
    hours, stop = read_digits(data, i + 1, min(end, i + 3), 0)
    is_short = stop == i + 2 and (follows_word or _peek(data, stop, end) == _COLON)
    if (sign != _PLUS and sign != _DASH) or not (stop == i + 3 or is_short) or hours > 23:
        return -1, 0
    offset_s = hours * 3600
    for unit_s in (60, 1):
        if stop < end and at(data, stop) != _SPACE:
            i = stop + 1 if at(data, stop) == _COLON else stop
            count, stop = read_digits(data, i, min(end, i + 2), 0)
            if stop != i + 2 or count > 59:
                return -1, 0
            offset_s += count * unit_s
    # An abbreviation after an offset, as Go writes one, adds nothing to it.
    word, stop = _read_word(data, _skip_spaces(data, stop, end), end)
    if stop != end or not (word == 0 or (word == _UTC and offset_s == 0) or (word < 2**32 and word & 255 == 116)):
        return -1, 0
    return hour, -offset_s if sign == _DASH else offset_s
