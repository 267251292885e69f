"""Judge one pair's skew. A breach is no problem if coarse stamps, unlike clocks or false matches could explain it."""

from collections.abc import Iterator
from functools import partial
from math import ceil

from tsrecon.checks.outcome import Finding, Severity, past_one_percent
from tsrecon.checks.skew.breaches import cluster_of, late_counts, sides_in_words
from tsrecon.checks.skew.pair_skew import PairSkew
from tsrecon.checks.wording import listed, so_many_of
from tsrecon.matching.listings import matches_where, widest_first
from tsrecon.matching.pairing import Pair
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.stamps.text import format_duration, format_share

_CAPTURES_IN_ORDER = ("event", "consolidator", "receive")
_PASSED_ON = {"event", "consolidator"}
"""Vendors pass these stamps on from their source, so two copies of one are meant to be equal."""
_NEGLIGIBLE = 10
"""On a grid this many times finer than the threshold, stamps are judged as they are written."""
_LEAST_COPIES, _COPIED_SHARE = 5, 0.95
_FINE_STEP_NS, _LEAST_COARSE_COPIES = 1_000, 100
"""On a coarser step, two clocks of their own often tie, so a copy must show in every one of many events."""
_LEAST_FALSE_MATCHES, _MOST_DEVIATIONS = 1, 3


def is_copy(skew: PairSkew) -> bool:
    return skew.matched >= _LEAST_COPIES and skew.ties >= _COPIED_SHARE * skew.matched


def pair_findings(pair: Pair, skew: PairSkew, settings: Settings, *, has_other_witness: bool) -> Iterator[Finding]:
    """`has_other_witness` says that each of the two is also compared with a vendor whose stamps are not copies."""
    threshold_ns, blur_ns = skew.threshold_ns, skew.blur_ns
    is_source_stamp = set(skew.captures.values()) <= _PASSED_ON
    is_too_coarse = blur_ns > max(threshold_ns, 1) and not (is_source_stamp and skew.ties == skew.matched)
    inputs = [each for vendor in (pair.a, pair.b) for each in pair.events.tape.inputs_of(vendor)]
    is_as_written = _NEGLIGIBLE * blur_ns <= threshold_ns
    certain = late_counts(pair, threshold_ns if is_as_written else threshold_ns + blur_ns - 1)
    allowance = dict(settings.thresholds.allow).get("skew_breach")
    is_allowed = allowance is not None and allowance.covers(skew.breaches, skew.matched)

    journey = 0
    if unlike := _upstream_and_downstream(skew):
        upstream, downstream = unlike
        are_chosen = any("time" in each.plan.overrides for each in inputs)
        if not (certain[upstream] or is_allowed or are_chosen):
            journey = late_counts(pair, threshold_ns)[downstream]
        yield _mixed_clocks(pair, skew, upstream, downstream, journey)

    is_breach = not journey and (any(certain.values()) or (is_allowed and skew.breaches > 0))
    if is_breach and not is_allowed and _may_be_false_matches(pair, skew):
        yield _doubtful_breach(pair, skew)
    elif is_breach:
        # Where the grid alone makes breaches, only those beyond its reach are counted.
        yield _breach(pair, skew, threshold_ns + blur_ns - 1 if is_too_coarse and not is_allowed else threshold_ns)
    # A grid within the threshold shows a fair part of any breaches, so it hides nothing unless some are seen.
    if skew.breaches and not (is_breach or journey):
        yield _undecided(pair, skew, Severity.INCONCLUSIVE)
    elif is_too_coarse and skew.undecided:
        yield _undecided(pair, skew, past_one_percent(skew.undecided, skew.matched, Severity.INCONCLUSIVE))
    if is_copy(skew) and not is_too_coarse:
        is_plain = skew.resolution_ns <= _FINE_STEP_NS or skew.ties == skew.matched >= _LEAST_COARSE_COPIES
        is_own_clock = _PASSED_ON.isdisjoint(skew.captures.values())
        yield _same_stamps(skew, shows_nothing=is_plain and is_own_clock and not has_other_witness)


def _may_be_false_matches(pair: Pair, skew: PairSkew) -> bool:
    """A false match has the skew of the gap between two events, and makes either vendor look late as often."""
    if pair.false_matches < _LEAST_FALSE_MATCHES or skew.breaches > ceil(pair.false_matches):
        return False
    late_a, late_b = late_counts(pair, skew.threshold_ns).values()
    return (late_a - late_b) ** 2 <= _MOST_DEVIATIONS**2 * skew.breaches


def _doubtful_breach(pair: Pair, skew: PairSkew) -> Finding:
    return Finding(
        code="skew_undecided",
        severity=Severity.INCONCLUSIVE,
        topic="skew",
        vendors=(pair.a, pair.b),
        count=skew.breaches,
        total=skew.matched,
        message=f"{so_many_of(skew.breaches, skew.matched, 'matched event')} of {pair.a} and {pair.b} "
        f"{'is' if skew.breaches == 1 else 'are'} over the {format_duration(skew.threshold_ns)} threshold, but up to "
        f"{ceil(pair.false_matches):,} of their matches by content may join two events that look alike. A shared "
        f"id would settle it. If the rows show two events each, give "
        f"{setting('allow', f'skew_breach={skew.breaches}')}.",
        evidence={"threshold_ns": skew.threshold_ns, "false_matches": pair.false_matches},
        rows=partial(widest_first, pair, skew.threshold_ns),
    )


