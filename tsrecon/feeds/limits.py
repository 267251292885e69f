"""What one run takes. Each limit is checked as early as it can be."""

MAX_VENDORS = 64
MAX_COLUMNS = 2_000
MAX_LINE_BYTES = 1_000_000
MAX_UPLOAD_BYTES = 1_000_000_000
MAX_SYMBOLS = 2**23
MAX_TICKS = 2**31 - 1
