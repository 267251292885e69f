"""The findings and figures of the check of skew."""

from collections.abc import Mapping
from typing import Any

from tsrecon import matching
from tsrecon.checks.outcome import Outcome
from tsrecon.checks.precision.delivered import delivered_precision
from tsrecon.checks.skew.judging import skew_findings
from tsrecon.checks.skew.pair_skew import PairSkew, pair_skews
from tsrecon.engine.workers import in_order
from tsrecon.matching.pairing import Pair
from tsrecon.settings import Settings
from tsrecon.stamps.text import counted, format_share
from tsrecon.tape import Tape
from tsrecon.tape.run import Run

_QUANTILES = {
    "min_ns": 0,
    "p001_ns": 0.001,
    "p01_ns": 0.01,
    "median_ns": 0.5,
    "p99_ns": 0.99,
    "p999_ns": 0.999,
    "max_ns": 1,
}


def check(run: Run, settings: Settings) -> Outcome:
    pairs, skews, delivered = run.once(matching.pairs), pair_skews(run, settings), run.once(delivered_precision)

    def figures(pair: Pair) -> dict[str, Any]:
        skew = skews.get((pair.a, pair.b))
        audited_step_ns = max(delivered.step_ns(pair.code_a), delivered.step_ns(pair.code_b))
        return {
            **_match_counts(pair),
            "threshold_ns": settings.thresholds.max_skew_ns(pair.a, pair.b),
            "resolution_ns": skew.resolution_ns if skew else audited_step_ns,
            **_skew_figures(skew),
        }

    by_pair = dict(zip(pairs, in_order(figures, pairs.values()), strict=True))
    reason = "there is only one vendor" if not pairs else "no events were matched between vendors"
    return Outcome(
        skew_findings(run, settings),
        figures={"skew_pairs_evaluated": sum(skew.matched for skew in skews.values())},
        pairs=by_pair,
        not_checked={} if skews else {"skew": reason},
        scope={"skew": _share_matched(run.tape, pairs)},
    )


def _share_matched(tape: Tape, pairs: Mapping[tuple[str, str], Pair]) -> str:
    """How much was matched, in words. The total is all the ticks, so that none set aside can raise the share."""
    measured = [pair for pair in pairs.values() if pair.has_skew]
    most = dict.fromkeys(tape.vendors, 0)
    for pair in measured:
        for vendor in (pair.a, pair.b):
            most[vendor] = max(most[vendor], min(pair.matched, tape.ticks_of(vendor)))
    matched = sum(most.values())
    scope = f"{matched:,} of {counted(tape.ticks, 'tick')} matched ({format_share(matched, tape.ticks)})"
    if len(measured) < len(pairs):
        scope += f", in {len(measured)} of {len(pairs)} vendor pairs"
    conflicts = sum(agreement.conflicts for pair in measured for agreement in pair.agreements.values())
    return f"{scope}; {counted(conflicts, 'conflict')} of price or size" if conflicts else scope


def _match_counts(pair: Pair) -> dict[str, Any]:
    events = pair.events
    figures: dict[str, Any] = {
        "matched": pair.matched,
        "matched_by": pair.matched_by,
        "false_matches": pair.false_matches,
    }
    for side, vendor, code in (("a", pair.a, pair.code_a), ("b", pair.b, pair.code_b)):
        figures[f"only_{side}"] = pair.only_count(vendor)
        figures[f"ambiguous_{side}"] = pair.ambiguous_count(vendor)
        figures[f"repeats_{side}"] = events.duplicates.counts[code]
        figures[f"without_key_{side}"] = events.without_key(code)
        figures[f"notices_{side}"] = events.notices[code]
        figures[f"members_{side}"] = events.members[code]
    return figures


def _skew_figures(skew: PairSkew | None) -> dict[str, Any]:
    if skew is None:
        return dict.fromkeys(["captures", "expected_ns", "breaches", "undecided", "negative", "zero", *_QUANTILES])
    return {
        "captures": list(skew.captures.values()),
        "expected_ns": skew.expected_ns,
        "breaches": skew.breaches,
        "undecided": skew.undecided,
        "negative": skew.first_count(skew.vendor),
        "zero": skew.ties,
        **{name: skew.quantile_ns(share) for name, share in _QUANTILES.items()},
    }
