"""How fine are each vendor's stamps really, and is that fine enough?

Padding, coarse timers and float damage all put stamps on a grid: a step and a phase, to within a float's error.

- `grid` tests stamps against one grid, and says how unlikely a fit is by chance.
- `own_step` finds the grid that all of a vendor's stamps lie on, and `wandering` a step whose phase does not hold.
- `polled` finds the lanes that lie on a grid only because they are sent on a schedule.
- `stretches` marks the ticks that lie on a coarser grid than the rest: in `streaks`, or interleaved in `crowds`.
- `delivered` searches for the tiers' and the floats' grids, and `shortfall` for any grid past a requirement.
"""

from tsrecon.checks.precision.outcome import check

__all__ = ["CODES", "check"]

CODES = {
    "precision_shortfall": "Ticks whose delivered precision is coarser than required.",
    "precision_unconfirmed": "A precision is required, and the stamps are too few or too alike to show it.",
    "padded_precision": "Stamps written with more digits than they use.",
    "float_damage": "Stamps that went through a 64-bit float, whose last digits are not a measurement.",
    "precision_change": "A feed whose delivered precision changes over time.",
}
