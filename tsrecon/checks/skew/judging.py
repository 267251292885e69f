"""Judge every pair's skew. A breach is none if coarse stamps, unlike clocks or false matches could explain it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tsrecon.checks.blame import Ruling, assign_blame, singled_out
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
from tsrecon.engine.workers import in_order
from tsrecon.settings import Settings
from tsrecon.settings.thresholds import Thresholds, is_over_one_percent
from tsrecon.tape.run import Run

_MAX_INTERVALS = 3
"""Within this many intervals a snapshot gets through, if only one in a hundred is lost."""
_MIN_COPIES, _COPIED_SHARE = 5, 0.95
"""Two vendors copy one clock if this many events, and this share of them, have the very same stamp."""
_FINE_STEP_NS, _MIN_COARSE_COPIES = 1_000, 100
"""On a coarser step, two clocks of their own often tie, so a copy must show in every one of many events."""
_ABOVE_ANY_SKEW_NS = 2**64
_MAX_DEVIATIONS = 3
"""False matches make either vendor the later equally often, to within this many standard deviations."""


def skew_findings(run: Run, settings: Settings) -> list[Finding]:
    skews = tuple(pair_skews(run, settings).values())
    rules = ((vendor, design.conflation) for vendor, design in designs(run, settings).items())
    snapshots = frozenset(vendor for vendor, rule in rules if rule and rule.is_snapshots)
    return run.once(_findings, skews, latencies_if_any(run, settings), settings.thresholds, snapshots)


def _findings(
    run: Run, skews: Sequence[PairSkew], latencies: Latencies | None, thresholds: Thresholds, snapshots: frozenset[str]
) -> list[Finding]:
    """`snapshots` are the vendors that send each prevailing quote again at intervals."""
    faults = run.once(clock_faults, latencies)
    everything = [*skews, *passed_on_skews(run, thresholds)]
    breaching = [
        skew
        for skew in everything
        if skew.limited.breaches and not _may_be_false_matches(skew) and not _are_lost_snapshots(skew, snapshots)
    ]
    causes = dict(in_order(lambda skew: (skew, causes_of(run, skew, faults, everything)), breaching))
    on_path = {skew: _breaches_of_path(run, skew, thresholds) for skew in skews}
    breaches = {
        skew: _breach(skew, found, _ruling(skew, found, everything), is_skew=skew in on_path)
        for skew, found in causes.items()
        if not on_path.get(skew)
    }
    delivered = [skew for skew in skews if _is_delivery(skew, causes.get(skew), breaches.get(skew))]
    is_in_the_way = any(skew.breaches for skew in delivered)
    acceptance = acceptance_of(delivered, thresholds) if is_in_the_way else Acceptance()
    blamed = frozenset(vendor for skew in skews if skew in breaches for vendor in breaches[skew].found.laid_to)

    findings: list[Finding] = [
        replace(breach, acceptance=acceptance, blamed=blamed) if isinstance(breach, SkewBreach) else breach
        for breach in breaches.values()
    ]
    with_own_clock = {vendor for skew in skews if not _is_copy(skew) for vendor in skew.captures}
    for skew in skews:
        findings += _mixed_clocks(skew, on_path[skew], acceptance)
        findings += _doubts(skew, thresholds, may_be_path=bool(on_path[skew]))
        if _are_lost_snapshots(skew, snapshots):
            findings.append(LostSnapshots(severity=Severity.NOTE, vendor=skew.late_vendors[0], **_on_breaches(skew)))
        findings += _same_stamps(skew, has_other_clock=with_own_clock >= skew.captures.keys())
    return findings


def _is_delivery(skew: PairSkew, causes: Causes | None, breach: Breach | None) -> bool:
    """Whether nothing points to a clock, or to a fault in one symbol or venue."""
    is_local = breach is not None and bool(breach.cluster.symbols or breach.cluster.venues)
    may_be_a_clock = causes is not None and (causes.is_suspect or causes.has_clock_fault)
    return not (skew.comparison.is_passed_on or is_local or may_be_a_clock)


def _ruling(skew: PairSkew, causes: Causes, skews: Sequence[PairSkew]) -> Ruling:
    """Whose fault the breaches are. Third vendors vote by their own shares of breaches with each of the two."""
    thirds = _third_vendors(skew, skews)

    def share(each: PairSkew) -> float:
        return each.limited.breaches / each.matched

    third_votes = {
        third: singled_out(share(skew), {vendor: share(each) for vendor, each in own.items()}, adds_up=True)
        for third, own in thirds.items()
    }
    worse = None if causes.is_suspect else _slower(skew)
    # Where jitter makes every pair breach, a median beyond the threshold can still stand out.
    if worse is None and not any(third_votes.values()) and skew.off_ns > skew.threshold_ns:
        third_votes = {
            third: singled_out(skew.off_ns, {vendor: each.off_ns for vendor, each in own.items()})
            for third, own in thirds.items()
        }
    return assign_blame(own_file=causes.vendors, third_votes=third_votes, worse=worse)


def _third_vendors(skew: PairSkew, skews: Sequence[PairSkew]) -> Mapping[str, Mapping[str, PairSkew]]:
    """Each third vendor that has a clock which is compared with both of these two, with its skew to each."""
    by_clock: dict[tuple[str, str | None], dict[str, PairSkew]] = {}
    for other in skews:
        for vendor in skew.captures:
            if skew.comparison.shares_clock(other.comparison, vendor):
                (third,) = other.captures.keys() - {vendor}
                by_clock.setdefault((third, other.captures[third]), {})[vendor] = other
    return {third: own for (third, _), own in by_clock.items() if len(own) == 2}


def _slower(skew: PairSkew) -> str | None:
    """The later of the two, where its stamps are taken on receipt."""
    if len(skew.late_vendors) > 1 or "receive" not in skew.captures.values():
        return None
    (late,) = skew.late_vendors
    return late if skew.captures[late] in ("receive", None) else None


def _on_breaches(skew: PairSkew) -> dict[str, Any]:
    """The fields of any finding that is about all of a pair's breaches."""
    return {
        "vendors": skew.comparison.vendors,
        "count": skew.limited.breaches,
        "total": skew.matched,
        "rows": partial(skew.outside, skew.limited.excused_ns),
        "captures": skew.captures,
    }


