"""The report: its verdict and figures, and the queries and frames that are worked out when they are asked for."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

from tsrecon.checks.basis.queries import BasisQueries
from tsrecon.checks.clean_tape.queries import CleanTapeQueries
from tsrecon.checks.clocks.queries import ClockQueries
from tsrecon.checks.clocks.wrong import wrong_clocks
from tsrecon.checks.coverage.queries import CoverageQueries
from tsrecon.checks.health.queries import HealthQueries
from tsrecon.checks.league.queries import LeagueQueries
from tsrecon.checks.order.queries import OrderQueries
from tsrecon.checks.outcome import Finding, Outcome, Severity
from tsrecon.checks.precision.queries import PrecisionQueries
from tsrecon.checks.rows import row_totals
from tsrecon.checks.skew.queries import SkewQueries
from tsrecon.checks.symbols.queries import SymbolQueries
from tsrecon.engine.frozen import FrozenDict, frozen, thawed
from tsrecon.errors import SettingError
from tsrecon.matching.runs import matches_the_same, run_of
from tsrecon.report import frames, verdict
from tsrecon.report.attribution import Attribution, attribution_of
from tsrecon.report.covered import covered_in_words
from tsrecon.report.display import notebook_html
from tsrecon.report.figures import FeedFigures, PairFigures
from tsrecon.report.matches import match_frames
from tsrecon.report.merging import one_per_fault
from tsrecon.report.methods import method_versions
from tsrecon.report.outcomes import outcomes_of
from tsrecon.report.summary import summary
from tsrecon.report.tape_queries import TapeQueries
from tsrecon.report.vendor_copy.rows import OwnRows
from tsrecon.report.verdict import CheckStatus
from tsrecon.settings import Settings
from tsrecon.settings.keywords import Keywords
from tsrecon.settings.remedies import Remedy, combined
from tsrecon.stamps.tiers import PrecisionTier
from tsrecon.tape import Input
from tsrecon.tape.run import Run

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

SCHEMA = 1


@dataclass(frozen=True, eq=False)
class TimestampReconciliationReport:
    """What an audit found. It keeps the measured columns, and any scratch files, until it is dropped."""

    schema: ClassVar[int] = SCHEMA

    verdict: str
    findings: tuple[Finding, ...]
    checks: Mapping[str, CheckStatus]
    settings: Settings = field(repr=False)
    _outcomes: Mapping[str, Outcome] = field(repr=False)
    _run: Run = field(repr=False)

    @classmethod
    def judge(cls, run: Run, settings: Settings) -> "TimestampReconciliationReport":
        if not run.tape.is_recomputed:
            verdict.refuse_unknown_codes(settings)
        verdict.refuse_unknown_vendors(settings, run.tape.vendors)
        outcomes = outcomes_of(run, settings)
        found = verdict.ranked_findings(outcomes.values(), settings)
        return cls(
            verdict=verdict.verdict_of({finding.severity for finding in found}),
            findings=one_per_fault(found, SkewQueries(run, settings).pairs, settings),
            checks=frozen(verdict.check_statuses(outcomes.values(), found, settings)),
            settings=settings,
            _outcomes=outcomes,
            _run=run,
        )

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return summary(self)

    def raise_for_verdict(self) -> None:
        """Raise a `VerdictError` unless the verdict is a pass."""
        if not self.passed:
            raise verdict.VerdictError(self.verdict, self.findings)

    def can_revise(self, settings: Settings) -> bool:
        """Whether these settings read the files in the same way, so that `revised` can apply them."""
        return all(getattr(settings, group) == getattr(self.settings, group) for group in ("feed", "feeds", "part"))

    def revised(self, settings: Settings | None = None, **options: Unpack[Keywords]) -> "TimestampReconciliationReport":
        """The same ticks under other thresholds or market settings, without reading them again."""
        chosen = (settings or self.settings).updated(options)
        if not self.can_revise(chosen):
            raise SettingError("These settings change how the files are read. Call reconcile again.")
        if matches_the_same(self._run, self.settings, chosen):
            return self.judge(self._run, chosen)
        tape = self._run.tape
        as_read = replace(tape, lanes=replace(tape.lanes, symbol=tape.lanes.raw_symbol, venue=tape.lanes.raw_venue))
        return self.judge(run_of(as_read, chosen), chosen)

    @cached_property
    def tape(self) -> TapeQueries:
        """The ticks themselves: how many, when, and from which inputs."""
        return self._run.once(_tape_queries)

    @cached_property
    def order(self) -> OrderQueries:
        """Late ticks, their episodes, and the buffers that would put them in order."""
        return OrderQueries(self._run, self.settings)

    @cached_property
    def precision(self) -> PrecisionQueries:
        """The precision that each vendor writes and delivers."""
        return PrecisionQueries(self._run, self.settings)

    @cached_property
    def symbols(self) -> SymbolQueries:
        """Spellings that were mapped, and symbols that only one vendor has."""
        return SymbolQueries(self._run, self.settings)

    @cached_property
    def health(self) -> HealthQueries:
        """Each source's latency, sequence gaps and silences."""
        return HealthQueries(self._run, self.settings)

    @cached_property
    def basis(self) -> BasisQueries:
        """How far apart two feeds' prices are."""
        return BasisQueries(self._run, self.settings)

    @cached_property
    def clean_tape(self) -> CleanTapeQueries:
        """What asset rules and data breaks did."""
        return CleanTapeQueries(self._run, self.settings)

    @cached_property
    def skew(self) -> SkewQueries:
        """How far apart two vendors' stamps for one event are."""
        return SkewQueries(self._run, self.settings)

    @cached_property
    def league(self) -> LeagueQueries:
        """Which vendor is first, how far the others trail, and where."""
        return LeagueQueries(self._run, self.settings)

    @cached_property
    def clocks(self) -> ClockQueries:
        """A pair's skew over time, and the steps and drifts fitted to it."""
        return ClockQueries(self._run)

    @cached_property
    def coverage(self) -> CoverageQueries:
        """Which events each vendor lacks."""
        return CoverageQueries(self._run, self.settings)

    @property
    def vendors(self) -> tuple[str, ...]:
        return self._run.tape.vendors

    @cached_property
    def all_findings(self) -> tuple[Finding, ...]:
        """The findings, and after them the notes that are related to each."""
        return (*self.findings, *(note for finding in self.findings for note in finding.related))

    @cached_property
    def attribution(self) -> tuple[Attribution, ...]:
        """The vendors that are blamed for something, the worst first."""
        return attribution_of(self.findings)

    @cached_property
    def acceptance(self) -> Remedy | None:
        """The settings that give a pass, where all that stops one is how sound feeds differ by design."""
        in_the_way = [finding for finding in self.findings if finding.severity is not Severity.NOTE]
        remedies = [finding.remedy for finding in in_the_way if finding.is_by_design and finding.remedy]
        return frozen(combined(remedies)) if in_the_way and len(remedies) == len(in_the_way) else None

    @cached_property
    def wrong_clocks(self) -> frozenset[str]:
        """The vendors whose clocks the run found wrong."""
        return wrong_clocks(self._run, self.settings)

    @cached_property
    def covered(self) -> str:
        """One line on what the run covered: its period and symbols, any filter, and any file left out."""
        return covered_in_words(self._run, self.settings)

    @cached_property
    def figures(self) -> Mapping[str, Any]:
        """The checks' figures about the whole run, as at the top level of the JSON."""
        return frozen({name: value for outcome in self._outcomes.values() for name, value in outcome.figures.items()})

    @cached_property
    def feeds(self) -> Mapping[str, FeedFigures]:
        """Each vendor's figures, as in the JSON."""
        merged = _merged([outcome.feeds for outcome in self._outcomes.values()])
        return FrozenDict({vendor: FeedFigures(frozen(figures)) for vendor, figures in merged.items()})

    @cached_property
    def pairs(self) -> Mapping[tuple[str, str], PairFigures]:
        """Each pair's figures, as in the JSON."""
        merged = _merged([outcome.pairs for outcome in self._outcomes.values()])
        return FrozenDict({names: PairFigures(frozen(figures)) for names, figures in merged.items()})

    @property
    def out_of_order_count(self) -> int:
        return self.figures["out_of_order_count"]

    @property
    def precision_violation_count(self) -> int:
        return self.figures["precision_violation_count"]

    @property
    def skew_pairs_evaluated(self) -> int:
        return self.figures["skew_pairs_evaluated"]

    @property
    def tier_distribution(self) -> dict[PrecisionTier, int]:
        return {PrecisionTier(tier): count for tier, count in self.figures["tier_distribution"].items()}

    @property
    def normalized_ticks(self) -> "pd.DataFrame":
        """Every accepted tick, sorted by `(timestamp_ns, arrival_index)`."""
        return self._normalized_ticks.copy(deep=False)

    @property
    def skew_observations(self) -> "pd.DataFrame":
        """Every matched event of every pair whose skew is reported."""
        return self._skew_observations.copy(deep=False)

    def tick_frames(self) -> Iterator["pl.DataFrame"]:
        """The rows of `normalized_ticks`, a block at a time."""
        return frames.normalized_ticks(self._run, self.settings)

    def match_frames(self) -> Iterator["pl.DataFrame"]:
        """The rows of `skew_observations`, a stretch at a time."""
        return match_frames(self._run, self.settings)

    @cached_property
    def _normalized_ticks(self) -> "pd.DataFrame":
        return frames.to_pandas(self.tick_frames())

    @cached_property
    def _skew_observations(self) -> "pd.DataFrame":
        return frames.to_pandas(self.match_frames())

    def clean_frames(self) -> Iterator["pl.DataFrame"]:
        """The clean tape in time order, a stretch at a time. A synthetic tick follows the one that emitted it."""
        from tsrecon.report.clean import clean_frames  # It loads Polars, which an audit alone does not need.

        return clean_frames(self._run, self.settings)

    def merged_frames(self) -> Iterator["pl.DataFrame"]:
        """The clean tape with one row for each event: the preferred vendor's record, or else the earliest."""
        from tsrecon.report.merged import merged_frames

        return merged_frames(self._run, self.settings)

    def merged_doubts(self) -> str:
        """What the merged tape does with ticks that could not be matched for certain. Empty if there are none."""
        from tsrecon.report.merged import doubts_in_words

        return doubts_in_words(self._run, self.settings)

    def own_rows(self, vendor: str) -> OwnRows:
        """The rows behind findings as this vendor may see them, with nothing of any other's."""
        return OwnRows(self._run.tape, vendor, self.settings)

    def to_dict(self) -> dict[str, Any]:
        counts = {name: value for name, value in self.figures.items() if isinstance(value, int)}
        return thawed(
            {
                "schema": SCHEMA,
                "verdict": self.verdict,
                "covered": self.covered,
                "checks": {topic: check.status for topic, check in self.checks.items()},
                "check_details": {topic: check.detail for topic, check in self.checks.items()},
                **counts,
                "inputs": [_describe(each) for each in self._run.tape.inputs],
                "settings": _without_folders(self.settings.to_options()),
                "feeds": [{"vendor": vendor, **figures} for vendor, figures in self.feeds.items()],
                "pairs": [{"a": a, "b": b, **figures} for (a, b), figures in self.pairs.items()],
                "findings": [finding.to_dict() for finding in self.findings],
                "attribution": [each.to_dict() for each in self.attribution],
                **self.figures,
                "league_breakdowns": self.league.breakdowns_for_json(),
                "methods": method_versions(),
                "limits": verdict.LIMITS,
            }
        )

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def _repr_html_(self) -> str:
        return notebook_html(
            verdict=self.verdict,
            covered=self.covered,
            checks=self.checks,
            standings=self.league.standings,
            findings=self.findings,
        )


def _tape_queries(run: Run) -> TapeQueries:
    return TapeQueries(run.tape)


def _without_folders(options: dict[str, Any]) -> dict[str, Any]:
    """The options with a layout's path cut to its name, since a result must not show or depend on folders."""
    for described in (options, *options.get("feeds", {}).values()):
        if described.get("layout", "").lower().endswith(".toml"):
            described["layout"] = PurePath(described["layout"]).name
    return options


def _merged(tables: list[Mapping[Any, Mapping[str, Any]]]) -> dict[Any, dict[str, Any]]:
    merged: dict[Any, dict[str, Any]] = {}
    for table in tables:
        for name, figures in table.items():
            merged.setdefault(name, {}).update(figures)
    return merged


def _describe(input: Input) -> dict[str, Any]:
    source, left_out = input.plan.table.source, Counter[int]()
    for (_, kind), count in input.left_out.items():
        left_out[kind] += count
    facts = {"name": input.plan.name, "sha256": source.sha256, "size": source.size, "vendors": list(input.vendors)}
    return facts | input.plan.describe() | row_totals(input.ticks, left_out)
