"""Saved runs across days: jobs, changes from the usual, incidents, the review queue, questions, and a period's report.

All of it is worked out from the store when it is asked for, so it alters no run and no result hash.
"""
