"""The findings, each a headline with a small chart, which opens to the detail and the proof."""

from base64 import b64encode
from collections.abc import Callable
from functools import partial
from html import escape
from itertools import islice

import streamlit as st

from tsrecon.charts.faults import finding_charts, small_chart
from tsrecon.charts.model import HeatMap, Plot, Rows
from tsrecon.charts.verdict import RULE
from tsrecon.checks.outcome import MINOR_NOTES, Finding, Severity
from tsrecon.export.reports import report_bytes
from tsrecon.export.svg.thumbnail import thumbnail_svg
from tsrecon.report import TimestampReconciliationReport
from tsrecon.ui import state
from tsrecon.ui.controls import page_start
from tsrecon.ui.download_button import download_button
from tsrecon.ui.downloads import vendor_stem
from tsrecon.ui.draw import draw
from tsrecon.ui.menu import TITLES
from tsrecon.ui.overview.links import page_of, select_views
from tsrecon.ui.remedies import draw_applied_remedy, promise_in_words, remedy_button, suggestions
from tsrecon.ui.rows import draw_rows
from tsrecon.ui.text import escape_markdown, for_this_page, heading, note, plain
from tsrecon.ui.wording import PAGES

_PAGE_FINDINGS, _MAX_RELATED, _MAX_PROOFS = 8, 20, 4
_PROOF = "A zip to send to this vendor: what to say, a report, and its own rows by line. It names no other vendor."


def draw_findings(report: TimestampReconciliationReport) -> None:
    heading("Findings", help=f"Worst first. {RULE}")
    note("" if report.findings else "There are none.")
    listed = st.container(gap="xsmall")
    start = page_start(len(report.findings), _PAGE_FINDINGS, "findings")
    for position in range(len(report.findings))[start : start + _PAGE_FINDINGS]:
        with listed:
            draw_finding(position)


def draw_findings_of(
    report: TimestampReconciliationReport, is_wanted: Callable[[Finding], bool], *, is_open: bool = False
) -> None:
    """Draw the first few wanted findings, for a page other than the Overview."""
    wanted = [position for position, finding in enumerate(report.all_findings) if is_wanted(finding)]
    draw_applied_remedy()
    for position in wanted[:_PAGE_FINDINGS]:
        draw_finding(position, is_open=is_open)
    note(f"The Overview has {len(wanted) - _PAGE_FINDINGS:,} more." if wanted[_PAGE_FINDINGS:] else "")


def draw_finding(position: int, *, is_open: bool = False) -> None:
    """Draw the finding at this position in `report.all_findings`.

    A closed one is a single block, since each block on a page slows every move of a threshold.
    """
    report = state.require_report()
    finding, key = report.all_findings[position], _key(report, position)
    # Its detail says what to do, without which an inconclusive verdict is of no use.
    is_what_is_lacking = position == 0 and finding.severity is Severity.INCONCLUSIVE
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"finding-{position}"):
        st.html(state.remember(_headline_html, position))
        if finding.remedy:
            remedy_button(finding.remedy, key)
        if is_open or st.toggle("Details", is_what_is_lacking, key=f"{key} open"):
            with st.container():
                _draw_detail(report, position, key)


def _key(report: TimestampReconciliationReport, position: int) -> str:
    """A key that does not change with the finding's position, so that it stays open when the list is reordered."""
    subjects = [(each.code, each.laid_to or each.vendors) for each in report.all_findings[: position + 1]]
    code, vendors = subjects[-1]
    return f"finding {code} {' '.join(vendors)} {subjects.count(subjects[-1])}"


def _headline_html(report: TimestampReconciliationReport, position: int) -> str:
    finding, picture = report.all_findings[position], ""
    if plot := small_chart(report, finding):
        source = f"data:image/svg+xml;base64,{b64encode(thumbnail_svg(plot).encode(errors='replace')).decode()}"
        picture = f'<div role="img" aria-label="{escape(plot.title)}" style="background-image: url({source})"></div>'
    return (
        f'<div class="ts-finding"><span class="ts-badge ts-{finding.severity}">{finding.severity.capitalize()}</span>'
        f'<div class="ts-thumbnail">{picture}</div><p>{escape(for_this_page(finding.headline))}</p></div>'
    )


def _draw_detail(report: TimestampReconciliationReport, position: int, key: str) -> None:
    finding, here = report.all_findings[position], st.session_state["page title"]
    plain(for_this_page(finding.detail))
    if finding.remedy:
        note(state.remember(_promise, position))
    with st.container(horizontal=True, vertical_alignment="center"):
        for nth, suggested in enumerate(suggestions(finding, report.settings)):
            remedy_button(suggested, f"{key} suggestion {nth}")
        _draw_proofs(report, finding, key)
        _draw_page_buttons(finding, key, here)
    if here == TITLES["overview"]:
        for chart in state.remember(_plainest_chart, position):
            draw(chart, key)
    if finding.rows:
        draw_rows(state.remember(_rows, position), key)
    if finding.related:
        first = len(report.findings) + sum(len(earlier.related) for earlier in report.findings[:position])
        for place in range(first, first + min(len(finding.related), _MAX_RELATED)):
            draw_finding(place)
        left = len(finding.related) - _MAX_RELATED
        note(f"The JSON has {left:,} more." if left > 0 else "")


def _draw_page_buttons(finding: Finding, key: str, here: str) -> None:
    """Draw buttons to the page that charts a finding, and to each page with a control that it names."""
    charted = page_of(finding.topic)
    named = {PAGES.get(each.name) for each in finding.message.settings}
    for page, title in TITLES.items():
        is_wanted = title in named or (page == charted and finding.code != MINOR_NOTES)
        if is_wanted and title != here and st.button(f"Open {title}", f"{key} {page}", icon=":material/arrow_forward:"):
            select_views(next(iter(finding.laid_to or finding.vendors), None), finding)
            st.switch_page(f"pages/{page}.py")


def _draw_proofs(report: TimestampReconciliationReport, finding: Finding, key: str) -> None:
    named = finding.laid_to or (finding.vendors if finding.is_disputed else ())
    vendors = [vendor for vendor in named if vendor in report.vendors]
    for vendor in vendors[:_MAX_PROOFS]:
        with st.container(width="content"):
            download_button(
                f"Download the proof for {escape_markdown(vendor)}",
                partial(report_bytes, report, ".zip", for_=vendor),
                f"proof-{vendor_stem(vendor)}.zip",
                "application/zip",
                key=f"{key} proof {vendor}",
                help=_PROOF,
            )


def _promise(report: TimestampReconciliationReport, position: int) -> str:
    return promise_in_words(report, report.all_findings[position].remedy or {})


def _plainest_chart(report: TimestampReconciliationReport, position: int) -> list[Plot | HeatMap]:
    return list(islice(finding_charts(report, report.all_findings[position]), 1))


def _rows(report: TimestampReconciliationReport, position: int) -> Rows:
    finding = report.all_findings[position]
    assert finding.rows is not None
    return Rows(f"{finding.code} {' '.join(finding.vendors)}", finding.rows())