def _breach(skew: PairSkew, causes: Causes, ruling: Ruling, *, is_skew: bool) -> Breach:
    limited = skew.limited
    return (SkewBreach if is_skew else VenueStampConflict)(
        severity=Severity.PROBLEM,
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
        **_on_breaches(skew),
    )


def _may_be_false_matches(skew: PairSkew) -> bool:
    """Whether the breaches look like false matches, which make either vendor late as often (a sign test)."""
    if not skew.could_breaches_be_false:
        return False
    late_a, late_b = skew.late_counts.values()
    return (late_a - late_b) ** 2 <= _MAX_DEVIATIONS**2 * skew.limited.breaches


def _are_lost_snapshots(skew: PairSkew, snapshots: frozenset[str]) -> bool:
    """Whether the breaches are quotes whose first snapshot was lost, so that one an interval or two later matched."""
    breaches, vendor = skew.limited.breaches, skew.late_vendors[0]
    if vendor not in snapshots or not breaches:
        return False
    are_all_its_own = skew.late_counts[vendor] >= breaches
    are_rare = not is_over_one_percent(breaches, skew.matched)
    are_brief = skew.worst_ns[vendor] <= _MAX_INTERVALS * skew.held_back_ns[vendor] + skew.threshold_ns
    return are_all_its_own and are_rare and are_brief


