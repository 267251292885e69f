"""Every section of a report, from the modules of this package, in the order of their `POSITION`."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from tsrecon.charts.model import Section
from tsrecon.charts.verdict import CHECK_TITLES, is_skipped, skipped_in_words
from tsrecon.engine.workers import in_order
from tsrecon.report import TimestampReconciliationReport


@cache
def _chart_modules() -> list[ModuleType]:
    found = pkgutil.iter_modules([str(Path(__file__).parent)], prefix=f"{__package__}.")
    modules = (import_module(each.name) for each in found)
    return sorted((module for module in modules if hasattr(module, "POSITION")), key=lambda module: module.POSITION)


def all_sections(report: TimestampReconciliationReport) -> list[Section]:
    """Every section of a report. A skipped check has one, which says so."""
    checked = [module for module in _chart_modules() if not is_skipped(report, getattr(module, "TOPIC", ""))]
    drawn = dict(zip(checked, in_order(lambda module: list(module.sections(report)), checked), strict=True))
    sections: list[Section] = []
    for module in _chart_modules():
        topic = getattr(module, "TOPIC", "")
        if module in drawn:
            sections += drawn[module]
        elif all(section.topic != topic for section in sections):
            sections.append(Section(topic, CHECK_TITLES[topic], skipped_in_words(topic)))
    return sections
