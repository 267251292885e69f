"""Saved profiles: layouts that users make from a plan, kept in the data folder."""

import hashlib
import os
import re
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tsrecon.errors import SettingError
from tsrecon.feeds.layouts import built_in
from tsrecon.feeds.layouts.columns import head_values
from tsrecon.feeds.layouts.schema import FORMAT, GENERIC, Layout, LayoutKinds, parse_layout
from tsrecon.feeds.plan import Clock, Key, Plan
from tsrecon.feeds.plan.first_stamps import shown_date_order
from tsrecon.feeds.plan.profile_vendor import lasting_name
from tsrecon.feeds.sources.filenames import DATE, stem
from tsrecon.settings.places import data_dir

_FOUND_IN_EACH_FILE = ("date", "format_column", "zone_column", "meridiem_column", "packed_fraction")


@dataclass(frozen=True)
class SavedProfile:
    """A file in the profiles folder, under whatever name it was put there. It has a `layout` or a `problem`."""

    path: Path
    layout: Layout | None = None
    problem: str = ""

    def delete(self) -> None:
        try:
            self.path.unlink(missing_ok=True)
        except OSError as error:
            raise SettingError(f"{self.path} cannot be deleted ({error.strerror}).") from error


def saved_profiles() -> list[SavedProfile]:
    """Every file in the profiles folder. One that cannot be used has a `problem`, and stops nothing else."""
    saved = []
    for path in sorted(_folder().glob("*.toml")):
        try:
            saved.append(SavedProfile(path, load_layout(path)))
        except SettingError as error:
            saved.append(SavedProfile(path, problem=error.message))
    return sorted(saved, key=lambda each: each.layout.name if each.layout else "")


def list_profiles() -> list[Layout]:
    return [each.layout for each in saved_profiles() if each.layout]


def load_layout(path: Path) -> Layout:
    try:
        return parse_layout(path.read_text("utf-8-sig"), str(path))
    except (OSError, UnicodeError) as error:
        raise SettingError(f"{path}: the layout cannot be read ({getattr(error, 'strerror', error)}).") from error


