"""One pair's skew by symbol, by venue and by time of day, and who is first."""

from collections.abc import Iterable, Iterator, Sequence

from tsrecon.charts.model import Cell, Table
from tsrecon.checks.clocks.breakdown import Breakdown, Group
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import counted, format_duration, format_share

_BUSIEST, _FURTHEST = 10, 5
_LEAST_TO_STAND_OUT = 20


def sample_note(view: Breakdown) -> str:
    return "" if view.is_whole else f"Drawn from an even sample of {counted(len(view), 'matched event')}."


def breakdown_tables(view: Breakdown) -> Iterator[tuple[str, Table]]:
    """Each table that has more than one row, with what it is by."""
    pair = view.fit.pair
    columns = ("Events", "5th percentile", "Median", "95th percentile", f"{pair.a} first", f"{pair.b} first")
    for by, head, groups in (
        ("symbol", "Symbol", view.by_symbol()),
        ("venue", "Venue", view.by_venue()),
        ("time of day", "Hour (UTC)", view.by_hour()),
    ):
        if len(groups) > 1:
            shown = groups if by == "time of day" else _telling(groups, view.overall)
            cut = f"Of {counted(len(groups), by)}: the busiest, then those whose median is furthest from the pair's. "
            yield by, Table(
                f"{pair.b} minus {pair.a}, by {by}", (head, *columns), [_row(*each) for each in shown],
                f"{cut if len(shown) < len(groups) else ''}{sample_note(view)}".strip(),
            )  # fmt: skip


def _telling(groups: Sequence[tuple[str, Group]], overall: Group) -> list[tuple[str, Group]]:
    def distance(named: tuple[str, Group]) -> tuple[bool, int]:
        return named[1].count < _LEAST_TO_STAND_OUT, -abs(named[1].skews_ns[50] - overall.skews_ns[50])

    ranked = sorted(groups, key=lambda named: -named[1].count)
    return ranked[:_BUSIEST] + sorted(ranked[_BUSIEST:], key=distance)[:_FURTHEST]


def _row(name: str, group: Group) -> list[Cell]:
    skews = (format_duration(group.skews_ns[percent], signed=True) for percent in (5, 50, 95))
    shares = (format_share(count, group.count) for count in (group.a_first, group.b_first))
    return [name or "(not named)", group.count, *skews, *shares]


def _firsts(report: TimestampReconciliationReport, a: str, b: str) -> tuple[int, int, int]:
    """Of all matched events, those that `a` stamps first, those that `b` does, and the ties."""
    figures = report.pairs[a, b]
    return figures["matched"] - figures["negative"] - figures["zero"], figures["negative"], figures["zero"]


def first_in_words(report: TimestampReconciliationReport, a: str, b: str) -> str:
    counts = _firsts(report, a, b)
    a_first, b_first, ties = (format_share(count, sum(counts)) for count in counts)
    words = f"{a} stamps first on {a_first} of the run's {counted(sum(counts), 'matched event')}, and {b} on {b_first}"
    words += f"; {ties} are ties." if counts[2] else "."
    grid_ns = report.pairs[a, b]["resolution_ns"]
    if abs(report.pairs[a, b]["median_ns"]) < grid_ns > 1:
        words += f" The {format_duration(grid_ns)} grid is coarser than the usual lead, so it may decide who is first."
    return words


def first_table(report: TimestampReconciliationReport, pairs: Iterable[tuple[str, str]]) -> Table:
    rows: list[list[Cell]] = []
    for a, b in pairs:
        counts, grid_ns = _firsts(report, a, b), report.pairs[a, b]["resolution_ns"]
        shares = (format_share(count, sum(counts)) for count in counts)
        rows.append([a, b, sum(counts), *shares, format_duration(grid_ns)])
    return Table(
        "Who is first, and how often", ("Vendor A", "Vendor B", "Events", "A first", "B first", "Ties", "Coarser grid"),
        rows, "A stamp cut to a coarse grid looks earlier than it was, by up to one step of that grid.",
    )  # fmt: skip
