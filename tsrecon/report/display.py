"""How a report shows itself in a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

from tsrecon.checks.league.queries import ONE_CLOCK, Standing, ranking_doubts
from tsrecon.checks.outcome import Finding
from tsrecon.messages import Message
from tsrecon.report.verdict import LIMITS, CheckStatus
from tsrecon.stamps.text import format_duration, format_share

_MAX_FINDINGS = 20


def notebook_html(
    *,
    verdict: str,
    covered: str,
    checks: Mapping[str, CheckStatus],
    standings: Sequence[Standing],
    findings: Sequence[Finding],
) -> str:
    statuses = [(name, each.status.replace("_", " "), each.detail) for name, each in checks.items()]
    parts = [f"<h3>Verdict: {verdict}</h3>", _paragraph(covered), _table(("Check", "Status", "Covered"), statuses)]
    if findings:
        rows = [(each.severity, each.code, Message(each.message).in_keywords()) for each in findings[:_MAX_FINDINGS]]
        parts.append(_table(("Severity", "Code", "Finding"), rows))
    if len(findings) > _MAX_FINDINGS:
        parts.append(_paragraph(f"The report's findings hold {len(findings) - _MAX_FINDINGS:,} more."))
    if standings:
        head = ("Vendor", "First", "Behind, median", "Behind, p99", "Of all events")
        caveats = " ".join([*ranking_doubts(standings, findings), ONE_CLOCK])
        parts += [_table(head, map(_standing, standings)), _paragraph(caveats)]
    # These classes keep Jupyter from reading what lies between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}{_paragraph(LIMITS)}</div>'


def _standing(each: Standing) -> list[str]:
    behind = ("" if ns is None else format_duration(ns) for ns in (each.behind_median_ns, each.behind_p99_ns))
    return [each.vendor, format_share(each.first, each.events), *behind, format_share(each.seen, each.all_events)]


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells) + "</tr>"

    return f"<table>{line('th', head)}{''.join(line('td', row) for row in rows)}</table>"
