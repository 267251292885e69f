"""The faults of a clock that a pair's skew shows. A fix is suggested, never applied.

Sizes are the subject's stamps minus the reference's, and instants are by the reference's stamps.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from tsrecon.checks.clocks.causes import OffsetCause
from tsrecon.checks.clocks.faults import DRIFT, JUMP, OFFSET
from tsrecon.checks.outcome import Finding, Naming
from tsrecon.checks.wording import listed, so_many_of
from tsrecon.messages import setting
from tsrecon.stamps.epochs import other_epoch
from tsrecon.stamps.text import HOUR_NS, SECOND_NS, format_duration, format_instant

SCALES = {"tai": "TAI", "gps": "GPS time"}
_NAMED_VENDORS = 4
_NEARLY_ALL = 0.9
"""An offset on less than this share of the events is worded with its count."""
_DELAYED_FEED_NS = HOUR_NS // 4
"""The usual delay of a delayed subscription."""
_SAME_MOMENT_NS = 2 * SECOND_NS
"""A jump between two events further apart than this is worded with both their times."""


def parts_per_million(slope: float) -> float:
    """A slope in ns a second as ppm, to three significant digits."""
    return float(f"{slope / 1000:.3g}")


def _rate(slope: float) -> str:
    hourly = format_duration(round(slope * 3600), signed=True)
    return f"{'−' if slope < 0 else '+'}{abs(parts_per_million(slope)):g} ppm ({hourly} an hour)"


def time_of_day(ns: int, *, with_day: bool) -> str:
    text = format_instant(ns)
    return f"{text[11:19]} UTC on {text[:10]}" if with_day else f"{text[11:19]} UTC"


class ClockFault(Finding):
    """A finding about `subject` alone where that is its one vendor, and otherwise about the pair.

    `capture` is the subject's clock. `spans_days` says that a time needs its date.
    """

    topic = "skew"

    subject: str
    reference: str
    capture: str | None
    agreeing: tuple[str, ...]
    spans_days: bool

    @property
    def shift_ns(self) -> int:
        """How far it has moved the stamps in all."""
        raise NotImplementedError

    def clause(self, name: Naming) -> str:
        """What happened to whose clock, in a few words, for a finding on what came of it."""
        raise NotImplementedError

    @property
    def is_blamed_as_note(self) -> bool:
        return True

    @property
    def merges_with_similar(self) -> bool:
        """One pair can show several faults of one code, and the other pairs were asked about each."""
        return False

    def figures(self) -> Mapping[str, Any]:
        return {"against": self.reference, "agreeing": list(self.agreeing)}

    def advice(self) -> Iterator[str]:
        if self.is_addendum:
            return
        if self.agreeing:
            yield f"{listed(self.agreeing, _NAMED_VENDORS)} agree."
        elif self.implicates:
            yield f"{self.subject}'s own file shows it too."
        else:
            yield "No third feed singles either out, so the data cannot tell which side moved."

    def _against(self, name: Naming) -> str:
        return "" if self.implicates else f" against {name(self.reference)}'s"

    def _time(self, ns: int) -> str:
        return time_of_day(ns, with_day=self.spans_days)


class ClockOffset(ClockFault):
    code = OFFSET

    offset_ns: int
    cause: OffsetCause

    @property
    def shift_ns(self) -> int:
        return self.offset_ns

    def clause(self, name: Naming) -> str:
        others = "the other feeds'" if self.agreeing else f"{name(self.reference)}'s"
        way = "later" if self.offset_ns > 0 else "earlier"
        return f"{name(self.subject)}'s stamps are {self.cause} {way} than {others}"

    def wording(self, name: Naming) -> Iterator[str]:
        is_partial = self.count < _NEARLY_ALL * self.total
        extent = f" on {so_many_of(self.count, self.total, 'event')}" if is_partial else ""
        yield f"{self.clause(name)}{extent}."
        if self.cause.name == "time_zone":
            yield "That is the size of a time zone difference."
            if abs(self.cause.usual_ns) <= _DELAYED_FEED_NS:
                yield "A delayed subscription looks the same."
        elif self.cause.name in SCALES:
            yield f"That is how far {SCALES[self.cause.name]} was ahead of UTC on that date."

    def advice(self) -> Iterator[str]:
        yield from super().advice()
        is_later = self.offset_ns > 0
        if self.cause.name == "epoch" and (epoch := other_epoch(abs(self.cause.usual_ns))):
            start, makes_late = epoch
            counting = self.subject if is_later == makes_late else self.reference
            yield (
                f"That is what a count from {start[:10]} looks like when it is read as one from 1970. If {counting} "
                f"counts so, give {setting('epoch', start, vendor=counting)}."
            )
        elif self.cause.name == "time_zone":
            whose = f"{self.subject}'s" if self.implicates else "each feed's"
            yield (
                f"Check which zone {whose} stamps are written in: state it with {setting('zone')} where the file gives "
                f"none, or with {setting('epoch')} for a wall-clock count, or ask the vendor for UTC."
            )
        else:
            ahead = self.subject if is_later else "the other vendors" if self.implicates else self.reference
            twice = (
                f", and {self.subject} whether it corrects for that twice" if self.implicates and not is_later else ""
            )
            yield f"Ask {ahead} whether the stamps are in {SCALES[self.cause.name]}{twice}."

    def figures(self) -> Mapping[str, Any]:
        usual_ns = abs(self.cause.usual_ns) * (1 if self.offset_ns > 0 else -1)
        return {"offset_ns": self.offset_ns, "cause": self.cause.name, "usual_ns": usual_ns, **super().figures()}


class ClockStep(ClockFault):
    """A jump between `before_ns` and `at_ns`. `slope_since` is that of any drift since, in ns a second."""

    code = JUMP

    step_ns: int
    before_ns: int
    at_ns: int
    cause: OffsetCause | None
    slope_since: float | None

    @property
    def shift_ns(self) -> int:
        return self.step_ns

    def clause(self, name: Naming) -> str:
        return self._stepped(name) + (" and then drifted" if self.slope_since is not None else "")

    def wording(self, name: Naming) -> Iterator[str]:
        since = "" if self.slope_since is None else f" and have drifted at {_rate(self.slope_since)} since"
        yield f"{self._stepped(name)}{since}."
        yield from step_cause_in_words(self.cause)

    def figures(self) -> Mapping[str, Any]:
        since = {} if self.slope_since is None else {"ppm_since": parts_per_million(self.slope_since)}
        times = {"at": format_instant(self.at_ns), "last_before": format_instant(self.before_ns)}
        return {**times, "step_ns": self.step_ns, **since, **super().figures()}

    def explains(self, other: Finding) -> bool:
        return self.slope_since is not None and isinstance(other, ClockDrift) and other.follows_a_step

    def _stepped(self, name: Naming) -> str:
        when = f"at {self._time(self.at_ns)}"
        if self.at_ns - self.before_ns > _SAME_MOMENT_NS:
            when = f"between {self._time(self.before_ns)} and {self._time(self.at_ns)}"
        step = format_duration(self.step_ns, signed=True)
        return f"{name(self.subject)}'s stamps stepped by {step}{self._against(name)} {when}"


def step_cause_in_words(cause: OffsetCause | None) -> Iterator[str]:
    if cause and cause.name == "time_zone":
        yield "That is the size of a change of time zone or of daylight saving time."
    elif cause and cause.name in SCALES:
        yield f"That is the size of a change between UTC and {SCALES[cause.name]}."


class ClockDrift(ClockFault):
    """`slope` is in ns a second."""

    code = DRIFT

    slope: float
    first_ns: int
    last_ns: int
    follows_a_step: bool

    @property
    def shift_ns(self) -> int:
        return round(self.slope * (self.last_ns - self.first_ns) / SECOND_NS)

    @property
    def is_addendum(self) -> bool:
        return self.follows_a_step

    def clause(self, name: Naming) -> str:
        total = format_duration(self.shift_ns, signed=True)
        return f"{name(self.subject)}'s stamps drifted by {total}{self._against(name)}"

    def wording(self, name: Naming) -> Iterator[str]:
        subject, total, end = name(self.subject), format_duration(self.shift_ns, signed=True), self._time(self.last_ns)
        if self.follows_a_step:
            yield f"On top of the step, {subject}'s drift{self._against(name)} had added {total} by {end}."
        else:
            yield (
                f"{subject}'s stamps drifted at {_rate(self.slope)}{self._against(name)} from "
                f"{self._time(self.first_ns)} to {end}, {total} in all."
            )

    def figures(self) -> Mapping[str, Any]:
        span = {"from": format_instant(self.first_ns), "to": format_instant(self.last_ns)}
        return {"ppm": parts_per_million(self.slope), "drift_ns": self.shift_ns, **span, **super().figures()}
