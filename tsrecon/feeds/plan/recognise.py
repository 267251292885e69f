"""Work out how to read each source, from its content and from what the user stated."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from tsrecon.errors import FeedError, SettingError, TsreconError
from tsrecon.feeds.formats import open_tables
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.kinds import REPLAY_CODE
from tsrecon.feeds.layouts.columns import find_column
from tsrecon.feeds.layouts.schema import Layout
from tsrecon.feeds.plan import Clock, Plan
from tsrecon.feeds.plan.catalogue import Catalogue
from tsrecon.feeds.plan.clock import parse_clock
from tsrecon.feeds.plan.keys import with_shared_keys
from tsrecon.feeds.plan.kind_columns import row_kinds, with_echoes
from tsrecon.feeds.plan.planning import plan_table
from tsrecon.feeds.plan.vendors import name_vendors
from tsrecon.feeds.sources import Source
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.settings.feed import FeedSettings
from tsrecon.settings.part import Part
from tsrecon.stamps import status

_COLUMN_OPTIONS = ("time", "key", "sequence", "symbol_column", "price_column", "size_column", "date_column")


class Recogniser:
    """Opens each source once, however often it is asked about."""

    def __init__(self) -> None:
        self._catalogue = Catalogue()
        self._tables: dict[tuple[Source, str | None], list[SourceTable]] = {}

    def tables(self, source: Source, vendor: str, settings: Settings) -> list[SourceTable]:
        overrides = settings.for_feed(vendor, source.name)
        return self._opened(source, overrides.encoding or self._encoding_of_layout(source, overrides.layout))

    def _opened(self, source: Source, encoding: str | None) -> list[SourceTable]:
        if (source, encoding) not in self._tables:
            self._tables[source, encoding] = open_tables(source, FeedSettings(encoding=encoding))
        return self._tables[source, encoding]

    def _encoding_of_layout(self, source: Source, chosen: str | None) -> str | None:
        """The encoding that the source's layout or profile gives.

        A header is recognised only once it is decoded, so each profile that has an encoding is tried in it.
        """
        if asked := next(iter(source.layouts.values()), chosen):
            layout = self._catalogue.find(asked)
            return layout.encoding if layout else None
        for profile in self._catalogue.profiles:
            with suppress(FeedError):
                if profile.encoding and profile.fits(self._opened(source, profile.encoding)[0]):
                    return profile.encoding
        return None

    def vendors(self, sources: Sequence[Source], settings: Settings) -> list[str]:
        def look(source: Source, vendor: str) -> tuple[SourceTable, Layout | None] | None:
            try:
                table = self.tables(source, vendor, settings)[0]
                return table, self._catalogue.choose(table, vendor, settings.for_feed(vendor, source.name).layout)
            except TsreconError:
                return None

        return name_vendors(sources, look, settings.feeds)

    def plans(self, source: Source, vendor: str, settings: Settings) -> list[Plan]:
        overrides = settings.for_feed(vendor, source.name)
        tables = self.tables(source, vendor, settings)
        plans = [
            plan_table(
                table,
                self._catalogue.choose(table, vendor, overrides.layout),
                vendor,
                _for_kind(overrides, table, tables),
            )
            for table in tables
        ]
        is_vendor_known = source.vendor or plans[0].layout_text or "vendor" in plans[0].roles
        if len(plans) > 1 and not tables[0].message_kind and not is_vendor_known:
            guess = f"the {len(plans)} tables of {source.name} are all taken as {vendor}'s; to compare them, save each"
            plans[0] = replace(plans[0], guesses=(*plans[0].guesses, f"{guess} as a file"))
        return list(with_echoes(plans))


def _for_kind(overrides: FeedSettings, table: SourceTable, tables: Sequence[SourceTable]) -> FeedSettings:
    """The settings for one table of a stream. An option that names a column is only for the tables that have it."""
    if not table.message_kind:
        return overrides
    for option in _COLUMN_OPTIONS:
        if value := getattr(overrides, option):
            having = [each for each in tables if all(find_column(each, name) is not None for name in value.split("+"))]
            if having and table not in having:
                overrides = replace(overrides, **{option: None})
    return overrides


def plan_sources(sources: Sequence[Source], settings: Settings) -> list[Plan]:
    """One plan for each table, with the same kinds of clock and of id chosen in all where that is possible."""
    recogniser = Recogniser()
    vendors = recogniser.vendors(sources, settings)
    refuse_unknown_feeds(settings, sources, vendors)
    named = zip(sources, vendors, strict=True)
    plans = _like_with_like([plan for source, vendor in named for plan in recogniser.plans(source, vendor, settings)])
    _refuse_one_clock_twice(plans, settings.part)
    return with_shared_keys(plans)


def refuse_unknown_feeds(settings: Settings, sources: Sequence[Source], vendors: Sequence[str]) -> None:
    for name in sorted(settings.feeds.keys() - {*vendors, *(source.name for source in sources)}):
        raise SettingError(f"A setting is for {name!r}, but the feeds are {', '.join(sorted(set(vendors)))}.")


def vendors_of(sources: Sequence[Source], settings: Settings) -> list[str]:
    """Each source's vendor. A file with a vendor column names its own, and this stands for its rows that do not."""
    return Recogniser().vendors(sources, settings)


