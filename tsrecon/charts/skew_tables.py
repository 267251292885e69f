"""One pair's skew by symbol, by venue and by time of day, and who is first."""

from collections.abc import Iterable, Iterator, Mapping

from tsrecon.charts.model import Cell, Table
from tsrecon.checks.clocks.queries import SkewGroup, SkewSample
from tsrecon.checks.skew.queries import PairSkew
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import counted, format_duration, format_share

_BUSIEST, _FURTHEST = 10, 5
_MIN_TO_STAND_OUT = 20


def sample_note(sample: SkewSample) -> str:
    return "" if sample.is_whole else f"Drawn from an even sample of {counted(len(sample), 'matched event')}."


def breakdown_tables(sample: SkewSample) -> Iterator[tuple[str, Table]]:
    """Each table that has more than one row, with what it is by."""
    columns = ("Events", "5th percentile", "Median", "95th percentile", f"{sample.a} first", f"{sample.b} first")
    hours = {f"{hour:02}:00 to {hour + 1:02}:00": group for hour, group in sample.by_hour().items()}
    for by, head, groups in (
        ("symbol", "Symbol", sample.by_symbol()),
        ("venue", "Venue", sample.by_venue()),
        ("time of day", "Hour (UTC)", hours),
    ):
        if len(groups) > 1:
            shown = list(groups) if groups is hours else _worth_showing(groups, sample.overall)
            cut = f"Of {counted(len(groups), by)}: the busiest, then those whose median is furthest from the pair's. "
            table = Table(
                title=f"{sample.b} minus {sample.a}, by {by}",
                columns=(head, *columns),
                rows=[_row(name, groups[name]) for name in shown],
                caption=f"{cut if len(shown) < len(groups) else ''}{sample_note(sample)}".strip(),
            )
            yield by, table


def _worth_showing(groups: Mapping[str, SkewGroup], overall: SkewGroup) -> list[str]:
    def distance(name: str) -> tuple[bool, int]:
        return groups[name].count < _MIN_TO_STAND_OUT, -abs(groups[name].skews_ns[50] - overall.skews_ns[50])

    ranked = sorted(groups, key=lambda name: -groups[name].count)
    return ranked[:_BUSIEST] + sorted(ranked[_BUSIEST:], key=distance)[:_FURTHEST]


def _row(name: str, group: SkewGroup) -> list[Cell]:
    skews = (format_duration(group.skews_ns[percent], signed=True) for percent in (5, 50, 95))
    shares = (format_share(count, group.count) for count in (group.a_first, group.b_first))
    return [name or "(not named)", group.count, *skews, *shares]


def _shares_first(skew: PairSkew) -> list[str]:
    """The shares of the matched events that the reference stamps first, that the vendor does, and that are ties."""
    counts = (skew.first_count(skew.reference), skew.first_count(skew.vendor), skew.ties)
    return [format_share(count, skew.matched) for count in counts]


def first_in_words(report: TimestampReconciliationReport, a: str, b: str) -> str:
    skew = report.skew.between(a, b)
    a_first, b_first, ties = _shares_first(skew)
    words = f"{a} stamps first on {a_first} of the run's {counted(skew.matched, 'matched event')}, and {b} on {b_first}"
    words += f"; {ties} are ties." if skew.ties else "."
    if abs(skew.median_ns) < skew.resolution_ns > 1:
        grid = format_duration(skew.resolution_ns)
        words += f" The {grid} grid is coarser than the usual lead, so it may decide who is first."
    return words


def first_table(report: TimestampReconciliationReport, pairs: Iterable[tuple[str, str]]) -> Table:
    def row(skew: PairSkew) -> list[Cell]:
        return [skew.reference, skew.vendor, skew.matched, *_shares_first(skew), format_duration(skew.resolution_ns)]

    return Table(
        title="Who is first, and how often",
        columns=("Vendor A", "Vendor B", "Events", "A first", "B first", "Ties", "Coarser grid"),
        rows=[row(report.skew.between(a, b)) for a, b in pairs],
        caption="A stamp cut to a coarse grid looks earlier than it was, by up to one step of that grid.",
    )
