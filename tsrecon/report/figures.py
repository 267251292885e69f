"""The figures of a vendor and of a pair, as the checks give them and the JSON has them.

Each reads as a typed attribute, `pair.breaches`, or by its key, `pair["breaches"]`. Durations are in nanoseconds,
instants are ISO text, and None stands for what was not measured. A check that adds a figure declares it here.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tsrecon.engine.frozen import FrozenDict


class _Figures(FrozenDict[str, Any]):
    # Hidden from type checkers, which would otherwise accept any attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name not in self:
                raise AttributeError(f"{type(self).__name__} has no figure {name!r}")
            return self[name]


class FeedFigures(_Figures):
    """One vendor. `rows` is `accepted + rejected + excluded`."""

    rows: int
    accepted: int
    rejected: int
    excluded: int
    rejected_by_reason: Mapping[str, int]
    excluded_by_reason: Mapping[str, int]
    first: str | None
    last: str | None
    kinds: Mapping[str, int] | None
    corrections: Mapping[str, int] | None

    out_of_order_count: int
    max_late_ns: int | None
    stray_stamps: int
    out_of_order_without_strays: int
    reorder_buffer_ns: Mapping[str, int] | None

    written_tiers: Mapping[str, int]
    delivered_tiers: Mapping[str, int]
    precision_confirmed: bool
    grid_ns: int | None
    required: str | None
    precision_violation_count: int

    repeats: int
    without_key: int
    not_compared: int | None

    volume: str | None
    volume_share: float | None
    staleness: Mapping[str, Any] | None


class PairFigures(_Figures):
    """Two vendors, `a < b` by name. A skew is b's stamp minus a's."""

    matched: int
    matched_by: Mapping[str, int]
    false_matches: float
    only_a: int
    only_b: int
    ambiguous_a: int
    ambiguous_b: int
    repeats_a: int
    repeats_b: int
    without_key_a: int
    without_key_b: int
    notices_a: int
    notices_b: int
    members_a: int
    members_b: int
    conflicts: int | None
    size_conflicts: int | None

    threshold_ns: int
    resolution_ns: int
    captures: Sequence[str | None] | None
    expected_ns: int | None
    breaches: int | None
    undecided: int | None
    negative: int | None
    zero: int | None
    min_ns: int | None
    p001_ns: int | None
    p01_ns: int | None
    median_ns: int | None
    p99_ns: int | None
    p999_ns: int | None
    max_ns: int | None
    clock: Mapping[str, Any] | None
