"""Reconcile market-data vendors' timestamps, exactly."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

# Names load on first use, so that a caller pays only for the parts that it calls.
_HOMES = {
    "AssumedUtcWarning": "stamps.scalar",
    "AssetClass": "symbology.symbols",
    "CrossFeed": "checks.basis.one_tick",
    "DataBreak": "checks.clean_tape.one_tick",
    "FeedError": "errors",
    "FeedHealth": "checks.health.one_tick",
    "Finding": "checks.outcome",
    "Lineage": "checks.clean_tape.lineage",
    "NotStatedError": "errors",
    "PrecisionFormat": "stamps.tiers",
    "PrecisionTier": "stamps.tiers",
    "SettingError": "errors",
    "Settings": "settings",
    "Symbol": "symbology.symbols",
    "Tick": "feeds.sources.records",
    "TimestampReconciliationReport": "report",
    "TsreconError": "errors",
    "Validator": "checks.clean_tape.one_tick",
    "VerdictError": "report.verdict",
    "normalize_timestamp_to_ns": "stamps.scalar",
    "reconcile": "report",
}
__all__ = [
    "AssetClass",
    "AssumedUtcWarning",
    "CrossFeed",
    "DataBreak",
    "FeedError",
    "FeedHealth",
    "Finding",
    "Lineage",
    "NotStatedError",
    "PrecisionFormat",
    "PrecisionTier",
    "SettingError",
    "Settings",
    "Symbol",
    "Tick",
    "TimestampReconciliationReport",
    "TsreconError",
    "Validator",
    "VerdictError",
    "normalize_timestamp_to_ns",
    "reconcile",
]

if TYPE_CHECKING:
    from tsrecon.checks.basis.one_tick import CrossFeed
    from tsrecon.checks.clean_tape.lineage import Lineage
    from tsrecon.checks.clean_tape.one_tick import DataBreak, Validator
    from tsrecon.checks.health.one_tick import FeedHealth
    from tsrecon.checks.outcome import Finding
    from tsrecon.errors import FeedError, NotStatedError, SettingError, TsreconError
    from tsrecon.feeds.sources.records import Tick
    from tsrecon.report import TimestampReconciliationReport, reconcile
    from tsrecon.report.verdict import VerdictError
    from tsrecon.settings import Settings
    from tsrecon.stamps.scalar import AssumedUtcWarning, normalize_timestamp_to_ns
    from tsrecon.stamps.tiers import PrecisionFormat, PrecisionTier
    from tsrecon.symbology.symbols import AssetClass, Symbol
else:
    # Hidden from type checkers, to which a module's `__getattr__` makes every name valid.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'tsrecon' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"tsrecon.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
