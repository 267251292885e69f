"""What one run takes. Each limit is checked as early as it can be."""

MAX_VENDORS = 64
MAX_COLUMNS = 2_000
MAX_LINE_BYTES = 1_000_000
MAX_SYMBOLS = 2**23
MAX_TICKS = 2**31 - 1
MAX_FILES = 20_000
"""The most files in a folder, a pattern or an archive."""
MAX_EXPANSION = 200
"""How many times its own size a compressed file may expand to, once it is past `FREE_EXPANSION_BYTES`."""
FREE_EXPANSION_BYTES = 250_000_000
MAX_EXPANDED_UPLOAD_BYTES = 20_000_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
"""For what must be unpacked in memory: a workbook, or Parquet or Arrow inside a compressed file."""
MAX_SHEET_CELLS = 20_000_000
