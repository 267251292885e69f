"""All that it takes to compute a result again, besides the input files themselves."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tomli_w

from tsrecon.engine.workers import Progress
from tsrecon.errors import TsreconError
from tsrecon.feeds.sources import Source
from tsrecon.report import TimestampReconciliationReport, reconcile
from tsrecon.settings import Settings


@dataclass(frozen=True)
class Ingredient:
    """One input as it was given. `vendor` is None unless the user named it. Frames and records have no hash."""

    name: str
    vendor: str | None
    size: int | None
    sha256: str | None


@dataclass(frozen=True)
class Recipe:
    """`settings` name no file: tables are inline, and `layouts` has the text of each input's layout, by its name."""

    sources: tuple[Ingredient, ...]
    settings: Mapping[str, Any]
    layouts: Mapping[str, str]

    @classmethod
    def of(cls, report: TimestampReconciliationReport) -> "Recipe":
        sources = tuple(Ingredient(each.name, each.vendor, each.size, each.sha256) for each in sources_of(report))
        return cls(sources, report.settings.to_options(), {})

    def pinned_settings(self) -> dict[str, Any]:
        """The settings, with each input held to the layout that it had."""
        feeds = dict(self.settings.get("feeds", {}))
        feeds |= {name: {**feeds.get(name, {}), "layout": text} for name, text in self.layouts.items()}
        return {**self.settings, "feeds": feeds}

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, facts: Mapping[str, Any]) -> "Recipe":
        return cls(tuple(Ingredient(**each) for each in facts["sources"]), facts["settings"], facts["layouts"])


def sources_of(report: TimestampReconciliationReport) -> list[Source]:
    """What the report was made from, in order. A file that holds several tables comes once."""
    return list(dict.fromkeys(each.plan.table.source for each in report.run.tape.inputs))


def recompute(
    recipe: Recipe, contents: Mapping[str, Path | bytes], progress: Progress | None = None
) -> TimestampReconciliationReport:
    """Audit again. `contents` has each input by its SHA-256, whatever its file is now called."""
    sources = []
    for each in recipe.sources:
        if each.sha256 is None:
            raise TsreconError(f"{each.name} was a frame or records and not a file, so it cannot be read again.")
        if each.sha256 not in contents:
            raise TsreconError(f"{each.name} is missing. Give the file whose SHA-256 is {each.sha256}.")
        sources.append(Source(each.name, contents[each.sha256], each.vendor))
    # Read as an uploaded settings file is, so that a stranger's recipe cannot name a file on this machine.
    settings = Settings.from_toml(tomli_w.dumps(recipe.pinned_settings()), "The recorded settings")
    return reconcile(sources, settings=settings, progress=progress)
