"""Each source's scorecard, and its activity over time."""

from collections.abc import Iterator, Mapping, Sequence

from tsrecon.charts.axes import TimeBins
from tsrecon.charts.clean_tape import break_marks, finding_rows
from tsrecon.charts.latency import latency_rows, limits_in_words
from tsrecon.charts.model import Axis, Cell, Figure, Plot, Section, Series, Table
from tsrecon.charts.palette import FAULT, NEUTRAL, vendor_colour
from tsrecon.checks.health.queries import HealthQueries, SourceActivity, SourceHealth
from tsrecon.checks.wording import listed
from tsrecon.messages import embed, joined
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import counted, format_duration, format_instant

POSITION = 80
TOPIC = "health"
TITLE = "Is each source alive, complete and prompt?"
_DRAWN = 12
_BINS = 200
_ROW_HEIGHT = 0.7
_ROW_TITLES = {
    "negative_latency": "{source}: negative latencies",
    "sequence_gap": "{source}: sequence gaps",
    "silence": "{source}: silences",
}


def sections(report: TimestampReconciliationReport) -> Iterator[Section]:
    yield section(report)


def section(report: TimestampReconciliationReport) -> Section:
    health = report.health
    figures: list[Figure] = [_timeline(report), *latency_rows(report, report.vendors)]
    if report.settings.thresholds.max_latency:
        figures.reverse()
    figures.append(_scorecard(health))
    if any(each.latency for each in health.scorecard()):
        figures.append(_latency_table(health))
    figures += finding_rows(report, _ROW_TITLES)
    return Section(TOPIC, TITLE, joined(filter(None, [*limits_in_words(report), *summary(report)])), figures)


def summary(report: TimestampReconciliationReport) -> tuple[str, str]:
    """Two texts: what was found and what was not checked, and then why not."""
    health = report.health
    table = health.scorecard()
    counts = {
        "sequence gap": [each.gaps for each in table if each.gaps is not None],
        "silence": [each.silences for each in table if each.silences is not None],
        "negative-latency tick": [each.latency.negative for each in table if each.latency],
    }
    found = ", ".join(counted(sum(each), noun) for noun, each in counts.items() if each)
    sentences = [f"{counted(len(table), 'source')}{f', with {found}' if found else ''}."]
    if evicted := health.evicted():
        sentences.append(f"Those are the most recently seen; the table evicted {evicted:,} more.")
    needs = {
        "gaps": "Gaps need a column that is known to be a contiguous counter.",
        "silences": "Silences need a longest usual pause.",
        "latency": "Latency needs a feed with two clocks that can be read.",
    }
    unchecked = [name for name, measured in zip(needs, counts.values(), strict=True) if not measured]
    if unchecked:
        sentences.append(f"Not checked: {listed(unchecked)}.")
    reasons = [needs[name] for name in unchecked]
    reasons += [f"No latency for {embed(each.reason)}" for each in health.latency_clocks() if each.reason]
    return " ".join(sentences), joined(reasons)


def _duration(ns: int | None) -> str | None:
    return None if ns is None else format_duration(ns)


def _scorecard(health: HealthQueries) -> Table:
    def row(each: SourceHealth) -> tuple[Cell, ...]:
        last_seen = None if each.last_seen_ns is None else format_instant(each.last_seen_ns)
        pauses = each.silences, _duration(each.longest_silence_ns)
        return each.source, each.ticks, each.gaps, each.missing, *pauses, last_seen, _duration(each.freshness_ns)

    columns = ("Source", "Ticks", "Gaps", "Missing", "Silences", "Longest", "Last seen (UTC)", "Freshness")
    caption = (
        "A source is a vendor, or a value of its source column. A gap is a jump in its sequence numbers, and Missing "
        "counts those skipped. A silence is a pause over the longest usual one. Freshness is how long before the "
        "data's end a source was last seen. Stray stamps count as ticks, and in nothing that goes by time."
    )
    return Table("Scorecard", columns, list(map(row, health.scorecard())), caption)


