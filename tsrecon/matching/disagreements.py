"""How many other vendors each tick disagrees with on its price or size."""

from collections.abc import Iterator, Sequence

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.workers import in_order
from tsrecon.matching.amounts import power_of_ten_in
from tsrecon.matching.events import Events, Partition, Widened
from tsrecon.matching.pairing import Pair
from tsrecon.matching.row_order import TickCounts
from tsrecon.tape.rows import Batch


def count_disagreements(events: Events, pairs: Sequence[Pair]) -> TickCounts:
    """A count for each tick. An empty value counts against its own tick alone, and one in another unit agrees."""
    off_symbols = {pair: _off_symbols(pair) for pair in pairs if pair.has_skew}
    disagreeing = [
        pair
        for pair, is_off in off_symbols.items()
        if is_off.any() or any(each.conflicts or any(each.empty) for each in pair.agreements.values())
    ]

    def of_partition(partition: Partition) -> Batch:
        widened = Widened(partition, amounts=len(events.scope.roles))
        refs = np.concatenate([refs for pair in disagreeing for refs in _in_conflict(pair, widened, off_symbols[pair])])
        return {"ref": refs.astype(np.int32), "count": np.ones(len(refs), np.uint8)}

    return TickCounts(events.tape, in_order(of_partition, events.partitions if disagreeing else ()), adds_up=True)


def _off_symbols(pair: Pair) -> Array:
    """A mask of the symbols whose amounts differ throughout, by a ratio that is no power of ten."""
    is_off = np.zeros(len(pair.events.tape.lanes.symbol.names), bool)
    for each in pair.agreements.values():
        is_off |= np.isin(each.ratios, [ratio for ratio in each.compared if power_of_ten_in(ratio) is None])
    return is_off


def _in_conflict(pair: Pair, widened: Widened, off_symbols: Array) -> Iterator[Array]:
    """For each of the two vendors, the references of its ticks in a partition that disagree with the other's."""
    matches = pair.join(widened).matches
    is_off = off_symbols.take(matches.symbols_a.take(matches.rows_a)) if off_symbols.any() else False
    for side, (code, rows) in enumerate(((pair.code_a, matches.rows_a), (pair.code_b, matches.rows_b))):
        flags = sum(each.flag | each.empty_flag(side) for each in pair.agreements.values())
        yield np.unique(widened.partition.refs_of(code)[rows[(matches.conflicts & flags != 0) | is_off]])
