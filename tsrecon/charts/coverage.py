"""Which events each vendor lacks, where and when, and whether that is its design, an outage or a shorter file."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import partial

import numpy as np

from tsrecon.charts.axes import TimeBins
from tsrecon.charts.drill import period_in_words
from tsrecon.charts.model import Axis, Cell, Figure, Plot, Rows, Section, Series, Table
from tsrecon.charts.palette import FAULT, NEUTRAL, TIER_COLOURS
from tsrecon.charts.timelines import bars
from tsrecon.checks.costs.queries import format_fraction
from tsrecon.checks.coverage.queries import Grouping, LackedEvents, Lacking, LossKind, Outage
from tsrecon.checks.outcome import Finding, Severity
from tsrecon.checks.wording import listed, so_many_of
from tsrecon.messages import joined
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import format_duration, format_instant, format_share

POSITION = 30
TOPIC = "coverage"
_SHOWN_ROWS = 10
_PRINTED_SIDES = 6
_MAX_VENUES = 24
_SERIES = {
    LossKind.IN_OUTAGE: "in an outage",
    LossKind.SCATTERED: "missing otherwise",
    LossKind.OUTSIDE_FILES: "outside its period or symbols",
    LossKind.NOT_EXPECTED: "not expected",
}
_COLOURS = {
    LossKind.IN_OUTAGE: FAULT,
    LossKind.SCATTERED: TIER_COLOURS[3],
    LossKind.OUTSIDE_FILES: TIER_COLOURS[0],
    LossKind.NOT_EXPECTED: NEUTRAL,
}
_EXPLAINING = (
    *("no_matches", "keys_not_shared", "keys_reused", "not_compared", "key_not_unique"),
    *("duplicate_events", "outside_rule", "shared_silence", "stale_ticks"),
)


def sections(report: TimestampReconciliationReport) -> Iterator[Section]:
    if len(report.vendors) > 1:
        yield summary(report)
        yield from (side_section(report, name) for name in list(_worst_sides(report))[:_PRINTED_SIDES])


def sides(report: TimestampReconciliationReport) -> dict[str, LackedEvents]:
    """Each vendor that lacks some of another's events, by a name for a menu, the worst first."""
    return {_side_name(lacked.lacks, lacked.has): lacked for lacked in report.coverage.lacked}


def _worst_sides(report: TimestampReconciliationReport) -> Iterator[str]:
    """The name of one direction for each vendor's loss, however many pairs show it."""
    return iter(dict.fromkeys(name for finding in report.findings if finding.count and (name := side_of(finding))))


def side_of(finding: Finding) -> str | None:
    """The name in `sides` of the direction that a finding is about, if it is about one."""
    return _side_name(finding.lacking, finding.has) if isinstance(finding, Lacking) else None


def _side_name(lacks: str, has: str) -> str:
    return f"What {lacks} lacks of {has}'s events"


def summary(report: TimestampReconciliationReport) -> Section:
    words = joined([answer(report), *explanations(report)])
    return Section(
        TOPIC, "Does each vendor have every event?", words, [*filter(None, [costs(report)]), *tables(report)]
    )


def explanations(report: TimestampReconciliationReport) -> Sequence[str]:
    """What else the findings say of the events that were not compared."""
    return [finding.message for finding in report.findings if finding.code in _EXPLAINING][:5]


def answer(report: TimestampReconciliationReport) -> str:
    lacking = report.coverage.lacked
    if len(report.vendors) < 2:
        return "Not checked: coverage compares vendors, and there is only one."
    if not report.skew.pairs:
        return "Not checked: no events were matched between vendors."
    if not lacking:
        return "Each vendor that was compared has every event that the others have."
    if grave := [each for each in report.findings if isinstance(each, Lacking) and each.severity is not Severity.NOTE]:
        return joined(each.headline for each in grave[:2])
    sentences = [f"{vendor} {design}, as declared." for vendor, design in report.coverage.designs.items()][:2]
    if (worst := lacking[0]).count:
        sentences.append(
            f"{worst.lacks} lacks the most: {format_share(worst.count, worst.total)} of {worst.has}'s events."
        )
    elif sentences:
        sentences.append("No expected event is missing.")
    return " ".join(sentences) or "No event is missing. The files differ only by moments in when they start and end."


def tables(report: TimestampReconciliationReport) -> list[Table]:
    totals = [_totals(report.coverage.lacked)] if report.coverage.lacked else []
    return [*totals, _periods(report)]


