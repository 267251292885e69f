"""Refuse a setting that names nothing in the feeds.

A firm's tables list more than one day's files hold, so a row that applies to nothing is not always a slip. It is one
when it nearly names something that the table otherwise leaves out, or when nothing in the table applies.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from tsrecon.engine.categorical import Categorical
from tsrecon.errors import SettingError
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.settings.breaks import Break
from tsrecon.settings.reference import EVERY_VENDOR, Alias
from tsrecon.stamps.text import format_instant
from tsrecon.symbology.naming import Naming
from tsrecon.tape import Lanes, Tape

_NEAR_VENDOR = 0.75
_SHOWN = 3
_READ_AS_1970_NS = range(10**6, 10**16)
"""Today's instants fall here when they are typed in seconds, milliseconds or microseconds, or as a date's digits."""


def refuse_unknown_filter(naming: Naming, names: Iterable[str], spellings: Collection[str]) -> None:
    """Refuse a filter for a symbol that no feed has. `spellings` are the symbols as the files write them."""
    for name in sorted(set(names).difference(spellings)):
        if naming.code(name) is None:
            hint = _hint(name, {*naming.symbol.names, *spellings})
            raise SettingError(f"{setting('only')}: no feed has the symbol {name!r}. {hint}")


def refuse_miscased_values(spellings: Collection[tuple[str, str]]) -> None:
    """Refuse a filter's value that the rows have only in another letter case.

    `spellings` pairs each value of a filter with how the rows write it. A value may be absent on a given day.
    """
    for value, written in sorted(spellings):
        if (value, value) not in spellings and (written, written) not in spellings:
            raise SettingError(f"{setting('where')}: no row has the value {value!r}. Did you mean {written!r}?")


def refuse_unused_maps(settings: Settings, lanes: Lanes) -> None:
    """Refuse a map of venues where there are none, and a row that renames a feed's symbol but for no feed's vendor."""
    # A map may be meant for a vendor whose file was left out, or never came.
    if settings.part.left_out or settings.part.absent:
        return
    market = settings.market
    if market.venue_map and not any(lanes.raw_venue.names):
        raise SettingError(f"{setting('venue_map')}: no feed names a venue. Leave the map out.")
    known = {EVERY_VENDOR, *(name.casefold() for name in lanes.vendor.names)}
    strays = [alias for alias in market.symbol_map if alias.vendor.casefold() not in known]
    if strays:
        mapped = {alias.raw for alias in market.symbol_map if alias.vendor.casefold() in known}
        unmapped, canonical = set(lanes.raw_symbol.names) - mapped, set(lanes.symbol.names)
        for alias in strays:
            if alias.raw in unmapped and alias.canonical not in canonical:
                hint = _hint(alias.vendor, lanes.vendor.names)
                raise SettingError(f"{setting('symbol_map')}: there is no vendor {alias.vendor!r}. {hint}")


def refuse_unknown_symbols(option: str, naming: Naming, names: Iterable[str], *, once_each: bool = True) -> None:
    """Refuse a listed symbol that no feed has, if it is a near miss or no listed symbol is found.

    Only case and punctuation make a near miss here, since `GOOG` and `GOOGL` are both symbols.

    Where each symbol is listed `once_each`, one that is listed rightly is not what a second entry meant.
    """
    codes = {name: naming.code(name) for name in names}
    used = set(codes.values())
    left_out = {
        _letters(name): name for code, name in enumerate(naming.symbol.names) if not (once_each and code in used)
    }
    for name, code in codes.items():
        if code is None and (meant := left_out.get(_letters(name))):
            raise SettingError(f"{option}: no feed has the symbol {name!r}. Did you mean {meant!r}?")
    if used == {None}:
        name = next(iter(codes))
        others = ", or any other that is listed" if len(codes) > 1 else ""
        raise SettingError(f"{option}: no feed has the symbol {name!r}{others}. {_hint(name, naming.symbol.names)}")


def refuse_unknown_aliases(option: str, aliases: Sequence[Alias], vendor: Categorical, raw: Categorical) -> None:
    """Refuse a row of a symbol map that applies to nothing, if it is a near miss.

    `vendor` and `raw` are by lane. A map of exceptions may have none to make on a given day.
    """
    if not aliases:
        return
    vendors = {name.casefold(): name for name in vendor.names}
    rows = {(alias.vendor.casefold(), alias.raw) for alias in aliases}
    unmapped: dict[str, dict[str, str]] = {name: {} for name in vendors}
    written = set()
    for vendor_code, raw_code in sorted(set(zip(vendor.codes.tolist(), raw.codes.tolist(), strict=True))):
        name, text = vendor.names[vendor_code].casefold(), raw.names[raw_code]
        written |= {(name, text), (EVERY_VENDOR, text)}
        if rows.isdisjoint({(name, text), (EVERY_VENDOR, text)}):
            unmapped[name][text.casefold()] = text
    named = {name for name, _ in rows}
    near = {name: get_close_matches(name, vendors, 1, _NEAR_VENDOR) for name in named - {EVERY_VENDOR, *vendors}}
    for alias in aliases:
        name = alias.vendor.casefold()
        if name in near:
            is_slip = any(alias.raw.casefold() in unmapped[meant] for meant in near[name])
            if is_slip or len(near) == len(named):
                hint = _hint(alias.vendor, vendor.names)
                raise SettingError(f"{option}: there is no vendor {alias.vendor!r}. {hint}")
        elif (name, alias.raw) not in written:
            for own in unmapped.values() if name == EVERY_VENDOR else [unmapped[name]]:
                if (meant := own.get(alias.raw.casefold())) and meant != alias.canonical and len(meant) > 1:
                    raise SettingError(f"{option}: no feed writes {alias.raw!r}. Did you mean {meant!r}?")


def refuse_times_in_1970(breaks: Iterable[Break], tape: Tape) -> None:
    if int(tape.lanes.highest_ns.max()) < _READ_AS_1970_NS.stop:
        return
    for entry in breaks:
        if entry.at_ns in _READ_AS_1970_NS:
            scaled = (entry.at_ns * scale for scale in (10**3, 10**6, 10**9))
            meant_ns = next((ns for ns in scaled if 10**17 <= ns < 2**63), None)
            hint = f"Did you mean {format_instant(meant_ns)}?" if meant_ns else "Write it like 2025-03-10T14:30:00Z."
            raise SettingError(
                f"{setting('breaks')}: a {entry.kind} has effective_at_ns {entry.at_ns}, which in nanoseconds is in "
                f"1970. {hint}"
            )


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _hint(name: str, known: Iterable[str]) -> str:
    by_letters = {_letters(each): each for each in sorted(known)}
    if close := get_close_matches(_letters(name), by_letters, 1):
        return f"Did you mean {by_letters[close[0]]!r}?"
    examples = ", ".join(repr(each[:40]) for each in list(by_letters.values())[:_SHOWN])
    return f"The feeds have {examples}{' and others' * (len(by_letters) > _SHOWN)}."
