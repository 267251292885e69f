"""Visitors who read the same files in the same way share one run, which lasts as long as one of them keeps it."""

from collections.abc import Hashable, Sequence
from functools import partial

from tsrecon.engine.workers import Progress
from tsrecon.feeds.plan.recognise import plan_sources
from tsrecon.feeds.plan.replay import recipes
from tsrecon.feeds.sources import Source, gather_sources
from tsrecon.report import TimestampReconciliationReport, reconcile
from tsrecon.report.sharing import SharedAudits
from tsrecon.settings import Settings

_audits = SharedAudits()


def shared_report(
    sources: Sequence[Source], settings: Settings, progress: Progress | None = None
) -> TimestampReconciliationReport:
    audit = partial(reconcile, sources, settings=settings, progress=progress)
    return _audits.report(_files(sources, settings), settings, audit)


def _files(sources: Sequence[Source], settings: Settings) -> Hashable:
    """A cache key for the files and how they are read. A saved profile can change, so its name is not enough."""
    plans = plan_sources(gather_sources(sources), settings)
    return tuple((plan.table.source.content_key, repr(plan.describe())) for plan in plans), repr(recipes(plans))
