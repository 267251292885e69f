"""What each pair's fit shows, in one form, so that other pairs can be asked about the same thing."""

from collections.abc import Iterator
from dataclasses import dataclass

from tsrecon.checks.clocks.causes import MIN_USUAL_NS, OffsetCause, usual_cause
from tsrecon.checks.clocks.fit import Fit
from tsrecon.settings.thresholds import is_over_one_percent

OFFSET, JUMP, DRIFT = "clock_offset", "clock_step", "clock_drift"
_SAME_DRIFT, _SAME_JUMP = 0.25, 0.35
"""Each pair sizes a fault on its own, so two sizes within this share of each other are one fault's."""
_PLACED_TO_ONE_IN, _PLACED_TO_EVENTS = 200, 10
"""Another pair places the same jump to within one in this many of the events, which is a bin, or else this many."""
_MIN_FOR_OFFSET = 3
"""One or two events can be a usual offset apart by chance."""
_OFFSET_QUANTILES = (0.5, 0.25, 0.75, 0.1, 0.9, 0.005, 0.995)
"""Where an offset is sought, so that one on a hundredth of the events is found."""


@dataclass(frozen=True)
class Fault:
    """One pair's sighting of a fault, from event `first` of the fit's track to event `last`.

    `size` has the sign of the pair's skew, and is in ns, or for a drift in ns a second. `clarity` ranks sightings of
    one fault in different pairs, and for an offset is the number of its events.
    """

    code: str
    fit: Fit
    first: int
    last: int
    size: float
    clarity: float
    cause: OffsetCause | None = None

    @property
    def vendors(self) -> tuple[str, str]:
        return self.fit.a, self.fit.b

    @property
    def tolerance(self) -> float:
        """How far another pair's figure may be from this one's and still be the same."""
        if self.code == OFFSET and self.cause:
            return 2 * self.cause.tolerance_ns
        return abs(self.size) * (_SAME_DRIFT if self.code == DRIFT else _SAME_JUMP)

    def size_of(self, vendor: str) -> float:
        """The size, with the sign of this vendor minus the other."""
        return self.size if vendor == self.fit.b else -self.size

    def starts_near(self, event: int) -> bool:
        return abs(event - self.first) <= max(len(self.fit.track) // _PLACED_TO_ONE_IN, _PLACED_TO_EVENTS)

    def events_in(self, other: Fit, vendor: str) -> tuple[int, int]:
        """Where this starts and ends in another pair's track, by the stamps of the vendor that the two pairs share."""
        first, last = (other.event_near(vendor, self.fit.instant(event, vendor)) for event in (self.first, self.last))
        return first, last

    def seen_in(self, other: Fit, vendor: str) -> float | None:
        """The same figure for the shared vendor minus a third one. None if their events do not cover it."""
        seen: float | None
        if self.code == OFFSET:
            return self._offset_seen_in(other, vendor)
        if self.code == JUMP:
            seen = other.shift_at(self.events_in(other, vendor)[0])
        else:
            seen = other.slope_over(*self.events_in(other, vendor))
        return seen if seen is None or vendor == other.b else -seen

    def shows_in(self, other: Fit, vendor: str) -> bool:
        """Whether the vendor's stamps have this fault against another clock too."""
        seen = self.seen_in(other, vendor)
        return seen is not None and abs(seen - self.size_of(vendor)) <= self.tolerance

    def _offset_seen_in(self, other: Fit, vendor: str) -> float:
        """The offset, if it holds for at least half as large a share of the other pair's events, and otherwise 0."""
        size_ns, reach_ns = int(self.size_of(vendor)) * (1 if vendor == other.b else -1), int(self.tolerance)
        share = other.skews.between(size_ns - reach_ns, size_ns + reach_ns) / other.skews.count
        own_share = self.clarity / self.fit.skews.count
        return self.size_of(vendor) if share >= own_share / 2 else 0.0

    def is_repeated_by(self, other: "Fault", vendor: str) -> bool:
        """Whether another sighting is this fault of this vendor, seen against someone else."""
        if other.code != self.code or vendor not in other.vendors:
            return False
        if abs(other.size_of(vendor) - self.size_of(vendor)) > self.tolerance:
            return False
        first, last = self.events_in(other.fit, vendor)
        if self.code == JUMP:
            return other.starts_near(first)
        return self.code == OFFSET or (first < other.last and other.first < last)


def faults_of(fit: Fit) -> Iterator[Fault]:
    """The offsets, jumps and drifts that one fit shows. A jump holds until the next one."""
    last = len(fit.track) - 1
    at_ns = min(fit.instant(last // 2, vendor) for vendor in (fit.a, fit.b))
    causes = [usual_cause(round(jump.size_ns), at_ns, fit.grid_ns) for jump in fit.jumps]
    yield from _offsets(fit, at_ns, jumped_by_ns={abs(cause.usual_ns) for cause in causes if cause})
    stops = [*(jump.event for jump in fit.jumps[1:]), last + 1]
    for jump, stop, cause in zip(fit.jumps, stops, causes, strict=False):
        yield Fault(JUMP, fit, jump.event, stop - 1, jump.size_ns, abs(jump.size_ns) / jump.jitter_ns, cause)
    for drift in fit.drifts:
        yield Fault(DRIFT, fit, drift.first, drift.last, drift.slope, abs(drift.slope) / drift.error)


def _offsets(fit: Fit, at_ns: int, jumped_by_ns: set[int]) -> Iterator[Fault]:
    """The usual offsets, such as a zone's, that hold for all the events or for a part, such as one symbol's."""
    skews = fit.skews
    if skews.beyond(MIN_USUAL_NS) < _MIN_FOR_OFFSET:
        return
    causes = (usual_cause(skews.quantile(share) or 0, at_ns, fit.grid_ns) for share in _OFFSET_QUANTILES)
    for cause in dict.fromkeys(filter(None, causes)):
        below, upto = skews.at_most([cause.bounds_ns[0] - 1, cause.bounds_ns[1]])
        explained = upto - below
        far = skews.above(MIN_USUAL_NS) if cause.usual_ns > 0 else skews.at_most([-MIN_USUAL_NS])[0]
        is_enough = explained >= _MIN_FOR_OFFSET and is_over_one_percent(explained, skews.count)
        # A backlog passes through every size as it clears, so few of its events are near any one.
        is_a_backlog = explained < far / 2
        is_reported_as_jump = abs(cause.usual_ns) in jumped_by_ns and explained < skews.count / 2
        if is_enough and not is_a_backlog and not is_reported_as_jump:
            median_ns = skews.nth(below + (explained + 1) // 2)
            yield Fault(OFFSET, fit, 0, len(fit.track) - 1, median_ns, explained, cause)
