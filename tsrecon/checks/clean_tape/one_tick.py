"""Asset rules and data breaks for a caller with one tick at a time. They share the audit's arithmetic."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from tsrecon.checks.clean_tape.assets import VIOLATIONS, packed_limits, violations
from tsrecon.checks.clean_tape.breaks import KIND_CODES, reaches, split_factors
from tsrecon.checks.exact_amounts import Number, given_amount, scaled
from tsrecon.errors import TsreconError
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.parse.decimals import NO_NUMBER, parse_decimals
from tsrecon.feeds.sources.records import Tick
from tsrecon.settings.breaks import Break, parse_breaks
from tsrecon.settings.reference import asset_rule
from tsrecon.symbology.renames import Renames


class Validator:
    """One asset's rules. A limit that is None is not checked."""

    def __init__(self, tick_size: Number = None, min_trade_size: Number = None) -> None:
        self._limits = packed_limits(asset_rule("", tick_size, min_trade_size))

    def check_tick(self, price: Number | Tick, size: Number = None) -> tuple[str, ...]:
        """The rules that the tick breaks: `tick_size`, `min_trade_size`, both or none. A `Tick` gives both figures."""
        if isinstance(price, Tick):
            return self.check_tick(price.price, price.size)
        found = violations(_packed(price), _packed(size), *self._limits)
        return tuple(code for code, flag in VIOLATIONS.items() if found & flag)


def _packed(value: Number) -> int:
    if value is None:
        return NO_NUMBER
    packed = int(parse_decimals(Cells.of([str(given_amount(value))]))[0])
    if packed == NO_NUMBER:
        raise TsreconError(f"{value!r} is too large or too small to judge. Give it in another unit.")
    return packed


class Trade(NamedTuple):
    symbol: str
    timestamp_ns: int
    price: Decimal | None
    size: Decimal | None
    synthetic: bool = False


@dataclass(frozen=True)
class Applied:
    """What the breaks did to a tick. `ticks` go on the clean tape: none, or the tick and then any synthetic ones."""

    action: Literal["passed", "dropped", "rewritten", "joined"]
    ticks: tuple[Trade, ...]


class DataBreak:
    """Breaks, applied to one vendor's ticks in time order. It takes what `--breaks` takes."""

    def __init__(self, breaks: Any) -> None:
        self._breaks = parse_breaks(breaks)
        changes = (each for each in self._breaks if each.kind == "symbol_change")
        self._renames = Renames((each.subject, each.to, each.at_ns) for each in changes)
        self._forked: set[Break] = set()

    def apply(self, symbol: str, timestamp_ns: int, price: Number = None, size: Number = None) -> Applied:
        name = self._renames.latest(symbol, timestamp_ns)
        own = [each for each in self._breaks if self._renames.latest(each.subject or each.symbol or symbol) == name]
        met = [each for each in own if reaches(KIND_CODES[each.kind], each.at_ns, each.until_ns, timestamp_ns)]
        if any(each.kind == "halt" for each in met):
            return Applied("dropped", ())
        splits = [each for each in met if each.kind == "split"]
        factor = split_factors(splits)[-1]
        forks = [each for each in met if each.kind == "fork" and each not in self._forked]
        self._forked.update(forks)
        tick = Trade(name, timestamp_ns, _times(price, 1 / factor), _times(size, factor))
        children = [
            Trade(self._renames.latest(child), timestamp_ns, None, _times(size, ratio), synthetic=True)
            for fork in forks
            for child, ratio in fork.children
        ]
        return Applied("joined" if forks else "rewritten" if splits or name != symbol else "passed", (tick, *children))


def _times(value: Number, factor: Fraction) -> Decimal | None:
    return None if value is None else scaled(given_amount(value), factor)
