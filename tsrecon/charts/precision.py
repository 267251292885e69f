"""The tier that each vendor writes, beside the tier that its stamps deliver."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from tsrecon.charts.model import Axis, Cell, Plot, Rows, Section, Series, Table
from tsrecon.charts.palette import FAULT, NEUTRAL, SOUND
from tsrecon.charts.rows import RowBar, VendorRows
from tsrecon.checks.precision.queries import PrecisionQueries, Side, TierTicks
from tsrecon.checks.wording import listed
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import counted, format_duration, format_share
from tsrecon.stamps.tiers import TIERS

POSITION = 50
TOPIC = "precision"
MEANING = (
    "The written tier counts a stamp's digits. The delivered tier counts those that carry information: nine digits "
    "that always end in six zeros deliver milliseconds."
)
_UNITS = ("s", "ms", "µs", "ns")
"""In the order of `TIERS`."""


def sections(report: TimestampReconciliationReport) -> Iterator[Section]:
    yield section(report)


def section(report: TimestampReconciliationReport) -> Section:
    return Section(TOPIC, "Precision", _answer(report), [tier_rows(report, report.vendors), _table(report)])


def tiers_in_words(counts: Mapping[str, int]) -> str:
    if len(counts) == 1:
        return next(iter(counts)).lower()
    return ", ".join(f"{tier.lower()} ({format_share(count, sum(counts.values()))})" for tier, count in counts.items())


def _answer(report: TimestampReconciliationReport) -> str:
    coarser = sorted(
        {
            name
            for each in report.all_findings
            if each.code in ("padded_precision", "float_damage")
            for name in each.vendors
        }
    )
    verb = "delivers fewer digits than it writes" if len(coarser) == 1 else "deliver fewer digits than they write"
    digits = f"{listed(coarser)} {verb}." if coarser else "No vendor is seen to deliver fewer digits than it writes."
    check = report.checks[TOPIC]
    if check.status == "not_checked":
        return f"{digits} Precision is not checked against a requirement, since none is set."
    short = [vendor for vendor, feed in report.feeds.items() if feed["precision_violation_count"]]
    whose = f", all from {listed(short)}" if short else ""
    return f"{check.detail.replace(' coarser', ' are coarser')}{whose}. {digits}"


def tier_rows(report: TimestampReconciliationReport, vendors: Sequence[str]) -> Plot:
    """A row for each vendor, with the share of its ticks that each tier delivers. A bar's pick is its tier."""
    rows = VendorRows(vendors)
    series = [each for vendor in vendors for each in _tier_bars(report, rows, vendor)]
    allowed = []
    for vendor in vendors:
        if required := report.settings.thresholds.requirement(vendor):
            too_coarse = sum(tier.step_ns > required.step_ns for tier in TIERS)
            allowed.append((vendor, too_coarse, len(TIERS)))
    return Plot(
        title=f"The tiers that {vendors[0]} delivers" if len(vendors) == 1 else "The tiers that each vendor delivers",
        x=Axis("← coarser · finer →", {at + 0.5: unit for at, unit in enumerate(_UNITS)}, (0, len(TIERS))),
        y=rows.axis(),
        series=[each for each in (rows.allowed(allowed, "Required"), *series) if each.x],
        caption=f"A bar's height is its share of the vendor's ticks. {MEANING}",
        drill=partial(_delivered_in, report.precision),
    )


def _tier_bars(report: TimestampReconciliationReport, rows: VendorRows, vendor: str) -> Iterator[Series]:
    total, delivered = report.tape.ticks_of(vendor), report.precision.tiers(vendor, "delivered")

    def bar(each: TierTicks, side: Side) -> RowBar:
        at = TIERS.index(each.tier)
        hover = _hover(vendor, each, side, total)
        return RowBar(left=at + 0.15, right=at + 0.85, share=each.ticks / total, hover=hover, pick=(at, at))

    for legend, colour, is_too_coarse in (("", SOUND, False), ("Too coarse", FAULT, True)):
        bars = [bar(each, "delivered") for each in delivered if each.is_too_coarse == is_too_coarse]
        yield rows.bars(vendor, bars, legend=legend, colour=colour)
    finest = max((TIERS.index(each.tier) for each in delivered), default=0)
    padded = [each for each in report.precision.tiers(vendor, "written") if TIERS.index(each.tier) > finest]
    yield Series(
        name="Empty digits",
        kind="points",
        x=[TIERS.index(each.tier) + 0.5 for each in padded],
        y=[rows.floor(vendor) + 0.5] * len(padded),
        colour=NEUTRAL,
        hover=[_hover(vendor, each, "written", total) for each in padded],
        marked=True,
    )


def _hover(vendor: str, each: TierTicks, side: Side, total: int) -> str:
    return f"{vendor}: {counted(each.ticks, 'tick')} ({format_share(each.ticks, total)}) {side} in {each.tier.lower()}"


def _delivered_in(precision: PrecisionQueries, vendors: frozenset[str], first_tier: int, last_tier: int) -> Rows:
    tiers = TIERS[first_tier : last_tier + 1]
    title = f"Ticks of {min(vendors)} delivered in {' or '.join(tier.lower() for tier in tiers)}"
    return Rows(title, precision.rows_in_tiers([(min(vendors), "delivered")], tiers))


def _table(report: TimestampReconciliationReport) -> Table:
    def row(vendor: str) -> list[Cell]:
        feed, required = report.feeds[vendor], report.settings.thresholds.requirement(vendor)
        return [
            vendor,
            tiers_in_words(feed["written_tiers"]),
            tiers_in_words(feed["delivered_tiers"]) + ("" if feed["precision_confirmed"] else " (unconfirmed)"),
            format_duration(feed["grid_ns"]) if feed["grid_ns"] else "not enough data",
            format_duration(required.step_ns) if required else "not set",
            feed["precision_violation_count"] if required else "not checked",
        ]

    return Table(
        "Precision by vendor",
        ["Vendor", "Written", "Delivered", "Observed step", "Required step", "Ticks too coarse"],
        [row(vendor) for vendor in report.vendors],
        "The observed step is the one that the stamps really move in. Fine digits do not prove a fine clock.",
    )


def requirement_notes(report: TimestampReconciliationReport) -> list[str]:
    """Which vendors have a requirement of their own, and where each preset in force comes from."""
    required = report.settings.thresholds.require
    own = [f"{vendor}, {format_duration(each.step_ns)}" for vendor, each in required if vendor]
    sources = [
        f"{preset.description}. Source: {preset.source} ({preset.verified}). Only its step can be tested here."
        for _, each in required
        if (preset := each.preset)
    ]
    return [*([f"With a requirement of their own: {'; '.join(own)}."] if own else []), *dict.fromkeys(sources)]
