"""Name the vendor of each source that was not given one. Only names and contents count, never where files lie."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise

import numpy as np

from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.layouts.columns import first_column, head_values
from tsrecon.feeds.layouts.schema import Layout
from tsrecon.feeds.plan.clock import parse_clock
from tsrecon.feeds.plan.generic import usual_clocks
from tsrecon.feeds.sources import Source
from tsrecon.feeds.sources.filenames import DATE, MONTH, PARTITION, stem
from tsrecon.stamps import status

_SAME_START_NS = 60 * 10**9
_PART = re.compile(r"(?<![a-z])(part|chunk|shard|split|page)[-_. ]?\d+", re.IGNORECASE)
Look = Callable[[Source, str], tuple[SourceTable, Layout | None] | None]
"""A source's first table and its layout, under a vendor's settings. None if it cannot be read."""


def name_vendors(sources: Sequence[Source], look: Look, keep: Collection[str]) -> list[str]:
    """Each source's vendor: its file's stem, or its folder, or one name for a series of files.

    Files whose names are in `keep` are never taken as a series.
    """
    unnamed = [source for source in sources if not source.vendor and "dataset" not in source.facts]
    stems = Counter(stem(source.name) for source in unnamed if "/" not in source.name)
    names = {
        source: source.vendor or source.facts.get("dataset") or _folder(source.name) or stem(source.name)
        for source in sources
    }
    by_stem = [source for source in unnamed if not _folder(source.name)]
    names |= {source: source.name for source in by_stem if "/" not in source.name and stems[names[source]] > 1}
    series: dict[tuple[str, str, object], list[Source]] = {}
    seen: dict[Source, SourceTable] = {}
    for source in by_stem if len(by_stem) > 1 else ():
        if names[source] not in keep and (found := look(source, names[source])):
            seen[source] = found[0]
            series.setdefault(_series(source, *found), []).append(source)
    merged = {mark: group for mark, group in series.items() if len({stem(each.name) for each in group}) > 1}
    merged = {
        mark: group
        for mark, group in merged.items()
        if mark[0] or all(_PART.search(each.name) for each in group) or _are_days([seen[each] for each in group])
    }
    makers = Counter(maker for maker, _, _ in series)
    for (maker, rest, _), group in merged.items():
        others = {name for source, name in names.items() if source not in group}
        options = (maker if makers[maker] == 1 else "", rest, maker)
        names |= dict.fromkeys(group, next((name for name in options if name and name not in others), names[group[0]]))
    return [names[source] for source in sources]


def _are_days(tables: Sequence[SourceTable]) -> bool:
    """Whether files of no known layout are one vendor's days: no two of a symbol share a date or start together."""
    dates, starts = set(), []
    for table in tables:
        symbol, name = table.source.facts.get("symbol", ""), table.source.name
        dates.add((symbol, *(re.sub(r"\D", "", date) for date in re.findall(DATE, name))))
        for clock in usual_clocks(table)[:1]:
            cells = table.head().scan([clock.column]).cells[0]
            first = parse_clock(clock, {clock.column: cells.take(np.arange(min(len(cells), 5)))})
            if len(dated_ns := np.sort(first.ns[status.is_dated(first.statuses)])):
                starts.append((symbol, int(dated_ns[len(dated_ns) // 2])))
    are_apart = all(a != b or later_ns - ns > _SAME_START_NS for (a, ns), (b, later_ns) in pairwise(sorted(starts)))
    return are_apart and len(dates) == len(tables)


def _folder(name: str) -> str:
    """The first folder that is neither a date nor a partition."""
    return next(
        (part for part in name.split("/")[:-1] if not re.fullmatch(f"{DATE}|{MONTH}|{PARTITION.pattern}", part)), ""
    )


def _series(source: Source, table: SourceTable, layout: Layout | None) -> tuple[str, str, object]:
    """What files that differ only by symbol, date or part share: the vendor, the rest of the name, the columns."""
    rest = re.sub(f"{DATE}|{MONTH}" if layout else DATE, "", _PART.sub("", stem(source.name)))
    symbols = [source.facts.get("symbol", "")]
    if layout:
        symbols.append(layout.read_name(table.name, source.name).get("symbol", ""))
        if (column := first_column(table, dict(layout.columns).get("symbol", ()))) is not None:
            symbols += head_values(table, column)[:1]
    for symbol in filter(None, symbols):
        rest = re.sub(rf"(?<![^\W_]){re.escape(symbol)}(?![^\W_])", "", rest, flags=re.IGNORECASE)
    rest = re.sub(r"([-_. ])[-_. ]+", r"\1", rest).strip("-_. ")
    return (layout.vendor or layout.name, rest, None) if layout else ("", rest, table.columns)
