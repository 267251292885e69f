"""Decide how each table is read. `recognise` is the way in, and a `Plan` is the result."""

from tsrecon.feeds.plan.clock import Clock
from tsrecon.feeds.plan.model import NO_KEY_IN_WORDS, Key, KindColumn, Plan

__all__ = ["NO_KEY_IN_WORDS", "Clock", "Key", "KindColumn", "Plan"]
