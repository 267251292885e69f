"""A day's widest skew, from a saved run's figures. Durations are integer nanoseconds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tsrecon.stamps.text import format_duration
from tsrecon.store.runs import ListedRun

Pair = Mapping[str, Any]


@dataclass(frozen=True)
class Widest:
    """The matched event on which two vendors' stamps lay farthest apart. `vendor` stamped `skew_ns` later."""

    vendor: str
    against: str
    skew_ns: int
    step_ns: int

    @property
    def size_ns(self) -> int:
        return abs(self.skew_ns)

    def in_words(self, other: str | None = None) -> str:
        side = "later" if self.skew_ns >= 0 else "earlier"
        return f"{format_duration(self.size_ns)} {side} than {other or self.against}"


def widest_of_run(run: ListedRun) -> Widest | None:
    """The run's widest skew, seen from the vendor that stamped later. None if no skew was measured."""
    if not (pair := max(_measured(run), key=_size_ns, default=None)):
        return None
    return _seen_from(pair, pair["b"] if _widest_ns(pair) >= 0 else pair["a"])


def widest_of_pairs(run: ListedRun, vendor: str) -> Widest | None:
    """A vendor's widest skew against any other, whichever of the two is the cause."""
    return _widest(_measured(run, vendor), vendor)


def widest_of_vendor(run: ListedRun, vendor: str, limit_ns: int | None = None) -> Widest | None:
    """A vendor's widest skew, without those beyond the limit that are another's doing.

    The limit is by default each pair's threshold. A skew is the other's doing where more vendors stay within the limit
    of this one than of the other, unless the run itself blamed this one. With only two vendors, it counts for both.
    """

    def is_within(pair: Pair) -> bool:
        return _size_ns(pair) <= (pair["threshold_ns"] if limit_ns is None else limit_ns)

    def agreeing_with(name: str) -> int:
        return sum(map(is_within, _measured(run, name)))

    own = _measured(run, vendor)
    if not any(each["code"] == "skew_breach" and vendor in each["vendors"] for each in run.outline["findings"]):
        own = [each for each in own if is_within(each) or agreeing_with(vendor) <= agreeing_with(_other(each, vendor))]
    return _widest(own, vendor)


def _measured(run: ListedRun, vendor: str | None = None) -> list[Pair]:
    pairs = run.outline["pairs"]
    return [pair for pair in pairs if vendor in (None, pair["a"], pair["b"]) and pair["max_ns"] is not None]


def _widest_ns(pair: Pair) -> int:
    """A pair's widest skew, as b's stamp minus a's."""
    return pair["max_ns"] if pair["max_ns"] >= -pair["min_ns"] else pair["min_ns"]


def _size_ns(pair: Pair) -> int:
    return max(pair["max_ns"], -pair["min_ns"])


def _other(pair: Pair, vendor: str) -> str:
    return pair["a"] if vendor == pair["b"] else pair["b"]


def _widest(pairs: Sequence[Pair], vendor: str) -> Widest | None:
    return _seen_from(max(pairs, key=_size_ns), vendor) if pairs else None


def _seen_from(pair: Pair, vendor: str) -> Widest:
    skew_ns = _widest_ns(pair) if vendor == pair["b"] else -_widest_ns(pair)
    return Widest(vendor, _other(pair, vendor), skew_ns, step_ns=pair["resolution_ns"] or 0)
