"""Options for symbols, asset rules, data breaks, the cross-feed basis and feed health."""

from dataclasses import dataclass

from tsrecon.settings.option import OptionGroup


@dataclass(frozen=True)
class MarketSettings(OptionGroup):
    pass
