"""The findings and figures of the check of feed health."""

from tsrecon.checks.health.findings import source_findings
from tsrecon.checks.health.latency_limit import latency_findings
from tsrecon.checks.health.scorecard import health_of
from tsrecon.checks.outcome import Outcome
from tsrecon.checks.subsets.designs import designs
from tsrecon.settings import Settings
from tsrecon.tape.run import Run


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
