"""Judge every pair's skew. A breach is none if coarse stamps, unlike clocks or false matches could explain it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from tsrecon.checks.blame import Ruling, rule, singled_out
from tsrecon.checks.clocks.between_vendors import clock_faults
from tsrecon.checks.health.latency import Latencies
from tsrecon.checks.health.scorecard import latencies_if_any
from tsrecon.checks.like_clocks import CAPTURES_IN_ORDER, PASSED_ON
from tsrecon.checks.outcome import Finding, Severity, past_one_percent
from tsrecon.checks.skew.acceptance import Acceptance, acceptance_of
from tsrecon.checks.skew.breaches import Breach, SkewBreach, VenueStampConflict
from tsrecon.checks.skew.causes import Causes, causes_of
from tsrecon.checks.skew.clusters import cluster_of
from tsrecon.checks.skew.doubts import CoarseStamps, DoubtfulMatches, LostSnapshots, MixedClocks, SameStamps, Untimed
from tsrecon.checks.skew.pair_skew import PairSkew, pair_skews, passed_on_skews
from tsrecon.checks.subsets.designs import designs
from tsrecon.settings import Settings
from tsrecon.settings.thresholds import Thresholds, is_over_one_percent
from tsrecon.tape.run import Run

_MOST_INTERVALS = 3
"""Within so many intervals a snapshot gets through, if only one in a hundred is lost."""
_LEAST_COPIES, _COPIED_SHARE = 5, 0.95
_FINE_STEP_NS, _LEAST_COARSE_COPIES = 1_000, 100
"""On a coarser step, two clocks of their own often tie, so a copy must show in every one of many events."""
_MOST_DEVIATIONS = 3


def skew_findings(run: Run, settings: Settings) -> list[Finding]:
    skews = tuple(pair_skews(run, settings).values())
    rules = ((vendor, design.conflation) for vendor, design in designs(run, settings).items())
    snapshots = frozenset(vendor for vendor, rule in rules if rule and rule.is_snapshots)
    return run.once(_findings, skews, latencies_if_any(run, settings), settings.thresholds, snapshots)


def _findings(
    run: Run, skews: Sequence[PairSkew], latencies: Latencies | None, thresholds: Thresholds, snapshots: frozenset[str]
) -> list[Finding]:
    """`snapshots` are the vendors that send each standing quote again at intervals."""
    faults = run.once(clock_faults, latencies)
    everything = [*skews, *passed_on_skews(run, thresholds)]
    causes = {
        skew: causes_of(run, skew, faults, everything)
        for skew in everything
        if skew.limited.breaches and not _may_be_false_matches(skew) and not _lost_snapshots(skew, snapshots)
    }
    journeys = {skew: _journey(run, skew, thresholds) for skew in skews}
    breaches = {
        skew: _breach(skew, found, _ruling(skew, found, everything), is_skew=skew in journeys)
        for skew, found in causes.items()
        if not journeys.get(skew)
    }
    delivered = [skew for skew in skews if _is_delivery(skew, causes.get(skew), breaches.get(skew))]
    is_in_the_way = any(skew.breaches for skew in delivered)
    acceptance = acceptance_of(delivered, thresholds) if is_in_the_way else Acceptance()
    blamed = frozenset(vendor for skew in skews if skew in breaches for vendor in breaches[skew].found.laid_to)

    findings: list[Finding] = [
        replace(breach, acceptance=acceptance, blamed=blamed) if isinstance(breach, SkewBreach) else breach
        for breach in breaches.values()
    ]
    witnessed = {vendor for skew in skews if not _is_copy(skew) for vendor in skew.captures}
    for skew in skews:
        findings += _mixed_clocks(skew, journeys[skew], acceptance)
        findings += _doubts(skew, thresholds, is_journey=bool(journeys[skew]))
        findings += _lost_snapshots(skew, snapshots)
        findings += _same_stamps(skew, has_other_witness=witnessed >= skew.captures.keys())
    return findings


def _is_delivery(skew: PairSkew, causes: Causes | None, breach: Breach | None) -> bool:
    """Whether nothing points to a clock, or to a fault in one symbol or venue."""
    is_local = breach is not None and bool(breach.cluster.symbols or breach.cluster.venues)
    return not (skew.comparison.is_passed_on or is_local or (causes and (causes.is_suspect or causes.has_clock_fault)))


def _ruling(skew: PairSkew, causes: Causes, skews: Sequence[PairSkew]) -> Ruling:
    witnesses = _witnesses(skew, skews)

    def share(each: PairSkew) -> float:
        return each.limited.breaches / each.matched

    testimony = {
        third: singled_out(share(skew), {vendor: share(each) for vendor, each in own.items()}, adds_up=True)
        for third, own in witnesses.items()
    }
    worse = None if causes.is_suspect else _slower(skew)
    # Where jitter makes every pair breach, a median beyond the threshold can still stand out.
    if worse is None and not any(testimony.values()) and skew.off_ns > skew.threshold_ns:
        testimony = {
            third: singled_out(skew.off_ns, {vendor: each.off_ns for vendor, each in own.items()})
            for third, own in witnesses.items()
        }
    return rule(own_file=causes.vendors, testimony=testimony, worse=worse)


def _witnesses(skew: PairSkew, skews: Sequence[PairSkew]) -> Mapping[str, Mapping[str, PairSkew]]:
    """Each third vendor that has a clock which is held against both of these two, with its skew to each."""
    by_clock: dict[tuple[str, str | None], dict[str, PairSkew]] = {}
    for other in skews:
        for vendor in skew.captures:
            if skew.comparison.shares_clock(other.comparison, vendor):
                (third,) = other.captures.keys() - {vendor}
                by_clock.setdefault((third, other.captures[third]), {})[vendor] = other
    return {third: own for (third, _), own in by_clock.items() if len(own) == 2}


def _slower(skew: PairSkew) -> str | None:
    """The later of the two, where its stamps are taken on receipt."""
    late, *also = skew.late_vendors
    is_delivery = not also and "receive" in skew.captures.values() and skew.captures[late] in ("receive", None)
    return late if is_delivery else None


def _breach(skew: PairSkew, causes: Causes, ruling: Ruling, *, is_skew: bool) -> Breach:
    limited = skew.limited
    return (SkewBreach if is_skew else VenueStampConflict)(
        severity=Severity.PROBLEM,
        vendors=skew.comparison.vendors,
        count=limited.breaches,
        total=skew.matched,
        rows=partial(skew.outside, limited.excused_ns),
        captures=skew.captures,
        threshold_ns=skew.threshold_ns,
        expected_ns=skew.expected_ns,
        median_ns=skew.median_ns,
        is_usual=not skew.allowed_ns[0] <= skew.median_ns <= skew.allowed_ns[1],
        step_ns=limited.step_ns,
        undecided=limited.undecided,
        late=skew.late_counts,
        late_vendors=skew.late_vendors,
        worst_ns=skew.worst_ns,
        cluster=cluster_of(skew.comparison.pair, limited.excused_ns),
        found=ruling,
        cause=causes.of(ruling.vendor),
    )


def _may_be_false_matches(skew: PairSkew) -> bool:
    """A false match has the skew of the gap between two events, and makes either vendor look late as often."""
    breaches = skew.limited.breaches
    if not skew.could_breaches_be_false:
        return False
    late_a, late_b = skew.late_counts.values()
    return (late_a - late_b) ** 2 <= _MOST_DEVIATIONS**2 * breaches


def _lost_snapshots(skew: PairSkew, snapshots: frozenset[str]) -> list[Finding]:
    """Where a quote's first snapshot is lost, its next is taken for it, and is an interval or two late."""
    limited, vendor = skew.limited, skew.late_vendors[0]
    if vendor not in snapshots or not limited.breaches or skew.late_counts[vendor] < limited.breaches:
        return []
    is_rare = not is_over_one_percent(limited.breaches, skew.matched)
    if not is_rare or skew.worst_ns[vendor] > _MOST_INTERVALS * skew.held_back_ns[vendor] + skew.threshold_ns:
        return []
    return [
        LostSnapshots(
            severity=Severity.NOTE,
            vendors=skew.comparison.vendors,
            count=limited.breaches,
            total=skew.matched,
            rows=partial(skew.outside, limited.excused_ns),
            captures=skew.captures,
            vendor=vendor,
        )
    ]


