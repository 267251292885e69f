"""What a saved run keeps of each source, so that the same bytes are read the same way on any machine."""

from collections.abc import Iterable
from typing import Any

from tsrecon.feeds.layouts.schema import GENERIC
from tsrecon.feeds.plan import Plan
from tsrecon.feeds.sources import Source


def recipes(plans: Iterable[Plan]) -> list[dict[str, Any]]:
    """One recipe for each source, in order, as JSON: the fields of `Source` that make it read the same again."""
    found: dict[Source, dict[str, Any]] = {}
    for plan in plans:
        source = plan.table.source
        first = {"name": source.name, "vendor": source.vendor, "facts": dict(source.facts), "layouts": {}}
        recipe = found.setdefault(source, first)
        recipe["layouts"][plan.name] = plan.layout_text or GENERIC
        if "market" in plan.facts:
            recipe["facts"]["market"] = plan.facts["market"]
    return list(found.values())
