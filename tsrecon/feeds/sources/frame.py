"""A pandas or Polars frame."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

from tsrecon.feeds.sources.base import Source

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Frame: TypeAlias = "pd.DataFrame | pl.DataFrame | pl.LazyFrame"


@dataclass(frozen=True, eq=False)
class FrameSource(Source):
    frame: Frame = field(repr=False)

    @property
    def identity(self) -> Hashable:
        return id(self.frame)


def is_frame(value: object) -> TypeGuard[Frame]:
    """Recognised by its class's names, so that neither library is imported only to ask."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(value).__mro__}
    return bool(kinds & {("pandas", "DataFrame"), ("polars", "DataFrame"), ("polars", "LazyFrame")})
