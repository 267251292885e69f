"""Each vendor's rows in total, and the findings about them."""

from collections import Counter
from dataclasses import replace
from typing import Any

from tsrecon.checks.outcome import Outcome
from tsrecon.checks.rows.assumptions import assumptions
from tsrecon.checks.rows.other_kinds import kinds_sent, uncompared_kinds
from tsrecon.checks.rows.unread import files_left_out, unread_rows
from tsrecon.settings import Settings
from tsrecon.stamps import status
from tsrecon.stamps.text import counted, format_instant
from tsrecon.tape import Tape
from tsrecon.tape.rows import first_rejected_rows
from tsrecon.tape.run import Run

LISTED_ROWS = 100


def check(run: Run, settings: Settings) -> Outcome:
    outcome = run.once(_outcome)
    judged = [*files_left_out(run.tape, settings), *uncompared_kinds(run.tape, settings)]
    return replace(outcome, findings=[*outcome.findings, *judged])


def _outcome(run: Run) -> Outcome:
    tape = run.tape
    feeds: dict[str, dict[str, Any]] = {
        vendor: vendor_totals(tape, vendor) | {"kinds": kinds_sent(tape, vendor)} for vendor in tape.vendors
    }
    findings = [finding for vendor in tape.vendors for finding in unread_rows(tape, vendor)]
    accepted, rows = (sum(totals[name] for totals in feeds.values()) for name in ("accepted", "rows"))
    return Outcome(
        [*findings, *assumptions(tape)],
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
    first, last = map(format_instant, span) if (span := tape.span_ns(vendor)) else (None, None)
    return row_totals(tape.ticks_of(vendor), tape.left_out_of(vendor)) | {"first": first, "last": last}
