"""Time a feed that sends the prevailing quote when its timer says so, as a conflated one does.

Its stamps tell when it sent a quote, which may be long after that quote came. What is steady is that the quote was
still the latest. So each is timed as the fuller feed's tick that was prevailing then.
"""

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, wrapping_difference
from tsrecon.matching.alignment.sides import COPY, ECHO, Side

PREVAILING_SHARE = 0.9
"""One delay must make this share of the surest links the prevailing quote. Jitter in the sending spoils the rest."""


def sending_delay_ns(a: Side, b: Side, in_a: Array, in_b: Array) -> int | None:
    """The delay at which b's ticks in these links are a's prevailing ones, if there is one."""
    has_next = ~np.isin(in_a + 1, a.bounds)
    in_a, in_b = in_a[has_next], in_b[has_next]
    if not len(in_a):
        return None
    rarity = a.size_bits[in_a]
    is_sure = rarity >= np.sort(rarity)[len(rarity) // 2]
    in_a, in_b = in_a[is_sure], in_b[is_sure]
    # Each link allows the delays above one end and up to the other. The best lies in the most of those intervals.
    lows, highs = np.sort(b.ns[in_b] - a.ns[in_a + 1]), np.sort(b.ns[in_b] - a.ns[in_a])
    allowed_by = lows.searchsorted(highs) - highs.searchsorted(highs)
    return int(highs[allowed_by.argmax()]) if allowed_by.max() >= PREVAILING_SHARE * len(in_a) else None


def as_prevailing(a: Side, b: Side, delay_ns: int) -> Side:
    """Feed b, each tick with the stamp of a's latest one when it was sent. A snapshot's repeat is then a copy."""
    ns = b.ns.copy()
    _take_prevailing(len(a.ns), a.bounds, a.ns, b.bounds, delay_ns, ns)
    is_copy = (b.repetition == ECHO) & (b.tokens == np.roll(b.tokens, 1)) & (ns == np.roll(ns, 1))
    return b._replace(ns=ns, repetition=np.where(is_copy, np.uint8(COPY), b.repetition))


@kernel
def _take_prevailing(_count: int, bounds_a: Array, a_ns: Array, bounds_b: Array, delay_ns: int, b_ns: Array) -> None:
    for group in range(len(bounds_a) - 1):
        start, stop = at(bounds_a, group), at(bounds_a, group + 1)
        for row in range(at(bounds_b, group), at(bounds_b, group + 1) if start < stop else 0):
            sent_ns, low, high = wrapping_difference(at(b_ns, row), delay_ns), start + 1, stop
            while low < high:
                middle = low + high >> 1
                low, high = (middle + 1, high) if at(a_ns, middle) <= sent_ns else (low, middle)
            b_ns[row] = at(a_ns, low - 1)
