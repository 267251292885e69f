"""Which feed is fastest: the league table, each vendor's time behind the winner, and the breakdowns."""

from collections.abc import Iterator
from itertools import groupby
from math import log10

from tsrecon.charts.model import Axis, Cell, Figure, HeatMap, Plot, Rows, Section, Series, Table
from tsrecon.charts.palette import vendor_colour
from tsrecon.charts.rows import RowBar, VendorRows
from tsrecon.checks.league.queries import ONE_CLOCK, GroupStanding, Standing, ranking_doubts
from tsrecon.checks.wording import listed
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import counted, format_duration, format_share

POSITION = 5
TOPIC = "league"
TITLES = {"symbol": "Symbol", "venue": "Venue", "time_of_day": "Time of day", "rate": "Message rate"}
_MAX_LINES = 12
_MAX_GROUPS = 15
_STEPS_IN_A_DECADE = 12


def sections(report: TimestampReconciliationReport) -> Iterator[Section]:
    if not report.league.standings or "skew" in report.settings.thresholds.skip:
        return
    figures: list[Figure] = [league_table(report)]
    if report.league.standings[0].events:
        figures.append(time_behind(report))
    if any(finding.code == "slow_under_load" for finding in report.all_findings):
        figures.append(breakdown_chart(report, "rate"))
    yield Section(TOPIC, "League table", f"{answer(report)} {ONE_CLOCK}", figures)


def answer(report: TimestampReconciliationReport) -> str:
    standings = report.league.standings
    if not standings:
        return "There is no league, since no two vendors were compared."
    leader = standings[0]
    everyone = "both vendors" if len(standings) == 2 else f"all {len(standings)} vendors"
    everyone = "the vendors with sound clocks" if report.league.excluded else everyone
    events = f"the {counted(leader.events, 'event')} that {everyone} have"
    leaders = [each.vendor for each in standings if each.first == leader.first]
    if not leader.events:
        sentences = [f"No event is held by {everyone}, so none can be ranked."]
    elif not leader.first:
        sentences = [f"No vendor is alone first in any of {events}."]
    else:
        who = f"{leader.vendor} is" if len(leaders) == 1 else f"{listed(leaders)} are each"
        sentences = [f"{who} first in {format_share(leader.first, leader.events)} of {events}."]
    sentences += ranking_doubts(standings, report.all_findings)
    sentences += (each.message for each in report.all_findings if each.code == "slow_under_load")
    if report.league.left_out:
        sentences.append(f"Not ranked, for want of matches or of a like clock: {listed(report.league.left_out)}.")
    return " ".join(sentences)


def league_table(report: TimestampReconciliationReport) -> Table:
    standings = report.league.standings
    has_latency = any(each.latency_median_ns is not None for each in standings)

    def row(each: Standing) -> list[Cell]:
        latency = [each.latency_median_ns, each.latency_p99_ns] if has_latency else []
        return [
            each.vendor,
            format_share(each.first, each.events),
            format_share(each.tied, each.events),
            *map(_duration, (each.behind_median_ns, each.behind_p99_ns, each.behind_p999_ns)),
            format_share(each.seen, each.all_events),
            *map(_duration, (*latency, each.step_ns)),
        ]

    latency_columns = ["Latency, median", "Latency, p99"] if has_latency else []
    behind_columns = ["Behind, median", "Behind, p99", "Behind, p99.9"]
    return Table(
        title="Who is first",
        columns=["Vendor", "First", "Tied", *behind_columns, "Of all events", *latency_columns, "Stamp step"],
        rows=list(map(row, standings)),
        caption="Behind is a vendor's stamp minus the earliest one. A lead of less than a stamp's step may be only "
        "rounding.",
    )


def wins(report: TimestampReconciliationReport) -> Plot:
    """A bar for how often each vendor is first. The league must have events."""
    standings = report.league.standings
    rows = VendorRows([each.vendor for each in standings])

    def bar(each: Standing) -> Series:
        hover = f"{each.vendor} is first in {each.first:,} of {counted(each.events, 'event')}"
        shown = RowBar(left=0, right=100 * each.first / each.events, share=1, hover=hover, pick=(0, 0))
        return rows.bars(each.vendor, [shown], legend="", colour=vendor_colour(report.vendors, each.vendor))

    def label(each: Standing) -> str:
        share = "wrong clock" if each.vendor in report.league.excluded else format_share(each.first, each.events)
        return f"{each.vendor}: {share}"

    return Plot(
        title="How often each is first",
        x=Axis("Share of the events (%)", range=(0, 100)),
        y=rows.axis(list(map(label, standings))),
        series=[bar(each) for each in standings if each.first],
    )


