"""The facts about a pair of vendors, which are settled before any symbol is matched."""

from dataclasses import dataclass
from typing import NamedTuple

from tsrecon.matching.alignment.costs import Prior
from tsrecon.matching.contents import HALF_UP


class Decimals(NamedTuple):
    """How one kind of amount is read: for each of its roles the decimals that are kept, and how others are dropped."""

    places: tuple[tuple[str, int], ...]
    rounding: int = HALF_UP


class Reading(NamedTuple):
    """Which parts of a tick are compared, and how. Without the venue's stamps, `stamp_step_ns` is 0.

    With `by_venue`, each venue's ticks are aligned by themselves, since vendors interleave venues as they please.
    """

    prices: Decimals
    sizes: Decimals
    stamp_step_ns: int
    by_venue: bool
    has_ids: bool


@dataclass(frozen=True, eq=False)
class PairPlan:
    """Vendors are given by their codes. With `needs_stamps`, only matches by the venue's stamp count."""

    fuller: int
    thinner: int
    reading: Reading
    prior: Prior
    needs_stamps: bool = False
