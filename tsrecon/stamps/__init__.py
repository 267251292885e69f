"""Exact parsing and formatting of instants and durations."""
