"""All that it takes to compute a result again, besides the input files themselves."""

from collections.abc import Container, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import tomli_w

from tsrecon.engine.workers import Progress
from tsrecon.errors import TsreconError
from tsrecon.feeds.layouts.schema import GENERIC
from tsrecon.feeds.plan.replay import recipes
from tsrecon.feeds.sources import Source
from tsrecon.report import TimestampReconciliationReport, reconcile
from tsrecon.settings import Settings


@dataclass(frozen=True)
class InputRef:
    """One input, with the fields of its `Source`. Frames and records have no size or hash."""

    name: str
    vendor: str | None
    facts: Mapping[str, str]
    layouts: Mapping[str, str]
    size: int | None
    sha256: str | None


@dataclass(frozen=True)
class ReplaySpec:
    """The inputs and settings of a result. It names no file: tables and layouts are held inline."""

    sources: tuple[InputRef, ...]
    settings: Mapping[str, Any]

    @classmethod
    def of(cls, report: TimestampReconciliationReport) -> "ReplaySpec":
        plans = [each.plan for each in report.tape.inputs]
        sources = zip(recipes(plans), report.tape.sources, strict=True)
        texts = {
            report.settings.for_feed(plan.vendor, plan.table.source.name).layout: plan.layout_text for plan in plans
        }
        settings = report.settings.to_options()
        for options in (settings, *settings.get("feeds", {}).values()):
            if "layout" in options:
                options["layout"] = texts.get(options["layout"]) or GENERIC
        return cls(tuple(InputRef(**read, size=each.size, sha256=each.sha256) for read, each in sources), settings)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, facts: Mapping[str, Any]) -> "ReplaySpec":
        return cls(tuple(InputRef(**each) for each in facts["sources"]), facts["settings"])

    def refuse_lacking(self, hashes: Container[str]) -> None:
        for each in self.sources:
            if each.sha256 is None:
                raise TsreconError(f"{each.name} was a frame or records and not a file, so it cannot be read again.")
            if each.sha256 not in hashes:
                raise TsreconError(f"{each.name} is missing. Give the file whose SHA-256 is {each.sha256}.")

    def settings_toml(self) -> str:
        return tomli_w.dumps(self.settings)

    def parsed_settings(self) -> Settings:
        """The settings, read as an upload is, so that a stranger's pack cannot name a file on this machine."""
        return Settings.from_toml(self.settings_toml(), "The recorded settings")


def recompute(
    replay_spec: ReplaySpec, contents: Mapping[str, Source], progress: Progress | None = None
) -> TimestampReconciliationReport:
    """Audit again. `contents` has each input by its SHA-256, whatever its file is now called."""
    settings = replay_spec.parsed_settings()
    replay_spec.refuse_lacking(contents)
    sources = []
    for each in replay_spec.sources:
        if any(text != GENERIC and "\n" not in text for text in each.layouts.values()):
            raise TsreconError(f"The recorded layout of {each.name} names a file, and should hold the layout itself.")
        given = contents[str(each.sha256)]
        sources.append(replace(given, name=each.name, vendor=each.vendor, facts=each.facts, layouts=each.layouts))
    return reconcile(sources, settings=settings, progress=progress)
