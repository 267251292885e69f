"""Colours that colour-blind readers can tell apart, on light and dark pages. None carries a meaning alone."""

from collections.abc import Sequence

# Okabe and Ito's set, then some of Paul Tol's. Vermilion is kept for faults, and orange, its neighbour, comes late.
_VENDOR_COLOURS = (
    "#0072B2",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#999933",
    "#AA4499",
    "#44AA99",
    "#7B6FD0",
    "#A6761D",
    "#6699CC",
    "#CC6677",
)
FAULT = "#D55E00"
SOUND = "#3C86C2"
ALLOWED = "#4DB58F"
EXPECTED = "#008A63"
NEUTRAL = "#8A8F98"
TIER_COLOURS = ("#C9B458", "#7FBF9B", "#3C93C2", "#5A55B5")


def vendor_colour(vendors: Sequence[str], vendor: str) -> str:
    """A vendor's one colour, given the run's vendors."""
    return _VENDOR_COLOURS[vendors.index(vendor) % len(_VENDOR_COLOURS)]
