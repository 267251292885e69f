"""Layouts: TOML files that say how to recognise and read one kind of table. `schema` has their format."""

from tsrecon.feeds.layouts.library import built_in

__all__ = ["built_in"]
