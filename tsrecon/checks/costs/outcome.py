"""The check's outcome, which is figures alone."""

from dataclasses import asdict

from tsrecon.checks.costs.staleness import staleness
from tsrecon.checks.costs.volume import volumes
from tsrecon.checks.league.vendors import league_vendors
from tsrecon.checks.outcome import Outcome
from tsrecon.settings import Settings
from tsrecon.tape.run import Run


def check(run: Run, settings: Settings) -> Outcome:
    behind = run.once(staleness, league_vendors(run, settings).racing)
    feeds = {
        vendor: {
            "volume": volume.exact,
            "volume_share": volume.share,
            "staleness": asdict(behind[vendor]) if vendor in behind else None,
        }
        for vendor, volume in run.once(volumes).items()
    }
    return Outcome(feeds=feeds)
