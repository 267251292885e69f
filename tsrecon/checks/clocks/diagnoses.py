"""One diagnosis for each fault of a clock, however many pairs show it. A pair alone cannot tell which side moved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tsrecon.checks.blame import Ruling, rule
from tsrecon.checks.clocks.faults import DRIFT, OFFSET, STEP, Fault, faults_of
from tsrecon.checks.clocks.fit import Fit, PairFit
from tsrecon.checks.order.lateness import Lateness
from tsrecon.matching.listings import chosen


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
        """By the reference's stamps."""
        return self.fit.instant(event, self.reference)

    def runs_on_from(self, step: "Diagnosis") -> bool:
        """Whether this is a drift that starts at the step and lasts to the end."""
        if (self.fault.code, step.fault.code) != (DRIFT, STEP) or self.vendors != step.vendors:
            return False
        start = self.fault.events_in(step.fit, step.subject)[0]
        return self.fault.last == len(self.fit.track) - 1 and step.fault.starts_near(start)


def diagnose(fits: Sequence[PairFit], latencies: Mapping[str, Fit], disorder: Lateness) -> list[Diagnosis]:
    """`latencies` has each vendor's own two clocks, held against each other, and `disorder` its late ticks."""
    named: list[Diagnosis] = []
    undecided: list[Diagnosis] = []

    def is_known(fault: Fault) -> bool:
        return any(each.fault.is_repeated_by(fault, each.subject) for each in named)

    sightings = [(fault, fit) for fit in fits for fault in faults_of(fit)]
    for fault, fit in sorted(sightings, key=lambda each: -each[0].clarity):
        if not is_known(fault):
            own_file = [
                vendor
                for vendor in fault.vendors
                if _shows_in_latency(fault, fit, latencies.get(vendor)) or _is_set_back(fault, vendor, disorder)
            ]
            diagnosis = _diagnosis(fault, fit, fits, own_file)
            (named if diagnosis.ruling.laid_to else undecided).append(diagnosis)
    return named + [each for each in undecided if not is_known(each.fault)]


def _shows_in_latency(fault: Fault, fit: PairFit, own: Fit | None) -> bool:
    if own is None:
        return False
    is_event_clock = fit.comparison.captures[own.b] == "event"
    return fault.shows_in(replace(own, a=own.b, b=own.a) if is_event_clock else own, own.b)


def _is_set_back(fault: Fault, vendor: str, disorder: Lateness) -> bool:
    """Whether the vendor's own rows go back in time by as much: at the step, or for most of an offset's events."""
    if fault.code == DRIFT or (size_ns := fault.size_of(vendor)) > 0:
        return False
    # Ticks that are far later than that are behind some other stamp, such as a stray.
    batches = disorder.batches(int(-size_ns / 2), vendor)
    late = [chosen(batch, batch["late_ns"].astype(float) <= -2 * size_ns) for batch in batches]
    if fault.code == OFFSET:
        return 2 * sum(len(batch["ns"]) for batch in late) >= fault.clarity
    at_ns = fault.fit.instant(fault.first, vendor)
    return any((abs(batch["ns"].astype(float) - at_ns) <= -size_ns).any() for batch in late)


def _diagnosis(fault: Fault, fit: PairFit, fits: Sequence[PairFit], own_file: Sequence[str]) -> Diagnosis:
    shown_against: dict[str, list[str]] = {}
    for other in (each for each in fits if each is not fit):
        for vendor in fault.vendors:
            if fit.comparison.shares_clock(other.comparison, vendor) and fault.shows_in(other, vendor):
                shown_against.setdefault(other.b if vendor == other.a else other.a, []).append(vendor)
    testimony = {third: None if shown[1:] else shown[0] for third, shown in shown_against.items()}
    ruling = rule(own_file=own_file, testimony=testimony)
    witnesses = [third for third, odd in testimony.items() if odd is not None and odd == ruling.vendor]
    if witnesses:
        witnesses += [vendor for vendor in fault.vendors if vendor != ruling.vendor]
    return Diagnosis(fault, fit, ruling, tuple(sorted(witnesses)))
