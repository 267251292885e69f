"""The options as keywords of `reconcile`, so that an editor offers them and a type checker catches a misspelt one.

Each is declared, parsed and described by its group, such as `Thresholds`. None puts one back to its default.
"""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, TypedDict

Duration = str | timedelta
Day = str | date
Texts = str | Sequence[str] | None
Entries = str | Mapping[Any, Any] | Sequence[Any] | None
"""As on the command line, or as a mapping by vendor, pair or code, or a list of those."""
ByVendor = str | Mapping[str, Any] | Sequence[str] | None
"""A value for every feed, or for each."""
Tables = Path | Entries


class Keywords(TypedDict, total=False):
    # What counts as a fault
    max_skew: Duration | Entries
    expected_delay: Entries
    late_tolerance: Duration | None
    order: str | None
    require: Duration | Entries
    max_latency: Duration | Entries
    precedes: Entries
    allow: Entries
    skip: Texts
    subset: Entries

    # What a file does not say
    time: ByVendor
    capture: ByVendor
    key: ByVendor
    key_scope: ByVendor
    unit: ByVendor
    epoch: ByVendor
    zone: ByVendor
    date: Day | ByVendor
    date_order: ByVendor
    symbol: ByVendor
    symbol_column: ByVendor
    price_column: ByVendor
    size_column: ByVendor
    bid_column: ByVendor
    ask_column: ByVendor
    bid_size_column: ByVendor
    ask_size_column: ByVendor
    date_column: ByVendor
    vendor_column: ByVendor
    sequence: ByVendor
    layout: Path | ByVendor
    encoding: ByVendor
    feeds: Mapping[str, Mapping[str, Any]]

    # A part of the files
    from_: str | datetime | None
    to: str | datetime | None
    only: Texts
    where: Entries
    left_out: Texts
    absent: Texts
    day: Day | None
    stale: Texts

    # Market data
    match: str | None
    prefer: Texts
    symbol_map: Tables
    venue_map: Tables
    assets: Tables
    breaks: Tables
    basis: bool | None
    basis_window: int | None
    basis_z: float | None
    basis_staleness: Duration | None
    health: bool | None
    silence: Duration | None
    max_sources: int | None

    memory: str | int | None
    for_: str | None
