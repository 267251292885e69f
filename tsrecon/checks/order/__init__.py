"""Do ticks arrive in the order of their stamps?"""

from tsrecon.checks.order.outcome import check

__all__ = ["CODES", "check"]

CODES = {
    "out_of_order": "Ticks stamped earlier than a tick that arrived before them.",
    "not_arrival_order": "A file that is grouped or newest first, and was judged accordingly.",
    "stray_stamp": "A few stamps far from all the others in their file.",
}