def save_profile(name: str, plan: Plan, *, replace: bool = False) -> Layout:
    name = name.strip()
    if not 0 < len(name) <= 80 or not name.isprintable() or "=" in name or name.lower().endswith(".toml"):
        raise SettingError("A profile's name has 1 to 80 characters, no = sign, and does not end in .toml.")
    if name.casefold() in (GENERIC, *(layout.name for layout in built_in())):
        raise SettingError(f"{name!r} is a built-in layout. Give the profile another name.")
    layout, path = parse_layout(profile_text(name, plan), "The profile"), _path(name)
    if _named(name) and not replace:
        raise SettingError(f"There is already a profile {name!r}. Replace it, or choose another name.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
            file.write(layout.text.encode())
        os.replace(file.name, path)
    except OSError as error:
        raise SettingError(f"The profile cannot be saved in {path.parent} ({error.strerror}).") from error
    for earlier in _named(name):
        if earlier.path != path:
            earlier.delete()
    return layout


def _named(name: str) -> list[SavedProfile]:
    return [each for each in saved_profiles() if each.layout and each.layout.name.casefold() == name.strip().casefold()]


def profile_text(name: str, plan: Plan) -> str:
    """A plan as a layout. Its date and symbol are one file's, so only their places in the file's name are kept."""
    import tomli_w

    table = plan.table
    base = parse_layout(plan.layout_text, plan.layout) if plan.layout_text else None
    clocks = [plan.clock, *(clock for clock in plan.clocks if clock.column != plan.clock.column)]
    rare_keys = list(base.rare_keys) if base and table.widened else []
    header = [name for name in table.columns if name not in rare_keys]
    values = {
        "format": FORMAT,
        "name": name,
        "made_for": _made_for(plan, base),
        "keys": [_key(plan, key) for key in plan.keys],
        "encoding": plan.encoding,
        "venue": [_name(plan, column) for column in plan.venue],
        "price_places": plan.price_places,
        "keeps_clock": plan.keeps_clock,
        "file_names": list(base.file_names) if base and base.file_names else _file_names(plan),
        "upper_case_symbol": base and base.upper_case_symbol,
        # So many files have the same number of columns that one with no header is never recognised by that alone.
        "recognise": {"header": header, "exact": not rare_keys} if table.has_header else None,
        "columns": {role: _name(plan, column) for role, column in plan.roles.items()},
        "venue_names": dict(plan.venue_names),
        "corrections": base and {kind: list(codes) for kind, codes in base.corrections},
        "kinds": base and list(map(_kinds, base.kinds)),
        "quotes_of": plan.quotes_of,
        "rare_keys": rare_keys,
        "not_clocks": base and list(base.not_clocks),
        "clocks": [_clock(plan, clock) for clock in clocks],
    }
    return tomli_w.dumps({key: value for key, value in values.items() if value})


def _made_for(plan: Plan, base: Layout | None) -> str:
    """The vendor that a profile holds for. Empty, for any, if all that it says of clocks is a built-in layout's."""
    if base in built_in() and not {"zone", "epoch", "date_order"} & {*plan.overrides}:
        return ""
    symbols = head_values(plan.table, plan.roles["symbol"])[:1] if "symbol" in plan.roles else []
    return lasting_name(plan.vendor, [plan.symbol, *symbols])


def _name(plan: Plan, column: int) -> str:
    name = plan.table.columns[column]
    return name if plan.table.columns.index(name) == column else f"column {column + 1}"


def _key(plan: Plan, key: Key) -> dict[str, Any]:
    values = {"columns": [_name(plan, column) for column in key.columns], "kind": key.kind, "scope": list(key.scope)}
    return {name: value for name, value in values.items() if value}


def _kinds(kinds: LayoutKinds) -> dict[str, Any]:
    values = {"column": kinds.column, "replay_bits": kinds.replay_bits, **dict(kinds.codes)}
    return {name: value for name, value in values.items() if value}


def _clock(plan: Plan, clock: Clock) -> dict[str, Any]:
    values = asdict(clock) | {
        "column": _name(plan, clock.column),
        "date_column": None if clock.date_column is None else _name(plan, clock.date_column),
        "late_date_column": None if clock.late_date_column is None else _name(plan, clock.late_date_column),
        "stated_date_column": None if clock.stated_date_column is None else _name(plan, clock.stated_date_column),
        "void_bits": {_name(plan, column): bit for column, bit in clock.void_bits},
        "date_order": clock.date_order or shown_date_order(plan.table, clock),
        "fractions": {_name(plan, column): unit for column, unit in clock.fractions},
        "since_midnight": bool(clock.date and clock.unit and clock.date_column is None),
    }
    return {key: value for key, value in values.items() if value and key not in _FOUND_IN_EACH_FILE}


def _file_names(plan: Plan) -> list[str]:
    """Templates for names like this file's, with the places of its date and symbol."""
    name = re.sub(r"[{}*]", "?", stem(plan.name))
    dates = [re.sub(r"\D", "", date) for date in re.findall(DATE, name)]
    is_dated = dates == [(plan.clock.date or "").replace("-", "")]
    templates = ["*{date}*"] * is_dated
    if plan.symbol and (found := re.search(rf"(?<![^\W_]){re.escape(plan.symbol)}(?![^\W_])", name)):
        template = name[: found.start()] + "{symbol}" + name[found.end() :]
        templates.insert(0, re.sub(DATE, "{date}" if is_dated else "*", template, count=1))
    return templates


def _folder() -> Path:
    return data_dir() / "profiles"


def _path(name: str) -> Path:
    """A profile's file, named by a hash so that no name can choose a path."""
    return _folder() / f"{hashlib.sha256(name.strip().casefold().encode()).hexdigest()[:24]}.toml"
