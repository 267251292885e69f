"""Is every row accounted for, and what had to be assumed in reading it?"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from tsrecon.checks.outcome import Finding, Outcome, Severity
from tsrecon.checks.wording import listed
from tsrecon.errors import SettingError
from tsrecon.messages import embed, setting
from tsrecon.settings import Settings
from tsrecon.stamps import status
from tsrecon.stamps.text import counted, format_instant
from tsrecon.stamps.tiers import TIERS
from tsrecon.tape import Tape
from tsrecon.tape.rows import first_rejected_rows, rejected_listing
from tsrecon.tape.run import Run

CODES = {
    "rejected_rows": "Rows that could not be read as ticks.",
    "file_left_out": "A file that belongs in the audit, and was not read.",
    "assumed_utc": "Records with no UTC offset, which were read as UTC.",
    "unit_change": "A file whose numeric stamps change unit.",
    "rounded_stamps": "Digits below the nanosecond that a layout may round.",
    "spreadsheet_cut": "Long numbers that a spreadsheet has cut to 15 digits.",
    "guessed": "A choice of column that the file left open.",
}
LISTED_ROWS = 100


def check(run: Run, settings: Settings) -> Outcome:
    outcome = run.once(_outcome)
    passed_over = (name for each in run.tape.inputs for name in each.passed_over)
    if not (left_out := list(dict.fromkeys([*settings.part.left_out, *passed_over]))):
        return outcome
    finding = Finding(
        code="file_left_out",
        severity=Severity.INCONCLUSIVE,
        topic="rows",
        vendors=(),
        count=len(left_out),
        total=len(left_out) + len(run.tape.inputs),
        message=f"{counted(len(left_out), 'file')} could not be audited with the rest: {listed(left_out)}. "
        "Mend or rename what was left out, or remove it if it is no part of the audit.",
        evidence={"files": list(left_out)},
    )
    return replace(outcome, findings=[*outcome.findings, finding])


def _outcome(run: Run) -> Outcome:
    tape = run.tape
    feeds = {vendor: vendor_totals(tape, vendor) for vendor in tape.vendors}
    findings = [_rejected(tape, vendor, totals) for vendor, totals in feeds.items() if totals["rejected"]]
    accepted, rows = (sum(totals[name] for totals in feeds.values()) for name in ("accepted", "rows"))
    return Outcome(
        [*findings, *_assumptions(tape)],
        {"rejected_rows": first_rejected_rows(tape, LISTED_ROWS)},
        feeds,
        scope={"rows": f"{accepted:,} of {counted(rows, 'row')} accepted"},
    )


def row_totals(accepted: int, left_out: Counter[int]) -> dict[str, Any]:
    """Rows, as accepted plus rejected plus excluded, from the counts of left-out rows by kind."""
    rejected = {
        status.REASONS[kind]: count for kind, count in sorted(left_out.items()) if kind not in status.EXCLUSIONS
    }
    excluded = {reason: left_out[kind] for kind, reason in status.EXCLUSIONS.items() if left_out[kind]}
    return {
        "rows": accepted + left_out.total(),
        "accepted": accepted,
        "rejected": sum(rejected.values()),
        "excluded": sum(excluded.values()),
        "rejected_by_reason": rejected,
        "excluded_by_reason": excluded,
    }


def vendor_totals(tape: Tape, vendor: str) -> dict[str, Any]:
    left_out: Counter[int] = Counter()
    for each in tape.inputs_of(vendor):
        left_out.update({kind: count for (name, kind), count in each.left_out.items() if name == vendor})
    first, last = map(format_instant, span) if (span := tape.span_ns(vendor)) else (None, None)
    return row_totals(tape.ticks_of(vendor), left_out) | {"first": first, "last": last}


def _rejected(tape: Tape, vendor: str, totals: dict[str, Any]) -> Finding:
    first = first_rejected_rows(tape, 1, vendor)[0]
    return Finding(
        code="rejected_rows",
        severity=Severity.PROBLEM,
        topic="rows",
        vendors=(vendor,),
        count=totals["rejected"],
        total=totals["rows"],
        message=f"{vendor} has {counted(totals['rejected'], 'rejected row')} of {totals['rows']:,}. The first is in "
        f"{first['file']}, line {first['line']}, {first['value'][:60]!r}: {first['reason']}.",
        evidence={"file": first["file"], "line": first["line"]},
        rows=partial(rejected_listing, tape, vendor),
    )


def _assumptions(tape: Tape) -> Iterator[Finding]:
    guessed: dict[tuple[tuple[str, ...], str], list[str]] = {}
    for each in tape.inputs:
        name = each.plan.name
        note = partial(Finding, severity=Severity.NOTE, topic="rows", vendors=each.vendors, total=each.ticks)
        if each.assumed_utc:
            message = f"{counted(each.assumed_utc, 'stamp')} with no UTC offset in {name}: read as UTC."
            yield note("assumed_utc", count=each.assumed_utc, message=message)
        if each.rounded:
            message = f"{counted(each.rounded, 'stamp')} in {name} had digits below the nanosecond, which were rounded."
            yield note("rounded_stamps", count=each.rounded, message=message)
        for vendor, units in each.units.items():
            names = [str(TIERS[unit]) for unit in units]
            message = (
                f"{vendor}'s stamps in {name} change unit: {', then '.join(names).lower()}. Each is read in its own."
            )
            count = int(each.tally[list(units[1:])].sum())
            yield note("unit_change", vendors=(vendor,), count=count, message=message, evidence={"units": names})
        for column in each.plan.cut_columns:
            message = (
                f"{name} holds {column} as numbers, which a spreadsheet cuts to about 15 digits. Later digits are "
                "lost: use the vendor's own file, or store the column as text."
            )
            yield note("spreadsheet_cut", count=each.ticks, message=message, evidence={"column": column})
        for guess in each.plan.guesses:
            guessed.setdefault((each.vendors, guess), []).append(name)
    for (vendors, guess), files in guessed.items():
        where = files[0] if len(files) == 1 else counted(len(files), "file")
        yield Finding(
            code="guessed",
            severity=Severity.NOTE,
            topic="rows",
            vendors=vendors,
            count=len(files),
            total=tape.ticks,
            message=f"In {where}, {embed(guess)}.",
        )
