"""Judge each vendor's latency against the limit that its contract sets."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from tsrecon.checks.health.latency import Latencies, latency_listing
from tsrecon.checks.health.scorecard import health_of
from tsrecon.checks.limits import NO_LOWER_LIMIT_NS, Limited
from tsrecon.checks.outcome import Finding, Naming, Severity, past_one_percent
from tsrecon.checks.wording import so_many_of
from tsrecon.errors import SettingError
from tsrecon.messages import embed, setting
from tsrecon.settings import Settings
from tsrecon.stamps.text import format_duration
from tsrecon.tape.run import Run


class LatencyBreach(Finding):
    code = "latency_breach"
    topic = "health"

    vendor: str
    limit_ns: int
    p99_ns: int
    max_ns: int

    def wording(self, name: Naming) -> Iterator[str]:
        yield (
            f"{name(self.vendor)} has {so_many_of(self.count, self.total, 'tick')} received over "
            f"{format_duration(self.limit_ns)} after the event."
        )
        yield f"Its p99 is {format_duration(self.p99_ns)}, and its highest {format_duration(self.max_ns)}."

    def figures(self) -> Mapping[str, Any]:
        return {"limit_ns": self.limit_ns, "p99_ns": self.p99_ns, "max_ns": self.max_ns}


class CoarseLatency(Finding):
    code = "latency_unchecked"
    topic = "health"

    vendor: str
    step_ns: int

    def wording(self, name: Naming) -> Iterator[str]:
        yield (
            f"One of {name(self.vendor)}'s two clocks moves in steps of {format_duration(self.step_ns)}, so "
            f"{so_many_of(self.count, self.total, 'tick')} could lie on either side of the latency limit."
        )

    def advice(self) -> Iterator[str]:
        yield f"Ask for finer stamps, or give a wider {setting('max_latency')}."

    def figures(self) -> Mapping[str, Any]:
        return {"grid_ns": self.step_ns}


class NoLatency(Finding):
    code = "latency_unchecked"
    topic = "health"

    vendor: str
    reason: str

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.vendor)} has {so_many_of(self.count, self.total, 'tick')} with no latency to check."

    def advice(self) -> Iterator[str]:
        yield f"They cannot be held to {setting('max_latency')}. {embed(self.reason) or 'They have only one stamp.'}"


def latency_findings(run: Run, settings: Settings) -> Iterator[Finding]:
    tape, thresholds = run.tape, settings.thresholds
    if not thresholds.max_latency:
        return
    for named, _ in thresholds.max_latency:
        if not any(each.plan.clock_pair for each in (tape.inputs_of(named) if named else tape.inputs)):
            raise SettingError(
                f"{setting('max_latency')}: no file {f'of {named} ' * bool(named)}has both an event stamp and a "
                "receive stamp. Name the columns as exchange_time and receive_time, or state them in a "
                f"{setting('layout')}."
            )
    latencies = health_of(run, settings).latencies
    for vendor in tape.vendors:
        if (limit_ns := thresholds.max_latency_ns(vendor)) is None:
            continue
        measured = latencies.by_vendor[vendor].count if vendor in latencies.by_vendor else 0
        if measured:
            yield from _judged(run, settings, latencies, vendor, limit_ns)
        if measured < tape.ticks_of(vendor):
            yield _unmeasured(run, latencies, vendor, measured)


def _judged(run: Run, settings: Settings, latencies: Latencies, vendor: str, limit_ns: int) -> Iterator[Finding]:
    ranked, steps_ns = latencies.by_vendor[vendor], latencies.clock_steps_ns(vendor)
    allowed_ns = NO_LOWER_LIMIT_NS, limit_ns
    limited = Limited.of(ranked, allowed_ns, limit_ns=limit_ns, steps_ns=steps_ns, may_be_rounded=False)
    common: dict[str, Any] = {"vendors": (vendor,), "vendor": vendor, "total": ranked.count}
    if count := limited.breaches:
        yield LatencyBreach(
            severity=Severity.PROBLEM,
            count=count,
            rows=partial(latency_listing, run.tape, vendor, count, lambda it: it["latency_ns"] > limited.excused_ns[1]),
            limit_ns=limit_ns,
            p99_ns=ranked.quantile(0.99) or 0,
            max_ns=ranked.nth(ranked.count),
            **common,
        )
    if doubt := limited.doubt(settings.thresholds.allowance(LatencyBreach.code, [vendor])):
        yield CoarseLatency(severity=doubt, count=limited.undecided, step_ns=limited.step_ns, **common)


def _reasons(run: Run, latencies: Latencies, vendor: str) -> list[str]:
    """Why ticks lack a latency, other than that their kind of message has no event stamp."""
    inputs, unread = run.tape.inputs_of(vendor), latencies.clocks
    names = {", ".join(each.vendors) for each in inputs}
    lacking = (f"{each.plan.name} has only one clock." for each in inputs if not each.plan.clock_pair)
    return [*lacking, *(each.reason for each in unread if each.reason and each.vendor in names)]


def _unmeasured(run: Run, latencies: Latencies, vendor: str, measured: int) -> Finding:
    total, reasons = run.tape.ticks_of(vendor), _reasons(run, latencies, vendor)
    is_usual = measured and not reasons
    return NoLatency(
        severity=Severity.NOTE if is_usual else past_one_percent(total - measured, total, Severity.INCONCLUSIVE),
        vendors=(vendor,),
        count=total - measured,
        total=total,
        vendor=vendor,
        reason=reasons[0] if reasons else "",
    )
