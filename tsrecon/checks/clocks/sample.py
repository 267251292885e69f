"""A pair's skew in groups: by time, symbol, venue or hour. Quantiles are nearest-rank, so each one occurred."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsrecon.checks.bins import Bins
from tsrecon.checks.clocks.fit import PairFit
from tsrecon.checks.clocks.timeline import Span, gather, gather_within
from tsrecon.engine.kernels import Array
from tsrecon.matching.listings import chosen
from tsrecon.stamps.text import HOUR_NS
from tsrecon.tape.rows import Batch

PERCENTS = (5, 25, 50, 75, 95)
_MARGIN_ONE_IN = 100
"""The fit saw only a sample, so its span is widened by one part in this many to take in the first and last events."""


@dataclass(frozen=True)
class SkewGroup:
    """`skews_ns` has a skew for each of `PERCENTS`. `a_first` and `b_first` count events, and leave out ties."""

    count: int
    skews_ns: Mapping[int, int]
    a_first: int
    b_first: int


@dataclass(frozen=True, eq=False)
class SkewSample:
    """A pair's matches in a `span`: all of them if `is_whole`, and otherwise an even sample. Skew is b minus a."""

    a: str
    b: str
    span: Span
    is_whole: bool
    _fit: PairFit
    _by_skew: Batch

    @classmethod
    def of(cls, fit: PairFit, span: Span | None, enough: int) -> "SkewSample":
        """A sample of about `enough` matches. With no span, it covers all but any with stray stamps."""
        column = fit.track.column
        if span is None:
            matches = gather(fit.pair, enough)
            is_whole, times = len(matches[column]) == fit.pair.matched, matches[column]
            first_ns, last_ns = fit.span
            reach_ns = (last_ns - first_ns) // _MARGIN_ONE_IN
            matches = chosen(matches, (times >= first_ns - reach_ns) & (times <= last_ns + reach_ns))
            span = int(matches[column].min()), int(matches[column].max())
        else:
            matches, is_whole = gather_within(fit.pair, column, span, enough)
        by_skew = chosen(matches, np.argsort(matches["skew_ns"]))
        return cls(a=fit.pair.a, b=fit.pair.b, span=span, is_whole=is_whole, _fit=fit, _by_skew=by_skew)

    def __len__(self) -> int:
        return len(self._times)

    @cached_property
    def overall(self) -> SkewGroup:
        return self._grouped(np.zeros(len(self), np.int8))[0]

    def by_time(self, bins: Bins) -> dict[int, SkewGroup]:
        """The skews by the index of their bin. Empty bins are left out."""
        return self._grouped(bins.index(self._times))

    def by_hour(self) -> dict[int, SkewGroup]:
        """The skews by the hour of the UTC day, all days together."""
        return self._grouped(self._times // HOUR_NS % 24)

    def by_symbol(self) -> dict[str, SkewGroup]:
        names = self._fit.pair.events.tape.lanes.symbol.names
        return {names[code]: group for code, group in self._grouped(self._by_skew["symbol"]).items()}

    def by_venue(self) -> dict[str, SkewGroup]:
        """The skews by the venues of the first vendor that names several. Empty if neither does."""
        tape = self._fit.pair.events.tape
        venues = tape.lanes.venue
        for vendor, refs in ((self.a, "ref_a"), (self.b, "ref_b")):
            if len(np.unique(venues.codes[tape.lanes_of(vendor)])) > 1:
                groups = self._grouped(venues.codes[tape.take("lanes", self._by_skew[refs])])
                return {venues.names[code]: group for code, group in groups.items()}
        return {}

    @property
    def _times(self) -> Array:
        return self._by_skew[self._fit.track.column]

    def _grouped(self, codes: Array) -> dict[int, SkewGroup]:
        skews, counts = self._by_skew["skew_ns"], np.bincount(codes)
        grouped = skews[np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable")]
        present = np.flatnonzero(counts)
        ranks = (counts.cumsum() - counts)[present, None] + (counts[present, None] * PERCENTS + 99) // 100 - 1
        firsts = (np.bincount(codes[side], minlength=len(counts))[present] for side in (skews > 0, skews < 0))
        columns = (column.tolist() for column in (present, counts[present], grouped[ranks], *firsts))
        return {
            code: SkewGroup(count, dict(zip(PERCENTS, quantiles, strict=True)), a_first, b_first)
            for code, count, quantiles, a_first, b_first in zip(*columns, strict=True)
        }
