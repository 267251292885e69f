"""Hold differences between two clocks' stamps to a limit, where a stamp stands for the whole of its step.

Skews and latencies are both judged here. Durations are in nanoseconds, and a range includes both its ends.
"""

from dataclasses import dataclass
from functools import cached_property

from tsrecon.checks.outcome import Severity, past_one_percent
from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import Ranked
from tsrecon.settings.thresholds import Allowance

Range = tuple[int, int]

NO_LOWER_LIMIT_NS = -(2**65)
_NEGLIGIBLE = 10
"""Doubt over a step this many times finer than the limit is no bar to a pass."""
_LEAST_STAMPS = 30
"""Fewer do not show that they were cut, so on a negligible step they are taken as they are written."""
_CHANCE = 0.01
_MOST_DRAWS = 10
"""The fills of one order share an instant, so many events are no more than a few independent draws."""


def blur_ns(differences: Ranked, step_ns: int, other_step_ns: int) -> int:
    """How far cutting one clock's stamps to their step can have moved a difference: by less than this.

    Cutting scatters the differences over a whole step, unless both clocks are cut alike. So differences that keep close
    together show that the events themselves came in steps, as samples or bars do, and that nothing was cut off.
    """
    if step_ns <= 1 or (other_step_ns == step_ns and (differences.quantile(0.5) or 0) % step_ns == 0):
        return step_ns
    draws = min(differences.count, _MOST_DRAWS)
    scatter = min((differences.nth(differences.count) - differences.nth(1)) / step_ns, 1)
    return 1 if draws * scatter ** (draws - 1) < _CHANCE else step_ns


def is_outside(differences: Array, range_ns: Range) -> Array:
    return ((differences < range_ns[0]) | (differences > range_ns[1])).astype(bool, copy=False)


@dataclass(frozen=True, eq=False)
class Limited:
    """`differences` should lie in `allowed_ns`, which the user's `limit_ns` sets.

    A true difference is less than `below_ns` under the one that is seen, and less than `above_ns` over it.
    """

    differences: Ranked
    allowed_ns: Range
    limit_ns: int
    below_ns: int = 1
    above_ns: int = 1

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
        """Whatever lies outside this range is a breach, wherever in its step each stamp was taken."""
        if self.differences.count < _LEAST_STAMPS and self.is_negligible:
            return self.allowed_ns
        return self.allowed_ns[0] - self.above_ns + 1, self.allowed_ns[1] + self.below_ns - 1

    @property
    def cleared_ns(self) -> Range:
        """Whatever lies inside this range is none."""
        below_ns, above_ns = (step_ns if step_ns > 1 else 0 for step_ns in (self.below_ns, self.above_ns))
        return self.allowed_ns[0] + below_ns, self.allowed_ns[1] - above_ns

    @cached_property
    def breaches(self) -> int:
        return self._outside(self.excused_ns)

    @cached_property
    def read_as_over(self) -> int:
        """With the stamps taken as they are written."""
        return self._outside(self.allowed_ns)

    @cached_property
    def undecided(self) -> int:
        return self._outside(self.cleared_ns) - self.breaches

    def is_undecided(self, differences: Array) -> Array:
        return is_outside(differences, self.cleared_ns) & ~is_outside(differences, self.excused_ns)

    def doubt(self, allowance: Allowance | None) -> Severity | None:
        """How much the undecided ones matter, or None if they need no word. `allowance` is that for breaches.

        A step within the limit shows a fair part of any breaches, so it hides nothing unless some are read as over.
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