def _upstream_and_downstream(skew: PairSkew) -> tuple[str, str] | None:
    """The two vendors in the order that an event reaches their clocks, if those are known and unlike."""
    known = {vendor: _CAPTURES_IN_ORDER.index(capture) for vendor, capture in skew.captures.items() if capture}
    if len(set(known.values())) < 2:
        return None
    upstream, downstream = sorted(known, key=known.__getitem__)
    return upstream, downstream


def _breach(pair: Pair, skew: PairSkew, beyond_ns: int) -> Finding:
    count, grid = pair.skews.beyond(beyond_ns), format_duration(skew.blur_ns)
    where, cluster = cluster_of(pair, beyond_ns)
    sentences = [
        f"{so_many_of(count, skew.matched, 'matched event')} {'exceeds' if count == 1 else 'exceed'} the "
        f"{format_duration(skew.threshold_ns)} threshold"
        + (f" by more than the {grid} grid could explain." if beyond_ns > skew.threshold_ns else "."),
        sides_in_words(pair, beyond_ns),
        f"The median gap is {format_duration(skew.offset_ns)}." if skew.offset_ns > beyond_ns and count > 1 else "",
        where,
        f"The {grid} grid leaves {skew.undecided:,} undecided." if skew.undecided else "",
    ]
    return Finding(
        code="skew_breach",
        severity=Severity.PROBLEM,
        topic="skew",
        vendors=(pair.a, pair.b),
        count=count,
        total=skew.matched,
        message=" ".join(filter(None, sentences)),
        evidence={
            "threshold_ns": skew.threshold_ns,
            "median_ns": skew.median_ns,
            "undecided": skew.undecided,
            "late": late_counts(pair, beyond_ns),
            "cluster": cluster,
        },
        rows=partial(widest_first, pair, beyond_ns),
    )


def _undecided(pair: Pair, skew: PairSkew, severity: Severity) -> Finding:
    threshold_ns, blur_ns = skew.threshold_ns, skew.blur_ns
    coarse = tuple(vendor for vendor, step_ns in skew.steps_ns.items() if step_ns == skew.resolution_ns)
    owners = listed([f"{vendor}'s" for vendor in coarse], width=None)
    seen = pair.skews.beyond(threshold_ns) - pair.skews.beyond(threshold_ns + blur_ns - 1)
    return Finding(
        code="skew_undecided",
        severity=severity,
        topic="skew",
        vendors=(pair.a, pair.b),
        count=skew.undecided,
        total=skew.matched,
        message=f"{owners} stamps move in steps of {format_duration(blur_ns)}, so "
        f"{so_many_of(skew.undecided, skew.matched, 'matched event')} of {pair.a} and {pair.b} could lie on "
        f"either side of the {format_duration(threshold_ns)} threshold. "
        f"Ask for finer stamps, or give a wider {setting('max_skew')}.",
        evidence={"threshold_ns": threshold_ns, "grid_ns": blur_ns, "read_as_over": seen},
        rows=partial(
            matches_where, pair, skew.undecided, lambda batch: abs(abs(batch["skew_ns"]) - threshold_ns) < blur_ns
        ),
        laid_to=coarse,
    )


def _mixed_clocks(pair: Pair, skew: PairSkew, upstream: str, downstream: str, journey: int) -> Finding:
    """`journey` counts the breaches that may be nothing but the way from one clock to the other."""
    message = (
        f"{upstream}'s {skew.captures[upstream]} time is being compared with {downstream}'s "
        f"{skew.captures[downstream]} time, so their skew includes the journey from one point to the other."
    )
    if journey:
        message += (
            f" That alone may put {so_many_of(journey, skew.matched, 'matched event')} over the "
            f"{format_duration(skew.threshold_ns)} threshold. Fetch like clocks, or name these with "
            f"{setting('time', placeholder='VENDOR=COLUMN')} to hold the journey to the threshold."
        )
    low_ns, high_ns = (
        (skew.threshold_ns + 1, 2**64) if downstream == skew.vendor else (-(2**64), -skew.threshold_ns - 1)
    )
    return Finding(
        code="mixed_clocks",
        severity=Severity.INCONCLUSIVE if journey else Severity.NOTE,
        topic="skew",
        vendors=(pair.a, pair.b),
        count=journey or skew.matched,
        total=skew.matched,
        message=message,
        rows=partial(skew.rows, low_ns, high_ns) if journey else None,
    )


def _same_stamps(skew: PairSkew, *, shows_nothing: bool) -> Finding:
    message = (
        f"{skew.reference} and {skew.vendor} carry the very same stamp on {format_share(skew.ties, skew.matched)} of "
        "matched events. Both may copy one clock, and then a skew of zero says nothing of delivery."
    )
    if shows_nothing:
        message += (
            f" Fetch each vendor's own receive time or, if both are meant to pass on the venue's stamp, give "
            f"{setting('capture', 'event')}."
        )
    return Finding(
        code="same_stamps",
        severity=Severity.INCONCLUSIVE if shows_nothing else Severity.NOTE,
        topic="skew",
        vendors=(skew.reference, skew.vendor),
        count=skew.ties,
        total=skew.matched,
        message=message,
    )
