"""Is any record stamped before the one that must come first, as a fill before its order?"""

from tsrecon.checks.causality.outcome import check

__all__ = ["CODES", "check"]

CODES = {
    "causality": "Records stamped before the record that must precede them.",
    "causality_unchecked": "Records with none to precede them, or with stamps too coarse to tell which came first.",
}
