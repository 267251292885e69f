"""Options for matching, symbols, asset rules, data breaks, the cross-feed basis and feed health."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from tsrecon.errors import SettingError
from tsrecon.settings.breaks import Break, parse_breaks, show_breaks
from tsrecon.settings.option import OptionGroup, listed, one_of, option
from tsrecon.settings.reference import Alias, Asset, follow_aliases, parse_aliases, parse_assets, show_table
from tsrecon.settings.renaming import follow_ranking
from tsrecon.stamps.text import SECOND_NS, parse_duration, spell_duration

MAX_WINDOW, MAX_SOURCES = 100_000, 10_000
EVIDENCE = ("key", "event_stamp", "content")
"""What can show that two records are one event, the strongest first."""
AUTO = "auto"


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise SettingError(f"{value!r} is neither true nor false.")
    return value


def _count(least: int, most: int) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        if not str(value).isdecimal() or not least <= int(value) <= most:
            raise SettingError(f"{value!r} is not a whole number from {least} to {most:,}.")
        return int(value)

    return parse


def _in_order(value: Any) -> tuple[str, ...]:
    """Names with commas between them, or a list, in which a name may hold a comma."""
    names = [name.strip() for name in value.split(",")] if isinstance(value, str) else map(str, listed(value))
    return tuple(dict.fromkeys(filter(None, names)))


def _score(value: Any) -> float:
    if not 0 < float(value) < math.inf:
        raise SettingError(f"{value!r} is not a number above zero.")
    return float(value)


def _table(
    metavar: str, help: str, parse: Callable[[Any], Any], show: Callable[[Any], Any] = show_table, **details: Any
) -> Any:
    return option((), metavar, help, parse=parse, show=show, repeatable=True, is_path=True, **details)


@dataclass(frozen=True)
class MarketSettings(OptionGroup):
    match: str = option(
        AUTO, "|".join([AUTO, *EVIDENCE]), "force the evidence that matching uses", parse=one_of(AUTO, *EVIDENCE)
    )
    prefer: tuple[str, ...] = option(
        (),
        "VENDOR,…",
        "whose record of an event the merged tape takes, in this order (default: the earliest)",
        parse=_in_order,
        show=list,
        follow=follow_ranking,
    )
    symbol_map: tuple[Alias, ...] = _table(
        "FILE", "a table with columns vendor, raw, canonical", parse_aliases, follow=follow_aliases
    )
    venue_map: tuple[Alias, ...] = _table("FILE", "the same for venue codes", parse_aliases, follow=follow_aliases)
    assets: tuple[Asset, ...] = _table("FILE", "a table with columns symbol, tick_size, min_trade_size", parse_assets)
    breaks: tuple[Break, ...] = _table(
        "[SYMBOL=]FILE", "JSON: one asset's list of breaks, or an object of symbol → list", parse_breaks, show_breaks
    )
    basis: bool = option(False, None, "track the cross-feed basis", parse=_switch, show=bool)
    basis_window: int = option(
        256, "N", "samples in the basis's rolling window (default 256)", parse=_count(2, MAX_WINDOW), show=int
    )
    basis_z: float = option(3.0, "K", "note a basis whose z-score is beyond this (default 3)", parse=_score, show=float)
    basis_staleness_ns: int = option(
        10 * SECOND_NS,
        "DURATION",
        "a price older than this gives no basis (default 10s)",
        parse=parse_duration,
        show=spell_duration,
        name="basis_staleness",
    )
    health: bool = option(False, None, "report feed health even for plain one-clock files", parse=_switch, show=bool)
    silence_ns: int | None = option(
        None,
        "DURATION",
        "the longest usual pause; a longer one is a silence",
        parse=parse_duration,
        show=spell_duration,
        name="silence",
    )
    max_sources: int = option(
        64, "N", "how many sources feed health keeps (default 64)", parse=_count(1, MAX_SOURCES), show=int
    )

    def updated(self, values: Mapping[str, Any]) -> Self:
        """Tuning the basis or the health table asks for it, unless its switch is given too."""
        tuning = {"basis": ("basis_window", "basis_z", "basis_staleness"), "health": ("max_sources",)}
        asked = {switch: True for switch, names in tuning.items() if any(values.get(name) for name in names)}
        return super().updated(asked | dict(values))
