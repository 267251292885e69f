"""The notes on ticks that break an asset rule, fall in a halt, or have a price or size that cannot be read."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from tsrecon.checks.clean_tape.assets import OFF_TICK, TOO_SMALL
from tsrecon.checks.clean_tape.flags import HALTED, UNREADABLE, TickFlags
from tsrecon.checks.outcome import Finding, Naming, Severity
from tsrecon.stamps.text import counted
from tsrecon.tape.rows import Batch, Listing, no_rows, tick_rows

if TYPE_CHECKING:
    import polars as pl

_COLUMNS = ("vendor_id", "symbol", "timestamp_utc", "price", "size", "event_key", "file", "line")


class _Flagged(Finding):
    """One note for all vendors, since a halt or a wrong rule touches every vendor alike."""

    topic = "clean_tape"
    flag: ClassVar[int]
    fault: ClassVar[str]
    outcome: ClassVar[str] = "The clean tape leaves such ticks out, and the timestamp audit keeps them."

    by_vendor: Mapping[str, int]

    def wording(self, name: Naming) -> Iterator[str]:
        subject = (
            f"{name(min(self.by_vendor))} has" if len(self.by_vendor) == 1 else f"{len(self.by_vendor)} vendors have"
        )
        yield f"{subject} {counted(self.count, 'tick')} of {self.total:,} {self.fault}."
        yield self.outcome

    def figures(self) -> Mapping[str, Any]:
        return {"by_vendor": self.by_vendor}


class OffTick(_Flagged):
    code, flag, fault = "tick_size", OFF_TICK, "priced off the tick size"


class TooSmall(_Flagged):
    code, flag, fault = "min_trade_size", TOO_SMALL, "below the minimum trade size"


class Halted(_Flagged):
    code, flag, fault = "halted_ticks", HALTED, "stamped during a halt"


class Unreadable(_Flagged):
    code, flag = "unreadable_amount", UNREADABLE
    fault = "whose price or size is no plain number, or reads two ways as 1,234 does"
    outcome = "No rule judged that value, and the clean tape leaves it empty."


def findings(flags: TickFlags) -> Iterator[Finding]:
    tape = flags.tape
    for kind in (OffTick, TooSmall, Halted, Unreadable):
        if counts := {vendor: count for vendor in tape.vendors if (count := flags.count(kind.flag, vendor=vendor))}:
            yield kind(
                severity=Severity.NOTE,
                vendors=tuple(counts),
                count=sum(counts.values()),
                total=sum(map(tape.ticks_of, counts)),
                rows=partial(_listing, flags, kind.flag, sum(counts.values())),
                by_vendor=counts,
            )


def _listing(flags: TickFlags, flag: int, count: int) -> Listing:
    def describe(batch: Batch) -> "pl.DataFrame":
        return tick_rows(flags.tape, batch["ref"], _COLUMNS)

    return Listing(count, partial(flags.refs, flag), describe, no_rows("ref"))
