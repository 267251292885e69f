"""Feeds that differ by design: one venue only, no odd lots, conflated quotes.

This package has no check of its own. `coverage`, `skew` and the league judge by what it gives. Read it in this order:

- `directions` marks each tick of one vendor as matched, missing or in doubt against one other vendor.
- `expected` takes the events that a vendor's rules leave out off the missing ones, with `thinning` for quotes.
- `designs` gives each vendor's rules: those declared, and those that `row_search` and `thinning_search` find.
"""