def side_section(report: TimestampReconciliationReport, name: str) -> Section:
    lacked = sides(report)[name]
    figures: list[Figure] = [lacked_over_time(report, lacked, lacked.has), *_shares(lacked)]
    if lacked.outages:
        figures.append(_outages(lacked))
    if len(report.tape.symbols) > 1 and lacked.count:
        figures.append(_by_symbol(lacked))
    if lacked.count:
        figures.append(Rows(f"Missing events: in {lacked.has}, not in {lacked.lacks}", lacked.all_rows()))
    return Section(TOPIC, name, lacked.in_words(), figures)


def costs(report: TimestampReconciliationReport) -> Table | None:
    """What each vendor's design or losses cost its user, in volume and in stale quotes."""
    feeds = report.feeds
    columns = ["Vendor"]
    rows: dict[str, list[Cell]] = {vendor: [vendor] for vendor in feeds}
    if report.coverage.designs:
        columns.append("Design")
        for vendor in feeds:
            rows[vendor].append(report.coverage.designs.get(vendor, "carries all"))
    captions = []
    if any(feed.volume for feed in feeds.values()):
        columns += ["Volume", "Of the market's"]
        captions.append("Volume is in the vendor's own unit, without repeats. The market's has each event once.")
        for vendor, feed in feeds.items():
            rows[vendor] += [feed.volume and f"{Decimal(feed.volume):,f}", format_fraction(feed.volume_share)]
    if any(feed.staleness for feed in feeds.values()):
        columns += ["Time behind the freshest quote", "Catches up in: median", "p99"]
        captions.append("A vendor is behind from when any vendor stamps a quote until it stamps that or a later one.")
        for vendor, feed in feeds.items():
            waits = [format_duration(feed.staleness[it]) if feed.staleness else None for it in ("median_ns", "p99_ns")]
            rows[vendor] += [format_fraction(feed.staleness["share"] if feed.staleness else None), *waits]
    return Table("What each feed gives", columns, list(rows.values()), " ".join(captions)) if captions else None


def _totals(lacking: Sequence[LackedEvents]) -> Table:
    def row(lacked: LackedEvents) -> list[Cell]:
        where = (lacked.in_outages, lacked.before_start, lacked.after_end, lacked.in_other_symbols)
        return [
            lacked.lacks,
            lacked.has,
            lacked.count,
            format_share(lacked.count, lacked.total),
            *where,
            lacked.not_expected,
        ]

    worst = {lacked.lacks: lacked for lacked in reversed(lacking)}
    where = ("In outages", "Before its start", "After its end", "Other symbols")
    return Table(
        "Events that a vendor lacks",
        ("Vendor", "Against", "Lacks", "Share", *where, "Not expected"),
        [row(lacked) for lacked in lacking if lacked is worst[lacked.lacks]],
        "Each vendor is compared with the one that it lacks most of. Every expected event counts, except in a "
        "ragged edge of under a minute. In an outage, it has none of them, or none of one symbol or venue.",
    )


def _periods(report: TimestampReconciliationReport) -> Table:
    def row(vendor: str) -> list[Cell]:
        span = report.order.usual_span_ns(vendor)
        ends = map(format_instant, span) if span else (None, None)
        files = len(report.tape.inputs_of(vendor))
        return [vendor, *ends, files, report.coverage.symbol_counts[vendor], report.feeds[vendor].accepted]

    return Table(
        title="What each vendor's files cover",
        columns=("Vendor", "Starts (UTC)", "Ends (UTC)", "Files", "Symbols", "Ticks"),
        rows=[row(vendor) for vendor in report.vendors],
        caption="A lone, far-off stamp does not count.",
    )


def lacked_over_time(report: TimestampReconciliationReport, lacked: LackedEvents, called: str) -> Plot:
    """The missing events in bins of time. `called` is what to call the vendor that has them."""
    bins = TimeBins.covering(*report.order.usual_span_ns(lacked.has) or (0, 0))
    counts = lacked.counts(lacked.by_time(bins))
    return Plot(
        title=f"Events in {called} and not in {lacked.lacks}, over time",
        x=bins.axis(),
        y=Axis(f"Events in each {format_duration(bins.width_ns)}"),
        series=[
            bars(name, _COLOURS[kind], bins, counts[kind], "event")
            for kind, name in _SERIES.items()
            if counts[kind].any()
        ],
        caption=f"Times are {called}'s stamps.",
        drill=partial(_period_picked, lacked, bins),
    )