def _doubts(skew: PairSkew, thresholds: Thresholds, *, is_journey: bool) -> Iterator[Finding]:
    limited, vendors = skew.limited, skew.comparison.vendors
    if untimed := skew.comparison.untimed:
        total = untimed + skew.matched
        severity = past_one_percent(untimed, total, Severity.INCONCLUSIVE)
        yield Untimed(severity=severity, vendors=vendors, count=untimed, total=total, captures=skew.captures)
    if limited.breaches and _may_be_false_matches(skew):
        yield DoubtfulMatches(
            severity=past_one_percent(limited.breaches, skew.matched, Severity.INCONCLUSIVE),
            vendors=vendors,
            count=limited.breaches,
            total=skew.matched,
            rows=partial(skew.outside, limited.excused_ns),
            captures=skew.captures,
            threshold_ns=skew.threshold_ns,
            false_matches=skew.false_matches,
        )
    are_copies = skew.comparison.is_passed_on and skew.ties == skew.matched
    doubt = limited.doubt(thresholds.allowance("skew_breach", skew.late_vendors))
    if doubt and not are_copies and (limited.is_too_coarse or not is_journey):
        yield CoarseStamps(
            severity=doubt,
            vendors=vendors,
            count=limited.undecided,
            total=skew.matched,
            rows=skew.undecided_rows,
            captures=skew.captures,
            threshold_ns=skew.threshold_ns,
            step_ns=limited.step_ns,
            coarse=tuple(vendor for vendor, step_ns in skew.steps_ns.items() if step_ns == skew.resolution_ns),
            read_as_over=limited.read_as_over - limited.breaches,
            has_breaches=limited.breaches > 0,
            worst_ns=max(skew.worst_ns.values()),
        )


