"""A report as a short text."""

import textwrap
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from tsrecon.checks.costs.queries import format_fraction
from tsrecon.checks.health.queries import VendorLatency
from tsrecon.checks.league.queries import ONE_CLOCK, Standing, ranking_doubts
from tsrecon.checks.outcome import Finding, Severity
from tsrecon.engine.plain_text import printable, table
from tsrecon.report.evidence_words import EVIDENCE_WORDS, matching_in_words
from tsrecon.report.verdict import LIMITS
from tsrecon.settings.remedies import as_flags
from tsrecon.stamps.text import counted, format_duration, format_share

if TYPE_CHECKING:
    from tsrecon.report.result import TimestampReconciliationReport

_WIDTH = 110
_MAX_FINDINGS = 20
_MAX_PAIRS = 28
_ACCEPTING = "All that stops a pass is how these feeds differ. If that is by design, add these options:"


def summary(report: "TimestampReconciliationReport") -> str:
    # What keeps the run from passing stands beside the verdict, so that it is read even where nothing else is.
    reasons = [finding for finding in report.findings if finding.severity is Severity.INCONCLUSIVE]
    others = [finding for finding in report.findings if finding.severity is not Severity.INCONCLUSIVE]
    checks = [(f"  {topic}", check.status.replace("_", " "), check.detail) for topic, check in report.checks.items()]
    parts = [f"Verdict: {report.verdict.upper()}\n{table(checks, 3)}"]
    if reasons:
        parts.append(_findings(reasons))
    parts += [textwrap.fill(f"Covered: {printable(report.covered)}", _WIDTH, break_on_hyphens=False), _feeds(report)]
    if report.skew_pairs_evaluated:
        parts += [_pairs(report), textwrap.fill(matching_in_words(list(report.skew.pairs.values())), _WIDTH)]
    if report.league.standings and "skew" not in report.settings.thresholds.skip:
        parts.append(_league(report))
    if any(feed.volume or feed.staleness for feed in report.feeds.values()):
        parts.append(_costs(report))
    if latencies := report.health.vendor_latencies():
        parts.append(_latencies(latencies))
    if others:
        parts.append(_findings(others))
    if report.acceptance:
        parts.append(f"{_ACCEPTING}\n  {printable(as_flags(report.acceptance))}")
    return "\n\n".join([*parts, textwrap.fill(LIMITS, _WIDTH)])


def _feeds(report: "TimestampReconciliationReport") -> str:
    rows = [["vendor", "clock", "delivered", "grid", "rows", "rejected", "excluded", "late", "repeats", "no key"]]
    for vendor, feed in report.feeds.items():
        clocks = report.tape.clock_names(vendor)
        tiers = "+".join(feed["delivered_tiers"]).lower() + ("" if feed["precision_confirmed"] else " (unconfirmed)")
        names = ("rows", "rejected", "excluded", "out_of_order_count", "repeats", "without_key")
        counts = (f"{feed[name]:,}" for name in names)
        rows.append([vendor, ", ".join(clocks), tiers, _duration(feed["grid_ns"]), *counts])
    return table(rows, 3)


def _pairs(report: "TimestampReconciliationReport") -> str:
    def row(a: str, b: str, pair: Mapping[str, Any]) -> list[str]:
        skews = (_duration(pair[name], signed=True) for name in ("min_ns", "p01_ns", "median_ns", "p99_ns", "max_ns"))
        return [
            f"{b} − {a}",
            "+".join(EVIDENCE_WORDS[kind] for kind in pair["matched_by"]),
            *(f"{pair[name]:,}" for name in ("matched", "breaches", "undecided")),
            *skews,
        ]

    rows = [row(a, b, pair) for (a, b), pair in report.pairs.items() if pair["breaches"] is not None]
    head = ["skew (+ is later)", "by", "matched", "breaches", "undecided", "lowest", "p1", "median", "p99", "highest"]
    return table([head, *rows[:_MAX_PAIRS]], 2) + _more(len(rows) - _MAX_PAIRS)


def _league(report: "TimestampReconciliationReport") -> str:
    def row(each: Standing) -> list[str]:
        behind = map(_duration, (each.behind_median_ns, each.behind_p99_ns, each.behind_p999_ns))
        shares = (format_share(count, each.events) for count in (each.first, each.tied))
        return [each.vendor, *shares, *behind, format_share(each.seen, each.all_events)]

    standings = report.league.standings
    title = f"league ({counted(standings[0].events, 'shared event')})"
    head = [title, "first", "tied", "behind: median", "p99", "p99.9", "of all events"]
    caveats = " ".join([*ranking_doubts(standings, report.all_findings), ONE_CLOCK])
    return f"{table([head, *map(row, standings)])}\n{textwrap.fill(caveats, _WIDTH)}"


def _costs(report: "TimestampReconciliationReport") -> str:
    feeds = report.feeds.values()
    columns = {"what it gives": list(report.feeds)}
    if any(feed.volume for feed in feeds):
        columns["volume"] = [f"{Decimal(feed.volume):,f}" if feed.volume else "-" for feed in feeds]
        columns["of the market's"] = [format_fraction(feed.volume_share) or "-" for feed in feeds]
    if any(feed.staleness for feed in feeds):
        behind = [feed.staleness or {} for feed in feeds]
        columns["time behind the freshest quote"] = [format_fraction(each.get("share")) or "-" for each in behind]
        columns["catches up: median"] = [_duration(each.get("median_ns")) for each in behind]
        columns["p99"] = [_duration(each.get("p99_ns")) for each in behind]
    return table([list(columns), *zip(*columns.values(), strict=True)])


def _latencies(latencies: Sequence[VendorLatency]) -> str:
    def row(each: VendorLatency) -> list[str]:
        durations = map(_duration, (each.min_ns, each.median_ns, each.p99_ns, each.p999_ns, each.max_ns))
        return [each.vendor, f"{each.ticks:,}", *durations]

    head = ["latency (receive − event)", "ticks", "lowest", "median", "p99", "p99.9", "highest"]
    return table([head, *map(row, latencies)])


def _findings(findings: Sequence[Finding]) -> str:
    indent = max(len(finding.severity) for finding in findings) + 2
    lines = [
        textwrap.fill(
            f"{printable(finding.message)} [{finding.code}]",
            _WIDTH,
            initial_indent=finding.severity.ljust(indent),
            subsequent_indent=" " * indent,
            break_on_hyphens=False,
        )
        for finding in findings[:_MAX_FINDINGS]
    ]
    return "\n".join(lines) + _more(len(findings) - _MAX_FINDINGS)


def _more(count: int) -> str:
    return f"\n… and {count:,} more, which the JSON and the reports list." if count > 0 else ""


def _duration(ns: int | None, signed: bool = False) -> str:
    return "not measured" if ns is None else format_duration(ns, signed=signed)
