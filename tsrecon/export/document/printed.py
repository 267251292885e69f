"""What the PDF prints between its first page and the sign-off: a choice from the whole document.

It gives the skew charts, the league, a page for each vendor with a problem, and a line for every other section.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from tsrecon.charts.faults import fault_charts
from tsrecon.charts.model import Figure, Plot, Rows, Section, Table
from tsrecon.charts.overview import vendor_table
from tsrecon.charts.skew import against, references
from tsrecon.charts.verdict import RULE, kinds_in_words
from tsrecon.checks.outcome import Finding, Severity
from tsrecon.export.document import appendix, method
from tsrecon.report import TimestampReconciliationReport
from tsrecon.report.attribution import Attribution
from tsrecon.report.vendor_copy import seen_against

OWN_PAGE = "page"
"""The topic of a section that has a page to itself."""
_MAX_VENDOR_PAGES = 8
_CHARTS_OF_A_VENDOR = 2
_MAX_HISTOGRAMS = 2
_MAX_PAIRS = 15
_PRINTED_ELSEWHERE = ("overview", "skew", "league")
_DETAIL = "The workbook and the HTML report have their charts and tables, and the evidence pack every row."


def printed_sections(
    report: TimestampReconciliationReport,
    result: Mapping[str, Any],
    charts: Sequence[Section],
    versions: Mapping[str, str],
) -> list[Section]:
    """The PDF's sections, chosen from `charts`, which are all of the report's."""
    at_fault = [each for each in report.attribution if each.findings[0].severity is Severity.PROBLEM]
    pages = at_fault[:_MAX_VENDOR_PAGES]
    on_vendor_pages = [finding for each in pages for finding in each.findings]
    others = [finding for finding in report.findings if all(finding is not each for each in on_vendor_pages)]
    skew = list(_skew(report, [section for section in charts if section.topic == "skew"]))
    drawn = {figure.title for section in skew for figure in section.figures}
    return [
        *skew,
        *_league(report, [section for section in charts if section.topic == "league"]),
        *(_vendor_page(report, each, drawn) for each in pages),
        *([_other_findings(report, others, is_all=not pages)] if others else []),
        _other_checks(report, charts),
        appendix.record_in_brief(report, result),
        method.method_in_brief(versions),
    ]


def _skew(report: TimestampReconciliationReport, sections: Sequence[Section]) -> Iterator[Section]:
    first, *later = sections
    if not first.figures:
        yield first
        return
    shared_scale, pairs, *_ = first.figures
    assert isinstance(pairs, Table)
    if len(pairs.rows) > _MAX_PAIRS:
        breaches = pairs.columns.index("Breaches")
        rows = sorted(pairs.rows, key=lambda row: -int(row[breaches] or 0))[:_MAX_PAIRS]
        caption = f"These {len(rows)} of {len(pairs.rows):,} pairs breach most. {pairs.caption}"
        pairs = replace(pairs, rows=rows, caption=caption)
    yield replace(first, figures=[shared_scale, pairs, *against(report, references(report)[0], _MAX_HISTOGRAMS)])
    yield from (replace(section, figures=section.figures[:1]) for section in later[:1])


def _league(report: TimestampReconciliationReport, sections: Sequence[Section]) -> Iterator[Section]:
    """The table, and the first chart unless the histogram of the one pair has already shown the same."""
    for section in sections[:1]:
        table = [figure for figure in section.figures if isinstance(figure, Table)][:1]
        plot = [figure for figure in section.figures if isinstance(figure, Plot) and len(report.vendors) > 2][:1]
        yield replace(section, topic=OWN_PAGE if plot else section.topic, figures=[*table, *plot])


def _vendor_page(report: TimestampReconciliationReport, blamed: Attribution, drawn: Collection[str]) -> Section:
    """A page on what a vendor is blamed for. A chart whose title is among those `drawn` is left out."""
    faults = [(finding.code, seen_against(report, finding, blamed.vendor)) for finding in blamed.findings]
    charts = list(islice(fault_charts(report, blamed.vendor, faults), _CHARTS_OF_A_VENDOR))
    fresh = [chart for chart in charts if chart.title not in drawn]
    figures: list[Figure] = [appendix.findings_table(report, "What is laid to it", blamed.findings), *fresh]
    if len(fresh) < _CHARTS_OF_A_VENDOR and (rows := blamed.findings[0].rows):
        figures.append(Rows("The rows behind its gravest finding", rows()))
    earlier = " Its skew is charted on the earlier pages." * (len(fresh) < len(charts))
    return Section(OWN_PAGE, f"Vendor: {blamed.vendor}", f"{kinds_in_words(blamed.findings)}.{earlier}", figures)


def _other_findings(report: TimestampReconciliationReport, findings: Sequence[Finding], *, is_all: bool) -> Section:
    table = appendix.findings_table(report, "", findings)
    return Section("findings", "Findings" if is_all else "Other findings", RULE, [table])


def _other_checks(report: TimestampReconciliationReport, charts: Sequence[Section]) -> Section:
    leading: dict[str, Section] = {}
    for section in charts:
        if section.topic not in _PRINTED_ELSEWHERE:
            leading.setdefault(section.topic, section)
    lines = Table("", ("Subject", "Answer"), [(section.title, section.answer) for section in leading.values()])
    return Section("checks", "The other checks", _DETAIL, [lines, replace(vendor_table(report), title="")])
