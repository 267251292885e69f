"""The sections that follow the charts: findings, inputs, settings and sign-off."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tsrecon.charts.model import Figure, Rows, Section, Table
from tsrecon.charts.verdict import RULE, kinds_in_words
from tsrecon.checks.outcome import Finding
from tsrecon.export.document.front import how_known, review_lines
from tsrecon.export.document.method import HOW_TO_CHECK, NOT_A_SIGNATURE
from tsrecon.export.signoff import SignOff
from tsrecon.export.totals import ROW_PARTS, side_parts
from tsrecon.report import TimestampReconciliationReport
from tsrecon.settings import GROUPS, RESULT_GROUPS
from tsrecon.settings.option import listed
from tsrecon.settings.thresholds import for_reading
from tsrecon.stamps.text import counted, format_duration

_READING = {
    "layout": "Layout",
    "time": "Clock column",
    "capture": "Capture point",
    "unit": "Unit",
    "zone": "Time zone",
    "date": "Date",
    "date_order": "Date order",
    "date_column": "Date column",
    "nulls": "Null markers",
    "symbol": "Symbol",
    "key": "Event key",
    "key_scope": "Key scope",
    "venue": "Venue column",
}
_UNSTATED = {"unit": "as each stamp shows", "zone": "as each stamp shows"}
_MAX_VALUES = 12
_MAX_PRINTED_FILES = 24


def findings(report: TimestampReconciliationReport) -> Section:
    rows = [
        (number, finding.severity.capitalize(), finding.message, finding.count, finding.total, finding.code)
        for number, finding in enumerate(report.findings, 1)
    ]
    columns = ("No.", "Kind", "Finding", "Affected", "Total", "Code")
    with_rows = [str(number) for number, finding in enumerate(report.findings, 1) if finding.rows]
    which = "them" if len(with_rows) == len(rows) else f"no. {', '.join(with_rows)}"
    caption = f"The evidence pack lists the rows behind {which}." if with_rows else ""
    table = Table("All findings, gravest first", columns, rows, caption)
    answer = f"{kinds_in_words(report.findings) or 'There are none'}. {RULE}"
    return Section("findings", "Findings", answer, [table] if rows else [])


def findings_table(report: TimestampReconciliationReport, title: str, findings: Sequence[Finding]) -> Table:
    """Some findings, under the numbers that they have in the workbook and the pack."""
    numbers = {id(finding): number for number, finding in enumerate(report.all_findings, 1)}
    rows = [(numbers[id(each)], each.severity.capitalize(), each.message, each.code) for each in findings]
    return Table(title, ("No.", "Kind", "Finding", "Code"), rows)


def record_in_brief(report: TimestampReconciliationReport, result: Mapping[str, Any]) -> Section:
    """Each input on a line, the settings that are not at their defaults, and any preset."""

    files = result["inputs"][:_MAX_PRINTED_FILES]
    alike: dict[str, list[str]] = {}
    for each in files:
        reading = [
            f"{label.lower()}: {value}"
            for label, value, origin in _reading(each)
            if origin == "chosen" or label in (_READING["time"], _READING["capture"])
        ]
        alike.setdefault(", ".join(reading), []).append(each["name"])
    caption = [f"In {_words(names)}, {reading}." for reading, names in alike.items()]
    if len(files) < len(result["inputs"]):
        caption.append(f"These are the first {len(files)} of {len(result['inputs']):,} inputs.")
    rows = [(each["name"], _words(each["vendors"]), each["rows"], each["sha256"] or "not a file") for each in files]
    table = Table("", ("File", "Vendor", "Rows", "SHA-256"), rows, " ".join(caption))
    chosen = [f"{name}: {value}" for name, value, origin in _run_settings(report) if origin == "chosen"]
    choices = f"Chosen for this run: {'; '.join(chosen)}." if chosen else "Every setting of the run is at its default."
    answer = f"{_inputs_in_words(report, result)} {choices} The workbook and the pack list every setting and total."
    return Section("inputs", "Inputs and settings", answer, [table, *_presets(report)])


def inputs(report: TimestampReconciliationReport, result: Mapping[str, Any]) -> Section:
    files = result["inputs"]
    accepted = {feed["vendor"]: feed["accepted"] for feed in result["feeds"]}
    hashes = [
        (each["name"], ", ".join(each["vendors"]), each["size"], each["sha256"] or "not a file") for each in files
    ]
    reasons = [
        (each["name"], part.capitalize(), reason, count)
        for each in files
        for part in ROW_PARTS[1:]
        for reason, count in each[f"{part}_by_reason"].items()
    ]
    sides = [
        (pair[side], pair[other], accepted[pair[side]], *side_parts(pair, side))
        for pair in result["pairs"]
        for side, other in ("ab", "ba")
        if pair["matched"]
    ]
    tables = [
        Table("Files as supplied", ("File", "Vendor", "Bytes", "SHA-256"), hashes),
        Table(
            "Rows of each file",
            ("File", "Rows", *map(str.capitalize, ROW_PARTS)),
            [(each["name"], each["rows"], *(each[part] for part in ROW_PARTS)) for each in files],
            "Rows = accepted + rejected + excluded.",
        ),
        Table("Why rows were left out", ("File", "Kind", "Reason", "Rows"), reasons),
        Table(
            "Events of each pair",
            ("Vendor", "Compared with", "Accepted", "Matched", "Only this side", "Ambiguous", "Repeats", "Left out"),
            sides,
            "Accepted = matched + only this side + ambiguous + repeats + left out. A row of joined fills counts once "
            "for each fill that it matches.",
        ),
    ]
    figures: list[Figure] = [table for table in tables if table.rows]
    if any(each["rejected"] for each in files):
        figures.append(Rows("Rejected rows", report.tape.rejected()))
    return Section("inputs", "Inputs and totals", _inputs_in_words(report, result), figures)


def _inputs_in_words(report: TimestampReconciliationReport, result: Mapping[str, Any]) -> str:
    files = result["inputs"]
    uncompared = [f"{pair['a']} with {pair['b']}" for pair in result["pairs"] if not pair["matched"]]
    answer = f"All {counted(sum(each['rows'] for each in files), 'row')} of {counted(len(files), 'input')} are counted."
    if left_out := report.settings.part.left_out:
        answer += f" Left out, and not counted: {_words(left_out)}."
    if uncompared:
        answer += f" No event was matched, so events are not compared, for {_words(uncompared)}."
    return answer


def _presets(report: TimestampReconciliationReport) -> Iterator[Table]:
    required = dict(report.settings.thresholds.require).values()
    for name, preset in {each.name: each.preset for each in required if each.preset}.items():
        facts = [
            ("Who it binds", preset.description),
            ("Coarsest step allowed", format_duration(preset.granularity_ns)),
            (f"The rule's limit against {preset.reference}", f"{format_duration(preset.divergence_ns)} (not measured)"),
            ("Source", preset.source),
            ("How these values were checked", preset.verified),
        ]
        yield Table(f"Preset {name}", ("Fact", "Value"), facts, "Only the step is tested.")


def settings(report: TimestampReconciliationReport, result: Mapping[str, Any]) -> Section:
    figures = [Table("Settings of the run", ("Setting", "Value", "Origin"), list(_run_settings(report)))]
    figures += _presets(report)
    alike: dict[tuple[tuple[str, str, str], ...], list[str]] = {}
    for each in result["inputs"]:
        alike.setdefault(tuple(_reading(each)), []).append(each["name"])
    for rows, names in alike.items():
        figures.append(Table(f"Reading of {_words(names)}", ("Setting", "Value", "Origin"), rows))
    answer = "Each setting was chosen by the preparer, detected from the file, or left at its default."
    return Section("settings", "Settings", answer, figures)


def _run_settings(report: TimestampReconciliationReport) -> Iterator[tuple[str, str, str]]:
    for name in [name for name in RESULT_GROUPS if name != "feed"]:
        values, defaults = getattr(report.settings, name).to_options(), GROUPS[name]().to_options()
        for option in GROUPS[name].options():
            value = values.get(option)
            origin = "default" if value == defaults.get(option) else "chosen"
            yield option.replace("_", "-"), "not set" if value is None else _words(for_reading(option, value)), origin
    yield "sign of skew", "the vendor whose name sorts last, minus the other", "fixed"


def _reading(facts: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    def origin(*options: str) -> str:
        return "chosen" if set(options) & set(facts["told"]) else "detected"

    absent = []
    for name, label in _READING.items():
        if value := facts[name] or _UNSTATED.get(name):
            yield label, _words(value), "not declared" if value == "unknown" else origin(name)
        elif name in facts["told"]:
            yield label, "none", "chosen"
        else:
            absent.append(label.lower())
    for role, column in facts["columns"].items():
        yield f"{role.replace('_', ' ').capitalize()} column", column, origin(f"{role}_column", role)
    if absent:
        yield "Not used", ", ".join(absent), "detected"


def _words(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    values = listed(value)
    if any(isinstance(each, Mapping | list | tuple) for each in values):
        return "a table, which the pack holds"
    more = f" and {len(values) - _MAX_VALUES:,} more" if len(values) > _MAX_VALUES else ""
    return ", ".join(map(str, values[:_MAX_VALUES])) + more


def sign_off(signoff: SignOff) -> Section:
    trail = [
        (
            entry.at[:19].replace("T", " "),
            f"{entry.person} ({how_known(entry)})",
            entry.action.replace("_", " ").capitalize(),
            entry.subject,
            entry.comment,
        )
        for entry in signoff.entries
    ]
    hashes = [("Result", signoff.result_hash), *([("End of the review trail", signoff.head)] if trail else [])]
    tables = [
        Table("Review trail", ("Time (UTC)", "Person", "Act", "Concerning", "Comment"), trail),
        Table("Hashes", ("Of", "SHA-256"), hashes, "Any other input, setting or figure gives another result hash."),
        Table("How to check this report", ("Command", "What it does"), list(HOW_TO_CHECK.items())),
    ]
    answer = " ".join([*review_lines(signoff), NOT_A_SIGNATURE])
    return Section("signoff", "Sign-off", answer, [table for table in tables if table.rows])
