"""Spans of consecutive whole numbers, each given by its start and its length."""

import numpy as np

from tsrecon.engine.kernels import Array


def numbers_in(starts: Array, lengths: Array) -> Array:
    """Every number in each span, one span after another."""
    earlier = lengths.cumsum() - lengths
    return np.repeat(starts - earlier, lengths) + np.arange(lengths.sum())
