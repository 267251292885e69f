"""What the days around a batch's day show of its files: a vendor that is absent, and a file that was sent again."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from tsrecon.batch.days import Day
from tsrecon.checks.wording import listed
from tsrecon.engine.workers import in_order
from tsrecon.errors import FeedError, NoFileError, TsreconError
from tsrecon.feeds.plan import Plan
from tsrecon.feeds.plan.recognise import plan_sources, vendors_of
from tsrecon.feeds.sources import Source
from tsrecon.feeds.sources.fetching import fetch_all
from tsrecon.feeds.sources.filenames import DATE
from tsrecon.feeds.sources.gather import list_sources
from tsrecon.feeds.sources.pipe import PipeSource
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.settings.option import split_label


def deliveries_of(day: Day) -> tuple[list[Source], list[Plan], Settings]:
    """A day's sources and plans, and its settings with any absent vendor or stale file in them.

    A worker calls this, so it is the worker that reads the day from a bucket. What is seen here goes into the settings,
    so that the result can be computed again from the day's files alone.
    """
    missing = [each for each in day.settings.inputs if _finds_no_file(each)]
    came = [each for each in day.settings.inputs if each not in missing]
    if not came:
        raise TsreconError(
            f"No input found a file: {listed([split_label(each)[1] for each in missing], width=None)}. If the market "
            f"was closed, name its exchange with {setting('calendar')}."
        )
    sources = list_sources(came)
    for source in sources:
        if isinstance(source, PipeSource):
            raise FeedError(source.name, "a batch looks at each day more than once, so it reads no pipe. Give files.")
    fetch_all(sources)
    earlier, later = (list(map(delivered, days)) for days in (day.inputs_before, day.inputs_after))
    settings = _with_absences(day.settings, sources, missing, [*earlier, *later])
    plans = plan_sources(sources, settings)
    stale = _sent_again(plans, [source for each in earlier for source in each], settings)
    return sources, plans, settings.updated({"day": day.date, "stale": stale})


def _finds_no_file(given: str) -> bool:
    """Whether an input finds nothing. A file that is there and cannot be read stops the day instead."""
    try:
        for path in filter(None, (source.local_path for source in list_sources(given))):
            path.stat()
    except (NoFileError, FileNotFoundError):
        return True
    return False


def _with_absences(
    settings: Settings, sources: Sequence[Source], missing: Sequence[str], other_days: Sequence[Sequence[Source]]
) -> Settings:
    """The settings with the vendors that sent nothing as absent, and a vendor's missing second file left out."""
    present = set(vendors_of(sources, settings))
    absent = _usual_vendors(sources, other_days, settings) - set(map(_undated, present))
    left_out, other_days_name_it = [], bool(absent)
    for vendor, path in map(split_label, missing):
        if vendor and vendor not in present:
            absent.add(_undated(vendor) if _undated(vendor) in absent else vendor)
        elif not vendor and not any(other_days):
            # No file has ever shown whose this input is.
            absent.add(PurePath(path).name)
        elif vendor or not other_days_name_it:
            left_out.append(PurePath(path).name)
    if absent or left_out:
        names = {*present, *(source.name for source in sources)}
        settings = replace(settings, feeds={name: stated for name, stated in settings.feeds.items() if name in names})
        settings = settings.with_vendors_changed(dict.fromkeys(absent))
    part = settings.part
    return settings.updated({"absent": {*part.absent, *absent}, "left_out": {*part.left_out, *left_out}})


def delivered(inputs: Sequence[str]) -> list[Source]:
    """The files that another day's inputs find. Its faults are reported when that day is audited."""
    sources: list[Source] = []
    for pattern in inputs:
        try:
            sources += filter(_is_there, list_sources(pattern))
        except (TsreconError, OSError):
            continue
    return sources


def _is_there(source: Source) -> bool:
    """Whether a source can be read. An object in a bucket was there when it was listed."""
    path = source.local_path
    return path is None or (path.is_file() and os.access(path, os.R_OK))


def _usual_vendors(sources: Sequence[Source], other_days: Sequence[Sequence[Source]], settings: Settings) -> set[str]:
    """The vendors of nearby days that have other files than today's. A wildcard alone cannot miss a vendor."""
    seen = set(map(_series, sources))
    vendors = set()
    for others in other_days:
        names = set(map(_series, others))
        if names - seen:
            seen |= names
            vendors |= set(map(_undated, vendors_of(others, settings)))
    return vendors


def _series(source: Source) -> str:
    """What a vendor's files of all days have in common, as far as it shows without reading them."""
    return _undated(source.vendor or source.facts.get("dataset") or source.name)


def _undated(name: str) -> str:
    return re.sub(DATE, "{date}", name)


def _sent_again(plans: Sequence[Plan], earlier: Sequence[Source], settings: Settings) -> list[str]:
    """The hashes of today's files that came on an earlier day too, which stamps that are times of day cannot show.

    A file from which a filter picks the day may recur.
    """
    is_filtered = settings.part.from_ns is not None or settings.part.to_ns is not None
    today = [plan.table.source for plan in plans if plan.clock.date or not is_filtered]
    paths, sizes = {plan.table.source.identity for plan in plans}, {source.listed_size for source in today}
    hashes = {each.sha256 for each in earlier if each.identity not in paths and each.listed_size in sizes}
    return [str(digest) for digest in in_order(lambda source: source.sha256, today) if digest in hashes]
