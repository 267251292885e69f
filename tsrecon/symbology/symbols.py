"""What a vendor's spelling of a symbol stands for.

Canonical forms: `BTC/USDT` for spot and FX, `BTC/USDT-PERP` for a perpetual, `AAPL`, `BRK.B` and the preferred
`BAC.PRL` for US equities, and `VOD.L` for a listing elsewhere. A spelling that could be two instruments, such as a bare
`BTCUSDT`, is known only together with its exchange.
"""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from tsrecon.errors import SettingError
from tsrecon.symbology import tables as known

REGISTERED: dict[tuple[str, str], "Symbol"] = {}
"""By exchange, in lower case, and spelling."""

_CANONICAL_PAIR = re.compile(r"([A-Z0-9]{2,})/([A-Z]{3,})(-PERP)?")
_FX_PAIR = re.compile(r"(?:C:)?([A-Z]{3})[-/_. ]?([A-Z]{3})(?:=X?| Curncy)?")
_POLYGON_COIN = re.compile(r"X:([A-Z0-9]+?)-?(USD[TC]?|EUR|GBP|JPY|AUD|CAD|CHF|BTC|ETH)")
_PREFERRED = re.compile(r"([A-Z]{1,4})(?:[ .]PR[ .]?([A-Z]?)|p([A-Z])|_p([a-z]))")
_US_TICKER = re.compile(r"([A-Z]{1,5})(?:[./ -]([ABC]))?")
_RIC = re.compile(r"([A-Z0-9]{1,6})([abc])?\.([A-Z]{1,2})")
_BLOOMBERG = re.compile(r"([A-Z0-9]{1,6})(?:[/. ]([ABC]))? ([A-Z]{2}) EQUITY")


class AssetClass(StrEnum):
    SPOT = "spot"
    PERPETUAL = "perpetual"
    FX = "fx"
    EQUITY = "equity"
    OTHER = "other"


@dataclass(frozen=True)
class Symbol:
    """`market` is the suffix of an equity that is listed outside the US."""

    base: str
    quote: str
    asset_class: AssetClass | str = AssetClass.SPOT
    market: str = ""

    @staticmethod
    def parse(exchange: str, raw: str) -> "Symbol | None":
        """The symbol that a spelling stands for, or None if it is not known. `exchange` is a venue's or a vendor's
        name.
        """
        raw = raw.strip()
        return REGISTERED.get((exchange.casefold(), raw)) or on_exchange(exchange_of(exchange), raw) or anywhere(raw)

    @staticmethod
    def register(exchange: str, raw: str, canonical: "Symbol | str") -> None:
        """Add a mapping for this process. A run that uses it keeps it in its settings."""
        if not (exchange.strip() and raw.strip() and str(canonical).strip()):
            raise SettingError("A mapping needs an exchange, a spelling and a canonical symbol.")
        symbol = canonical if isinstance(canonical, Symbol) else of_canonical(canonical.strip())
        REGISTERED[exchange.strip().casefold(), raw.strip()] = symbol

    def to_canonical(self) -> str:
        if self.asset_class == AssetClass.EQUITY or not self.quote:
            return f"{self.base}.{self.market}" if self.market else self.base
        return f"{self.base}/{self.quote}{'-PERP' if self.asset_class == AssetClass.PERPETUAL else ''}"


def of_canonical(name: str) -> Symbol:
    """The symbol whose canonical form is this very text."""
    symbol = anywhere(name)
    return symbol if symbol and symbol.to_canonical() == name else Symbol(name, "", AssetClass.OTHER)


@lru_cache(maxsize=4096)
def exchange_of(name: str) -> str:
    """Which table of spellings a venue's or a vendor's name points to, or ''."""
    plain = re.sub(r"[^a-z]+", " ", name.casefold())
    exchange = next((each for each in known.CRYPTO_EXCHANGES if each in plain), "")
    if exchange and exchange != "bitmex" and known.DERIVATIVES.search(plain):
        return "perpetuals"
    return exchange or ("us" if known.US_EQUITY_NAMES.intersection(plain.split()) else "")


