"""The one order in which choices are made: the user's, then the path's, then the layout's, and last a guess."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

Choices = Mapping[str, Any]
"""What one source says, by name. None says nothing, and ABSENT says that there is no such thing."""
ABSENT = object()
_NOTHING: Choices = {}


def chosen(
    *, user: Choices = _NOTHING, path: Choices = _NOTHING, layout: Choices = _NOTHING, guessed: Choices = _NOTHING
) -> dict[str, Any]:
    said = (
        {name: value for name, value in each.items() if value is not None} for each in (user, path, layout, guessed)
    )
    return {name: value for name, value in ChainMap(*said).items() if value is not ABSENT}
