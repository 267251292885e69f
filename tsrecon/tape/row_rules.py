"""Which ticks meet the conditions of a `--subset` rule, each judged by its own row."""

from collections.abc import Sequence

import numpy as np

from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array
from tsrecon.feeds.column_names import AMOUNT_ROLES
from tsrecon.feeds.layouts.columns import find_column
from tsrecon.feeds.parse.comparisons import cells_meeting, decimals_meeting
from tsrecon.feeds.parse.decimals import NO_NUMBER, PLAIN_AMOUNTS, plain_number
from tsrecon.settings.part import COMPARISONS, Condition
from tsrecon.settings.subset import RowRule
from tsrecon.tape import Block, Input, Tape


class RowTest:
    """Conditions that all hold. An empty price or size cannot be judged, and so does not count against its row."""

    def __init__(self, tape: Tape, rules: Sequence[RowRule]) -> None:
        self._tape, self._rules = tape, rules
        lanes = tape.lanes
        self._lanes_meet = np.ones(len(lanes), bool)
        names = {"symbol": (lanes.symbol, lanes.raw_symbol), "venue": (lanes.venue, lanes.raw_venue)}
        for rule in filter(_is_about_lanes, rules):
            common, own = names[rule.column.lower()]
            is_named = _among(common, rule.values) | _among(own, rule.values)
            self._lanes_meet &= is_named == (rule.operator == "=")

    def unknown_column(self, vendor: str) -> str | None:
        """A column of the rules that some file of this vendor does not have."""
        inputs = [each for each in self._tape.inputs_of(vendor) if each.ticks]
        return next((rule.column for rule in self._rules for each in inputs if not self._has(each, rule)), None)

    def meets(self, block: Block) -> Array:
        """A mask of the block's ticks that the rules allow. Its vendor must have no `unknown_column`."""
        mask = np.ones(len(block), bool) if self._lanes_meet.all() else self._lanes_meet.take(block.lanes.read())
        for rule in self._rules:
            if not _is_about_lanes(rule):
                mask &= self._meets(block, rule)
        return mask

    def _has(self, input: Input, rule: RowRule) -> bool:
        role = rule.column.lower()
        if _is_about_lanes(rule):
            names = self._tape.lanes.symbol if role == "symbol" else self._tape.lanes.venue
            is_own = self._tape.lanes.input == self._tape.inputs.index(input)
            return not _among(names, [""])[is_own].all()
        return _column_of(input, rule) is not None

    def _meets(self, block: Block, rule: RowRule) -> Array:
        role = rule.column.lower()
        if role in AMOUNT_ROLES and role in block.amounts:
            return _amounts_meet(block.amounts[role].read(), rule)
        column = _column_of(self._tape.inputs[block.input], rule)
        assert column is not None
        (cells,) = block.cells([column])
        if rule.operator in ("=", "!="):
            return cells.is_in(rule.values) == (rule.operator == "=")
        return cells_meeting(cells, Condition(rule.column, rule.operator, *rule.values), PLAIN_AMOUNTS)


def _is_about_lanes(rule: RowRule) -> bool:
    return rule.column.lower() in ("symbol", "venue") and rule.operator in ("=", "!=")


def _column_of(input: Input, rule: RowRule) -> int | None:
    return input.plan.roles.get(rule.column.lower(), find_column(input.plan.table, rule.column))


def _among(names: Categorical, values: Sequence[str]) -> Array:
    return np.isin(names.codes, [names.code_of[value] for value in values if value in names.code_of])


def _amounts_meet(packed: Array, rule: RowRule) -> Array:
    """Amounts are equal as numbers, so `size=100` holds for `100.0`."""
    if rule.operator in COMPARISONS:
        return decimals_meeting(packed, Condition(rule.column, rule.operator, *rule.values)) | (packed == NO_NUMBER)
    is_among = np.zeros(len(packed), bool)
    for number in filter(None, map(plain_number, rule.values)):
        at_least, at_most = (decimals_meeting(packed, Condition(rule.column, each, number)) for each in (">=", "<="))
        is_among |= at_least & at_most
    return (is_among == (rule.operator == "=")) | (packed == NO_NUMBER)
