"""How fine are each vendor's stamps really, and is that fine enough?"""

from tsrecon.checks.precision.outcome import check

__all__ = ["CODES", "check"]

CODES = {
    "precision_shortfall": "Ticks whose delivered precision is coarser than required.",
    "precision_unconfirmed": "A precision is required, and the stamps are too few or too alike to show it.",
    "padded_precision": "Stamps written with more digits than they use.",
    "float_damage": "Stamps that went through a 64-bit float, whose last digits are not a measurement.",
    "precision_change": "A feed whose delivered precision changes over time.",
}
