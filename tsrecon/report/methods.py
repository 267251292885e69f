"""The version of each method, and the figures and finding codes that it owns.

Raise a method's version whenever the same inputs and settings could give another value for a figure that it owns, or
other findings or exception rows. A figure that is only added needs no new version. Results record these versions, so
`verify` can tell a changed rule from a changed pack, and `batch` audits a day again.

A figure is named by its keys in the JSON result. The longest name that fits decides, and what no method names belongs
to the verdict. Stored results use these names, so keep a method's name, and keep a retired figure or code listed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

VERDICT = "verdict"


@dataclass(frozen=True)
class Method:
    """`figures` and `codes` are names between spaces. `rests_on` are the methods whose results this one works from."""

    version: int
    figures: str = ""
    codes: str = ""
    rests_on: tuple[str, ...] = ("rows", "symbols")


_MATCHED = ("rows", "symbols", "precision", "skew")
_TIMED = ("rows", "symbols", "order")
_CHECKS = {
    "rows": Method(
        version=5,
        figures="inputs rejected_rows checks.rows feeds.vendor feeds.rows feeds.accepted feeds.rejected feeds.excluded "
        "feeds.rejected_by_reason feeds.excluded_by_reason feeds.first feeds.last feeds.kinds",
        codes="rejected_rows file_left_out wrong_day assumed_utc unit_change rounded_stamps spreadsheet_cut guessed "
        "not_understood key_lost not_live bars kind_not_shared same_bytes vendor_absent",
        rests_on=(),
    ),
    "symbols": Method(
        version=3,
        figures="mapped_symbols mapped_venues",
        codes="similar_names overlapping_files",
        rests_on=("rows",),
    ),
    "order": Method(
        version=3,
        figures="out_of_order_count checks.order feeds.out_of_order_count feeds.max_late_ns feeds.stray_stamps "
        "feeds.out_of_order_without_strays feeds.reorder_buffer_ns",
        codes="out_of_order not_arrival_order stray_stamp",
    ),
    "precision": Method(
        version=3,
        figures="precision_violation_count tier_distribution checks.precision feeds.written_tiers feeds.grid_ns "
        "feeds.delivered_tiers feeds.precision_confirmed feeds.required feeds.precision_violation_count",
        codes="precision_shortfall precision_unconfirmed padded_precision float_damage precision_change",
    ),
    # Matching is a part of this method.
    "skew": Method(
        version=7,
        figures="pairs skew_pairs_evaluated checks.skew feeds.without_key feeds.not_compared",
        codes="skew_breach keys_not_shared no_event_key not_compared key_not_unique no_matches keys_reused "
        "key_scope_dropped price_conflict size_conflict price_scale size_scale unreadable_price "
        "same_stamps venue_stamp_conflict mixed_clocks skew_undecided "
        "venue_conflict empty_values keys_differ joined_fills symbols_joined",
        rests_on=("rows", "symbols", "precision"),
    ),
    "clocks": Method(
        version=5,
        figures="pairs.clock",
        codes="clock_offset clock_step clock_drift latency_offset latency_step",
        rests_on=(*_MATCHED, "order", "health"),
    ),
    "coverage": Method(
        version=6,
        figures="checks.coverage feeds.repeats feeds.volume feeds.volume_share feeds.staleness",
        codes="missing_events duplicate_events shared_silence stale_ticks outside_rule",
        rests_on=_MATCHED,
    ),
    "clean_tape": Method(
        version=2,
        figures="clean_tape feeds.corrections",
        codes="rules_unused tick_size min_trade_size halted_ticks unreadable_amount corrected_trades",
    ),
    "basis": Method(version=4, figures="basis", codes="basis_anomaly basis_not_measured", rests_on=_TIMED),
    "health": Method(
        version=4,
        figures="health",
        codes="negative_latency sequence_gap silence latency_breach latency_unchecked",
        rests_on=_TIMED,
    ),
    "causality": Method(version=1, figures="causality", codes="causality causality_unchecked", rests_on=_MATCHED),
    "league": Method(
        version=2, figures="league league_breakdowns", codes="slow_under_load", rests_on=(*_MATCHED, "order", "health")
    ),
}
METHODS = {
    **_CHECKS,
    VERDICT: Method(version=5, figures="verdict settings", codes="minor_notes unaccounted", rests_on=tuple(_CHECKS)),
    "attribution": Method(version=3, figures="attribution", rests_on=(*_CHECKS, VERDICT)),
}

_BY_FIGURE = {tuple(figure.split(".")): name for name, each in METHODS.items() for figure in each.figures.split()}
_BY_CODE = {code: name for name, each in METHODS.items() for code in each.codes.split()}


def method_versions() -> dict[str, int]:
    return {name: method.version for name, method in METHODS.items()}


def recorded_versions(result: Mapping[str, Any]) -> Mapping[str, int]:
    """A result that records no versions was made by the first of every method."""
    return result.get("methods") or dict.fromkeys(METHODS, 1)


def method_of_figure(keys: Sequence[str]) -> str:
    names = (tuple(keys[:length]) for length in range(len(keys), 0, -1))
    return next((_BY_FIGURE[name] for name in names if name in _BY_FIGURE), VERDICT)


def method_of_code(code: str) -> str:
    return _BY_CODE.get(code, VERDICT)
