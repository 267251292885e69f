"""Is every row accounted for, and what had to be assumed in reading it?"""

from tsrecon.checks.rows.outcome import check, row_totals, vendor_totals

__all__ = ["CODES", "check", "row_totals", "vendor_totals"]

CODES = {
    "rejected_rows": "Rows that could not be read as ticks.",
    "not_understood": "Messages that may hold ticks, and were not read.",
    "key_lost": "JSON records that lack a key which the first ones have.",
    "not_live": "Snapshots and replays, which count for no order, latency or skew.",
    "bars": "Rows that are bars, and are compared with nothing.",
    "kind_not_shared": "A kind of message that no other feed has.",
    "file_left_out": "A file that belongs in the audit, and was not read.",
    "assumed_utc": "Records with no UTC offset, which were read as UTC.",
    "unit_change": "A file whose numeric stamps change unit.",
    "rounded_stamps": "Digits below the nanosecond that a layout may round.",
    "spreadsheet_cut": "Long numbers that a spreadsheet has cut to 15 digits.",
    "guessed": "A choice of column that the file left open.",
}
