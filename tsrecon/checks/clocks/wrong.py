"""Whose clocks did the run find wrong? Such a vendor wins no race, and gives the merged tape no stamp."""

from tsrecon.checks import clocks
from tsrecon.settings import Settings
from tsrecon.tape.run import Run


def wrong_clocks(run: Run, settings: Settings) -> frozenset[str]:
    findings = clocks.check(run, settings).findings
    return frozenset(vendor for each in findings if each.code == "clock_offset" for vendor in each.implicates)