def _period_picked(lacked: LackedEvents, bins: TimeBins, names: frozenset[str], low: int, high: int) -> Rows:
    first, last = bins.index(np.array([low, high])).tolist()
    title = f"Events in {lacked.has} and not in {lacked.lacks}, {period_in_words(low, high)}"
    return Rows(title, lacked.rows(_kinds(names), lacked.by_time(bins), range(first, last + 1)))


def _kinds(names: frozenset[str]) -> list[LossKind]:
    return [kind for kind, name in _SERIES.items() if name in names]


def _shares(lacked: LackedEvents) -> Iterator[Plot]:
    if by_venue := lacked.by_venue():
        yield _share_by(lacked, by_venue, "venue", "Venue", _most_lacking)
    if by_size := lacked.by_size():
        yield _share_by(lacked, by_size, "size", "Size, from", lambda events, _: np.flatnonzero(events).tolist())


def _most_lacking(events: Sequence[int], lacking: Sequence[int]) -> list[int]:
    """The venues in which most is missing, the busiest first."""
    shown = sorted(np.flatnonzero(events).tolist(), key=lambda group: (-lacking[group], -events[group]))[:_MAX_VENUES]
    return sorted(shown, key=lambda group: -events[group])


def _share_by(
    lacked: LackedEvents,
    grouping: Grouping,
    noun: str,
    axis_title: str,
    choose: Callable[[Sequence[int], Sequence[int]], list[int]],
) -> Plot:
    """The missing share of each group. `choose` picks the groups to show, from their events and missing events."""
    counts = lacked.counts(grouping)
    events = counts.sum(axis=0).tolist()
    groups = choose(events, counts[list(_SERIES)].sum(axis=0).tolist())
    labels = [listed([grouping.name_of(group)], width=12) for group in groups]

    def series(kind: LossKind) -> Series:
        filled = [
            (place, int(counts[kind, group]), events[group])
            for place, group in enumerate(groups)
            if counts[kind, group]
        ]
        return Series(
            name=_SERIES[kind],
            kind="bars",
            x=[place for place, _, _ in filled],
            y=[100 * count / total for _, count, total in filled],
            colour=_COLOURS[kind],
            hover=[
                f"{axis_title} {labels[place]}: {so_many_of(count, total, 'event')}" for place, count, total in filled
            ],
            width=0.8,
            marked=_COLOURS[kind] == FAULT,
            picks=[(place, place) for place, _, _ in filled],
        )

    def picked(names: frozenset[str], low: int, high: int) -> Rows:
        title = f"Events in {lacked.has} and not in {lacked.lacks}, by {noun}: {listed(labels[low : high + 1], most=6)}"
        return Rows(title, lacked.rows(_kinds(names), grouping, groups[low : high + 1]))

    return Plot(
        title=f"Lacking, by {noun}",
        x=Axis(axis_title, ticks=dict(enumerate(labels)), range=(-0.6, len(groups) - 0.4)),
        y=Axis(f"% of {lacked.has}'s events"),
        series=[series(kind) for kind in _SERIES if counts[kind, groups].any()],
        caption=f"Of {lacked.has}'s events of each {noun}, the share that {lacked.lacks} does not have.",
        drill=picked,
    )


def _outages(lacked: LackedEvents) -> Table:
    def row(outage: Outage) -> list[Cell]:
        ends, lasts = map(format_instant, (outage.first_ns, outage.last_ns)), outage.last_ns - outage.first_ns
        return [
            *ends,
            format_duration(lasts),
            outage.events,
            f"{outage.scope} {outage.name}".strip() or "the whole feed",
        ]

    outages = lacked.outages
    columns = ("First event lost (UTC)", "Last event lost (UTC)", "Lasts", "Events", "Of")
    caption = f"These are the {_SHOWN_ROWS} largest of {len(outages):,}." if len(outages) > _SHOWN_ROWS else ""
    return Table(
        f"Outages of {lacked.lacks} against {lacked.has}", columns, list(map(row, outages[:_SHOWN_ROWS])), caption
    )


def _by_symbol(lacked: LackedEvents) -> Table:
    losses = lacked.by_symbol()
    return Table(
        title=f"Events in {lacked.has} and not in {lacked.lacks}, by symbol",
        columns=("Symbol", "Amid its other events", "Outside its period or symbols"),
        rows=[[loss.symbol, loss.inside, loss.outside] for loss in losses[:_SHOWN_ROWS]],
        caption=f"These are the {_SHOWN_ROWS} worst of {len(losses):,} symbols." if len(losses) > _SHOWN_ROWS else "",
    )