def time_behind(report: TimestampReconciliationReport) -> Plot:
    league = report.league
    racing = [each for each in league.standings if each.vendor not in league.excluded]
    shown = racing[:_MAX_LINES]
    if not shown or not shown[0].events:
        return Plot("Time behind the winner", Axis(""), Axis(""), [], caption=answer(report))
    # The axis starts where the closest vendor's losses begin to show.
    close_ns = [
        league.behind_ns(each.vendor, min(round((each.first + each.tied) / each.events + 0.01, 4), 1)) for each in shown
    ]
    low = int(log10(min(filter(None, close_ns), default=1)))
    high = int(log10(max(league.behind_ns(each.vendor, 1) or 1 for each in shown))) + 1
    powers = [step / _STEPS_IN_A_DECADE for step in range(low * _STEPS_IN_A_DECADE, high * _STEPS_IN_A_DECADE + 1)]
    limits_ns = [round(10**power) for power in powers]

    def line(each: Standing) -> Series:
        counts = league.within(each.vendor, limits_ns)
        return Series(
            name=each.vendor,
            kind="line",
            x=powers,
            y=[100 * count / each.events for count in counts],
            colour=vendor_colour(report.vendors, each.vendor),
            hover=[
                f"{each.vendor}: {format_share(count, each.events)} within {format_duration(limit_ns)} of the winner"
                for count, limit_ns in zip(counts, limits_ns, strict=True)
            ],
        )

    ticks = {float(power): format_duration(10**power) for power in range(low, high + 1, 1 + (high - low) // 9)}
    remark = f" These are the first {len(shown)} vendors." if len(shown) < len(racing) else ""
    return Plot(
        title="Time behind the winner",
        x=Axis("Time behind the winner (log scale)", ticks, (low, high)),
        y=Axis("Events within that time (%)", range=(0, 102)),
        series=list(map(line, shown)),
        caption=f"The higher and further left a line, the faster the vendor. Events that it won count as 0.{remark}",
    )


def breakdown_chart(report: TimestampReconciliationReport, by: str) -> HeatMap:
    groups = [list(rows) for _, rows in groupby(report.league.breakdown(by), lambda row: row.group)]
    caption = "Each cell has how often the vendor is first, and its median time behind. Darker cells win more often."
    if by in ("symbol", "venue"):
        if len(groups) > _MAX_GROUPS:
            caption += f" These are the {_MAX_GROUPS} busiest of {len(groups):,}."
        groups = sorted(groups, key=lambda rows: -rows[0].events)[:_MAX_GROUPS]
    vendors = [each.vendor for each in report.league.standings[:_MAX_LINES]]
    cells = [[next(row for row in rows if row.vendor == vendor) for vendor in vendors] for rows in groups]

    def label(row: GroupStanding) -> str:
        share = format_share(row.first, row.events).replace("under ", "<").replace("over ", ">")
        return f"{share}\n{_duration(row.behind_median_ns)}"

    return HeatMap(
        title=f"Who is first, by {TITLES[by].lower()}",
        x_title="Vendor",
        y_title=f"{_group_title(report, by)} (events)",
        columns=vendors,
        rows=[f"{rows[0].group or 'not named'} ({rows[0].events:,})" for rows in groups],
        shades=[[row.first / row.events for row in rows] for rows in cells],
        labels=[list(map(label, rows)) for rows in cells],
        caption=caption,
    )


def breakdown_rows(report: TimestampReconciliationReport, by: str) -> Rows:
    return Rows(f"The whole league by {TITLES[by].lower()}", report.league.listing(by))


def _group_title(report: TimestampReconciliationReport, by: str) -> str:
    if by == "rate" and report.league.standings:
        return f"Rate per {format_duration(report.league.rate_window_ns)}"
    return "From, in UTC" if by == "time_of_day" else TITLES[by]


def _duration(ns: int | None) -> str:
    return "not measured" if ns is None else format_duration(ns)
