"""How feeds differ by design. It has no check of its own: `coverage`, `skew` and the league judge by what it gives.

`designs` says which rules each vendor keeps to, declared or found by `row_search` and `thinning_search`. `owed` works
out which of another vendor's events it owed under them.
"""
