"""One module, or a few, for each file format. `opening` picks the one for a source."""

from tsrecon.feeds.formats.opening import open_tables

__all__ = ["open_tables"]
