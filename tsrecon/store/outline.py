"""The few facts of a result that lists and History need, so that they read no whole result."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

_FEED_FIGURES = (
    "vendor",
    "accepted",
    "rejected",
    "out_of_order_count",
    "max_late_ns",
    "grid_ns",
    "delivered_tiers",
    "precision_confirmed",
)
_PAIR_FIGURES = (
    *("a", "b", "matched", "only_a", "only_b", "breaches"),
    *("threshold_ns", "resolution_ns", "min_ns", "p01_ns", "median_ns", "p99_ns", "max_ns"),
)
_TERMS = ("max_skew", "late_tolerance", "require", "max_latency", "allow", "subset", "expected_delay")
_MAX_SYMBOLS = 48


def outline_of(result: Mapping[str, Any], symbols: Iterable[str]) -> dict[str, Any]:
    """The outline of a JSON result. A figure that its release did not measure is None.

    Of many symbols, those with the lowest checksums are kept (a MinHash sketch), so that two days of one market keep
    much the same ones.
    """
    latencies = {each["source"]: each["latency"] for each in (result.get("health") or {}).get("sources", ())}
    settings = result["settings"]
    return {
        "methods": result.get("methods"),
        "problems": sum(finding["severity"] == "problem" for finding in result["findings"]),
        "findings": list(_findings(result)),
        "symbols": sorted(sorted(filter(None, symbols), key=lambda name: zlib.crc32(name.encode()))[:_MAX_SYMBOLS]),
        "filters": {name: settings[name] for name in ("only", "where") if settings.get(name)},
        "settings": {name: settings[name] for name in _TERMS if name in settings},
        "unchecked": [check for check, status in result["checks"].items() if status == "not_checked"],
        "clocks": {vendor: str(each["time"]) for each in result["inputs"] for vendor in each["vendors"]},
        "absent": settings.get("absent", []),
        "feeds": [
            {name: feed.get(name) for name in _FEED_FIGURES} | {"latency": latencies.get(feed["vendor"])}
            for feed in result["feeds"]
        ],
        "pairs": [{name: pair.get(name) for name in _PAIR_FIGURES} for pair in result["pairs"]],
    }


def _findings(result: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The findings that bear on the verdict, each with the vendors that are blamed, or else all that it names.

    They come first in every release's result, so a finding's place here is its number there.
    """
    for finding in result["findings"]:
        if finding["severity"] != "note":
            named = [finding["evidence"]["absent"]] if "absent" in finding["evidence"] else finding["vendors"]
            facts = {name: finding[name] for name in ("code", "severity", "headline") if name in finding}
            yield facts | {"vendors": finding.get("laid_to") or named}
