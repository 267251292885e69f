"""Does one vendor's skew have a shape that a clock would give it: an offset of a usual size, a step, or a drift?

A finding about a pair has the sign of its skew. One about a single vendor has the sign of that vendor minus the
others. A lasting change of route looks just like a step; stamps alone cannot separate the two.
"""

from typing import Any

from tsrecon import matching
from tsrecon.checks.clocks.between_vendors import clock_faults
from tsrecon.checks.clocks.faults import DRIFT, OFFSET, STEP
from tsrecon.checks.clocks.findings import parts_per_million
from tsrecon.checks.clocks.fit import Fit, fits
from tsrecon.checks.clocks.own_clocks import own_clock_findings
from tsrecon.checks.clocks.track import median
from tsrecon.checks.health.scorecard import latencies_if_any
from tsrecon.checks.outcome import Outcome
from tsrecon.settings import Settings
from tsrecon.stamps.text import format_instant
from tsrecon.tape.run import Run

CODES = {
    OFFSET: "Stamps that are off by a time zone, or by how far TAI or GPS time is ahead of UTC.",
    STEP: "Stamps that jump against the other feeds', and stay there.",
    DRIFT: "Stamps that gain or lose steadily against the other feeds'.",
    "latency_offset": "A file whose two clocks are a time zone apart, or as far as TAI or GPS time is from UTC.",
    "latency_step": "A file whose receive stamps jump against its event stamps, and stay there.",
}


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
            {"at": format_instant(fit.instant(each.event)), "step_ns": round(each.size_ns)} for each in fit.steps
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
