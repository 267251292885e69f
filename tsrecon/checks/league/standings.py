"""Each vendor's line in the league table."""

from dataclasses import dataclass

from tsrecon.checks.health.scorecard import vendor_latencies
from tsrecon.checks.league.table import League, league_of
from tsrecon.checks.league.vendors import league_vendors
from tsrecon.checks.precision.delivered import delivered_precision
from tsrecon.checks.subsets.designs import designs, expected_by_design
from tsrecon.checks.subsets.directions import all_directions
from tsrecon.engine.ranked import Ranked
from tsrecon.settings import Settings
from tsrecon.tape.run import Run


@dataclass(frozen=True)
class RaceFigures:
    """A vendor's results in the races for some `events`, which every vendor in the league has.

    A vendor is `first` when its stamp is strictly the earliest, and `tied` when it shares the earliest. `behind` is its
    stamp minus the earliest, at the nearest rank. None is not measured: a vendor with a wrong clock is in no race.
    """

    vendor: str
    events: int
    first: int
    tied: int
    behind_median_ns: int | None
    behind_p99_ns: int | None
    behind_p999_ns: int | None


@dataclass(frozen=True)
class Standing(RaceFigures):
    """A vendor's line in the league table. Its stamps move in steps of `step_ns`.

    `all_events` are those that any vendor has and that its rule, if it has one, expects of it. `seen` are those it has.
    """

    seen: int
    all_events: int
    latency_median_ns: int | None
    latency_p99_ns: int | None
    step_ns: int


def standings(run: Run, settings: Settings) -> tuple[Standing, ...]:
    """The league table, led by the vendor that is most often first. It is empty if no two vendors were compared."""
    racing, excluded = league_vendors(run, settings)
    league = run.once(league_of, racing)
    if league is None:
        return ()
    latencies, delivered = vendor_latencies(run, settings), run.once(delivered_precision)

    def standing(vendor: str) -> Standing:
        latency = latencies.get(vendor)
        behind, first = Ranked([]), 0
        if vendor in racing:
            behind, first = league.behind[racing.index(vendor)], int(league.wins[:, racing.index(vendor)].sum())
        seen, all_events = _seen(run, settings, league, vendor, has_excluded=bool(excluded))
        return Standing(
            vendor=vendor,
            events=league.events,
            first=first,
            tied=behind.between(0, 0) - first,
            behind_median_ns=behind.quantile(0.5),
            behind_p99_ns=behind.quantile(0.99),
            behind_p999_ns=behind.quantile(0.999),
            seen=seen,
            all_events=all_events,
            latency_median_ns=latency.quantile(0.5) if latency else None,
            latency_p99_ns=latency.quantile(0.99) if latency else None,
            step_ns=delivered.step_ns(run.tape.vendors.index(vendor)),
        )

    rows = sorted(
        map(standing, racing), key=lambda row: (-row.first, -row.tied, row.behind_median_ns, row.behind_p99_ns)
    )
    return (*rows, *map(standing, excluded))


def _seen(run: Run, settings: Settings, league: League, vendor: str, *, has_excluded: bool) -> tuple[int, int]:
    """How many events the vendor has, and how many are expected of it.

    The races cannot say that under a rule or without a vendor. It is then compared with each other vendor in turn.
    """
    design = designs(run, settings).get(vendor)
    if not has_excluded and not (design and design.rules):
        return league.seen[league.vendors.index(vendor)], league.known
    own = [side for side in all_directions(run) if side.lacks == vendor]
    seen = max(side.pair.matched + side.pair.only_count(vendor) for side in own)
    return seen, seen + max(expected_by_design(run, designs(run, settings), side).missing for side in own)
