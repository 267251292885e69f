"""The settings that would accept breaches which are a matter of delivery: a steady delay, and a thin tail beyond it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import count

from tsrecon.checks.skew.pair_skew import PairSkew
from tsrecon.settings.remedies import Remedy
from tsrecon.settings.thresholds import Thresholds, is_over_one_percent
from tsrecon.stamps.text import SECOND_NS, spell_duration

_LONGEST_ROUTE_NS = SECOND_NS
"""No route takes longer, so a steady offset beyond this is a clock's."""
_LONGEST_TAIL_NS = 60 * SECOND_NS
"""A tick that is held up for longer was in an outage."""
_THIN = 0.05
"""A tail with a larger share of the events is the feed's usual way, and is not offered for acceptance."""
_HEADROOM = 1.5
"""An allowance is for the days to come, which will not all be as good as this one."""
_EARLIEST = 0.02
"""A conflated feed's delay shows in the quotes that it held back least, at about this quantile."""


@dataclass(frozen=True)
class Acceptance:
    """Delays and allowances by vendor. The `pairs` are those that they would settle."""

    delays_ns: Mapping[str, int] = field(default_factory=dict)
    allowances: Mapping[str, str] = field(default_factory=dict)
    pairs: frozenset[tuple[str, str]] = frozenset()

    def remedy(self, vendors: Collection[str]) -> Remedy | None:
        delays = {vendor: spell_duration(ns) for vendor, ns in self.delays_ns.items() if vendor in vendors}
        allowed = {vendor: {"skew_breach": rate} for vendor, rate in self.allowances.items() if vendor in vendors}
        return {name: value for name, value in (("expected_delay", delays), ("allow", allowed)) if value} or None


def acceptance_of(skews: Sequence[PairSkew], thresholds: Thresholds) -> Acceptance:
    """The settings that would accept these pairs, in which nothing points to a clock."""
    added_ns = _steady_delays(skews)
    rates: dict[str, float] = {}
    settled = set()
    for skew in skews:
        a, b = skew.comparison.vendors
        moved = skew.expecting(skew.expected_ns + added_ns.get(b, 0) - added_ns.get(a, 0))
        rate = moved.breaches / moved.matched
        if rate <= _THIN and max(moved.worst_ns.values()) <= _LONGEST_TAIL_NS:
            settled.add((a, b))
            allowance = thresholds.allowance("skew_breach", moved.late_vendors)
            if rate and not (allowance and allowance.covers(moved.breaches, moved.matched)):
                rates |= {vendor: max(rates.get(vendor, 0), rate) for vendor in moved.late_vendors}
    return Acceptance(
        delays_ns={vendor: thresholds.expected_delay_ns(vendor) + ns for vendor, ns in sorted(added_ns.items())},
        allowances={vendor: _round_rate(_HEADROOM * rate) for vendor, rate in sorted(rates.items())},
        pairs=frozenset(settled),
    )


def _steady_delays(skews: Sequence[PairSkew]) -> dict[str, int]:
    """For each vendor that breaches by being steadily later, what to add to its expected delay."""
    later_ns: dict[str, dict[str, int]] = {}
    late = set()
    for skew in (each.against(reference) for each in skews for reference in each.comparison.vendors):
        is_held = skew.held_back_ns[skew.vendor] > 0, skew.held_back_ns[skew.reference] > 0
        share = {(True, False): _EARLIEST, (False, True): 1 - _EARLIEST}.get(is_held, 0.5)
        if abs(off_ns := skew.quantile_ns(share) - skew.expected_ns) <= _LONGEST_ROUTE_NS:
            later_ns.setdefault(skew.vendor, {})[skew.reference] = off_ns
            if is_over_one_percent(skew.breaches, skew.matched) and off_ns > skew.threshold_ns / 2:
                late.add(skew.vendor)
    # Delays are rounded to the power of ten that is at most a tenth of the tightest threshold.
    tenth_ns = min((skew.threshold_ns for skew in skews), default=0) // 10
    unit_ns = 10 ** (len(str(tenth_ns)) - 1)
    added_ns: dict[str, int] = {}
    for vendor in sorted(late, key=lambda vendor: max(later_ns[vendor].values())):
        known = {other: ns for other, ns in later_ns[vendor].items() if other in added_ns or other not in late}
        if levels_ns := [ns + added_ns.get(other, 0) for other, ns in known.items()]:
            added_ns[vendor] = max(round((min(levels_ns) + max(levels_ns)) / 2 / unit_ns), 0) * unit_ns
    return {vendor: ns for vendor, ns in added_ns.items() if ns}


def _round_rate(rate: float) -> str:
    """A rate rounded up to the next of 0.01%, 0.02%, 0.05%, 0.1% and so on."""
    percents = (Decimal(digit).scaleb(power) for power in count(-2) for digit in (1, 2, 5))
    return f"{next(percent for percent in percents if percent >= 100 * rate):f}%"
