"""The document that is sent to one vendor. All its words come from the `VendorCopy`, or are fixed here."""

from collections.abc import Mapping

from tsrecon.charts.faults import fault_charts
from tsrecon.charts.model import Figure, Rows, Section, Table
from tsrecon.charts.verdict import CHECK_TITLES
from tsrecon.checks.outcome import Severity
from tsrecon.checks.wording import listed
from tsrecon.export.document import method
from tsrecon.export.document.front import QUESTIONS, TERMS, Check, Front, fitting
from tsrecon.export.document.text import legible, with_text
from tsrecon.export.document.whole import NOT_PRINTED, Document, cut_section
from tsrecon.export.signoff import SignOff
from tsrecon.report import TimestampReconciliationReport
from tsrecon.report.vendor_copy import VendorCopy
from tsrecon.report.verdict import LIMITS
from tsrecon.stamps.text import counted, format_duration, format_instant
from tsrecon.tape.rows import Listing

_ROW_LEGEND = (
    "A skew is this feed's stamp minus the other's. An event that this "
    "feed lacks is given to the second. The zip that goes with this report has every row."
)


def vendor_document(
    report: TimestampReconciliationReport, copy: VendorCopy, lists: Mapping[int, Listing], signoff: SignOff
) -> Document:
    """One vendor's document. `lists` has the rows behind its points, by their numbers."""
    charts = list(fault_charts(report, copy.vendor, [(each.code, each.other) for each in copy.points], "another feed"))
    shown = (
        [Section("charts", "What the stamps show", "Each chart shows one of the findings.", charts)] if charts else []
    )
    rows: list[Figure] = [Rows(f"Finding {number}", listing) for number, listing in lists.items()]
    findings = _findings(copy)
    record = [_files(copy), method.limits()]
    proof = [cut_section(Section("rows", "The rows", _ROW_LEGEND, rows), NOT_PRINTED)] if rows else []
    document = Document(
        front=_front(report, copy, signoff),
        charts=shown,
        record=[findings, *proof, *record],
        title="Timestamp report for one vendor",
    )
    return with_text(document, legible)


def _front(report: TimestampReconciliationReport, copy: VendorCopy, signoff: SignOff) -> Front:
    vendor, details = copy.vendor, _details(report, copy)
    scope = f"Covered: {counted(report.feeds[vendor].accepted, 'tick')} of {vendor}"
    if span := report.tape.span_ns(vendor):
        scope += f", from {format_instant(span[0])} to {format_instant(span[1])}"
    scope += ". Filters chose these from the files." if report.settings.part.filters() else "."
    main = fitting([(str(point.severity), point.message) for point in copy.points])
    more = f"The section “Findings” has {len(copy.points) - len(main):,} more." if copy.points[len(main) :] else ""
    return Front(
        subject=vendor,
        verdict=copy.verdict,
        headline=_headline(copy),
        scope=scope,
        checks=[
            Check(QUESTIONS[check], status.replace("_", " "), "" if status == "not_checked" else details[check])
            for check, status in copy.checks.items()
        ],
        findings=main,
        more=more if copy.points else "The checks that ran gave no findings for this feed.",
        status=signoff.standing_for_vendor,
        review=["This copy leaves out the other feeds, the settings and the review trail, and is no evidence pack."],
        terms=TERMS,
        limits=LIMITS,
        result_hash=signoff.result_hash,
    )


def _headline(copy: VendorCopy) -> str:
    if copy.verdict == "inconclusive":
        return "Neither a pass nor a fail: something that matters could not be checked, or laid to one side."
    problems = sum(point.severity is Severity.PROBLEM for point in copy.points)
    found = counted(problems, "problem") if problems else "No problem"
    unchecked = [CHECK_TITLES[check].lower() for check, status in copy.checks.items() if status == "not_checked"]
    caveat = f" Not checked: {listed(unchecked, len(unchecked))}." if unchecked else ""
    return f"{found} found in this feed, against the thresholds chosen for this run.{caveat}"


def _details(report: TimestampReconciliationReport, copy: VendorCopy) -> dict[str, str]:
    feed = report.feeds[copy.vendor]
    matched = max((skew.matched for pair, skew in report.skew.pairs.items() if copy.vendor in pair), default=0)
    lacked = max((each.count for each in report.coverage.lacked if each.lacks == copy.vendor), default=0)
    return {
        "rows": f"{feed.accepted:,} of {counted(feed.rows, 'row')} accepted",
        "order": f"{feed.out_of_order_count:,} of {counted(feed.accepted, 'tick')} late",
        "precision": f"Observed step: {format_duration(feed.grid_ns) if feed.grid_ns else 'not measured'}",
        "skew": f"{counted(matched, 'event')} matched with another feed's",
        "coverage": f"{counted(lacked, 'event')} lacking; {counted(feed.repeats, 'repeat')}",
    }


def _findings(copy: VendorCopy) -> Section:
    rows = [
        (number, point.severity.capitalize(), point.message, point.count, point.total, point.code)
        for number, point in enumerate(copy.points, 1)
    ]
    table = Table("All findings, gravest first", ("No.", "Kind", "Finding", "Affected", "Total", "Code"), rows)
    answer = f"{counted(len(rows), 'finding')} for {copy.vendor}."
    return Section("findings", "Findings", answer, [table] if rows else [])


def _files(copy: VendorCopy) -> Section:
    rows = [(name, sha256 or "not given") for name, sha256 in copy.own_rows.hashes.items()]
    answer = (
        "A file's hash is given only if all its rows are this feed's. One whose name may give another feed away goes "
        "by a number."
    )
    return Section("inputs", "Files", answer, [Table("Files as audited", ("File", "SHA-256"), rows)])
