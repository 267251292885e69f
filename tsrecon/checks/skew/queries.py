"""Questions about skew, for charts, exports and front ends."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from tsrecon import matching
from tsrecon.checks.skew import SKEW_LIMIT
from tsrecon.checks.skew.pair_skew import PairSkew, pair_skews
from tsrecon.engine.frozen import FrozenDict
from tsrecon.matching.listings import same_event
from tsrecon.matching.neighbours import AROUND, side_by_side
from tsrecon.settings import Settings
from tsrecon.stamps.text import counted
from tsrecon.tape.run import Run

if TYPE_CHECKING:
    import polars as pl

__all__ = ["SKEW_LIMIT", "PairSkew", "SkewQueries"]


class SkewQueries:
    def __init__(self, run: Run, settings: Settings) -> None:
        self._run, self._settings = run, settings

    @cached_property
    def pairs(self) -> Mapping[tuple[str, str], PairSkew]:
        """The pairs whose skew is measured, by `(a, b)` in order of name. The reference is `a`."""
        return FrozenDict(pair_skews(self._run, self._settings))

    def too_far_in_words(self) -> str:
        """Pairs see the same events, so their breaches are not added up: these are the worst pair's."""
        worst = max(self.pairs.values(), key=lambda skew: (skew.limited.breaches, skew.matched), default=None)
        if worst is None or not worst.limited.breaches:
            return "none too far apart in time"
        where = " in the worst pair" if sum(skew.limited.breaches > 0 for skew in self.pairs.values()) > 1 else ""
        return f"{worst.limited.breaches:,} of {counted(worst.matched, 'event')} too far apart in time{where}"

    def between(self, reference: str, vendor: str) -> PairSkew:
        return self.pairs[min(reference, vendor), max(reference, vendor)].against(reference)

    def around(self, ref_a: int, ref_b: int) -> "pl.DataFrame":
        """`PairSkew.side_by_side`, for a match that a listing gives."""
        return side_by_side(matching.matched_events(self._run), ref_a, ref_b, AROUND)

    def same_event(self, ref: int) -> list[int]:
        """Each vendor's tick of this tick's event. A tick that is matched with none stands alone."""
        if not self.pairs:
            return [ref]
        return same_event(matching.matched_events(self._run), self._run.once(matching.pairs).values(), ref)
