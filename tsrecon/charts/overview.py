"""The verdict in words, whom to call, and one row for each vendor."""

from collections.abc import Iterator

from tsrecon.charts.calls import notices, whom_to_call
from tsrecon.charts.model import Cell, Section, Table
from tsrecon.charts.precision import tiers_in_words
from tsrecon.charts.skew import vendor_skews
from tsrecon.charts.verdict import is_skipped, verdict_in_words
from tsrecon.checks.wording import listed
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import format_duration, format_share

POSITION = 0


def sections(report: TimestampReconciliationReport) -> Iterator[Section]:
    found = notices(report)
    points = [(listed(notice.vendors), point) for notice in found for point in notice.points]
    figures = [Table("What to tell each vendor", ["Vendor", "What to say"], points)] if points else []
    answer = f"{verdict_in_words(report)} {whom_to_call(found)}".strip()
    yield Section("overview", "Overview", answer, [*figures, vendor_table(report)])


def vendor_table(report: TimestampReconciliationReport) -> Table:
    skews = vendor_skews(report)

    def breaches(vendor: str) -> str:
        if is_skipped(report, "skew"):
            return "skipped"
        if skew := skews[vendor]:
            return format_share(skew.breaches, skew.matched)
        return "reference" if any(vendor in pair for pair in report.skew.pairs) else "not checked"

    def row(vendor: str) -> dict[str, Cell]:
        feed = report.feeds[vendor]
        return {
            "Vendor": vendor,
            "Time column": ", ".join(report.tape.clock_names(vendor)),
            "Delivers": tiers_in_words(feed.delivered_tiers),
            "Step": format_duration(feed.grid_ns) if feed.grid_ns else "not measured",
            "Ticks": feed.accepted,
            "Rejected": feed.rejected,
            "Excluded": feed.excluded,
            "Repeats": feed.repeats,
            "No key": feed.without_key,
            "Late": "skipped" if is_skipped(report, "order") else feed.out_of_order_count,
            "Skew breaches": breaches(vendor),
        }

    rows = list(map(row, report.vendors))

    return Table(
        "Vendors",
        list(rows[0]),
        [list(each.values()) for each in rows],
        "A rejected row could not be read; an excluded one was filtered out. A late tick is stamped earlier than one "
        "that arrived before it. A skew breach is an event that this vendor and the reference stamp further apart "
        "than the threshold.",
    )
