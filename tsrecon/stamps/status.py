"""What a row's stamp turned out to be, or why the row is no tick. A column holds one status for each row, as a byte.

The numbers are only labels. To ask what a status means, call one of the sets below: `is_accepted(statuses)`.
"""

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.messages import Message, setting
from tsrecon.stamps.tiers import PrecisionFormat

# Counts since the epoch whose unit was inferred from their size. Each is its unit's position in `tiers.UNITS`.
EPOCH_SECONDS, EPOCH_MILLISECONDS, EPOCH_MICROSECONDS, EPOCH_NANOSECONDS = 0, 1, 2, 3
INSTANT = 4
# Stamps that still need a zone, a date or both.
WALL_CLOCK, TIME_OF_DAY, UTC_TIME_OF_DAY = 5, 6, 7
# Values that the grammar refuses.
DATE, EMPTY, UNREADABLE, NO_SUCH_TIME, LEAP_SECOND, BELOW_NANOSECOND, OUT_OF_RANGE = 8, 9, 10, 11, 12, 13, 14
SHORT_EXPONENT, FLOAT_NANOSECONDS, NO_UNIT_FITS, UNKNOWN_FORMAT, SHORT_FLOAT = 15, 16, 17, 18, 28
# Stamps that are refused in the light of other rows or columns.
LONE_UNIT, LONE_WALL_CLOCK, SKIPPED_TIME, REPEATED_TIME, NO_DATE = 19, 20, 21, 22, 23
# Rows that could not be split into their fields.
TOO_FEW_FIELDS, TOO_MANY_FIELDS, STRAY_QUOTE, MALFORMED = 24, 25, 26, 27
# Rows that are known to be no live tick, or that the user left out.
FILTERED, NO_TICK, SUBSCRIPTION, REPLAY, ERROR_MESSAGE = 29, 32, 35, 36, 38
# Sound rows that may be ticks, and could not be audited.
NO_CLOCK, LATE_KIND, NOT_UNDERSTOOD = 30, 33, 37
NOT_DATA = 31
"""A repeated header, a comment or a trailer, which is not counted as a row."""
OTHER_HEADER = 34
"""A header that puts the columns in other places than the first one did."""
STATUS_COUNT = 39

REASONS = {
    DATE: "it is a date with no time of day",
    EMPTY: "the timestamp is empty",
    UNREADABLE: "it is not a timestamp in the expected format",
    NO_SUCH_TIME: "there is no such date or time",
    LEAP_SECOND: "Unix time has no second 60",
    BELOW_NANOSECOND: "it has a non-zero digit below the nanosecond",
    OUT_OF_RANGE: "it is outside the years 1677 to 2262 that int64 nanoseconds hold",
    SHORT_EXPONENT: "its last digits were lost to exponent notation; export the column as text",
    FLOAT_NANOSECONDS: "a float cannot hold nanoseconds; pass an integer or text",
    SHORT_FLOAT: "a 32-bit float cannot hold a timestamp; pass an integer or text",
    NO_UNIT_FITS: Message(
        f"no unit puts it between 1990 and 2100; if it is real, state {setting('unit')} (hhmmss for a time of day)"
    ),
    UNKNOWN_FORMAT: f"its format is none of {', '.join(PrecisionFormat)}",
    LONE_UNIT: "it is a lone value in another unit than its neighbours, as when a line is cut short",
    LONE_WALL_CLOCK: "it lacks the UTC offset that the other rows have, as when a line is cut short",
    SKIPPED_TIME: "that local time did not exist, because the clocks went forward",
    REPEATED_TIME: "that local time occurred twice, and the row order does not show which is meant",
    NO_DATE: "the row's date cannot be read",
    TOO_FEW_FIELDS: "the row has fewer fields than the header, as when a line is cut short",
    TOO_MANY_FIELDS: "the row has more fields than the header; quote values that hold the separator",
    STRAY_QUOTE: "the row opens a quote that it does not close",
    MALFORMED: "the record is malformed or cut short",
}
EXCLUSIONS = {
    FILTERED: "left out by a filter",
    NO_CLOCK: "no stamp on an optional clock",
    NO_TICK: "a message that holds no tick",
    LATE_KIND: "a kind of message that the start of the file lacks",
    SUBSCRIPTION: "a subscription, or the answer to one",
    ERROR_MESSAGE: "an error that the venue or the recorder reported",
    REPLAY: "a snapshot or replay, which is not live",
    NOT_UNDERSTOOD: "a message in a form that is not understood",
}


class StatusSet:
    """Some statuses. Called with one status or an array of them, it says which are among these."""

    def __init__(self, *members: int) -> None:
        self.members = members
        self._is_member = np.isin(np.arange(STATUS_COUNT), members)

    def __call__(self, statuses: Array | int) -> Array:
        # Nearly always, a whole chunk has one status.
        if isinstance(statuses, np.ndarray) and statuses.size and statuses.min() == statuses.max():
            return np.full(statuses.shape, self._is_member[statuses.flat[0]])
        return self._is_member.take(statuses)

    def count(self, tally: Array) -> int:
        """How many rows have one of these statuses. `tally` has the number of rows for each status."""
        return int(tally[self._is_member].sum())


has_inferred_unit = StatusSet(EPOCH_SECONDS, EPOCH_MILLISECONDS, EPOCH_MICROSECONDS, EPOCH_NANOSECONDS)
is_accepted = StatusSet(*has_inferred_unit.members, INSTANT)
"""The value is nanoseconds since 1970, UTC."""
is_dated = StatusSet(*is_accepted.members, WALL_CLOCK)
is_time_of_day = StatusSet(TIME_OF_DAY, UTC_TIME_OF_DAY)
is_stamp = StatusSet(*is_dated.members, *is_time_of_day.members)
is_rejected = StatusSet(*REASONS)
is_malformed = StatusSet(TOO_FEW_FIELDS, TOO_MANY_FIELDS, STRAY_QUOTE, MALFORMED)
is_excluded = StatusSet(*EXCLUSIONS)
is_unchecked = StatusSet(NO_CLOCK, LATE_KIND, NOT_UNDERSTOOD)
"""Excluded, though it is not known to be no tick. It counts against the verdict."""
is_candidate = StatusSet(*is_stamp.members, *set(REASONS).difference(is_malformed.members))
"""A well-formed row that is meant to be a tick, whether or not its stamp can be read."""
