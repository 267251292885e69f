"""Why ticks are late: stray stamps, episodes, and the buffer that would put them in order."""

from collections.abc import Iterator, Sequence

from tsrecon.charts.model import Cell, Rows, Section, Table
from tsrecon.checks.order.queries import BUFFER_SHARES, QUIET_NS, Episode, ReorderBuffer
from tsrecon.checks.wording import span_in_words
from tsrecon.messages import joined
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import SECOND_NS, counted, format_duration, format_instant

POSITION = 45
TOPIC = "order"
_SHOWN_EPISODES = 10
_STRAYS = "Is a stray stamp the cause?"


def sections(report: TimestampReconciliationReport, symbol: str | None = None) -> list[Section]:
    """The sections for all ticks, or one symbol's. There are none without a late tick or a stray stamp."""
    buffers = report.order.buffers(symbol)
    found = list(_strays(report) if symbol is None else _strays_of(report, symbol, sum(each.late for each in buffers)))
    if buffers:
        caveat = " Rows with stray stamps are left out." if found else ""
        found += [_episodes(*report.order.episodes(_SHOWN_EPISODES, symbol), caveat), _buffers(buffers, caveat)]
    return found


def _strays(report: TimestampReconciliationReport) -> Iterator[Section]:
    if strays := [finding for finding in report.findings if finding.code == "stray_stamp"]:
        figures = [Rows(f"Stray stamps of {each.vendors[0]}", each.rows()) for each in strays if each.rows]
        yield Section(TOPIC, _STRAYS, joined(each.message for each in strays), figures)


def _strays_of(report: TimestampReconciliationReport, symbol: str, late_without: int) -> Iterator[Section]:
    causes = {vendor: report.order.stray_causes(vendor, symbol) for vendor in report.vendors}
    if count := sum(rows.count for rows in causes.values()):
        late = sum(each.late for each in report.order.totals(symbol))
        answer = (
            f"{symbol} has, or is late behind, {counted(count, 'stray stamp')}. With strays its count of late ticks "
            f"is {late:,}; without them, {late_without:,}."
        )
        figures = [Rows(f"Stray stamps of {vendor}", rows) for vendor, rows in causes.items() if rows.count]
        yield Section(TOPIC, _STRAYS, answer, figures)


def _episodes(count: int, largest: Sequence[Episode], caveat: str) -> Section:
    first, pause = largest[0], format_duration(QUIET_NS)
    answer = (
        f"The late ticks come in {counted(count, 'episode')}. The largest is {first.vendor}'s, with "
        f"{counted(first.ticks, 'late tick')} {span_in_words(first.first_ns, first.last_ns)}."
    )
    table = Table(
        title="Episodes" if count == len(largest) else f"The {len(largest)} largest episodes",
        columns=("Vendor", "First stamp (UTC)", "Stamps span", "Late ticks", "Worst", "The worst is behind"),
        rows=list(map(_episode_row, largest)),
        caption=f"An episode ends when the feed moves on by over {pause} with no late tick.{caveat}",
    )
    return Section(TOPIC, "Do late ticks come together?", answer, [table])


def _episode_row(episode: Episode) -> list[Cell]:
    return [
        episode.vendor,
        format_instant(episode.first_ns),
        format_duration(episode.last_ns - episode.first_ns),
        episode.ticks,
        format_duration(episode.worst_ns),
        f"{episode.leader_file}, line {episode.leader_line}",
    ]


def _buffers(buffers: Sequence[ReorderBuffer], caveat: str) -> Section:
    most, whole = (max(each.sizes_ns[share] for each in buffers) for share in ("99%", "all"))
    answer = f"Holding ticks for {_at_least(whole)} would put every late tick in order"
    answer += f", and {_at_least(most)} would fix 99% of each vendor's." if most < whole else "."
    table = Table(
        title="Reorder buffer",
        columns=("Vendor", "Late ticks", *(f"To fix {share}" for share in BUFFER_SHARES)),
        rows=[[each.vendor, each.late, *map(_at_least, each.sizes_ns.values())] for each in buffers],
        caption="A reorder buffer holds each tick until the feed's stamps are this far past it, and releases ticks in "
        f"order of their stamps.{caveat}",
    )
    return Section(TOPIC, "What buffer would put them in order?", answer, [table])


def _at_least(ns: int) -> str:
    """A buffer's size in words, with "just over" where the rounded figure would be a little too short."""
    words, scale = format_duration(ns), 10 ** max(len(str(ns)) - 3, 0)
    is_rounded_up = ns < 60 * SECOND_NS and format_duration(-(-ns // scale) * scale) == words
    return words if is_rounded_up or not ns % (60 * SECOND_NS) else f"just over {words}"
