"""The whole pipeline in one call."""

import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, Unpack

from tsrecon.engine.workers import Progress, reporting_to, thread_count
from tsrecon.errors import FeedError
from tsrecon.feeds.plan.recognise import plan_sources
from tsrecon.feeds.sources import Source, gather_sources
from tsrecon.matching.runs import run_of
from tsrecon.report.result import TimestampReconciliationReport
from tsrecon.report.verdict import refuse_unknown_codes
from tsrecon.settings import Settings
from tsrecon.settings.keywords import Keywords
from tsrecon.stamps.scalar import AssumedUtcWarning
from tsrecon.tape import Tape, naming
from tsrecon.tape.reading import read_tape


def reconcile(
    inputs: Any = None,
    max_allowed_vendor_drift_ms: float | Decimal | timedelta | None = None,
    required_precision_tier: str | None = None,
    *,
    settings: Settings | str | Path | None = None,
    progress: Progress | None = None,
    **options: Unpack[Keywords],
) -> TimestampReconciliationReport:
    """Audit some vendors' ticks: paths, frames, Arrow streams or `Tick` records, in a list or mapped by vendor.

    `options` are those of `tsrecon audit`, with underscores (`max_skew="250us"`, `zone={"alpha": "Asia/Tokyo"}`), and
    override `settings`, which may be a settings file. Whatever is wrong with the input raises a `ValueError`.
    """
    if isinstance(max_allowed_vendor_drift_ms, timedelta):
        options["max_skew"] = max_allowed_vendor_drift_ms
    elif max_allowed_vendor_drift_ms is not None:
        options["max_skew"] = f"{Decimal(str(max_allowed_vendor_drift_ms)):f}ms"
    if required_precision_tier is not None:
        options["require"] = required_precision_tier
    base = Settings.load(settings) if isinstance(settings, str | Path) else settings or Settings()
    chosen = base.updated(options)
    with reporting_to(progress):
        sources = gather_sources(chosen.inputs if inputs is None else inputs)
        if not any(source.is_recomputed for source in sources):
            refuse_unknown_codes(chosen)
        tape = _read(sources, chosen)
        chosen = naming.with_registered(chosen, tape)
        run = run_of(tape, chosen)
        report = TimestampReconciliationReport.judge(run, chosen)
    if assumed := sum(each.assumed_utc for each in tape.inputs):
        warnings.warn(f"{assumed:,} timestamps have no UTC offset, and are read as UTC.", AssumedUtcWarning, 2)
    return report


def _read(sources: Sequence[Source], settings: Settings) -> Tape:
    # One core is left to the planning, and to the loading of kernels.
    pool = ThreadPoolExecutor(max(thread_count() - 1, 1))
    try:
        hashes = pool.map(lambda source: source.sha256, sources)
        tape = read_tape(plan_sources(sources, settings), settings)
        seen: dict[tuple[str | None, ...], Source] = {}
        vendors = {each.plan.table.source: each.plan.vendor for each in tape.inputs}
        for source, digest in zip(sources, hashes, strict=True):
            if digest:
                source.open().close()  # It is refused if it changed at any time while it was read and hashed.
            identity = (digest, vendors[source], *map(source.facts.get, ("symbol", "venue")))
            if digest and (earlier := seen.setdefault(identity, source)) is not source:
                raise FeedError(source.name, f"it is the same file as {earlier.name}, for the same vendor. Remove one.")
        return tape
    finally:
        pool.shutdown(cancel_futures=True)
