"""Which vendors take part in the league's races."""

from typing import NamedTuple

from tsrecon import matching
from tsrecon.checks.clocks.wrong import wrong_clocks
from tsrecon.checks.league.races import compared_vendors
from tsrecon.checks.like_clocks import PASSED_ON, capture_of
from tsrecon.settings import Settings
from tsrecon.tape.run import Run


class LeagueVendors(NamedTuple):
    """Vendors that were all compared with each other. Those whose clocks were found wrong are `excluded`."""

    racing: tuple[str, ...]
    excluded: tuple[str, ...]


def league_vendors(run: Run, settings: Settings) -> LeagueVendors:
    vendors = [run.tape.vendors[code] for code in compared_vendors(len(run.tape.vendors), run.once(matching.pairs))]
    # The exchange's own file would win every race against stamps that are taken on receipt.
    delivered = [vendor for vendor in vendors if capture_of(run.tape, vendor) not in PASSED_ON]
    if len(delivered) > 1 and any(capture_of(run.tape, vendor) == "receive" for vendor in delivered):
        vendors = delivered
    wrong = wrong_clocks(run, settings) if vendors else frozenset()
    return LeagueVendors(
        racing=tuple(vendor for vendor in vendors if vendor not in wrong),
        excluded=tuple(vendor for vendor in vendors if vendor in wrong),
    )
