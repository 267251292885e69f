"""Which ticks each vendor leaves out by a rule that the user has declared."""

import numpy as np

from tsrecon.engine.spool import SpooledArray
from tsrecon.settings.subset import RowRule, Subsets
from tsrecon.tape import Block, Tape
from tsrecon.tape.row_rules import RowTest


class OmittedTicks:
    """For each tick of a block, a bit for every vendor that is not expected to have it."""

    def __init__(self, tape: Tape, subsets: Subsets) -> None:
        tests = {
            tape.vendors.index(vendor): RowTest(tape, row_rules)
            for vendor, rules in subsets
            if vendor in tape.vendors and (row_rules := [rule for rule in rules if isinstance(rule, RowRule)])
        }
        self._masks: dict[Block, SpooledArray] = {}
        for block in tape.blocks if tests else ():
            mask, writers = np.zeros(len(block), np.int64), tape.inputs[block.input].vendors
            for code, test in tests.items():
                if writers != (tape.vendors[code],) and not any(map(test.unknown_column, writers)):
                    mask[~test.meets(block)] |= np.int64(1) << code
            self._masks[block] = tape.spool.put_narrow(mask)

    def __bool__(self) -> bool:
        return bool(self._masks)

    def __call__(self, block: Block) -> SpooledArray:
        return self._masks[block]
