"""Is each source alive, complete and prompt?

Health is measured when it is asked for, or when an input has a second clock, a counter or a `source` column.
"""

from tsrecon.checks.health.findings import source_findings
from tsrecon.checks.health.latency_limit import latency_findings
from tsrecon.checks.health.scorecard import health_of
from tsrecon.checks.outcome import Outcome
from tsrecon.checks.subsets.designs import designs
from tsrecon.settings import Settings
from tsrecon.tape.run import Run

CODES = {
    "latency_breach": "Ticks received longer after their event than the limit.",
    "latency_unchecked": "Ticks that are held to a latency limit, but whose two stamps are lacking or too coarse.",
    "negative_latency": "Ticks received, by their stamps, before their event happened.",
    "sequence_gap": "Numbers missing from a counter that should rise by one.",
    "silence": "Pauses in a source's stamps that are longer than the usual one.",
}


def check(run: Run, settings: Settings) -> Outcome:
    findings = list(latency_findings(run, settings))
    plans = [each.plan for each in run.tape.inputs]
    is_offered = any(plan.clock_pair or plan.roles.keys() & {"sequence", "source"} for plan in plans)
    if not (is_offered or settings.market.health or settings.market.silence_ns is not None):
        return Outcome(figures={"health": None})
    health = health_of(run, settings)
    figures = {
        "sources": [each.to_dict() for each in health.table],
        "evicted": health.sources.evicted,
        "latency_clocks": [
            {name: text for name, text in vars(each).items() if text or name != "reason"}
            for each in health.latencies.clocks
        ],
    }
    partial_vendors = set(designs(run, settings))
    for slot in range(len(health.table)):
        findings += source_findings(health, slot, settings, partial_vendors)
    return Outcome(findings, {"health": figures})
