"""Lay each fault to the vendor that the others single out. A pair alone cannot tell which side moved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tsrecon.checks.clocks.faults import Fault
from tsrecon.checks.clocks.fit import Fit


@dataclass(frozen=True)
class Diagnosis:
    """`vendor` is the odd one out, against those in `agreeing`, or None where nothing singles one out."""

    fault: Fault
    vendor: str | None = None
    agreeing: tuple[str, ...] = ()

    @property
    def vendors(self) -> tuple[str, ...]:
        return (self.vendor,) if self.vendor else self.fault.vendors

    @property
    def subject(self) -> str:
        """The vendor whose stamps are described."""
        return self.vendor or self.fault.fit.pair.b

    @property
    def reference(self) -> str:
        """The other vendor of the pair that shows the fault most clearly."""
        return next(vendor for vendor in self.fault.vendors if vendor != self.subject)

    @property
    def size(self) -> float:
        return self.fault.size_of(self.subject)


def diagnose(faults: Iterable[Fault], fits: Sequence[Fit]) -> list[Diagnosis]:
    """One diagnosis for each fault, however many pairs show it."""
    named: list[Diagnosis] = []
    undecided: list[Fault] = []

    def is_known(fault: Fault) -> bool:
        return any(each.fault.is_repeated_by(fault, each.subject) for each in named)

    for fault in sorted(faults, key=lambda fault: -fault.clarity):
        if not is_known(fault):
            if diagnosis := _singled_out(fault, fits):
                named.append(diagnosis)
            else:
                undecided.append(fault)
    return named + [Diagnosis(fault) for fault in undecided if not is_known(fault)]


def _singled_out(fault: Fault, fits: Sequence[Fit]) -> Diagnosis | None:
    a, b = fault.vendors
    (against_a, lean_a), (against_b, lean_b) = _testimony(fault, a, fits), _testimony(fault, b, fits)
    vendor, agreeing = (a, [b, *against_a]) if lean_a > lean_b else (b, [a, *against_b])
    return Diagnosis(fault, vendor, tuple(sorted(agreeing))) if lean_a != lean_b and len(agreeing) > 1 else None


def _testimony(fault: Fault, vendor: str, fits: Sequence[Fit]) -> tuple[list[str], int]:
    """The third vendors against which this one shows the fault too, and their lead over those where it does not."""
    against, clearing = [], 0
    for other in fits:
        names = (other.pair.a, other.pair.b)
        if other is fault.fit or vendor not in names or (seen := fault.seen_in(other, vendor)) is None:
            continue
        if abs(seen - fault.size_of(vendor)) <= fault.tolerance:
            against += [name for name in names if name != vendor]
        elif abs(seen) <= fault.tolerance:
            clearing += 1
    return against, len(against) - clearing
