"""What splits, dividends, changes of symbol, forks and halts do to a tick."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from operator import mul

from tsrecon.engine.kernels import inlined
from tsrecon.settings.breaks import Break

SPLIT, HALT, FORK, DIVIDEND, SYMBOL_CHANGE = range(5)
KIND_CODES = {"split": SPLIT, "halt": HALT, "fork": FORK, "dividend": DIVIDEND, "symbol_change": SYMBOL_CHANGE}


@inlined
def reaches(kind: int, at_ns: int, until_ns: int, ns: int) -> bool:
    """Whether a split adjusts a tick, a halt drops it, or a fork could be emitted by it."""
    if kind == SPLIT:
        return ns < at_ns
    return ns >= at_ns and (kind == FORK or ns < until_ns)


def split_factors(splits: Sequence[Break]) -> list[Fraction]:
    """For one asset's splits in time order: the compound ratio for a tick that has none, one, two… still to come."""
    return list(accumulate((each.ratio for each in reversed(splits)), mul, initial=Fraction(1)))
