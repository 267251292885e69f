"""Does each vendor have the events expected of it: all that the others have, or those that its rules give?

`absences` sorts the missing events by reason, `outages` finds the periods among them, `losses` joins the two for each
direction of a pair, and `judging` makes the findings.
"""

from tsrecon.checks.coverage.outcome import check

__all__ = ["CODES", "check"]

CODES = {
    "missing_events": "Events that one vendor has and another lacks, with the rule that explains them if there is one.",
    "duplicate_events": "Events that a vendor sent again, with the same key, price and size.",
    "outside_rule": "Events that a vendor sends although its declared rule leaves them out.",
    "shared_silence": "A long pause in a busy market, in which no vendor has a tick.",
    "stale_ticks": "A symbol's lone tick from an earlier session, which no other vendor is held to.",
}
