"""Choose a table's layout: the one that was asked for, or else the profile or built-in layout that fits."""

import warnings
from functools import cached_property
from pathlib import Path

from tsrecon.errors import NotStatedError, SettingError
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.layouts import built_in
from tsrecon.feeds.layouts.schema import GENERIC, Layout, parse_layout
from tsrecon.feeds.plan.profile_vendor import for_vendor, is_made_for
from tsrecon.feeds.plan.profiles import load_layout, saved_profiles
from tsrecon.messages import setting


class Catalogue:
    """The built-in layouts and the saved profiles, which are read once for each audit."""

    @cached_property
    def profiles(self) -> list[Layout]:
        saved = saved_profiles()
        for problem in (each.problem for each in saved if each.problem):
            warnings.warn(f"A saved profile is not used. {problem}", stacklevel=1)
        return [each.layout for each in saved if each.layout]

    def choose(self, table: SourceTable, vendor: str, chosen: str | None) -> Layout | None:
        if table.format == "records":
            return None
        if asked := table.source.layouts.get(table.name) or chosen:
            return self.find(asked)
        profiles = [layout for layout in self.profiles if layout.fits(table)]
        own = [layout for layout in profiles if is_made_for(layout, table, vendor)]
        for layouts in (own, profiles, built_in()):
            fitting = [layout for layout in layouts if layout.fits(table)]
            best = max((layout.recognise.strictness for layout in fitting), default=None)
            fitting = [layout for layout in fitting if layout.recognise.strictness == best]
            if len(fitting) > 1:
                names = tuple(layout.name for layout in fitting)
                problem = f"several layouts fit it. Choose one with {setting('layout')}: {', '.join(names)}."
                raise NotStatedError(table.name, problem, option="layout", choices=(*names, GENERIC))
            if fitting:
                return for_vendor(fitting[0], table, vendor) if layouts is profiles else fitting[0]
        return None

    def find(self, asked: str) -> Layout | None:
        """A layout by its name, its file or its text. `generic` gives None."""
        if "\n" in asked:
            return parse_layout(asked, "The layout in the settings")
        if asked.lower().endswith(".toml"):
            return load_layout(Path(asked))
        if asked.lower() == GENERIC:
            return None
        layouts = {layout.name.casefold(): layout for layout in (*self.profiles, *built_in())}
        if asked.casefold() not in layouts:
            names = ", ".join(layout.name for layout in layouts.values())
            raise SettingError(f"{setting('layout')}: {asked!r} is not a .toml file, nor one of {GENERIC}, {names}.")
        return layouts[asked.casefold()]
