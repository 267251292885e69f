"""Whose clocks did the run find wrong? Such a vendor wins no race, and gives the merged tape no stamp."""

from tsrecon.checks.clocks.between_vendors import clock_faults
from tsrecon.checks.clocks.findings import ClockOffset
from tsrecon.checks.health.scorecard import latencies_if_any
from tsrecon.checks.like_clocks import PASSED_ON, capture_of
from tsrecon.checks.skew.breaches import Breach
from tsrecon.checks.skew.judging import skew_findings
from tsrecon.settings import Settings
from tsrecon.tape.run import Run


def wrong_clocks(run: Run, settings: Settings) -> frozenset[str]:
    """The vendors whose audited clock has an offset, or explains a breach. Slow delivery is no fault of a clock."""
    clocks = {
        (vendor, fault.capture)
        for fault in run.once(clock_faults, latencies_if_any(run, settings))
        if isinstance(fault, ClockOffset)
        for vendor in fault.implicates
    }
    clocks |= {
        (vendor, breach.captures[vendor])
        for breach in skew_findings(run, settings)
        if isinstance(breach, Breach)
        for vendor in breach.found.laid_to
        if breach.cause or breach.captures[vendor] in PASSED_ON
    }
    return frozenset(vendor for vendor, capture in clocks if capture == capture_of(run.tape, vendor))
