"""The findings and figures of the check of the clean tape."""

from dataclasses import asdict

from tsrecon.checks.clean_tape.findings import findings
from tsrecon.checks.clean_tape.flags import tick_flags
from tsrecon.checks.clean_tape.totals import totals_of
from tsrecon.checks.outcome import Outcome
from tsrecon.settings import Settings
from tsrecon.tape.run import Run


def check(run: Run, settings: Settings) -> Outcome:
    if not (settings.market.assets or settings.market.breaks):
        return Outcome(figures={"clean_tape": None})
    flags = tick_flags(run, settings)
    breaks = [
        {"symbol": placed.symbol, **placed.entry.to_entry(), "ticks": touched}
        for placed, touched in zip(flags.breaks, flags.touched, strict=True)
    ]
    return Outcome(list(findings(flags)), {"clean_tape": asdict(totals_of(flags)) | {"breaks": breaks}})
