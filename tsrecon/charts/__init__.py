"""What each chart and table shows, written once for the screen and for print.

A module here that has `sections(report) -> Iterable[Section]` and a `POSITION` appears in every export, in that order.
"""

from tsrecon.charts.sections import all_sections

__all__ = ["all_sections"]
