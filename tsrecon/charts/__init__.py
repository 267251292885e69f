"""What each chart and table shows, written once for the screen and for print.

A module here that has `sections(report) -> Iterable[Section]` and a `POSITION` appears in every export, in that order.
"""

import pkgutil
from importlib import import_module

from tsrecon.charts.model import Section
from tsrecon.report import TimestampReconciliationReport


def all_sections(report: TimestampReconciliationReport) -> list[Section]:
    modules = (import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__))
    placed = sorted((module for module in modules if hasattr(module, "POSITION")), key=lambda module: module.POSITION)
    return [section for module in placed for section in module.sections(report)]
