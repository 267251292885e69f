"""The one rule for whether a file is grouped by symbol (or by vendor), so that time starts again with each group."""

_STREAKS_PER_GROUP = 2
"""A misplaced row, or a second export joined to the first, gives a group a second streak."""
_ROWS_PER_STREAK = 30
"""Rows in arrival order change symbol far more often than this."""


def is_grouped(*, rows: int, runs: int, groups: int) -> bool:
    """Whether `rows` rows in `groups` groups lie together. `runs` counts the streaks of rows of one group."""
    return runs == groups < rows or runs <= min(_STREAKS_PER_GROUP * groups, rows // _ROWS_PER_STREAK)
