"""Which spellings were taken as one symbol or one venue?"""

from tsrecon.checks.symbols.outcome import check

__all__ = ["CODES", "check"]

CODES: dict[str, str] = {}