def _latency_table(health: HealthQueries) -> Table:
    rows = [
        (each.source, it.count, *map(_duration, (it.mean_ns, it.median_ns, it.p99_ns, it.max_ns)), it.negative)
        for each in health.scorecard()
        if (it := each.latency)
    ]
    used = dict.fromkeys(f"{each.receive} minus {each.event}" for each in health.latency_clocks())
    caption = (
        f"Latency is receive time minus event time ({'; '.join(used)}), so it includes both clocks' errors. "
        "99% of ticks are within p99."
    )
    return Table("Latency", ("Source", "Ticks", "Mean", "Median", "p99", "Maximum", "Negative"), rows, caption)


def _timeline(report: TimestampReconciliationReport) -> Plot:
    """A strip for each of the busiest sources, so that none hides another. A strip's floor is a whole number."""
    table = report.health.scorecard()
    names = sorted(each.source for each in sorted(table, key=lambda each: -each.ticks)[:_DRAWN])
    ends_ns = [ns for name in names for ns in report.health.span_ns(name) or ()]
    bins = TimeBins.covering(min(ends_ns, default=0), max(ends_ns, default=0), _BINS)
    strips = {len(names) - 1 - row: report.health.activity(name, bins) for row, name in enumerate(names)}
    peak = max(max(each.ticks) for each in strips.values())
    series = [
        *(_strip(report.vendors, bins, each, floor, peak) for floor, each in strips.items()),
        _marks("sequence gap", bins, strips, {floor: each.gap_bins for floor, each in strips.items()}),
        _marks("silence", bins, strips, {floor: each.silence_bins for floor, each in strips.items()}),
    ]
    labels = {floor + _ROW_HEIGHT / 2: each.source[:20] for floor, each in strips.items()}
    caption = (
        f"Each strip shows a source's ticks in each {format_duration(bins.width_ns)}; the highest peak is {peak:,}."
    )
    if len(table) > _DRAWN:
        caption += f" These are the {_DRAWN} busiest of {len(table):,} sources."
    return Plot(
        title="Activity",
        x=bins.axis(),
        y=Axis("", ticks=labels, range=(-0.1, len(names) + 0.2)),
        series=[each for each in series if each.x],
        rules=break_marks(report, bins),
        caption=caption,
    )


def _strip(vendors: Sequence[str], bins: TimeBins, activity: SourceActivity, floor: int, peak: int) -> Series:
    hover = [
        f"{activity.source}: {counted(count, 'tick')} from {format_instant(bins.bounds(index)[0])}"
        for index, count in enumerate(activity.ticks)
    ]
    return Series(
        name=activity.source[:40],
        legend="",
        kind="band",
        x=[index + 0.5 for index in range(bins.count)],
        y=[floor + _ROW_HEIGHT * count / max(peak, 1) for count in activity.ticks],
        colour=vendor_colour(vendors, activity.vendors[0]) if len(activity.vendors) == 1 else NEUTRAL,
        hover=hover,
        low=[float(floor)] * bins.count,
    )


def _marks(
    name: str, bins: TimeBins, strips: Mapping[int, SourceActivity], marked: Mapping[int, Sequence[int]]
) -> Series:
    """Marks in the `marked` bins of each strip: crosses just under its top for gaps, dots over it for silences."""
    is_gap = name == "sequence gap"
    spots = [(floor, index) for floor, indexes in marked.items() for index in indexes]
    hover = [
        f"{strips[floor].source}: {name} from {format_instant(bins.bounds(index)[0])} or soon after"
        for floor, index in spots
    ]
    return Series(
        name=name,
        kind="points",
        x=[index + 0.5 for _, index in spots],
        y=[floor + _ROW_HEIGHT + (-0.1 if is_gap else 0.1) for floor, _ in spots],
        colour=FAULT,
        hover=hover,
        marked=is_gap,
    )