def _doubts(skew: PairSkew, thresholds: Thresholds, *, may_be_path: bool) -> Iterator[Finding]:
    """The findings on skews that cannot be judged: for want of a stamp, a sure match or a fine enough step."""
    limited, vendors = skew.limited, skew.comparison.vendors
    if untimed := skew.comparison.untimed:
        total = untimed + skew.matched
        severity = past_one_percent(untimed, total, Severity.INCONCLUSIVE)
        yield Untimed(severity=severity, vendors=vendors, count=untimed, total=total, captures=skew.captures)
    if limited.breaches and _may_be_false_matches(skew):
        yield DoubtfulMatches(
            severity=past_one_percent(limited.breaches, skew.matched, Severity.INCONCLUSIVE),
            threshold_ns=skew.threshold_ns,
            false_matches=skew.false_matches,
            **_on_breaches(skew),
        )
    doubt = limited.doubt(thresholds.allowance("skew_breach", skew.late_vendors))
    if doubt and not _are_exact_copies(skew) and (limited.is_too_coarse or not may_be_path):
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


def _in_path_order(skew: PairSkew) -> list[str]:
    """The two vendors in the order that an event reaches their clocks, if those are known and unlike."""
    known = {vendor: CAPTURES_IN_ORDER.index(capture) for vendor, capture in skew.captures.items() if capture}
    return sorted(known, key=known.__getitem__) if len(set(known.values())) == 2 else []


def _breaches_of_path(run: Run, skew: PairSkew, thresholds: Thresholds) -> int:
    """How many breaches may be only the time from one clock to the other. None are, where the user has limited that."""
    if not (vendors := _in_path_order(skew)):
        return 0
    upstream, downstream = vendors
    allowance = thresholds.allowance("skew_breach", [downstream])
    is_allowed = allowance is not None and allowance.covers(skew.breaches, skew.matched)
    is_asked_for = any("time" in each.plan.overrides for vendor in vendors for each in run.tape.inputs_of(vendor))
    is_limited = is_asked_for or is_allowed or skew.expected_ns != 0
    if is_limited or skew.late_counts[upstream]:
        return 0
    return skew.later_than_allowed(downstream)


def _mixed_clocks(skew: PairSkew, on_path: int, acceptance: Acceptance) -> Iterator[Finding]:
    if vendors := _in_path_order(skew):
        upstream, downstream = vendors
        turned = skew.against(upstream)
        yield MixedClocks(
            severity=Severity.INCONCLUSIVE if on_path else Severity.NOTE,
            vendors=skew.comparison.vendors,
            count=on_path or skew.matched,
            total=skew.matched,
            rows=partial(turned.rows, turned.allowed_ns[1] + 1, _ABOVE_ANY_SKEW_NS) if on_path else None,
            captures=skew.captures,
            upstream=upstream,
            downstream=downstream,
            threshold_ns=skew.threshold_ns,
            on_path=on_path,
            acceptance=acceptance,
        )


def _is_copy(skew: PairSkew) -> bool:
    return skew.matched >= _MIN_COPIES and skew.ties >= _COPIED_SHARE * skew.matched


def _are_exact_copies(skew: PairSkew) -> bool:
    """Whether both pass on one source's stamps unchanged, so that no step of theirs leaves any doubt."""
    return skew.comparison.is_passed_on and skew.ties == skew.matched


def _same_stamps(skew: PairSkew, *, has_other_clock: bool) -> Iterator[Finding]:
    """`has_other_clock` says that each of the two is also compared with a vendor whose stamps are not copies."""
    ties_may_be_chance = skew.limited.is_too_coarse and not _are_exact_copies(skew)
    if not _is_copy(skew) or ties_may_be_chance:
        return
    is_plain = skew.resolution_ns <= _FINE_STEP_NS or skew.ties == skew.matched >= _MIN_COARSE_COPIES
    is_meant_to_copy = not set(PASSED_ON).isdisjoint(skew.captures.values())
    shows_nothing = is_plain and not is_meant_to_copy and not has_other_clock
    yield SameStamps(
        severity=Severity.INCONCLUSIVE if shows_nothing else Severity.NOTE,
        vendors=skew.comparison.vendors,
        count=skew.ties,
        total=skew.matched,
        captures=skew.captures,
    )
