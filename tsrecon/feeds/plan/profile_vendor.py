"""Which vendor a saved profile was made for.

Columns go with a header, and many vendors share one. A zone or an order of dates is a fact about one vendor. So another
vendor's file with that header is read by the profile without those, and the user is asked for them.
"""

import re
import tomllib

from tsrecon.errors import NotStatedError
from tsrecon.feeds.column_names import is_usual_name
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.layouts import built_in
from tsrecon.feeds.layouts.columns import first_column, head_values
from tsrecon.feeds.layouts.schema import GENERIC, Layout, parse_layout
from tsrecon.feeds.sources.filenames import DATE, MONTH
from tsrecon.messages import setting
from tsrecon.stamps.epochs import find_epoch

_OF_A_VENDOR = ("zone", "date_order")


def lasting_name(vendor: str, symbols: list[str]) -> str:
    """A vendor's name without the date and symbol that it has if it was taken from a file's name."""
    name = re.sub(f"{DATE}|{MONTH}", " ", vendor)
    for symbol in filter(None, symbols):
        name = re.sub(rf"(?<![^\W_]){re.escape(symbol)}(?![^\W_])", " ", name, flags=re.IGNORECASE)
    return " ".join(re.findall(r"[^\W_]+", name.casefold())) or vendor.casefold()


def symbols_of(table: SourceTable, layout: Layout) -> list[str]:
    """The symbols that a file's name may hold."""
    column = first_column(table, dict(layout.columns).get("symbol", ()))
    named = [table.source.facts.get("symbol", ""), layout.read_name(table.name, table.source.name).get("symbol", "")]
    return named if column is None else [*named, *head_values(table, column)[:1]]


def is_made_for(profile: Layout, table: SourceTable, vendor: str) -> bool:
    name = lasting_name(vendor, symbols_of(table, profile))
    if profile.made_for:
        return name in (profile.made_for, lasting_name(profile.name, []))
    # One that does not say whom it was made for has only its own name to go by, unless its header is a rare one.
    own, words = set(lasting_name(profile.name, []).split()), set(name.split())
    return own <= words or words <= own or not _has_common_header(profile, table)


def _has_common_header(profile: Layout, table: SourceTable) -> bool:
    is_narrowed = profile.recognise.name or profile.recognise.values or any(each.fits(table) for each in built_in())
    return not is_narrowed and 2 * sum(map(is_usual_name, table.columns)) > len(table.columns)


def for_vendor(profile: Layout, table: SourceTable, vendor: str) -> Layout:
    """The profile as it holds for this vendor, with its text changed too, since a saved run is replayed by that."""
    import tomli_w

    if is_made_for(profile, table, vendor):
        return profile
    # Without its epoch a count would be read as UTC, and nothing would be asked.
    if any(clock.epoch and find_epoch(clock.epoch).zone for clock in profile.clocks):
        problem = (
            f"the profile {profile.name!r} fits it, but counts on another vendor's wall clock. If that holds for "
            f"{vendor} too, choose it with {setting('layout', profile.name)}, and otherwise {GENERIC}."
        )
        raise NotStatedError(table.name, problem, option="layout", choices=(profile.name, GENERIC))
    values = tomllib.loads(profile.text)
    clocks = values["clocks"] if isinstance(values["clocks"], list) else [values["clocks"]]
    values["clocks"] = [{key: each for key, each in clock.items() if key not in _OF_A_VENDOR} for clock in clocks]
    # A series of files is named after its layout's vendor, and must not take the name of the profile.
    values["vendor"] = lasting_name(vendor, symbols_of(table, profile))
    return parse_layout(tomli_w.dumps(values), profile.name)
