"""The findings and figures of the check of causality."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from tsrecon.checks.causality.follow_ups import EARLY_COLUMNS, FollowUps, find_follow_ups
from tsrecon.checks.outcome import Finding, Naming, Outcome, Severity, past_one_percent
from tsrecon.checks.wording import so_many_of
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.stamps.text import format_duration
from tsrecon.tape import Tape
from tsrecon.tape.rows import Batch, Listing, no_rows, tick_rows
from tsrecon.tape.run import Run

if TYPE_CHECKING:
    import polars as pl


class CausalityBreach(Finding):
    code = "causality"
    topic = "causality"

    earlier: str
    later: str
    worst_ns: int

    def wording(self, name: Naming) -> Iterator[str]:
        yield (
            f"{name(self.later)} has {so_many_of(self.count, self.total, 'record')} stamped before the record of "
            f"{name(self.earlier)} for the same event, by up to {format_duration(self.worst_ns)}."
        )
        yield "Either clock may be the wrong one."

    def figures(self) -> Mapping[str, Any]:
        return {"earlier": self.earlier, "later": self.later, "worst_ns": self.worst_ns}


class CausalityUnchecked(Finding):
    code = "causality_unchecked"
    topic = "causality"

    earlier: str
    later: str
    unpaired: int

    def wording(self, name: Naming) -> Iterator[str]:
        earlier, records = name(self.earlier), so_many_of(self.count, self.total, "record")
        yield f"{name(self.later)} has {records} not shown to follow {earlier}."
        if self.count > self.unpaired:
            yield f"For {self.count - self.unpaired:,}, the stamps are too coarse to tell."
        if self.unpaired:
            yield f"{earlier} has no record for {self.unpaired:,}."

    def advice(self) -> Iterator[str]:
        if self.unpaired:
            yield f"Check each feed's {setting('key')}."

    def figures(self) -> Mapping[str, Any]:
        undecided = self.count - self.unpaired
        return {"earlier": self.earlier, "later": self.later, "unpaired": self.unpaired, "undecided": undecided}


def check(run: Run, settings: Settings) -> Outcome:
    findings, figures = list[Finding](), []
    for earlier, later in settings.thresholds.precedes:
        follow_ups = run.once(find_follow_ups, earlier, later)
        findings += _findings(run.tape, earlier, later, follow_ups)
        counts = {"paired": follow_ups.paired, "early": len(follow_ups.early["ref"]), "undecided": follow_ups.undecided}
        figures.append({"earlier": earlier, "later": later, **counts})
    return Outcome(findings, {"causality": figures} if figures else {})


def _findings(tape: Tape, earlier: str, later: str, follow_ups: FollowUps) -> Iterator[Finding]:
    pair: dict[str, Any] = {"vendors": (earlier, later), "earlier": earlier, "later": later}
    if count := len(follow_ups.early["ref"]):
        yield CausalityBreach(
            severity=Severity.PROBLEM,
            count=count,
            total=follow_ups.paired,
            rows=partial(_early_listing, tape, follow_ups.early),
            worst_ns=int(follow_ups.early["early_ns"].max()),
            **pair,
        )
    total = tape.ticks_of(later)
    unpaired = max(total - follow_ups.paired, 0)
    if unchecked := unpaired + follow_ups.undecided:
        severity = past_one_percent(unchecked, total, Severity.INCONCLUSIVE)
        yield CausalityUnchecked(severity=severity, count=unchecked, total=total, unpaired=unpaired, **pair)


def _early_listing(tape: Tape, early: Batch) -> Listing:
    def describe(batch: Batch) -> "pl.DataFrame":
        import polars as pl

        causes = tick_rows(tape, batch["cause_ref"], ("timestamp_utc", "file", "line"))
        own = tick_rows(tape, batch["ref"]).with_columns(early_ns=pl.Series(batch["early_ns"]))
        return own.with_columns(column.alias(f"earlier_{column.name}") for column in causes)

    return Listing(len(early["ref"]), lambda: [early], describe, no_rows(*EARLY_COLUMNS))
