"""The one rule for whom a disagreement between two vendors is laid to.

It goes to the vendor that the others single out. Being earlier on a receive clock, or having more events, is no fault:
such a vendor is never blamed for it, unless something shows a fault in its clock. Names play no part.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from tsrecon.checks.outcome import Finding, Severity
from tsrecon.checks.skew.queries import PairSkew

_MUCH_LESS = 5
_MUCH_MORE = 20
"""A third vendor's own fault that is this many times the disputed one would drown it."""
_MOSTLY = 2 / 3
"""A vendor is the later of two if it is so in over this share of their breaches."""
_SHIFTS = {"clock_offset": "offset_ns", "clock_step": "step_ns", "clock_drift": "drift_ns"}
_VOTED_ON = ("skew_breach", "missing_events", "price_conflict", "size_conflict", "price_scale", "size_scale")

Names = frozenset[str]


@dataclass(frozen=True)
class Ruling:
    """`laid_to` is empty where the data cannot tell. `ahead` is a vendor that stands out only by being better."""

    laid_to: tuple[str, ...] = ()
    is_singled_out: bool = False
    ahead: str | None = None


@dataclass(frozen=True)
class _Vote:
    """The one of a pair that the third vendors single out, and whether most of them do."""

    odd: str | None
    is_majority: bool


def is_dispute(finding: Finding) -> bool:
    """Whether either vendor of a pair could be the cause. What is inconclusive may be the fault of neither."""
    return (
        (finding.is_disputed or finding.code in _VOTED_ON)
        and len(finding.vendors) == 2
        and finding.severity is not Severity.INCONCLUSIVE
    )


class Referee:
    """`findings` are the checks' own, pair by pair."""

    def __init__(self, findings: Sequence[Finding], skews: Mapping[tuple[str, str], PairSkew]) -> None:
        self._skews = {frozenset(names): skew for names, skew in skews.items()}
        self._vendors = {vendor for names in skews for vendor in names}
        self._about_clocks = [each for each in findings if each.code in (*_SHIFTS, "negative_latency")]
        self._rates = defaultdict[tuple[str, Names], float](float)
        self._lacked_shares = defaultdict[tuple[str, Names], float](float)
        for finding in filter(is_dispute, findings):
            names, share = frozenset(finding.vendors), finding.count / max(finding.total, 1)
            if finding.code == "missing_events":
                self._lacked_shares[finding.evidence["lacking"], names] += share
            else:
                self._rates[finding.code, names] += share

    def ruling(self, finding: Finding) -> Ruling:
        if finding.code == "missing_events":
            return self._on_missing(finding)
        vote = self._vote(finding, lambda names: self._rates[finding.code, names], adds_up=True)
        if finding.code == "skew_breach":
            return self._on_skew(finding, vote)
        return _singled_out(vote.odd)

    def _on_missing(self, finding: Finding) -> Ruling:
        """Does a third vendor lack these events too, or have them? What the fuller one lacks is another matter."""
        lacking = finding.evidence["lacking"]

        def gap(names: Names) -> float:
            (vendor,) = {lacking} if lacking in names else names - set(finding.vendors)
            return self._lacked_shares[vendor, names]

        return _sparing_the_better(self._vote(finding, gap), worse=lacking)

    def _on_skew(self, finding: Finding, by_rate: _Vote) -> Ruling:
        pair = frozenset(finding.vendors)
        skew = self._skews[pair]
        odd = by_rate.odd
        # Where jitter makes every pair breach, a median beyond the threshold can still stand out.
        if odd is None and skew.offset_ns > skew.threshold_ns:
            odd = self._vote(finding, lambda names: self._skews[names].offset_ns).odd
        wrong = {frozenset(each.vendors) for each in self._about_clocks if _could_explain(each, finding)}
        shown_wrong = [vendor for vendor in pair if {vendor} in wrong]
        if len(shown_wrong) == 1 and odd in (None, *shown_wrong):
            return Ruling(tuple(shown_wrong), is_singled_out=odd is not None)

        late = next((name for name, count in finding.evidence["late"].items() if count > _MOSTLY * finding.count), None)
        is_delivery = late and "receive" in skew.captures.values() and skew.captures[late] in ("receive", None)
        if late is None or not is_delivery or odd == late or odd in shown_wrong:
            return _singled_out(odd)
        if pair in wrong or set(skew.captures.values()) != {"receive"}:
            return Ruling(ahead=odd)
        return _sparing_the_better(by_rate, worse=late)

    def _vote(self, finding: Finding, gap: Callable[[Names], float], *, adds_up: bool = False) -> _Vote:
        """A third vendor singles one out if it differs from it as the other does, and much less from the other.

        Where a gap `adds_up`, as a share of the events does, the third may have a fault of its own on other events.
        Vendors that share a fault single out the sound ones, so the larger number decides.
        """
        a, b = finding.vendors
        disputed, lead, voters = gap(frozenset((a, b))), 0, 0
        for third in self._vendors - {a, b}:
            with_a, with_b = frozenset((third, a)), frozenset((third, b))
            if with_a in self._skews and with_b in self._skews:
                voters += 1
                near, far = sorted((gap(with_a), gap(with_b)))
                is_third_sound = _MUCH_LESS * near < min(disputed, far) and 2 * far >= disputed
                is_sum = (
                    adds_up and near <= _MUCH_MORE * disputed and _MUCH_LESS * abs(far - near - disputed) < disputed
                )
                if is_third_sound or is_sum:
                    lead += 1 if far == gap(with_a) else -1
        return _Vote(odd=a if lead > 0 else b if lead < 0 else None, is_majority=2 * abs(lead) > voters)


def _singled_out(odd: str | None) -> Ruling:
    return Ruling((odd,), is_singled_out=True) if odd else Ruling()


def _sparing_the_better(vote: _Vote, *, worse: str) -> Ruling:
    """Where most vendors agree with one another, they are not at fault because one is better than they are."""
    if vote.is_majority and vote.odd != worse:
        return Ruling(ahead=vote.odd)
    return Ruling((worse,), is_singled_out=vote.odd == worse)


def _could_explain(about_clock: Finding, breach: Finding) -> bool:
    """Whether a clock is shown to be wrong by enough, and often enough, to have a part in these breaches."""
    threshold_ns = breach.evidence["threshold_ns"]
    if about_clock.code in _SHIFTS:
        return 2 * abs(about_clock.evidence[_SHIFTS[about_clock.code]]) >= threshold_ns
    is_often = 2 * about_clock.count / about_clock.total >= breach.count / breach.total
    is_early = any(
        2 * breach.evidence["late"].get(vendor, breach.count) < breach.count for vendor in about_clock.vendors
    )
    return is_often and is_early and -about_clock.evidence["min_ns"] > threshold_ns
