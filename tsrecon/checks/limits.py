"""Judge differences between two clocks' stamps against a limit, allowing for the step of each.

A stamp stands for the whole of its step. Skews and latencies are both judged here. Durations are in nanoseconds, and a
range includes both its ends.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tsrecon.checks.outcome import Severity, past_one_percent
from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import Ranked
from tsrecon.settings.thresholds import Allowance

Range = tuple[int, int]

NO_LOWER_LIMIT_NS = -(2**65)
_NEGLIGIBLE = 10
"""A step this many times finer than the limit leaves too little doubt to stop a pass."""
_MIN_STAMPS = 30
"""Fewer stamps do not show that they were truncated, so on a negligible step they are taken as written."""
_CHANCE = 0.01
"""How unlikely a narrow scatter must be under truncation, before truncation is ruled out."""
_MAX_TRIALS = 10
"""The fills of one order share an instant, so even many events count as only this many independent trials."""


def rounding_error_ns(differences: Ranked, step_ns: int, other_step_ns: int) -> int:
    """A bound on how far truncating one clock's stamps to their step can have moved a difference.

    Truncation scatters the differences over a whole step, unless both clocks are truncated alike. Differences that stay
    close together show that the events themselves came in steps, as samples or bars do, and that nothing was lost. The
    test is on the range of n uniform values, which is under a share s of the step with a chance of about n·s^(n-1).
    """
    if step_ns <= 1 or (other_step_ns == step_ns and (differences.quantile(0.5) or 0) % step_ns == 0):
        return step_ns
    trials = min(differences.count, _MAX_TRIALS)
    scatter = min((differences.nth(differences.count) - differences.nth(1)) / step_ns, 1)
    return 1 if trials * scatter ** (trials - 1) < _CHANCE else step_ns


def is_outside(differences: Array, range_ns: Range) -> Array:
    return ((differences < range_ns[0]) | (differences > range_ns[1])).astype(bool, copy=False)


@dataclass(frozen=True, eq=False)
class Limited:
    """Differences that should lie in `allowed_ns`, which the user's `limit_ns` sets.

    A true difference is less than `below_ns` under the one that is seen, and less than `above_ns` over it.
    """

    differences: Ranked
    allowed_ns: Range
    limit_ns: int
    below_ns: int
    above_ns: int

    @classmethod
    def of(
        cls, differences: Ranked, allowed_ns: Range, *, limit_ns: int, steps_ns: Sequence[int], may_be_rounded: bool
    ) -> "Limited":
        """From the steps of two clocks, where a difference is the second clock's stamp minus the first's.

        Truncating the first makes a difference look longer, and truncating the second shorter. Where stamps
        `may_be_rounded`, the coarser step can move it either way.
        """
        first_ns, second_ns = sorted(steps_ns, reverse=True) if may_be_rounded else steps_ns
        below_ns = rounding_error_ns(differences, first_ns, second_ns)
        above_ns = below_ns if may_be_rounded else rounding_error_ns(differences, second_ns, first_ns)
        return cls(differences, allowed_ns, limit_ns, below_ns, above_ns)

    @property
    def step_ns(self) -> int:
        return max(self.below_ns, self.above_ns)

    @property
    def is_too_coarse(self) -> bool:
        return self.step_ns > max(self.limit_ns, 1)

    @property
    def is_negligible(self) -> bool:
        return _NEGLIGIBLE * self.step_ns <= self.limit_ns

    @property
    def excused_ns(self) -> Range:
        """The range outside which a difference is surely a breach, wherever in its step each stamp was taken."""
        if self.differences.count < _MIN_STAMPS and self.is_negligible:
            return self.allowed_ns
        return self.allowed_ns[0] - self.above_ns + 1, self.allowed_ns[1] + self.below_ns - 1

    @property
    def cleared_ns(self) -> Range:
        """The range inside which a difference is surely no breach."""
        below_ns, above_ns = (step_ns if step_ns > 1 else 0 for step_ns in (self.below_ns, self.above_ns))
        return self.allowed_ns[0] + below_ns, self.allowed_ns[1] - above_ns

    @cached_property
    def breaches(self) -> int:
        return self._outside(self.excused_ns)

    @cached_property
    def read_as_over(self) -> int:
        """How many differences are over the limit if the stamps are taken as written."""
        return self._outside(self.allowed_ns)

    @cached_property
    def undecided(self) -> int:
        return self._outside(self.cleared_ns) - self.breaches

    def is_undecided(self, differences: Array) -> Array:
        return is_outside(differences, self.cleared_ns) & ~is_outside(differences, self.excused_ns)

    def doubt(self, allowance: Allowance | None) -> Severity | None:
        """The severity of the undecided differences, or None if they need no finding.

        `allowance` is that for breaches. A step within the limit would show a fair part of any breaches, so it hides
        nothing unless some differences read as over.
        """
        total = self.differences.count
        if self.is_too_coarse:
            return past_one_percent(self.undecided, total, Severity.INCONCLUSIVE) if self.undecided else None
        if self.breaches or not self.read_as_over:
            return None
        is_allowed = allowance is not None and allowance.covers(self.read_as_over, total)
        if is_allowed or self.is_negligible:
            return Severity.NOTE
        return past_one_percent(self.undecided, total, Severity.INCONCLUSIVE)

    def _outside(self, range_ns: Range) -> int:
        return self.differences.count - self.differences.between(*range_ns)
