"""What a vendor's files cover, for when one of them was left out: what lies beyond them is then no outage."""

import numpy as np

from tsrecon.checks.order.strays import strays
from tsrecon.checks.subsets.directions import Direction
from tsrecon.engine.kernels import Array
from tsrecon.settings.part import Part
from tsrecon.tape import Tape
from tsrecon.tape.run import Run

_ANY_SYMBOL = -1


def files_left_out(tape: Tape, part: Part, vendor: str) -> tuple[str, ...]:
    """The unread files that may be this vendor's.

    Those are the files skipped beside its own, and any in `--left-out` whose name does not give another vendor's.
    """

    def may_be_own(file: str) -> bool:
        named = [each for each in tape.vendors if each.casefold() in file.casefold()]
        return vendor in named or not named

    beside = (name for each in tape.inputs_of(vendor) for name in each.plan.left_out)
    return tuple(dict.fromkeys([*beside, *filter(may_be_own, part.left_out)]))


class FileSpans:
    """The periods of the files of the vendor that lacks events, on the other's clock."""

    def __init__(self, run: Run, direction: Direction) -> None:
        clean, lanes, own = run.once(strays), run.tape.lanes, run.tape.lanes_of(direction.lacks)
        self._has_symbol = np.bincount(lanes.symbol.codes[own], minlength=len(lanes.symbol.names)) > 0
        self._spans: list[tuple[int, int, int]] = []
        for position in np.unique(lanes.input[own]):
            in_file = own & (lanes.input == position)
            symbols = np.unique(lanes.symbol.codes[in_file])
            if span_ns := clean.span_ns(in_file):
                first_ns, last_ns = (ns + direction.skew_ns() for ns in span_ns)
                self._spans.append((int(symbols[0]) if len(symbols) == 1 else _ANY_SYMBOL, first_ns, last_ns))

    def cover(self, symbols: Array, ns: Array) -> Array:
        """A mask of the events that some file would have had."""
        order = np.argsort(ns)
        ordered_ns, is_covered = ns[order], np.zeros(len(ns), bool)
        for symbol, first_ns, last_ns in self._spans:
            rows = order[ordered_ns.searchsorted(first_ns) : ordered_ns.searchsorted(last_ns, "right")]
            is_covered[rows if symbol == _ANY_SYMBOL else rows[symbols[rows] == symbol]] = True
        return is_covered & self._has_symbol[symbols]
