"""How far apart vendors' stamps for one event are: by vendor, by pair, and the widest events."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import median_low

from tsrecon.charts.histogram import skew_histogram
from tsrecon.charts.matching import evidence_in_words, evidence_table
from tsrecon.charts.model import Cell, Figure, HeatMap, Plot, Rows, Section, Table
from tsrecon.charts.skew_scale import shared_scale
from tsrecon.checks.outcome import Severity
from tsrecon.checks.skew.queries import SKEW_LIMIT, PairSkew
from tsrecon.checks.wording import skew_in_words
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import counted, format_duration, format_share

POSITION = 10
TOPIC = "skew"
MEANING = (
    "Skew is the gap between two vendors' stamps for the same event. A breach is a skew beyond the "
    f"threshold. {SKEW_LIMIT}"
)
_MAX_PAIRS = 6
_WIDEST_SHOWN = 5
_QUANTILES = {"Lowest": 0, "1st percentile": 0.01, "Median": 0.5, "99th percentile": 0.99, "Highest": 1}


def sections(report: TimestampReconciliationReport) -> Iterator[Section]:
    pairs = report.skew.pairs
    figures: list[Figure] = [all_vendors(report), pair_table(report)] if pairs else []
    if any(skew.matched_by.keys() != {"key"} for skew in pairs.values()):
        figures.append(evidence_table(report))
    if len(pairs) > 1:
        figures.append(matrix(report))
    if len(pairs) > _MAX_PAIRS:
        figures += against(report, references(report)[0])
    else:
        figures += (histogram(report, a, b) for a, b in pairs)
    if breaching := [skew for skew in pairs.values() if skew.breaches]:
        figures.append(_widest_table(max(breaching, key=lambda skew: skew.breaches)))
    yield Section(TOPIC, "Skew", f"{answer(report)} {evidence_in_words(report)} {MEANING}", figures)


def furthest_pairs(report: TimestampReconciliationReport) -> list[tuple[str, str]]:
    """The measured pairs, the widest median first."""
    return sorted(report.skew.pairs, key=lambda names: -abs(report.skew.pairs[names].median_ns))


def references(report: TimestampReconciliationReport) -> list[str]:
    """The vendors that have a skew, the fairest point of view first. Against a faulty one, all would look wrong."""
    behind_ns: dict[str, list[int]] = {}
    for (a, b), skew in report.skew.pairs.items():
        behind_ns.setdefault(a, []).append(-skew.median_ns)
        behind_ns.setdefault(b, []).append(skew.median_ns)
    blamed = {vendor for finding in report.findings if finding.topic == TOPIC for vendor in finding.laid_to}
    incomplete = {vendor for vendor, _ in report.settings.thresholds.subset}
    for finding in report.findings:
        if finding.topic == "coverage" and finding.severity is Severity.PROBLEM:
            incomplete.update(finding.laid_to)

    def rank(vendor: str) -> tuple[object, ...]:
        medians_ns = behind_ns[vendor]
        distance_ns = median_low(map(abs, medians_ns))
        is_known_late = vendor in blamed or report.settings.thresholds.expected_delay_ns(vendor) != 0
        step_ns = report.precision.step_ns(vendor)
        return -len(medians_ns), is_known_late, step_ns, vendor in incomplete, distance_ns, sum(medians_ns)

    return sorted(sorted(behind_ns), key=rank)


def vendor_skews(report: TimestampReconciliationReport, reference: str | None = None) -> dict[str, PairSkew | None]:
    """Each vendor against the reference or, if those two share no event, against the fairest that it has skew with.

    With no `reference`, the fairest is taken, and a vendor that fails only against another is shown against that one.
    """
    ranked = references(report)
    first = reference or next(iter(ranked), None)
    failed = [each for each in report.findings if each.topic == TOPIC and each.severity is Severity.PROBLEM]

    def skew_of(vendor: str) -> PairSkew | None:
        others = [other for other in (first, *ranked) if other and vendor != first]
        skews = [
            report.skew.between(other, vendor) for other in others if _in_order(other, vendor) in report.skew.pairs
        ]
        if reference is None and any(vendor in (each.laid_to or each.vendors[-1:]) for each in failed):
            skews.sort(key=lambda skew: not skew.breaches)
        return next(iter(skews), None)

    return {vendor: skew_of(vendor) for vendor in report.vendors}


def _in_order(a: str, b: str) -> tuple[str, str]:
    return min(a, b), max(a, b)


def all_vendors(report: TimestampReconciliationReport, reference: str | None = None) -> Plot:
    """Some pair must have a skew."""
    fairest = references(report)[0]
    skews, reference = vendor_skews(report, None if reference == fairest else reference), reference or fairest
    return shared_scale(skews, reference, title=f"Skew of every vendor against {reference}")


def one_pair(report: TimestampReconciliationReport, reference: str, vendor: str) -> Plot:
    skews = {vendor: report.skew.between(reference, vendor)}
    return shared_scale(skews, reference, title=f"Skew of {vendor} against {reference}")


def answer(report: TimestampReconciliationReport) -> str:
    skews = list(report.skew.pairs.values())
    if not skews:
        return f"Skew is not checked: {report.checks[TOPIC].detail}."
    widest = max(skews, key=lambda skew: abs(skew.median_ns))
    median = skew_in_words(widest.reference, widest.vendor, widest.median_ns)
    thresholds_ns = {skew.threshold_ns for skew in skews}
    limit = f"the {format_duration(min(thresholds_ns))}" if len(thresholds_ns) == 1 else "their"
    if len(skews) > 1:
        breaching = sum(skew.breaches > 0 for skew in skews)
        counts = f"{breaching} of {len(skews)} vendor pairs breach {limit} threshold."
        worst = max(skews, key=lambda skew: skew.breaches / skew.matched)
        if worst.breaches and not widest.breaches:
            # The widest median would name only vendors that agree.
            share = format_share(worst.breaches, worst.matched)
            return f"{counts} The worst is {worst.vendor} against {worst.reference}, with {share} of events over it."
        return f"{counts} The widest median: {median}."
    breaches, matched = widest.breaches, widest.matched
    return (
        f"{breaches:,} of {counted(matched, 'matched event')} ({format_share(breaches, matched)}) "
        f"exceed{'s' * (breaches == 1)} {limit} threshold. At the median, {median}."
    )


def against(report: TimestampReconciliationReport, reference: str, most: int | None = None) -> list[Plot]:
    """The vendor furthest from the reference first."""
    pairs = [names for names in furthest_pairs(report) if reference in names]
    return [histogram(report, reference, b if a == reference else a) for a, b in pairs[:most]]


def histogram(report: TimestampReconciliationReport, reference: str, vendor: str) -> Plot:
    skew = report.skew.between(reference, vendor)
    plot = skew_histogram(skew)
    facts = [
        f"At the median, {skew_in_words(reference, vendor, skew.median_ns)}; {skew.breaches:,} of "
        f"{counted(skew.matched, 'event')} are over the threshold.",
        plot.caption,
    ]
    if 10 * skew.resolution_ns > max(abs(skew.median_ns), 10):
        facts.append(
            f"A skew under the coarser feed's step of {format_duration(skew.resolution_ns)} cannot be resolved."
        )
    return replace(plot, caption=" ".join(filter(None, facts)))


def matrix(report: TimestampReconciliationReport) -> HeatMap:
    vendors = sorted(references(report))

    def cell(row: str, column: str) -> tuple[float | None, str]:
        if (skew := report.skew.pairs.get((min(row, column), max(row, column)))) is None:
            return None, ""
        median = format_duration(skew.median_ns * (1 if row > column else -1), signed=True)
        share = format_share(skew.breaches, skew.matched).replace("under ", "<").replace("over ", ">")
        return (skew.breaches / skew.matched) ** 0.5, f"{median}\n{share}"

    cells = [[cell(row, column) for column in vendors] for row in vendors]
    return HeatMap(
        title="Median skew and share of breaches",
        x_title="Reference",
        y_title="Vendor",
        columns=vendors,
        rows=vendors,
        shades=[[shade for shade, _ in row] for row in cells],
        labels=[[label for _, label in row] for row in cells],
        caption="A positive median means that the row's vendor stamps later than the column's. Darker cells breach "
        "more often.",
    )


def pair_table(report: TimestampReconciliationReport) -> Table:
    def row(skew: PairSkew) -> list[Cell]:
        quantiles = (format_duration(skew.quantile_ns(share), signed=True) for share in _QUANTILES.values())
        threshold = format_duration(skew.threshold_ns)
        return [skew.vendor, skew.reference, skew.matched, threshold, skew.breaches, skew.undecided, *quantiles]

    return Table(
        title="Skew by pair",
        columns=["Vendor", "Reference", "Matched", "Threshold", "Breaches", "Undecided", *_QUANTILES],
        rows=[row(skew) for skew in report.skew.pairs.values()],
        caption="A positive skew means that the vendor stamps later than the reference. An event is undecided when the "
        "coarser feed's step could put it on either side of the threshold.",
    )


def widest_events(report: TimestampReconciliationReport, a: str, b: str) -> Rows:
    return Rows(f"Matched events of {a} and {b}, widest skew first", report.skew.between(a, b).widest())


def _widest_table(skew: PairSkew) -> Table:
    a, b = skew.reference, skew.vendor
    rows = [
        [
            format_duration(event["skew_ns"], signed=True),
            event["symbol"],
            event["event_key"],
            *(cell for side in "ab" for cell in (event[f"raw_timestamp_{side}"], str(event[f"line_{side}"]))),
        ]
        for event in skew.widest().frame(_WIDEST_SHOWN).iter_rows(named=True)
    ]
    return Table(
        title=f"The widest skews of {b} against {a}",
        columns=["Skew", "Symbol", "Key", f"{a}'s stamp", "Line", f"{b}'s stamp", "Line"],
        rows=rows,
        caption=f"These are {len(rows)} of {counted(skew.matched, 'event')}, in the pair that breaches most.",
    )
