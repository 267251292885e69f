"""From a point on a chart to its ticks, and from a tick to every vendor's record of the same event."""

from collections.abc import Collection

from tsrecon.charts.model import Rows
from tsrecon.report import TimestampReconciliationReport
from tsrecon.report.tape_queries import SourceRow
from tsrecon.stamps.text import format_instant


def period_in_words(first_ns: int, last_ns: int) -> str:
    """A period that includes both instants. Its end is shown as the next instant, which is the rounder."""
    start, end = (format_instant(ns)[:-1].rstrip("0").rstrip(".").split("T") for ns in (first_ns, last_ns + 1))
    return f"from {' '.join(start)} to {end[1] if start[0] == end[0] else ' '.join(end)} UTC"


def ticks_between(report: TimestampReconciliationReport, names: Collection[str], first_ns: int, last_ns: int) -> Rows:
    """The ticks of the vendors among `names`, or of all vendors if there are none among them."""
    vendors = [vendor for vendor in report.vendors if vendor in names] or report.vendors
    whose = "Ticks" if len(vendors) == len(report.vendors) else f"Ticks of {', '.join(vendors)}"
    return Rows(f"{whose} {period_in_words(first_ns, last_ns)}", report.tape.between(vendors, first_ns, last_ns))


def event_records(report: TimestampReconciliationReport, ref: int) -> list[SourceRow]:
    """Each vendor's record of this tick's event. A tick that is matched with none stands alone."""
    return [report.tape.source_row(each) for each in report.skew.same_event(ref)]
