"""The ends of int64, and so of instants: the years 1677 and 2262."""

LOWEST_NS, HIGHEST_NS = -(2**63), 2**63 - 1
