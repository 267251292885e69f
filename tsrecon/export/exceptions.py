"""The rows behind a report's findings."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from tsrecon.checks.outcome import Finding
from tsrecon.report.vendor_copy import VendorPoint
from tsrecon.tape.rows import Listing

if TYPE_CHECKING:
    import polars as pl

MAX_SHEETS, MAX_SHEET_ROWS = 50, 10_000
"""A workbook's limits, over all its exception sheets. A cell is slow to write, and the pack has every row."""


class Exceptions:
    """One finding's rows. Fetching them touches every block, so a pack's workbook reuses what the pack has fetched."""

    def __init__(self, number: int, finding: Finding | VendorPoint, whole_in: str) -> None:
        """`whole_in` says where a reader finds every row."""
        self.number, self.finding, self.whole_in = number, finding, whole_in
        self.sheet_rows: int | None = None
        self._head: pl.DataFrame | None = None

    @cached_property
    def listing(self) -> Listing:
        assert self.finding.rows
        return self.finding.rows()

    def frames(self) -> Iterator["pl.DataFrame"]:
        for frame in self.listing.frames():
            if self._head is None and self.sheet_rows is not None:
                self._head = frame.head(self.sheet_rows).rechunk()
            yield frame

    def sheet(self) -> "pl.DataFrame | None":
        """The rows that a workbook has room for, if it has a sheet for them."""
        if self._head is None and self.sheet_rows is not None:
            self._head = self.listing.frame(self.sheet_rows)
        return self._head


def exceptions_of(findings: Sequence[Finding | VendorPoint], whole_in: str = "The evidence pack") -> list[Exceptions]:
    """The rows of each finding that has any. In a workbook, short lists are whole and long ones share the rest."""
    lists = [Exceptions(number, finding, whole_in) for number, finding in enumerate(findings, 1) if finding.rows]
    with_sheets, left = sorted(lists[:MAX_SHEETS], key=lambda each: each.listing.count), MAX_SHEET_ROWS
    for done, each in enumerate(with_sheets):
        each.sheet_rows = min(each.listing.count, left // (len(with_sheets) - done))
        left -= each.sheet_rows
    return lists
