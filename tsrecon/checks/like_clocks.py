"""Compare each pair of vendors on each kind of clock that both have, whatever the other vendors have.

A pair's *skew* is on its audited clocks, or where those are unlike, on the last kind along an event's path that both
have. Stamps that vendors pass on from the venue or a consolidator are compared as well.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

from tsrecon import matching
from tsrecon.checks.other_clocks import NO_STAMP, ClockStamps, stamps_on
from tsrecon.checks.precision.delivered import delivered_precision
from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import Ranked, sorted_part
from tsrecon.engine.workers import in_order
from tsrecon.feeds.plan import Plan
from tsrecon.matching.events import Partition, Widened
from tsrecon.matching.listings import chosen
from tsrecon.matching.pairing import MATCH_COLUMNS, Pair
from tsrecon.tape import Tape
from tsrecon.tape.rows import Batch, Listing
from tsrecon.tape.run import Run

if TYPE_CHECKING:
    import polars as pl

CAPTURES_IN_ORDER = ("event", "consolidator", "receive")
PASSED_ON = ("event", "consolidator")
"""Vendors pass these stamps on from their source, so two copies of one are meant to be equal."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PairOnClock(Pair):
    """A pair's matches with the stamps of another clock. Matches that lack one are left out."""

    whole: Pair
    stamps: ClockStamps

    @classmethod
    def of(cls, pair: Pair, stamps: ClockStamps) -> "PairOnClock":
        without_amounts = replace(pair, agreements={})

        def differing(partition: Partition) -> tuple[int, Array]:
            """The count of equal stamps, and the other skews. Copies nearly always agree, and zeros need no room."""
            rows = without_amounts.join(Widened(partition, amounts=0)).matches
            refs = (partition.refs_of(pair.code_a).take(rows.rows_a), partition.refs_of(pair.code_b).take(rows.rows_b))
            skews_ns = _restamped({"ref_a": refs[0], "ref_b": refs[1]}, stamps)["skew_ns"]
            others = skews_ns[skews_ns != 0]
            return len(skews_ns) - len(others), others

        zeros, runs = 0, []
        for equal, others in in_order(differing, pair.events.partitions):
            zeros += equal
            runs += [sorted_part(others, stamps.tape.spool)] if len(others) else []
        known = {each.name: getattr(pair, each.name) for each in fields(pair)}
        return replace(cls(**known, whole=pair, stamps=stamps), skews=Ranked(runs, zeros=zeros))

    def only_count(self, vendor: str) -> int:
        return self.whole.only_count(vendor)

    def matches(
        self,
        partitions: Sequence[Partition] | None = None,
        *,
        columns: Collection[str] = MATCH_COLUMNS,
        skipping_ns: tuple[int, int] | None = None,
    ) -> Iterator[Batch]:
        """None is skipped, since the join knows only the audited clock's skews."""
        batches = self.whole.matches(partitions, columns=dict.fromkeys([*columns, "ref_a", "ref_b"]))
        return (_restamped(batch, self.stamps) for batch in batches)


def _restamped(matches: Batch, stamps: ClockStamps) -> Batch:
    """The matches with these stamps, without any that lack one or whose skew does not fit 64 bits."""
    ns_a, ns_b = stamps.take(matches["ref_a"]), stamps.take(matches["ref_b"])
    matches = {**matches, "ns_a": ns_a, "ns_b": ns_b, "skew_ns": ns_b - ns_a}
    if min(ns_a.min(initial=0), ns_b.min(initial=0)) >= 0:
        return matches
    has_wrapped = (matches["skew_ns"] < 0) != (ns_b < ns_a)
    return chosen(matches, (ns_a != NO_STAMP) & (ns_b != NO_STAMP) & ~has_wrapped)


