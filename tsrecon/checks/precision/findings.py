"""The findings on stamps that are coarser than required, or than they are written."""

from collections.abc import Iterator, Mapping
from typing import Any

from tsrecon.checks.outcome import Finding, Naming
from tsrecon.checks.precision.places import Place
from tsrecon.messages import setting
from tsrecon.settings.remedies import Remedy
from tsrecon.settings.requirement import Requirement
from tsrecon.settings.thresholds import Thresholds
from tsrecon.stamps.text import counted, format_duration, format_instant, format_share

_NEGLIGIBLE = 100
"""A step this many times smaller than the tightest skew threshold cannot matter to it."""


class Unconfirmed(Finding):
    """`doubt` says why the stamps do not show that they meet the requirement."""

    code = "precision_unconfirmed"
    topic = "precision"

    vendor: str
    requirement: Requirement
    doubt: str

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.vendor)} does not show that it meets {self.requirement.in_words}: {self.doubt}."

    def advice(self) -> Iterator[str]:
        yield (
            "Audit a longer capture or another of its clocks, or leave the check out with "
            f"{setting('skip', 'precision')}."
        )

    def figures(self) -> Mapping[str, Any]:
        return {"required": str(self.requirement), "required_ns": self.requirement.step_ns}

    @property
    def remedy(self) -> Remedy | None:
        return self.allowing("100%")


class _Coarse(Finding):
    """Some of a vendor's ticks, at a `place`, move in steps of `step_ns`."""

    topic = "precision"

    vendor: str
    step_ns: int
    place: Place

    def figures(self) -> Mapping[str, Any]:
        return {"grid_ns": self.step_ns, **self.place.evidence}

    @property
    def so_many(self) -> str:
        is_all = 1 < self.count == self.total
        return f"all {self.total:,} ticks" if is_all else f"{self.count:,} of {counted(self.total, 'tick')}"

    def where(self, name: Naming) -> str:
        names_nothing = self.place.evidence.keys() <= {"from", "to"}
        return self.place.in_words if names_nothing else name(self.place.in_words, "")


class TooCoarse(_Coarse):
    code = "precision_shortfall"

    requirement: Requirement

    def wording(self, name: Naming) -> Iterator[str]:
        share = f" ({format_share(self.count, self.total)})" if self.count < self.total else ""
        yield (
            f"{name(self.vendor)}'s observed step of {format_duration(self.step_ns)} is coarser than "
            f"{self.requirement.in_words}, on {self.so_many}{share}{self.where(name)}."
        )

    def figures(self) -> Mapping[str, Any]:
        return {"grid_ns": self.step_ns, "required": str(self.requirement), "required_ns": self.requirement.step_ns}


class _IdleDigits(_Coarse):
    @property
    def is_blamed_as_note(self) -> bool:
        return True

    def is_negligible(self, thresholds: Thresholds) -> bool:
        required = thresholds.requirement(self.vendor)
        is_met = required is None or self.step_ns <= required.step_ns
        return is_met and _NEGLIGIBLE * self.step_ns <= thresholds.tightest_skew_ns


class FloatDamage(_IdleDigits):
    code = "float_damage"

    float_step_ns: int

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.vendor)}'s stamps went through a 64-bit float on {self.so_many}{self.where(name)}."
        yield (
            f"They move in steps of about {self.float_step_ns} ns, so their digits below the microsecond are not a "
            "measurement."
        )

    def minor_as(self, thresholds: Thresholds) -> str | None:
        return "digits lost in a float" if self.is_negligible(thresholds) else None


class Padding(_IdleDigits):
    code = "padded_precision"

    written: str
    delivered: str
    why: str

    def wording(self, name: Naming) -> Iterator[str]:
        yield (
            f"{name(self.vendor)} writes {self.written} but delivers {self.delivered} on {self.so_many}"
            f"{self.where(name)}: {self.why}."
        )

    def minor_as(self, thresholds: Thresholds) -> str | None:
        return "padded digits" if self.is_negligible(thresholds) else None


class PrecisionChange(_Coarse):
    code = "precision_change"

    at_ns: int
    delivered: str
    otherwise: str

    def wording(self, name: Naming) -> Iterator[str]:
        yield (
            f"{name(self.vendor)}'s precision changes at {format_instant(self.at_ns)}: it delivers {self.delivered}"
            f"{self.where(name)}, and otherwise {self.otherwise}."
        )

    def figures(self) -> Mapping[str, Any]:
        return {"at": format_instant(self.at_ns), **super().figures()}

    @property
    def is_addendum(self) -> bool:
        return True
