"""The check's outcome: the standings, and a note on any vendor that is slow under load."""

from dataclasses import asdict

from tsrecon.checks.league.bursts import slow_under_load
from tsrecon.checks.league.standings import standings
from tsrecon.checks.league.table import league_of
from tsrecon.checks.league.vendors import league_vendors
from tsrecon.checks.outcome import Outcome
from tsrecon.settings import Settings
from tsrecon.tape.run import Run


def check(run: Run, settings: Settings) -> Outcome:
    league = run.once(league_of, league_vendors(run, settings).racing)
    findings = list(slow_under_load(league)) if league and "skew" not in settings.thresholds.skip else []
    return Outcome(findings, {"league": [asdict(each) for each in standings(run, settings)]})
