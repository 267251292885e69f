"""Questions about what asset rules and data breaks did."""

from dataclasses import dataclass

from tsrecon.checks.clean_tape.flags import placed_breaks, tick_flags
from tsrecon.checks.clean_tape.totals import CleanTotals, totals_of
from tsrecon.settings import Settings
from tsrecon.settings.breaks import Break
from tsrecon.tape.run import Run

__all__ = ["BreakEffect", "CleanTapeQueries", "CleanTotals"]


@dataclass(frozen=True)
class BreakEffect:
    """A break, and how many `ticks` it changed, dropped or emitted. That is None if no feed has the symbol."""

    entry: Break
    symbol: str
    ticks: int | None


class CleanTapeQueries:
    def __init__(self, run: Run, settings: Settings) -> None:
        self._run, self._settings = run, settings

    def totals(self) -> CleanTotals:
        return totals_of(tick_flags(self._run, self._settings))

    def breaks(self) -> tuple[BreakEffect, ...]:
        """Every data break of the settings, under its asset's canonical symbol."""
        if not placed_breaks(self._run, self._settings):
            return ()
        flags = tick_flags(self._run, self._settings)
        return tuple(
            BreakEffect(entry=placed.entry, symbol=placed.symbol, ticks=None if placed.code is None else touched)
            for placed, touched in zip(flags.breaks, flags.touched, strict=True)
        )