def _like_with_like(plans: list[Plan]) -> list[Plan]:
    """Choose the kind of clock to audit, so that as many vendors as possible are on the same.

    Receive time is taken wherever two vendors have it, since they often copy the exchange's stamp, which says nothing
    of delivery. A vendor that lacks it moves no other: its own pairs are compared on a clock that both have.
    """
    if len({plan.vendor for plan in plans}) == 1 and not any("vendor" in plan.roles for plan in plans):
        return plans
    are_alike = len({plan.clock.capture for plan in plans}) == 1
    for capture in ("receive",) if are_alike else ("receive", "consolidator", "event"):
        clocks = [_offered(plan, capture) for plan in plans]
        lacking = {plan.vendor for plan, clock in zip(plans, clocks, strict=True) if clock is None}
        if not lacking or len({plan.vendor for plan in plans} - lacking) > 1:
            moved = (plan.clock if plan.vendor in lacking else clock for plan, clock in zip(plans, clocks, strict=True))
            return [replace(plan, clock=clock or plan.clock) for plan, clock in zip(plans, moved, strict=True)]
    return plans


def _offered(plan: Plan, capture: str) -> Clock | None:
    clock = plan.clock_taken_at(capture)
    if clock is None or clock is plan.clock:
        return clock
    return None if plan.keeps_clock or _opens_without(plan, clock) else clock


def _opens_without(plan: Plan, clock: Clock) -> bool:
    """Whether the first live rows have no stamp on this clock."""
    columns = [*clock.columns, *(each.column for each in plan.kind_columns)]
    cells = dict(zip(columns, plan.table.head().scan(columns).cells, strict=True))
    statuses, kinds = parse_clock(clock, cells).statuses, row_kinds(plan, cells)
    live = statuses if kinds is None else statuses[kinds != REPLAY_CODE]
    return len(live) > 0 and set(live.tolist()) <= {status.EMPTY, status.NO_CLOCK}


def _refuse_one_clock_twice(plans: list[Plan], part: Part) -> None:
    vendors = {plan.vendor for plan in plans}
    seen: dict[tuple[object, ...], Plan] = {}
    for plan in plans:
        source = plan.table.source
        if source.location and not source.is_recomputed:
            rows = part.for_vendor(plan.vendor, vendors).where
            earlier = seen.setdefault((source.identity, plan.name, plan.clock, rows), plan)
            if earlier.table.source is not source:
                fix = (
                    "Remove one, or compare two of its clocks with "
                    f"{setting('time', vendor=plan.vendor, placeholder='COLUMN')}, or two kinds of its rows with "
                    f"{setting('where', vendor=plan.vendor, placeholder='COLUMN=VALUE')}."
                )
                raise FeedError(source.name, f"the same file is given twice, on the same clock. {fix}")
