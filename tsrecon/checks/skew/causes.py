"""Does a fault of a clock explain a pair's breaches, or are they a matter of delivery?

A vendor's own file explains the breaches that coincide with a stray, frozen or coarse stamp, with disorder, or with an
impossible latency. That is tested on some of the breaches, sampled evenly, and their shares are estimates.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from tsrecon.checks.clocks.causes import MIN_USUAL_NS, usual_cause
from tsrecon.checks.clocks.findings import ClockDrift, ClockFault, time_of_day
from tsrecon.checks.like_clocks import Comparison, capture_of
from tsrecon.checks.limits import Range, is_outside
from tsrecon.checks.order.lateness import own_disorder
from tsrecon.checks.order.strays import strays
from tsrecon.checks.other_clocks import NO_STAMP, stamps_on
from tsrecon.checks.outcome import Naming
from tsrecon.checks.precision.grid import Grid
from tsrecon.checks.skew.pair_skew import PairSkew
from tsrecon.checks.wording import span_in_words
from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import distinct_count
from tsrecon.matching.listings import chosen
from tsrecon.stamps.text import HOUR_NS, SECOND_NS, format_duration
from tsrecon.tape.rows import Batch, joined_batches
from tsrecon.tape.run import Run

_ENOUGH_BREACHES = 500
"""They give a share to within a few percent."""
_COLUMNS = ("ref_a", "ref_b", "ns_a", "ns_b", "skew_ns")
_MAX_SAMPLED = 10_000
"""A partition may hold far more breaches, which would only cost time."""
_TAIL = 2_000
"""This many of a pair's widest skews are kept on each side, so that a few breaches are found again with no search."""
_MAX_LATE, _ENOUGH_LATE = 20_000, 100
"""Of a vendor's late ticks, the first are looked for among the matches, until enough are found to give a share."""
_EXPLAINS, _HAS_A_PART = 0.5, 0.1
"""The shares of the breaches at which a mark explains them, and at which it rules out delivery as the whole story."""
_CHANCE = 0.05
"""Late ticks are taken to coincide with breaches if chance would make them do so less often than this."""
_ABOUT_AS_MUCH = 2
"""A fault accounts for a breach if their sizes are within this factor."""
_FAR_BEYOND = 10
"""A jump this many times the usual breach is another matter, which leaves the usual one to be explained."""
_LONGEST_DELAY_NS = HOUR_NS
"""No subscription is delayed by so much."""
_TOO_SMALL = 5
"""A clock that moves by under this part of the threshold does not keep a steady delay from being accepted."""
_COARSE_STEPS_NS = (60 * SECOND_NS, SECOND_NS, SECOND_NS // 10, SECOND_NS // 64, SECOND_NS // 100)
"""The steps that a clock falls back to, from coarse to fine."""
_COARSER = 100
"""A stamp lies on a step this many times the vendor's own too seldom for chance to explain it."""
_FINER_MUST_GAIN = 1.1
"""A finer step holds every stamp that a coarser one does, so it is named only if it holds this many times as many."""
_FROZEN_STAMPS, _FROZEN_NS = 5, SECOND_NS // 10
"""A clock stood still if, while it gave one stamp, the other gave this many over so long."""


class Mark(StrEnum):
    """What a vendor's own file can show of a breach, in the order in which they are preferred as the cause."""

    STRAY = "stray_stamp"
    COARSE = "coarse_stamps"
    FROZEN = "frozen_clock"
    LATENCY = "impossible_latency"
    DISORDER = "disorder"


@dataclass(frozen=True)
class OwnFault:
    """What a vendor's own file shows, from `first_ns` to `last_ns` by the other's stamps. `size_ns` is its measure."""

    code: Mark
    subject: str
    share: float
    size_ns: int
    first_ns: int
    last_ns: int

    @property
    def implicates(self) -> tuple[str, ...]:
        return (self.subject,)

    def clause(self, name: Naming) -> str:
        vendor, size = name(self.subject), format_duration(self.size_ns)
        span, start = span_in_words(self.first_ns, self.last_ns), time_of_day(self.first_ns, with_day=False)
        return {
            Mark.STRAY: f"{vendor} has a stray stamp, {size} off",
            Mark.COARSE: f"{vendor}'s stamps drop to steps of {size} {span}",
            Mark.FROZEN: f"{vendor}'s clock stood still for {size} from {start}",
            Mark.LATENCY: f"{vendor}'s two clocks are an impossible {size} apart",
            Mark.DISORDER: f"{vendor}'s stamps are out of order, and up to {size} off",
        }[self.code]


Cause = ClockFault | OwnFault


@dataclass(frozen=True)
class Causes:
    """`explaining` has the best first. With `is_suspect`, something shows that a clock has a part in the breaches.

    With `has_clock_fault`, one of the two clocks is seen to move, even if by too little to explain them.
    """

    explaining: tuple[Cause, ...]
    is_suspect: bool
    has_clock_fault: bool

    @property
    def vendors(self) -> set[str]:
        return {vendor for cause in self.explaining for vendor in cause.implicates}

    def of(self, vendor: str | None) -> Cause | None:
        """The best cause that fits blaming this vendor, or nobody."""
        return next((cause for cause in self.explaining if cause.implicates in ((vendor,), ())), None)


def causes_of(run: Run, skew: PairSkew, faults: Sequence[ClockFault], skews: Sequence[PairSkew]) -> Causes:
    """What explains a pair's breaches. `faults` and `skews` are all the run's, on every clock."""
    comparison = skew.comparison
    sample = _some_breaches(run, comparison, skew.limited.excused_ns)
    off_ns = sample["skew_ns"].astype(float) - skew.expected_ns
    usual_ns = float(np.median(np.abs(off_ns)))
    a, b = (_BreachingTicks(run, skew, sample, off_ns, vendor) for vendor in comparison.vendors)
    marks = [mark for mark in (*a.marks(b), *b.marks(a)) if mark.share >= _HAS_A_PART]
    own = sorted((mark for mark in marks if mark.share >= _EXPLAINS), key=lambda mark: list(Mark).index(mark.code))
    faults = [each for each in faults if _is_of(each, comparison)]
    shifts = _shifts(comparison, faults, usual_ns, usual_skew_ns=float(np.median(off_ns)))
    fitting = [each for each in shifts if isinstance(each, ClockDrift) or abs(each.shift_ns) <= _FAR_BEYOND * usual_ns]
    explaining: list[Cause] = [*fitting, *own]
    # What names a vendor comes before what names the pair, and a shift before the traces that it leaves.
    explaining.sort(key=lambda cause: (not cause.implicates, cause.code not in (Mark.STRAY, Mark.COARSE, Mark.FROZEN)))
    is_usual_offset = usual_cause(round(usual_ns), int(sample["ns_a"][0]), skew.resolution_ns) is not None
    is_no_delay = is_usual_offset or usual_ns >= _LONGEST_DELAY_NS or _venue_stamps_are_as_far_apart(skew, skews)
    return Causes(
        explaining=tuple(explaining),
        is_suspect=bool(marks or shifts or is_no_delay),
        has_clock_fault=any(_TOO_SMALL * abs(fault.shift_ns) > skew.threshold_ns for fault in faults),
    )


def _venue_stamps_are_as_far_apart(skew: PairSkew, skews: Sequence[PairSkew]) -> bool:
    """Whether the pair's passed-on stamps are off alike. No delay moves those, so both of one vendor's clocks are."""
    others = (each for each in skews if each is not skew and each.comparison.vendors == skew.comparison.vendors)
    off_ns = skew.median_ns - skew.expected_ns
    reach_ns = abs(off_ns) / _ABOUT_AS_MUCH
    return any(each.off_ns > each.threshold_ns and abs(each.median_ns - off_ns) < reach_ns for each in others)


def _is_of(fault: ClockFault, comparison: Comparison) -> bool:
    return set(fault.vendors) <= set(comparison.vendors) and fault.capture == comparison.captures[fault.subject]


def _shifts(
    comparison: Comparison, faults: Sequence[ClockFault], usual_ns: float, *, usual_skew_ns: float
) -> list[ClockFault]:
    """Where one vendor's faults, or the pair's, add up to much of a usual breach, the one that best accounts for it."""

    def fit(fault: ClockFault) -> tuple[bool, bool, int]:
        """A jump back to where it was is the cure, and not the cause."""
        moves_skew_ns = fault.shift_ns if fault.subject == comparison.pair.b else -fault.shift_ns
        return not fault.is_addendum, moves_skew_ns * usual_skew_ns > 0, abs(fault.shift_ns)

    alike: dict[tuple[str, ...], list[ClockFault]] = {}
    for fault in faults:
        alike.setdefault(fault.vendors, []).append(fault)
    large = (own for own in alike.values() if _ABOUT_AS_MUCH * sum(abs(fault.shift_ns) for fault in own) >= usual_ns)
    return [max(own, key=fit) for own in large]


def _some_breaches(run: Run, comparison: Comparison, excused_ns: Range) -> Batch:
    """All of a pair's breaches if they are few, and otherwise those of its first partitions, in a's row order."""
    pair, skews = comparison.pair, comparison.pair.skews
    is_few = max(skews.at_most([excused_ns[0] - 1])[0], skews.above(excused_ns[1])) <= _TAIL < skews.count / 2
    found, size = [], 0
    for batch in [run.once(_tails, comparison)] if is_few else pair.matches(columns=_COLUMNS, skipping_ns=excused_ns):
        found.append(chosen(batch, is_outside(batch["skew_ns"], excused_ns)))
        if (size := size + len(found[-1]["skew_ns"])) >= _ENOUGH_BREACHES:
            break
    sample = joined_batches(found)
    return chosen(sample, np.argsort(sample["ref_a"], kind="stable")[:: size // _MAX_SAMPLED + 1])


def _tails(run: Run, comparison: Comparison) -> Batch:
    """The matches with the lowest and the highest skews."""
    pair = comparison.pair
    middle_ns = pair.skews.nth(_TAIL + 1), pair.skews.nth(pair.matched - _TAIL)
    tails = []
    for batch in pair.matches(columns=_COLUMNS, skipping_ns=middle_ns):
        tails.append(chosen(batch, is_outside(batch["skew_ns"], middle_ns)))
    return joined_batches(tails)


def _skews_of_late_ticks(run: Run, comparison: Comparison, vendor: str) -> Array:
    """The skews of some of the vendor's late ticks. Joining every partition again would slow a large audit."""
    pair = comparison.pair
    end = "ref_b" if vendor == pair.b else "ref_a"
    refs = np.concatenate([late["ref"][:_MAX_LATE] for late in own_disorder(run).batches(0, vendor)])[:_MAX_LATE]
    # A table by reference. Its last entry is false, and stands for all higher ones.
    is_late = np.zeros(refs.max() + 2, bool)
    is_late[refs] = True
    found = []
    for partition in pair.events.partitions:
        (batch,) = pair.matches([partition], columns=(end, "skew_ns"))
        found.append(batch["skew_ns"][is_late.take(batch[end], mode="clip")])
        if sum(map(len, found)) >= _ENOUGH_LATE:
            break
    return np.concatenate(found)


class _BreachingTicks:
    """One vendor's ticks in some breaches. `off_ns` is how much later they are than the other's lead one to expect.

    Each test gives a mask of the ticks that show its mark, and the size of the fault at each.
    """

    def __init__(self, run: Run, skew: PairSkew, sample: Batch, off_ns: Array, vendor: str) -> None:
        self._run, self._skew, self.vendor = run, skew, vendor
        end = "b" if vendor == skew.comparison.pair.b else "a"
        self.refs, self.ns, self.off_ns = sample[f"ref_{end}"], sample[f"ns_{end}"], off_ns if end == "b" else -off_ns
        self.is_impossible, self._latencies_ns = self._impossible_latencies()

    def marks(self, other: "_BreachingTicks") -> Iterator[OwnFault]:
        tests = {
            Mark.COARSE: self._coarse(),
            Mark.FROZEN: self._frozen(other),
            Mark.LATENCY: (self._is_off_by_its_latency() & ~other.is_impossible, self._latencies_ns),
        }
        if self._skew.comparison.is_audited(self.vendor):
            tests[Mark.STRAY] = np.isin(self.refs, self._run.once(strays).refs), self.off_ns
            tests[Mark.DISORDER] = self._is_disordered() | ((self.off_ns < 0) & self._is_set_back()), self.off_ns
        for code, (is_marked, sizes_ns) in tests.items():
            if is_marked.any():
                size_ns, times = int(np.abs(sizes_ns[is_marked]).max()), other.ns[is_marked]
                yield OwnFault(code, self.vendor, float(is_marked.mean()), size_ns, int(times.min()), int(times.max()))

    def _coarse(self) -> tuple[Array, Array]:
        """The ticks on a far coarser step than the vendor's own, and off by no more than that step."""
        sizes_ns = np.zeros(len(self.ns), np.int64)
        for step_ns in _COARSE_STEPS_NS:
            if step_ns < _COARSER * self._skew.steps_ns[self.vendor]:
                break
            is_truncated = Grid(step_ns).holds(self.ns) & (np.abs(self.off_ns) < step_ns + self._skew.threshold_ns)
            has_several_stamps = distinct_count(self.ns[is_truncated]) > 1
            if has_several_stamps and is_truncated.sum() > _FINER_MUST_GAIN * np.count_nonzero(sizes_ns):
                sizes_ns = is_truncated * step_ns
        return sizes_ns > 0, sizes_ns

    def _frozen(self, other: "_BreachingTicks") -> tuple[Array, Array]:
        """The ticks that share one stamp while the other vendor's clock moves on."""
        order = np.lexsort((other.ns, self.ns))
        own_ns, other_ns = self.ns[order], other.ns[order]
        starts = np.flatnonzero(np.diff(own_ns, prepend=~own_ns[0]))
        lengths = np.diff(starts, append=len(order))
        other_stamps = np.add.reduceat(np.diff(other_ns, prepend=~other_ns[0]) != 0, starts, dtype=np.int64)
        spans_ns = other_ns[starts + lengths - 1].astype(float) - other_ns[starts]
        # Two events on one step are less than two steps apart.
        is_long = spans_ns >= max(_FROZEN_NS, 2 * self._skew.steps_ns[self.vendor])
        # A burst that the other is slow to work off shares a stamp too, but then this clock goes on meanwhile.
        stands_still = _ABOUT_AS_MUCH * np.diff(own_ns[starts].astype(float), append=np.inf) > spans_ns
        is_frozen = (other_stamps >= _FROZEN_STAMPS) & is_long & stands_still
        sizes_ns = np.empty(len(order))
        sizes_ns[order] = np.repeat(spans_ns * is_frozen, lengths)
        return (sizes_ns > 0) & (self.off_ns < 0), sizes_ns

    def _impossible_latencies(self) -> tuple[Array, Array]:
        """The ticks whose latency is negative, or the size of a zone."""
        tape, capture = self._run.tape, self._skew.captures[self.vendor]
        audited = capture_of(tape, self.vendor)
        has_event_clock = any(each.plan.clock_taken_at("event") for each in tape.inputs_of(self.vendor))
        if not has_event_clock or capture == audited == "event":
            return np.zeros(len(self.ns), bool), self.off_ns
        event_ns = self._run.once(stamps_on, "event").take(self.refs)
        later_ns = tape.take("ns", self.refs) if capture == "event" else self.ns
        latencies_ns = np.where(event_ns == NO_STAMP, 0.0, later_ns.astype(float) - event_ns)
        is_impossible = latencies_ns < -self._skew.threshold_ns - self._skew.resolution_ns
        long_ns = latencies_ns[latencies_ns > MIN_USUAL_NS]
        if len(long_ns) and (cause := usual_cause(int(np.median(long_ns)), int(self.ns[0]))):
            is_impossible |= cause.explains(latencies_ns)
        return is_impossible, latencies_ns

    def _is_off_by_its_latency(self) -> Array:
        moved_ns = -self._latencies_ns if self._skew.captures[self.vendor] == "event" else self._latencies_ns
        return self.is_impossible & (_ABOUT_AS_MUCH * moved_ns * np.sign(self.off_ns) >= np.abs(self.off_ns))

    def _is_disordered(self) -> Array:
        """For each tick, whether it is out of order by about as much as it is off.

        A stamp that is too early lies behind those before it, and one that is too late has others behind it. Ticks
        that are far later than that are behind some other stamp, such as a stray.
        """
        behind_ns, ahead_ns = np.zeros(len(self.refs)), np.zeros(len(self.refs))
        order = np.argsort(self.refs)
        for late in own_disorder(self._run).batches(self._skew.threshold_ns // _ABOUT_AS_MUCH, self.vendor):
            if not len(late["ref"]):
                continue
            for refs, sizes_ns in ((late["ref"], behind_ns), (late["leader"], ahead_ns)):
                places = order[self.refs.searchsorted(refs, sorter=order).clip(max=len(order) - 1)]
                is_found = self.refs[places] == refs
                np.maximum.at(sizes_ns, places[is_found], late["late_ns"][is_found].astype(float))
        late_ns, off_ns = np.where(self.off_ns < 0, behind_ns, ahead_ns), np.abs(self.off_ns)
        return (off_ns <= _ABOUT_AS_MUCH * late_ns) & (late_ns <= _ABOUT_AS_MUCH * off_ns)

    def _is_set_back(self) -> bool:
        """Whether most of the vendor's late ticks are breaches in which it is early, and not by chance.

        Only a few of a clock's early stamps land behind the row before, so `_is_disordered` misses the rest.
        """
        skew, comparison = self._skew, self._skew.comparison
        early_share = (skew.limited.breaches - skew.late_counts[self.vendor]) / skew.matched
        has_late_ticks = own_disorder(self._run).by_vendor[self.vendor].count > 0
        if not has_late_ticks or not (self.off_ns < 0).any() or early_share >= _EXPLAINS:
            return False
        skews_ns = self._run.once(_skews_of_late_ticks, comparison, self.vendor)
        low_ns, high_ns = skew.limited.excused_ns
        too_early = int(np.count_nonzero(skews_ns < low_ns if self.vendor == comparison.pair.b else skews_ns > high_ns))
        return too_early > len(skews_ns) / 2 and early_share**too_early < _CHANCE
