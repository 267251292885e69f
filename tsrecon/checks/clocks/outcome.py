"""The findings and figures of the check of clocks."""

from typing import Any

from tsrecon import matching
from tsrecon.checks.clocks.between_vendors import clock_faults
from tsrecon.checks.clocks.findings import parts_per_million
from tsrecon.checks.clocks.fit import Fit, fits
from tsrecon.checks.clocks.own_clocks import own_clock_findings
from tsrecon.checks.clocks.track import median
from tsrecon.checks.health.scorecard import latencies_if_any
from tsrecon.checks.outcome import Outcome
from tsrecon.settings import Settings
from tsrecon.stamps.text import format_instant
from tsrecon.tape.run import Run


def check(run: Run, settings: Settings) -> Outcome:
    latencies = latencies_if_any(run, settings)
    own = own_clock_findings(run, latencies, settings.thresholds.max_skew_ns())
    return Outcome([*run.once(clock_faults, latencies), *own], pairs=run.once(_pair_figures))


def _pair_figures(run: Run) -> dict[tuple[str, str], dict[str, Any]]:
    return {names: {"clock": _figures(run.once(fits).get(names))} for names in run.once(matching.pairs)}


def _figures(fit: Fit | None) -> dict[str, Any] | None:
    if fit is None or fit.levels is None:
        return None
    return {
        "jitter_ns": round(median(fit.track.bins.jitter)),
        "steps": [
            {"at": format_instant(fit.instant(each.event)), "step_ns": round(each.size_ns)} for each in fit.jumps
        ],
        "drifts": [
            {
                "from": format_instant(fit.instant(each.first)),
                "to": format_instant(fit.instant(each.last)),
                "ppm": parts_per_million(each.slope),
            }
            for each in fit.drifts
        ],
    }
