"""A day's widest skew, from a saved run's figures. Durations are integer nanoseconds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tsrecon.stamps.text import format_duration
from tsrecon.store.runs import ListedRun


@dataclass(frozen=True)
class Widest:
    """The matched event on which two vendors' stamps lay farthest apart. `vendor` stamped `skew_ns` later."""

    vendor: str
    against: str
    skew_ns: int
    step_ns: int
    threshold_ns: int

    @property
    def size_ns(self) -> int:
        return abs(self.skew_ns)

    def in_words(self, other: str | None = None) -> str:
        side = "later" if self.skew_ns >= 0 else "earlier"
        return f"{format_duration(self.size_ns)} {side} than {other or self.against}"


def widest_of_run(run: ListedRun) -> Widest | None:
    """Told of the vendor that stamped later. None where no skew was measured."""
    return max(_sides(run), key=lambda each: each.skew_ns, default=None)


def widest_of_pairs(run: ListedRun, vendor: str) -> Widest | None:
    """Against any other vendor, whichever of the two is the cause."""
    return max((each for each in _sides(run) if each.vendor == vendor), key=lambda each: each.size_ns, default=None)


def widest_of_vendor(run: ListedRun, vendor: str, limit_ns: int | None = None) -> Widest | None:
    """Without the skews beyond the limit that are another's doing. The limit is by default each pair's threshold.

    A skew is the other's doing where more vendors keep within the limit of this one than of the other, unless the run
    itself laid a breach to this one. Of two vendors alone, it is both's.
    """
    sides = list(_sides(run))

    def is_beyond(side: Widest) -> bool:
        return side.size_ns > (side.threshold_ns if limit_ns is None else limit_ns)

    def agreeing_with(name: str) -> int:
        return sum(side.vendor == name and not is_beyond(side) for side in sides)

    own = [side for side in sides if side.vendor == vendor]
    if not any(each["code"] == "skew_breach" and vendor in each["vendors"] for each in run.outline["findings"]):
        own = [side for side in own if not is_beyond(side) or agreeing_with(vendor) <= agreeing_with(side.against)]
    return max(own, key=lambda side: side.size_ns, default=None)


def _sides(run: ListedRun) -> Iterator[Widest]:
    """Each pair twice, once from each of its vendors."""
    for pair in run.outline["pairs"]:
        if pair["max_ns"] is not None:
            skew_ns = max(pair["max_ns"], pair["min_ns"], key=abs)
            yield _side(pair, pair["b"], pair["a"], skew_ns)
            yield _side(pair, pair["a"], pair["b"], -skew_ns)


def _side(pair: Mapping[str, Any], vendor: str, against: str, skew_ns: int) -> Widest:
    return Widest(vendor, against, skew_ns, step_ns=pair["resolution_ns"] or 0, threshold_ns=pair["threshold_ns"] or 0)
