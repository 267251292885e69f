"""Which spellings were taken as one symbol, and which symbols only one vendor has."""

from collections.abc import Iterator

from tsrecon.charts.model import Figure, Flow, Section, Table
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import counted

POSITION = 60
TOPIC = "symbols"
_SHOWN, _DRAWN = 50, 16


def sections(report: TimestampReconciliationReport) -> Iterator[Section]:
    figures: list[Figure] = list(mapping_tables(report))
    if unshared := report.symbols.unshared():
        rows = [(each.vendor, each.symbol, each.ticks, each.partner, each.why) for each in unshared[:_SHOWN]]
        columns = ("Vendor", "Symbol", "Ticks", "May be", "Evidence")
        figures.append(Table("Symbols that only one vendor has", columns, rows, first_of(len(unshared), _SHOWN)))
    yield Section(TOPIC, "Do the vendors name the same instruments?", summary(report), figures)


def summary(report: TimestampReconciliationReport) -> str:
    unshared, changed = report.symbols.unshared(), len(report.symbols.mapped_symbols())
    mapped = (
        f"Canonical symbols replace {counted(changed, 'spelling')}."
        if changed
        else "Every symbol is taken as it is written."
    )
    if len(report.vendors) < 2:
        return mapped
    if not unshared:
        return f"{mapped} No symbol belongs to one vendor alone."
    proposed = sum(bool(each.partner) for each in unshared)
    hint = f" A partner is proposed for {proposed:,}." if proposed else ""
    return f"{mapped} Nothing matches {counted(len(unshared), 'symbol')} that only one vendor has.{hint}"


def mapping_tables(report: TimestampReconciliationReport) -> Iterator[Table]:
    tables = {
        "Symbols that were mapped": report.symbols.mapped_symbols(),
        "Venue codes that were mapped": report.symbols.mapped_venues(),
    }
    for title, names in tables.items():
        if names:
            rows = [(each.vendor, each.raw, each.canonical, each.ticks) for each in names[:_SHOWN]]
            yield Table(title, ("Vendor", "As written", "Canonical", "Ticks"), rows, first_of(len(names), _SHOWN))


def spellings_flow(report: TimestampReconciliationReport) -> Flow | None:
    mapped = sorted(report.symbols.mapped_symbols(), key=lambda each: -each.ticks)
    links = [(f"{each.raw} ({each.vendor})", each.canonical, each.ticks) for each in mapped[:_DRAWN]]
    caption = f"A ribbon is as wide as its count of ticks. {first_of(len(mapped), _DRAWN)}".strip()
    return Flow("From each spelling to its symbol", links, caption) if links else None


def first_of(count: int, shown: int) -> str:
    """The caption of a table that may have been cut short."""
    return f"The first {shown:,} of {count:,}." if count > shown else ""