def on_exchange(exchange: str, raw: str) -> Symbol | None:
    """A spelling that is known only on an exchange, as `exchange_of` names it."""
    if exchange == "us":
        found = _US_TICKER.fullmatch(raw)
        return found and _equity(found[1], found[2], "")
    if exchange not in known.QUOTES:
        return None
    base, _, quote = raw.partition("-")
    if exchange == "coinbase" and base.isalnum() and base.isupper() and quote in known.QUOTES[exchange]:
        return Symbol(base, quote)
    found = known.PERPETUAL.fullmatch(raw.upper())
    # BitMEX writes its spot markets with an underscore, and its perpetuals without.
    is_perpetual = exchange == "perpetuals" or bool(found) or (exchange == "bitmex" and "_" not in raw)
    pair = known.crypto_pairs(exchange).get(re.sub("[-/_]", "", found[1] or found[2] if found else raw.upper()))
    return pair and Symbol(*pair, AssetClass.PERPETUAL if is_perpetual else AssetClass.SPOT)


def anywhere(raw: str) -> Symbol | None:
    """A spelling that means the same whoever writes it."""
    if len(raw) != 6 and raw.isalnum() and "p" not in raw:
        return None
    raw = raw.replace("\xa0", " ")
    if (found := _FX_PAIR.fullmatch(raw)) and found[1] in known.CURRENCIES and found[2] in known.CURRENCIES:
        return Symbol(found[1], found[2], AssetClass.FX)
    if raw[3:] == "=" and raw[:3] in known.CURRENCIES - {"USD"}:
        pair = (raw[:3], "USD") if raw[:3] in known.QUOTED_IN_DOLLARS else ("USD", raw[:3])
        return Symbol(*pair, AssetClass.FX)
    if found := _CANONICAL_PAIR.fullmatch(raw):
        base = "BTC" if found[1] == "XBT" else found[1]
        return Symbol(base, found[2], AssetClass.PERPETUAL if found[3] else AssetClass.SPOT)
    if found := _POLYGON_COIN.fullmatch(raw):
        return Symbol(found[1], found[2])
    if found := _PREFERRED.fullmatch(raw):
        return _equity(found[1], "PR" + (found[2] or found[3] or found[4] or ""), "")
    if (found := _BLOOMBERG.fullmatch(raw.upper())) and found[3] in known.BLOOMBERG_MARKETS:
        return _equity(found[1], found[2], known.BLOOMBERG_MARKETS[found[3]])
    if (found := _RIC.fullmatch(raw)) and found[3] in known.MARKET_CURRENCIES:
        return _equity(found[1], found[2], found[3])
    # A longer name before .P is a perpetual, as BTCUSD.P is.
    if found and found[3] in known.US_SUFFIXES and (found[3] != "P" or _US_TICKER.fullmatch(found[1])):
        return _equity(found[1], found[2], "")
    if (found := _US_TICKER.fullmatch(raw)) and found[2]:
        return _equity(found[1], found[2], "")
    return None


def us_exchange(raw: str) -> str:
    """The one US exchange that a spelling names, as `IBM.N` and `IBM UN Equity` do, or ''."""
    if found := _BLOOMBERG.fullmatch(raw.upper()):
        return known.BLOOMBERG_US_EXCHANGES.get(found[3], "")
    return known.US_SUFFIXES.get(raw.rpartition(".")[2], "") if "." in raw else ""


def _equity(ticker: str, share_class: str | None, market: str) -> Symbol:
    if market == "HK" and ticker.isdecimal():
        ticker = f"{int(ticker):04}"
    base = f"{ticker}.{share_class.upper()}" if share_class else ticker
    return Symbol(base, known.MARKET_CURRENCIES.get(market, "USD"), AssetClass.EQUITY, market)
