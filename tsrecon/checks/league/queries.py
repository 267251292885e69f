"""Questions about the league, for charts, exports, front ends and notebooks."""

from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tsrecon.checks.league.breakdowns import BREAKDOWNS, GroupStanding, breakdown
from tsrecon.checks.league.standings import Standing, standings
from tsrecon.checks.league.table import League, league_of
from tsrecon.checks.league.vendors import LeagueVendors, league_vendors
from tsrecon.checks.outcome import Finding
from tsrecon.checks.wording import listed
from tsrecon.engine.ranked import Ranked
from tsrecon.errors import SettingError
from tsrecon.settings import Settings
from tsrecon.stamps.text import format_duration
from tsrecon.tape.rows import Batch, Listing, no_rows
from tsrecon.tape.run import Run

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

__all__ = ["BREAKDOWNS", "ONE_CLOCK", "GroupStanding", "LeagueQueries", "Standing", "ranking_doubts"]

ONE_CLOCK = (
    "Being first says who delivers first only if all the stamps come from one clock, such as one capture host. "
    "Otherwise it also shows whose clock runs early."
)
_CLOCK_FAULTS = ("clock_offset", "clock_step", "clock_drift")
_MAX_JSON_TICKS = 500_000
_MAX_JSON_ROWS = 5_000


class LeagueQueries:
    def __init__(self, run: Run, settings: Settings) -> None:
        self._run, self._settings = run, settings

    @cached_property
    def standings(self) -> tuple[Standing, ...]:
        """The league table, led by the vendor that is most often first. Empty if no two vendors were compared."""
        return standings(self._run, self._settings)

    @property
    def left_out(self) -> tuple[str, ...]:
        """The vendors that were not compared with all of those in the league."""
        ranked = {each.vendor for each in self.standings}
        return tuple(vendor for vendor in self._run.tape.vendors if vendor not in ranked)

    @property
    def excluded(self) -> tuple[str, ...]:
        """The vendors that are in no race, because their clocks were found wrong."""
        return self._vendors.excluded

    @property
    def rate_window_ns(self) -> int:
        """The width of the windows in which the breakdown by rate counts events."""
        return self._league.windows.width_ns

    def within(self, vendor: str, limits_ns: Sequence[int]) -> list[int]:
        """For each limit, in how many events the vendor is no further behind the winner than that."""
        return self._behind(vendor).at_most(limits_ns)

    def behind_ns(self, vendor: str, share: float) -> int | None:
        """Any quantile of the vendor's time behind the winner."""
        return self._behind(vendor).quantile(share)

    def breakdown(self, by: str) -> tuple[GroupStanding, ...]:
        """Every group of one of the `BREAKDOWNS`, with a row for each vendor."""
        if by not in BREAKDOWNS:
            raise SettingError(f"The league has no breakdown by {by!r}. Use one of {', '.join(BREAKDOWNS)}.")
        return self._run.once(breakdown, by, self._vendors)

    def frame(self, by: str | None = None) -> "pd.DataFrame":
        """The standings, or a whole breakdown, as a pandas frame. Durations are exact integers, or missing."""
        frame = _as_frame(Standing, self.standings) if by is None else self.listing(by).frame()
        durations = [name for name in frame.columns if name.endswith("_ns")]
        return frame.to_pandas(use_pyarrow_extension_array=True).astype(
            {
                name: "Int64" if name in durations else "int64" if kind.is_integer() else "str"
                for name, kind in frame.schema.items()
            }
        )

    def listing(self, by: str) -> Listing:
        """A whole breakdown, whose first column is named for it."""
        rows = self.breakdown(by)

        def describe(batch: Batch) -> "pl.DataFrame":
            return _as_frame(GroupStanding, [rows[row] for row in batch["row"].tolist()]).rename({"group": by})

        return Listing(len(rows), lambda: [{"row": np.arange(len(rows))}], describe, no_rows("row"))

    def listings(self) -> dict[str, Listing]:
        """Every breakdown that has rows."""
        return {by: self.listing(by) for by in BREAKDOWNS if self.breakdown(by)}

    def breakdowns_for_json(self) -> dict[str, Any]:
        """Each breakdown's rows, or None where the run is too large or the breakdown too long."""
        found: dict[str, Any] = dict.fromkeys(BREAKDOWNS)
        for by in BREAKDOWNS if self._run.tape.ticks <= _MAX_JSON_TICKS else ():
            if len(rows := self.breakdown(by)) <= _MAX_JSON_ROWS:
                found[by] = [dict(vars(row)) for row in rows]
        return found | {"rate_window_ns": self.rate_window_ns if self.standings else None}

    def _behind(self, vendor: str) -> Ranked:
        return Ranked([]) if vendor in self.excluded else self._league.behind[self._league.vendors.index(vendor)]

    @cached_property
    def _vendors(self) -> LeagueVendors:
        return league_vendors(self._run, self._settings)

    @property
    def _league(self) -> League:
        if league := self._run.once(league_of, self._vendors.racing):
            return league
        raise SettingError("There is no league, since no two vendors were compared.")


def ranking_doubts(standings: Sequence[Standing], findings: Sequence[Finding]) -> list[str]:
    """Sentences on what, other than speed of delivery, this run shows to affect the ranking."""
    if not standings or not standings[0].first:
        return []
    excluded = [each.vendor for each in standings if each.behind_median_ns is None]
    leader, ranked = standings[0], {each.vendor for each in standings} - {*excluded}
    doubts = [f"A clock that was found wrong wins no race: {listed(excluded)}."] if excluded else []
    if any(max(each.step_ns, each.behind_median_ns or 0) < leader.step_ns for each in standings[1 : len(ranked)]):
        step = format_duration(leader.step_ns)
        doubts.append(f"{leader.vendor}'s stamps move in steps of {step}, and that rounding alone could put it first.")
    own = [each for each in findings if ranked.issuperset(each.vendors)]
    if faulty := {vendor for each in own if each.code in _CLOCK_FAULTS for vendor in each.vendors}:
        doubts.append(f"A clock fault was found ({listed(sorted(faulty))}), and it is part of these figures.")
    if any(each.code == "mixed_clocks" for each in own):
        doubts.append("The stamps are taken at different points, so the ranking is not one of delivery.")
    return doubts


def _as_frame(kind: type[Standing | GroupStanding], rows: Sequence[Standing | GroupStanding]) -> "pl.DataFrame":
    import polars as pl

    schema = {each.name: pl.String if each.type is str else pl.Int64 for each in fields(kind)}
    return pl.DataFrame([tuple(vars(row).values()) for row in rows], schema, orient="row", strict=False)
