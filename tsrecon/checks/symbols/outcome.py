"""The check's outcome, which is figures alone: the spellings that were mapped."""

from dataclasses import asdict

from tsrecon.checks.outcome import Outcome
from tsrecon.checks.symbols.spellings import mapped_symbols, mapped_venues
from tsrecon.settings import Settings
from tsrecon.tape.run import Run

LISTED = 100


def check(run: Run, settings: Settings) -> Outcome:
    mapped = {"mapped_symbols": run.once(mapped_symbols), "mapped_venues": run.once(mapped_venues)}
    return Outcome(
        figures={name: {"count": len(rows), "first": list(map(asdict, rows[:LISTED]))} for name, rows in mapped.items()}
    )
