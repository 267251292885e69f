"""The findings on expected events that a vendor lacks, and on those that it sends again."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tsrecon.checks.coverage.absences import AFTER, BEFORE, INSIDE, OTHER_SYMBOL, Absences
from tsrecon.checks.coverage.losses import Loss
from tsrecon.checks.coverage.outages import Outage
from tsrecon.checks.outcome import Finding, Naming, Severity
from tsrecon.checks.wording import listed, so_many_of, span_in_words
from tsrecon.settings.thresholds import Thresholds, is_over_one_percent
from tsrecon.stamps.text import counted, format_duration, format_instant, format_share

LISTED_OUTAGES = 10
LISTED_SYMBOLS = 3
WORST_SYMBOL_TENTHS = 9
"""A symbol is named if it has this many tenths of the missing events, and at least this many events."""


class DuplicateEvents(Finding):
    code = "duplicate_events"
    topic = "coverage"
    vendor: str

    def wording(self, name: Naming) -> Iterator[str]:
        ticks = f"{self.count:,} of {name(self.vendor)}'s {counted(self.total, 'tick')}"
        yield f"{ticks} ({format_share(self.count, self.total)}) repeat an event that it had already sent."
        yield "Each event is taken at its earliest stamp."


class StaleTicks(Finding):
    code = "stale_ticks"
    topic = "coverage"
    vendor: str
    oldest_ns: int

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.vendor)} has {counted(self.count, 'tick')} from an earlier session."
        yield f"The oldest is stamped {span_in_words(self.oldest_ns, self.oldest_ns).removeprefix('at ')}."
        yield "No other vendor is held to such ticks."

    def figures(self) -> dict[str, Any]:
        return {"oldest": format_instant(self.oldest_ns)}


class SkippedSnapshots(Finding):
    """Snapshots that the vendor's own stamps show it to have skipped. No other feed can, as the next is the same."""

    code = "missing_events"
    topic = "coverage"
    vendor: str
    interval_ns: int

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.vendor)} lacks {so_many_of(self.count, self.total, 'snapshot')}."
        yield f"One is expected for each symbol every {format_duration(self.interval_ns)}."

    def figures(self) -> dict[str, Any]:
        return {"lacking": self.vendor, "interval_ns": self.interval_ns, "outages": []}


class Lacking(Finding):
    """For whatever cause, the vendor `lacking` does not have `count` of the `total` events of the vendor `has`."""

    code = "missing_events"
    topic = "coverage"
    lacking: str
    has: str

    def share_in_words(self, name: Naming) -> str:
        events = f"{self.count:,} of {name(self.has)}'s {counted(self.total, 'event')}"
        return f"{events} ({format_share(self.count, self.total)})"

    def figures(self) -> dict[str, Any]:
        return {"lacking": self.lacking, "outages": []}


