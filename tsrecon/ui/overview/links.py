"""From a cell of the grid or from a finding to the page, and the view on it, that shows why."""

from tsrecon.charts.coverage import side_of
from tsrecon.charts.faults import CHANGES_OF_A_CLOCK, cause_of
from tsrecon.checks.outcome import Finding
from tsrecon.ui import state
from tsrecon.ui.controls import look_at

_PAGES = {
    "league": "league",
    "skew": "skew",
    "order": "ordering",
    "precision": "precision",
    "coverage": "coverage",
    "basis": "basis",
    "health": "health",
    "causality": "health",
    "clean_tape": "clean_tape",
    "matching": "coverage",
    "symbols": "symbols",
}


def page_of(topic: str) -> str:
    """The page that shows a topic. A topic with no page of its own is about reading the files."""
    return _PAGES.get(topic, "feeds")


def select_views(vendor: str | None, finding: Finding | None) -> None:
    """Set each page's view to the one that shows this vendor or this finding."""
    code = finding.code if finding else ""
    look_at("ordering symbol", None)
    look_at("ordering view", "Causes and remedies" if code == "stray_stamp" else "Timeline")
    look_at("precision view", "Tiers" if code in ("", "precision_shortfall") else "Evidence by vendor")
    look_at("precision vendor", vendor)
    look_at("skew view", "By vendor")
    if finding:
        look_at("coverage side", side_of(finding))
        pairs = [pair for pair in state.require_report().skew.pairs if {*finding.seen_between} <= {*pair}]
        if finding.topic == "skew" and pairs:
            look_at("skew pair", pairs[0])
            look_at("skew view", "Over time" if (cause_of(finding) or code) in CHANGES_OF_A_CLOCK else "One pair")
