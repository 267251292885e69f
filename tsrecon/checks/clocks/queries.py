"""Questions about a pair's skew over time. A pair is `a < b` by name, and its skew is b's stamp minus a's."""

from collections.abc import Sequence
from dataclasses import dataclass

from tsrecon.checks.clocks.faults import DRIFT, JUMP, OFFSET
from tsrecon.checks.clocks.fit import fit_of
from tsrecon.checks.clocks.sample import SkewGroup, SkewSample
from tsrecon.checks.clocks.timeline import Span, listing_within
from tsrecon.tape.rows import Listing
from tsrecon.tape.run import Run

__all__ = ["CLOCK_CODES", "ClockQueries", "FittedSkew", "SkewGroup", "SkewSample", "Span"]

CLOCK_CODES = (OFFSET, JUMP, DRIFT)
"""The findings that a pair's skew over time shows."""


@dataclass(frozen=True)
class FittedSkew:
    """`timed_by` is the vendor whose stamps are the time axis. Too few events are not fitted.

    `steps` are (instant, size in ns). `segments` have points of (instant, fitted skew in ns), and skip busy spells.
    """

    timed_by: str
    is_fitted: bool
    has_drift: bool
    steps: Sequence[tuple[int, int]]
    segments: Sequence[Sequence[tuple[int, float]]]


class ClockQueries:
    def __init__(self, run: Run) -> None:
        self._run = run

    def fitted(self, a: str, b: str) -> FittedSkew:
        fit = fit_of(self._run, a, b)
        return FittedSkew(
            timed_by=fit.timed_by,
            is_fitted=fit.levels is not None,
            has_drift=bool(fit.drifts),
            steps=tuple((fit.instant(jump.event), round(jump.size_ns)) for jump in fit.jumps),
            segments=fit.segments(),
        )

    def sample(self, a: str, b: str, *, events: int, span: Span | None = None) -> SkewSample:
        """About `events` of the matched events, or all if they are fewer. A span is sampled afresh from them all."""
        return SkewSample.of(fit_of(self._run, a, b), span, events)

    def rows(self, a: str, b: str, span: Span) -> Listing:
        """Every matched event in a span, in order of time."""
        fit = fit_of(self._run, a, b)
        return fit.comparison.with_own_stamps(listing_within(fit.pair, fit.track.column, span))
