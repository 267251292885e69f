"""One diagnosis for each fault of a clock, however many pairs show it. A pair alone cannot tell which side moved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tsrecon.checks.blame import Ruling, assign_blame
from tsrecon.checks.clocks.faults import DRIFT, JUMP, OFFSET, Fault, faults_of
from tsrecon.checks.clocks.fit import Fit, PairFit
from tsrecon.checks.order.lateness import Lateness
from tsrecon.matching.listings import chosen

_ABOUT_AS_MUCH = 2
"""Late ticks are a fault's if they are late by its size, to within this factor."""


@dataclass(frozen=True)
class Diagnosis:
    """`fit` is the pair that shows the fault most clearly. `agreeing` are the vendors that single the odd one out."""

    fault: Fault
    fit: PairFit
    ruling: Ruling
    agreeing: tuple[str, ...] = ()

    @property
    def vendors(self) -> tuple[str, ...]:
        return self.ruling.laid_to or self.fault.vendors

    @property
    def subject(self) -> str:
        """The vendor whose stamps are described."""
        return self.vendors[-1]

    @property
    def reference(self) -> str:
        return next(vendor for vendor in self.fault.vendors if vendor != self.subject)

    @property
    def size(self) -> float:
        return self.fault.size_of(self.subject)

    def instant(self, event: int) -> int:
        """An event's time by the reference's stamps."""
        return self.fit.instant(event, self.reference)

    def runs_on_from(self, jump: "Diagnosis") -> bool:
        """Whether this is a drift that starts at the jump and lasts to the end."""
        if (self.fault.code, jump.fault.code) != (DRIFT, JUMP) or self.vendors != jump.vendors:
            return False
        start = self.fault.events_in(jump.fit, jump.subject)[0]
        return self.fault.last == len(self.fit.track) - 1 and jump.fault.starts_near(start)


def diagnose(fits: Sequence[PairFit], latencies: Mapping[str, Fit], disorder: Lateness) -> list[Diagnosis]:
    """Each fault once, from its clearest sighting.

    `latencies` has the fit of each vendor's own two clocks, and `disorder` its late ticks.
    """
    blamed: list[Diagnosis] = []
    undecided: list[Diagnosis] = []

    def is_known(fault: Fault) -> bool:
        return any(each.fault.is_repeated_by(fault, each.subject) for each in blamed)

    sightings = [(fault, fit) for fit in fits for fault in faults_of(fit)]
    for fault, fit in sorted(sightings, key=lambda each: -each[0].clarity):
        if is_known(fault):
            continue
        own_file = [
            vendor
            for vendor in fault.vendors
            if _shows_in_latency(fault, fit, latencies.get(vendor)) or _is_set_back(fault, vendor, disorder)
        ]
        diagnosis = _diagnosis(fault, fit, fits, own_file)
        (blamed if diagnosis.ruling.laid_to else undecided).append(diagnosis)
    return blamed + [each for each in undecided if not is_known(each.fault)]


def _shows_in_latency(fault: Fault, fit: PairFit, own: Fit | None) -> bool:
    """Whether the vendor's latency moves as its skew does, or the other way where its event clock is compared."""
    if own is None:
        return False
    is_event_clock = fit.comparison.captures[own.b] == "event"
    return fault.shows_in(replace(own, a=own.b, b=own.a) if is_event_clock else own, own.b)


def _is_set_back(fault: Fault, vendor: str, disorder: Lateness) -> bool:
    """Whether the vendor's own rows go back in time by as much: at the jump, or for most of an offset's events."""
    if fault.code == DRIFT or (size_ns := fault.size_of(vendor)) > 0:
        return False
    # Ticks that are far later than that are behind some other stamp, such as a stray.
    batches = disorder.batches(int(-size_ns / _ABOUT_AS_MUCH), vendor)
    late = [chosen(batch, batch["late_ns"].astype(float) <= -_ABOUT_AS_MUCH * size_ns) for batch in batches]
    if fault.code == OFFSET:
        return sum(len(batch["ns"]) for batch in late) >= fault.clarity / 2
    at_ns = fault.fit.instant(fault.first, vendor)
    return any((abs(batch["ns"].astype(float) - at_ns) <= -size_ns).any() for batch in late)


def _diagnosis(fault: Fault, fit: PairFit, fits: Sequence[PairFit], own_file: Sequence[str]) -> Diagnosis:
    """Each third vendor votes against the one of the two that shows the fault against it, unless both do."""
    shown_against: dict[str, list[str]] = {}
    for other in (each for each in fits if each is not fit):
        for vendor in fault.vendors:
            if fit.comparison.shares_clock(other.comparison, vendor) and fault.shows_in(other, vendor):
                shown_against.setdefault(other.b if vendor == other.a else other.a, []).append(vendor)
    third_votes = {third: shown[0] if len(shown) == 1 else None for third, shown in shown_against.items()}
    ruling = assign_blame(own_file=own_file, third_votes=third_votes)
    agreeing = [third for third, odd in third_votes.items() if odd is not None and odd == ruling.vendor]
    if agreeing:
        agreeing += [vendor for vendor in fault.vendors if vendor != ruling.vendor]
    return Diagnosis(fault, fit, ruling, tuple(sorted(agreeing)))
