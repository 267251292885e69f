"""What one vendor may be told of a run.

A finding's message, a setting, a column's name or a file's name may name another vendor, so none of them is passed on.
The copy is built up from each finding's wording without those, and from cells of the vendor's own rows.
"""

from tsrecon.report.vendor_copy.points import VendorCopy, VendorPoint, seen_against

__all__ = ["VendorCopy", "VendorPoint", "seen_against"]
