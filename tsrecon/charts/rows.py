"""Plots that give each vendor a row of its own over one shared x axis, so that none hides another."""

from collections.abc import Sequence
from dataclasses import dataclass

from tsrecon.charts.model import Axis, Series
from tsrecon.charts.palette import ALLOWED, FAULT

_MARGIN, _TALLEST = 0.06, 0.8
_MIN_SHARE = 0.07
"""The least height of a bar, so that one event among millions can still be seen."""


@dataclass(frozen=True, kw_only=True)
class RowBar:
    """A bar in a vendor's row. `share` is of the row's height, and `pick` is as in `Series.picks`."""

    left: float
    right: float
    share: float
    hover: str
    pick: tuple[int, int]


@dataclass(frozen=True)
class VendorRows:
    """The rows of a plot, with the first vendor's at the top."""

    vendors: Sequence[str]

    def floor(self, vendor: str) -> int:
        return len(self.vendors) - 1 - self.vendors.index(vendor)

    def axis(self, labels: Sequence[str] = ()) -> Axis:
        named = zip(self.vendors, labels or self.vendors, strict=True)
        ticks = {self.floor(vendor) + 0.5: label for vendor, label in named}
        return Axis("", ticks=ticks, range=(0, max(len(self.vendors), 1)), has_rows=True)

    def bars(self, vendor: str, bars: Sequence[RowBar], *, legend: str, colour: str) -> Series:
        """One vendor's bars. The series bears the vendor's name, so that a selection says whose it is."""
        low = self.floor(vendor) + _MARGIN
        return Series(
            name=vendor,
            legend=legend,
            kind="bars",
            x=[(bar.left + bar.right) / 2 for bar in bars],
            y=[low + _TALLEST * max(bar.share, _MIN_SHARE) for bar in bars],
            low=[low] * len(bars),
            widths=[bar.right - bar.left for bar in bars],
            colour=colour,
            hover=[bar.hover for bar in bars],
            marked=colour == FAULT,
            picks=[bar.pick for bar in bars],
        )

    def allowed(self, spans: Sequence[tuple[str, float, float]], legend: str) -> Series:
        """One band that shades, for each (vendor, from, to), that part of its row."""
        x: list[float] = []
        lows: list[float | None] = []
        for vendor, left, right in spans:
            x += [left, right, right]
            lows += [self.floor(vendor), self.floor(vendor), None]
        return Series(legend, "band", x, [None if low is None else low + 1 for low in lows], ALLOWED, low=lows)