@dataclass(frozen=True, eq=False)
class Comparison:
    """A pair of vendors, compared on one clock of each.

    By vendor, `steps_ns` has the step that its stamps move in, and `captures` where they are taken: at the event, at a
    consolidator or on receipt, or None if that is unknown.
    """

    pair: Pair
    captures: Mapping[str, str | None]
    steps_ns: Mapping[str, int]

    @property
    def vendors(self) -> tuple[str, str]:
        return self.pair.a, self.pair.b

    @property
    def is_passed_on(self) -> bool:
        return all(capture in PASSED_ON for capture in self.captures.values())

    @property
    def untimed(self) -> int:
        """How many matches lack a stamp on these clocks."""
        return self.pair.whole.matched - self.pair.matched if isinstance(self.pair, PairOnClock) else 0

    def is_audited(self, vendor: str) -> bool:
        """Whether these are the vendor's stamps on the tape, whose order and precision are checked."""
        return self.captures[vendor] == capture_of(self.pair.events.tape, vendor)

    def shares_clock(self, other: "Comparison", vendor: str) -> bool:
        return vendor in other.captures and other.captures[vendor] == self.captures[vendor]

    def with_own_stamps(self, matches: Listing) -> Listing:
        """The listing with the compared stamps in place of the audited ones."""
        if not isinstance(pair := self.pair, PairOnClock):
            return matches

        def describe(batch: Batch) -> "pl.DataFrame":
            import polars as pl

            from tsrecon.tape.formatting import utc_series

            columns = []
            for end in "ab":
                refs = batch[f"ref_{end}"]
                columns.append(pl.lit(utc_series(pair.stamps.take(refs))).alias(f"timestamp_utc_{end}"))
                columns.append(pl.lit(pair.stamps.as_written(refs)).alias(f"raw_timestamp_{end}"))
            return matches.describe(batch).with_columns(columns)

        return replace(matches, describe=describe)


def capture_of(tape: Tape, vendor: str) -> str | None:
    """Where the vendor's audited stamps are taken, or None if that is unknown or its files differ."""
    captures = {each.plan.clock.capture for each in tape.inputs_of(vendor)}
    return captures.pop() if len(captures) == 1 else None


def skew_comparisons(run: Run) -> dict[tuple[str, str], Comparison]:
    """The comparison of every pair that has a skew, `a < b` by name. Get them through `run.once`."""
    return {names: _for_skew(run, pair) for names, pair in run.once(matching.pairs).items() if pair.has_skew}


def passed_on_comparisons(run: Run) -> list[Comparison]:
    """The comparisons on passed-on clocks that do not give a pair's skew. Get them through `run.once`."""
    found = []
    for skew in run.once(skew_comparisons).values():
        pair = skew.pair.whole if isinstance(skew.pair, PairOnClock) else skew.pair
        for capture in PASSED_ON:
            is_compared = set(skew.captures.values()) == {capture}
            agrees_anyway = capture == "event" and set(pair.matched_by) == {"event_stamp"}
            if not is_compared and not agrees_anyway and (comparison := _on_clock(run, pair, capture)):
                found.append(comparison)
    return found


def _is_chosen(plan: Plan) -> bool:
    """Whether the user asked for this very clock. To state its unit or epoch is not to choose it."""
    return "time" in plan.overrides or (plan.keeps_clock and {"unit", "epoch"}.isdisjoint(plan.overrides))


def _for_skew(run: Run, pair: Pair) -> Comparison:
    """The pair on its audited clocks, or on like ones where those are unlike and the user has not chosen them."""
    tape, delivered = run.tape, run.once(delivered_precision)
    captures = {vendor: capture_of(tape, vendor) for vendor in (pair.a, pair.b)}
    steps_ns = {vendor: delivered.step_ns(pair.code_of(vendor)) for vendor in captures}
    kept = {captures[vendor] for vendor in captures if any(_is_chosen(each.plan) for each in tape.inputs_of(vendor))}
    if captures[pair.a] != captures[pair.b]:
        for capture in reversed(CAPTURES_IN_ORDER):
            if kept <= {capture} and (alike := _on_clock(run, pair, capture)):
                return alike
    return Comparison(pair, captures, steps_ns)


def _on_clock(run: Run, pair: Pair, capture: str) -> Comparison | None:
    tape, vendors = run.tape, (pair.a, pair.b)
    if not all(any(each.plan.clock_taken_at(capture) for each in tape.inputs_of(vendor)) for vendor in vendors):
        return None
    stamps = run.once(stamps_on, capture)
    if not stamps.steps_ns.keys() >= set(vendors) or not (restamped := PairOnClock.of(pair, stamps)).matched:
        return None
    steps_ns = {
        vendor: run.once(delivered_precision).step_ns(pair.code_of(vendor))
        if capture == capture_of(tape, vendor)
        else stamps.steps_ns[vendor]
        for vendor in vendors
    }
    return Comparison(restamped, dict.fromkeys(vendors, capture), steps_ns)