def _in_journey_order(skew: PairSkew) -> list[str]:
    """The two vendors in the order that an event reaches their clocks, if those are known and unlike."""
    known = {vendor: CAPTURES_IN_ORDER.index(capture) for vendor, capture in skew.captures.items() if capture}
    return sorted(known, key=known.__getitem__) if len(set(known.values())) == 2 else []


def _journey(run: Run, skew: PairSkew, thresholds: Thresholds) -> int:
    """The breaches that may be nothing but the way from one clock to the other, unless that has a limit."""
    if not (vendors := _in_journey_order(skew)):
        return 0
    upstream, downstream = vendors
    allowance = thresholds.allowance("skew_breach", [downstream])
    is_asked_for = any("time" in each.plan.overrides for vendor in vendors for each in run.tape.inputs_of(vendor))
    if is_asked_for or skew.expected_ns or (allowance and allowance.covers(skew.breaches, skew.matched)):
        return 0
    return 0 if skew.late_counts[upstream] else skew.later_than_allowed(downstream)


def _mixed_clocks(skew: PairSkew, journey: int, acceptance: Acceptance) -> Iterator[Finding]:
    if vendors := _in_journey_order(skew):
        upstream, downstream = vendors
        turned = skew.against(upstream)
        yield MixedClocks(
            severity=Severity.INCONCLUSIVE if journey else Severity.NOTE,
            vendors=skew.comparison.vendors,
            count=journey or skew.matched,
            total=skew.matched,
            rows=partial(turned.rows, turned.allowed_ns[1] + 1, 2**64) if journey else None,
            captures=skew.captures,
            upstream=upstream,
            downstream=downstream,
            threshold_ns=skew.threshold_ns,
            journey=journey,
            acceptance=acceptance,
        )


def _is_copy(skew: PairSkew) -> bool:
    return skew.matched >= _LEAST_COPIES and skew.ties >= _COPIED_SHARE * skew.matched


def _same_stamps(skew: PairSkew, *, has_other_witness: bool) -> Iterator[Finding]:
    """`has_other_witness` says that each of the two is also compared with a vendor whose stamps are not copies."""
    is_too_coarse = skew.limited.is_too_coarse and not (skew.comparison.is_passed_on and skew.ties == skew.matched)
    if _is_copy(skew) and not is_too_coarse:
        is_plain = skew.resolution_ns <= _FINE_STEP_NS or skew.ties == skew.matched >= _LEAST_COARSE_COPIES
        shows_nothing = is_plain and set(PASSED_ON).isdisjoint(skew.captures.values()) and not has_other_witness
        yield SameStamps(
            severity=Severity.INCONCLUSIVE if shows_nothing else Severity.NOTE,
            vendors=skew.comparison.vendors,
            count=skew.ties,
            total=skew.matched,
            captures=skew.captures,
        )
