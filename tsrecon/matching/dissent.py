"""How many other vendors each tick disagrees with on its price or size."""

from collections.abc import Iterator, Sequence

import numpy as np

from tsrecon.matching.amounts import power_of_ten_in
from tsrecon.matching.pairing import Pair
from tsrecon.matching.row_order import TickCounts
from tsrecon.tape import Tape
from tsrecon.tape.rows import Batch


def count_dissent(tape: Tape, pairs: Sequence[Pair]) -> TickCounts:
    """A value that is empty counts against its own tick alone. One that is in another unit agrees."""
    return TickCounts(tape, (batch for pair in pairs if pair.has_skew for batch in _dissenting(pair)), adds_up=True)


def _dissenting(pair: Pair) -> Iterator[Batch]:
    agreements = pair.agreements.values()
    is_off = np.zeros(len(pair.events.tape.lanes.symbol.names), bool)
    for each in agreements:
        is_off |= np.isin(each.ratios, [ratio for ratio in each.compared if power_of_ten_in(ratio) is None])
    if not is_off.any() and not any(each.conflicts or any(each.empty) for each in agreements):
        return
    for batch in pair.matches():
        for side, column in enumerate(("ref_a", "ref_b")):
            flags = sum(each.flag | each.empty_flag(side) for each in agreements)
            refs = np.unique(batch[column][(batch["conflicts"] & flags != 0) | is_off[batch["symbol"]]])
            yield {"ref": refs.astype(np.int32), "count": np.ones(len(refs), np.uint8)}