class MissingEvents(Lacking):
    """Expected events that a vendor lacks, with no cause in its design or in what the user did.

    They lie `inside` the vendor's period, `before` or `after` it, or in `other_symbols`. Of those outside, the `ragged`
    do not count. Up to `uncompared` may be among the vendor's own ticks that have no key. It may lack `in_doubt` more:
    the other's ambiguous ticks, less its own.

    `symbols` are those that it does not have, the busiest first. `worst_symbol` has nearly all the events inside.
    """

    is_by_rule: bool
    inside: int
    before: int
    after: int
    other_symbols: int
    ragged: int
    uncompared: int
    in_doubt: int
    outages: tuple[Outage, ...]
    in_outages: int
    cut_short_ns: int
    symbols: tuple[str, ...]
    worst_symbol: tuple[str, int] | None

    def wording(self, name: Naming) -> Iterator[str]:
        lacking, long = name(self.lacking), [each for each in self.outages if each.is_long]
        if long:
            yield f"{lacking} has an outage {_outage_in_words(long[0], name)}."
        if self.count and self.is_by_rule:
            yield f"{lacking} lacks {so_many_of(self.count, self.total, 'expected event')} that {name(self.has)} has."
        elif self.count:
            yield f"{lacking} lacks {self.share_in_words(name)}."
        yield from self._where_missing(name)
        if outside := list(self._outside(name)):
            yield f"{name(self.has)} has {listed(outside, width=None)}."
        if self.cut_short_ns and not is_over_one_percent(self.count, self.total):
            yield f"At one end that lasts {format_duration(self.cut_short_ns)}, which is as bad as an outage."
        if self.ragged:
            which = f"{self.ragged:,} of those" if self.count else "It" if self.ragged == 1 else "They"
            lie, do = ("lies", "does") if self.ragged == 1 else ("lie", "do")
            yield f"{which} {lie} in a ragged edge, as when captures start or stop a moment apart, and {do} not count."
        if self.count and self.uncompared:
            yield f"Up to {min(self.count, self.uncompared):,} may be among {lacking}'s ticks with no usable key."

    def _where_missing(self, name: Naming) -> Iterator[str]:
        def so_many(count: int) -> str:
            return "All" if count == self.count else f"{count:,}"

        if len(self.outages) == 1 and self.outages[0].is_long:
            yield f"{so_many(self.in_outages)} fall in that outage."
        elif self.outages:
            largest = self.outages[0]
            which = "an outage" if len(self.outages) == 1 else f"{len(self.outages):,} outages, the largest"
            yield f"{so_many(self.in_outages)} fall in {which} {_outage_in_words(largest, name)}."
        elif self.worst_symbol:
            symbol, count = self.worst_symbol
            yield f"{so_many(count)} are in {name(listed([symbol]), 'one symbol')}."

    def _outside(self, name: Naming) -> Iterator[str]:
        lacking = name(self.lacking)
        if self.before:
            yield f"{counted(self.before, 'event')} before {lacking}'s files start"
        if self.after:
            yield f"{counted(self.after, 'event')} after {lacking}'s files end"
        if self.other_symbols:
            symbols = name(listed(self.symbols, most=LISTED_SYMBOLS), counted(len(self.symbols), "symbol"))
            yield f"{counted(self.other_symbols, 'event')} in symbols that {lacking} does not have ({symbols})"

    def figures(self) -> dict[str, Any]:
        return {
            "lacking": self.lacking,
            "missing": self.inside,
            "outside_coverage": self.before + self.after + self.other_symbols,
            "before_start": self.before,
            "after_end": self.after,
            "in_other_symbols": self.other_symbols,
            "ragged_edge": self.ragged,
            "in_outages": self.in_outages,
            "outages": list(map(_outage_figures, self.outages[:LISTED_OUTAGES])),
        }

    @property
    def is_disputed(self) -> bool:
        """Scattered events may be ones that the other made up. An outage is the vendor's own, whoever shares it."""
        return not self.implicates

    @property
    def implicates(self) -> tuple[str, ...]:
        is_down = any(each.is_long for each in self.outages) and 2 * self.in_outages > self.count
        return (self.lacking,) if is_down else ()

    @property
    def worse(self) -> str:
        return self.lacking

    @property
    def unaccounted(self) -> dict[str, int]:
        return {self.lacking: max(self.count - self.uncompared, 0) + self.in_doubt}

    @property
    def is_blamed_as_note(self) -> bool:
        return bool(self.outages)

    def minor_as(self, thresholds: Thresholds) -> str | None:
        return None if self.count else "ragged edges"

    def explains(self, other: Finding) -> bool:
        is_own_note = other.severity is Severity.NOTE and other.vendors == (self.lacking,)
        return is_own_note and 0 < other.holes <= len(self.outages)


def _outage_in_words(outage: Outage, name: Naming) -> str:
    own = listed([outage.name])
    places = {"": "", "symbol": f" in {name(own, 'one symbol')}", "venue": f" on {name(f'venue {own}', 'one venue')}"}
    lasts = format_duration(outage.last_ns - outage.first_ns)
    return f"of {lasts}{places[outage.scope]}, {span_in_words(outage.first_ns, outage.last_ns)}"


def _outage_figures(outage: Outage) -> dict[str, Any]:
    figures = {"from": format_instant(outage.first_ns), "to": format_instant(outage.last_ns), "events": outage.events}
    return figures | {outage.scope: outage.name} if outage.scope else figures


def missing_events(loss: Loss) -> MissingEvents:
    """The finding for a loss. Where any part of the events will do, it reports only the outages."""
    absent, direction, pair = loss.absent, loss.direction, loss.direction.pair
    found = MissingEvents(
        severity=loss.severity,
        vendors=(pair.a, pair.b),
        count=loss.lacked,
        total=loss.expected.total,
        rows=(lambda: loss.listing(loss.lacked, loss.is_lacked)) if loss.lacked else None,
        lacking=direction.lacks,
        has=direction.has,
        is_by_rule=bool(loss.expected.rules),
        inside=absent.count(INSIDE),
        before=absent.count(BEFORE),
        after=absent.count(AFTER),
        other_symbols=absent.count(OTHER_SYMBOL),
        ragged=absent.ragged,
        uncompared=loss.uncompared,
        in_doubt=max(loss.expected.ambiguous - pair.ambiguous_count(direction.lacks), 0),
        outages=loss.outages,
        in_outages=loss.in_outages,
        cut_short_ns=loss.cut_short_ns,
        symbols=_other_symbols(absent),
        worst_symbol=_worst_symbol(absent),
    )
    if loss.is_any_part:
        return replace(
            found, inside=loss.lacked, before=0, after=0, other_symbols=0, ragged=0, in_doubt=0, cut_short_ns=0
        )
    return found


def _other_symbols(absent: Absences) -> tuple[str, ...]:
    events, names = absent.by_symbol[:, OTHER_SYMBOL], absent.direction.tape.lanes.symbol.names
    codes = np.flatnonzero(events)
    return tuple(names[code] for code in codes[np.argsort(-events[codes], kind="stable")])


def _worst_symbol(absent: Absences) -> tuple[str, int] | None:
    by_symbol = absent.by_symbol[:, INSIDE]
    if 10 * by_symbol.max() >= WORST_SYMBOL_TENTHS * max(absent.count(INSIDE), 10) and absent.has_symbol.sum() > 1:
        return absent.direction.tape.lanes.symbol.names[by_symbol.argmax()], int(by_symbol.max())
    return None
