"""What do asset rules and data breaks leave on the clean tape? They never take a tick from the timestamp audit."""

from tsrecon.checks.clean_tape.outcome import check

__all__ = ["CODES", "check"]

CODES = {
    "tick_size": "Prices that are not a multiple of the symbol's tick size.",
    "min_trade_size": "Sizes below the symbol's minimum trade size.",
    "halted_ticks": "Ticks stamped during a halt.",
    "unreadable_amount": "Prices or sizes that are not plain numbers, and so could not be held against a rule.",
}
