"""Saved runs and their reviews."""
