"""From the rows that were read to the clean tape, and the data breaks on the way."""

from collections.abc import Iterable, Iterator, Sequence

from tsrecon.charts.axes import TimeBins
from tsrecon.charts.model import Figure, Flow, Rows, Rule, Section, Table
from tsrecon.charts.symbols import first_of
from tsrecon.checks.clean_tape.queries import BreakEffect, CleanTotals
from tsrecon.report import TimestampReconciliationReport
from tsrecon.settings.breaks import Break
from tsrecon.stamps.text import counted, format_duration, format_instant

POSITION = 90
TOPIC = "clean_tape"
TITLE = "What is left on the clean tape?"
MEANING = (
    "The clean tape is every vendor's ticks in one form, for further use. Asset rules drop impossible prices and "
    "sizes. Data breaks are splits, halts, renames and the like. A tick's lineage lists what was done to it."
)
_SHOWN = 100
_MAX_MARKS = 8
_REASONS = {
    "halt": "During a halt",
    "tick_size": "Off the tick size",
    "min_trade_size": "Size too small",
    "cancelled": "Cancelled, or a notice",
}
_EFFECTS = {"split": "adjusted", "halt": "dropped", "fork": "emitted", "symbol_change": "renamed"}
_ROW_TITLES = {
    "tick_size": "Prices off the tick size",
    "min_trade_size": "Sizes below the minimum",
    "halted_ticks": "Ticks during a halt",
    "corrected_trades": "Cancels and corrections",
    "unreadable_amount": "Unreadable prices or sizes",
}


def sections(report: TimestampReconciliationReport) -> Iterator[Section]:
    yield section(report)


def section(report: TimestampReconciliationReport) -> Section:
    figures: list[Figure] = [_flow(report.clean_tape.totals())]
    if breaks := report.clean_tape.breaks():
        figures.append(_breaks_table(breaks))
    figures += finding_rows(report, _ROW_TITLES)
    return Section(TOPIC, TITLE, " ".join(summary(report)), figures)


def summary(report: TimestampReconciliationReport) -> tuple[str, str]:
    """The answer in one line, and the rest of it."""
    totals, market = report.clean_tape.totals(), report.settings.market
    line = f"The clean tape has {counted(totals.ticks, 'tick')}, from {counted(totals.rows, 'row')} read."
    answer = ""
    if cancelled := totals.dropped_by["cancelled"]:
        answer += f" It leaves out {counted(cancelled, 'row')} of cancelled trades and of notices."
    if market.assets or market.breaks:
        answer += (
            f" Asset rules and data breaks dropped {totals.dropped - cancelled:,}, rewrote {totals.rewritten:,} and "
            f"emitted {totals.synthetic:,}. The timestamp audit still sees every real tick, and no emitted one."
        )
    if market.assets:
        answer += f" The rules cover {totals.symbols_with_rules:,} of {counted(len(report.tape.symbols), 'symbol')}."
    else:
        line += " Prices and sizes are not checked, as no asset rules were given."
    return line, answer.strip()


def _flow(totals: CleanTotals) -> Flow:
    """Three stages, since the labels of four overlap on a phone."""
    links = [
        ("Rows read", "Passed", totals.passed),
        ("Rows read", "Rewritten", totals.rewritten),
        ("Rows read", "Rejected", totals.rejected),
        ("Rows read", "Excluded", totals.excluded),
        *(("Rows read", _REASONS[reason], count) for reason, count in totals.dropped_by.items()),
        ("Passed", "Clean tape", totals.passed),
        ("Rewritten", "Clean tape", totals.rewritten),
        ("Emitted by forks", "Clean tape", totals.synthetic),
    ]
    sums = (
        f"{totals.rows:,} rows read = {totals.rejected:,} rejected + {totals.excluded:,} excluded + "
        f"{totals.dropped:,} dropped + {totals.passed:,} passed + {totals.rewritten:,} rewritten. "
        f"{totals.ticks:,} on the clean tape = passed + rewritten + {totals.synthetic:,} emitted."
    )
    return Flow("From rows read to the clean tape", [(start, end, count) for start, end, count in links if count], sums)


def finding_rows(report: TimestampReconciliationReport, titles: dict[str, str]) -> Iterator[Rows]:
    """The rows behind the findings with these codes. A title may name a field of the evidence."""
    for finding in report.all_findings:
        if finding.code in titles and finding.rows:
            yield Rows(titles[finding.code].format_map(finding.evidence), finding.rows())


def break_marks(report: TimestampReconciliationReport, bins: TimeBins, symbols: Iterable[str] = ()) -> list[Rule]:
    """Lines on a time axis at the first few breaks of these symbols, or of all."""
    wanted, marks = set(symbols), []
    for each in report.clean_tape.breaks():
        x, kind = bins.x(each.entry.at_ns), each.entry.kind.replace("_", " ")
        if each.ticks is not None and (not wanted or each.symbol in wanted) and 0 <= x <= bins.count:
            marks.append(Rule("x", x, kind if wanted else f"{each.symbol} {kind}".strip()))
    return marks[:_MAX_MARKS]


def in_words(entry: Break) -> str:
    return {
        "split": f"split, {entry.ratio.numerator} for {entry.ratio.denominator}",
        "dividend": f"dividend of {entry.amount:f} {entry.currency}",
        "symbol_change": f"{entry.subject} becomes {entry.to}",
        "fork": "fork into " + ", ".join(f"{symbol} × {ratio}" for symbol, ratio in entry.children),
        "halt": f"halt for {format_duration(entry.until_ns - entry.at_ns)}",
    }[entry.kind]


def _breaks_table(breaks: Sequence[BreakEffect]) -> Table:
    rows = [
        (each.symbol, in_words(each.entry), format_instant(each.entry.at_ns), each.entry.source, _effect(each))
        for each in breaks[:_SHOWN]
    ]
    columns = ("Symbol", "Break", "From (UTC)", "Source", "Effect")
    return Table("Data breaks", columns, rows, first_of(len(breaks), _SHOWN))


def _effect(effect: BreakEffect) -> str:
    if effect.ticks is None:
        return "no feed has this symbol"
    verb = _EFFECTS.get(effect.entry.kind)
    return f"{counted(effect.ticks, 'tick')} {verb}" if verb else "recorded"
