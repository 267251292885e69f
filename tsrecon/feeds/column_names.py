"""The usual names of columns, the likeliest first. Letter case, spaces and punctuation do not count."""

import re
from functools import lru_cache

PLAIN_CLOCKS = ("rawtimestamp", "timestamp", "timestampns", "timestamputc", "datetime", "ts", "time", "epoch", "t")
CLOCKS_BY_CAPTURE = {
    "receive": (
        "tsrecv",
        "localtimestamp",
        "receivetime",
        "receivedtime",
        "receivedat",
        "receivetimestamp",
        "recvtime",
        "recvts",
        "recvtimestamp",
        "recvns",
        "receipttimestamp",
        "capturetime",
        "arrivaltime",
    ),
    "consolidator": ("siptimestamp", "siptime"),
    "event": (
        "tsevent",
        "exchangetime",
        "exchangetimestamp",
        "exchangets",
        "exchtime",
        "exchts",
        "eventtime",
        "eventts",
        "eventtimestamp",
        "eventns",
        "transacttime",
        "tradetime",
        "participanttimestamp",
    ),
}
KEYS = ("eventkey", "tradeid", "eventid", "matchid", "trdmatchid", "execid", "executionid", "tradeno", "tradenumber")
DOUBTFUL_KEYS = ("id", "key")
QUOTE_ROLES = ("bid", "ask", "bid_size", "ask_size")
AMOUNT_ROLES = ("price", "size", *QUOTE_ROLES)
"""The fields of a tick that say what happened, as against when."""
PRICE_ROLES = ("price", "bid", "ask")
SIDES = ("buy", "sell", "bid", "ask", "offer", "b", "s", "a")
AMOUNTS_IN_MESSAGES = {
    "price": ("p",),
    "size": ("s", "v", "q"),
    "bid": ("bp",),
    "ask": ("ap",),
    "bid_size": ("bs",),
    "ask_size": ("as",),
}
"""JSON keys that hold these amounts if their values are numbers. Here letter case counts."""
SYMBOLS_IN_MESSAGES = ("s", "stream", "topic", "ch")
"""Keys that name the instrument if their values are words. To some vendors `s` is the size or the side."""
ZONES = ("timezone", "tz", "zone", "timezoneid", "zoneid", "utcoffset", "tzoffset")
CTP_DAYS = ("tradingday", "actionday")
"""The date columns of China's futures feeds (CTP). Dalian puts the trading day in both."""
TRADING_DAYS = (*CTP_DAYS, "tradedate", "tradingdate", "businessdate", "sessiondate")
"""Dates that may be a session's, which can open on the evening before."""
ROLES = {
    "symbol": (
        "symbol",
        "ticker",
        "sym",
        "ric",
        "instrument",
        "productid",
        "security",
        "pair",
        "isin",
        "instrumentid",
        "instrumentname",
        "tickersymbol",
        "securityid",
        "stock",
        "contract",
        "instid",
        "coin",
        "currencypair",
    ),
    "vendor": ("vendorid", "vendor"),
    "venue": ("venue", "exchange", "mic", "exch"),
    "price": ("price", "tradeprice", "px", "lastprice", "lastpx", "last"),
    "size": (
        "size",
        "qty",
        "quantity",
        "tradesize",
        "lastqty",
        "lastquantity",
        "volume",
        "tradevolume",
        "amount",
        "sz",
        "vol",
    ),
    "bid": ("bid", "bidprice", "bidpx", "bestbid", "bestbidprice", "bidprice1"),
    "ask": ("ask", "askprice", "askpx", "bestask", "bestaskprice", "askprice1", "offer", "offerprice", "offerpx"),
    "bid_size": ("bidsize", "bidqty", "bidquantity", "bidsz", "bidvolume", "bidamount", "bestbidsize", "bestbidqty"),
    "ask_size": (
        "asksize",
        "askqty",
        "askquantity",
        "asksz",
        "askvolume",
        "askamount",
        "bestasksize",
        "bestaskqty",
        "offersize",
    ),
    "date": ("date", "actionday", "tradedate", "day", "tradingday", "tradingdate", "businessdate", "sessiondate"),
    "format": ("precisionformat",),
    "tick_id": ("tickid",),
    "source": ("source",),
}
_WORDS_OF_A_FRACTION = r"^tv|frac(tion(al)?)?|sub(sec(ond)?s?)?|part$|ofsec(ond)?$"
"""These say only that a column is a part of a second, as in `tv_usec`, `frac_ms` and `nanoOfSecond`."""
_USUAL = {*PLAIN_CLOCKS, *KEYS, *DOUBTFUL_KEYS, "side"}.union(*CLOCKS_BY_CAPTURE.values(), *ROLES.values())
_USUAL.discard("t")


@lru_cache(maxsize=8192)
def plain(name: str) -> str:
    """A name in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def words_in(name: str) -> list[str]:
    """A name's words, in lower case: `agg` and `trade` of `aggTrade`, or of `AGG_TRADE.5`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


@lru_cache(maxsize=8192)
def is_usual_name(name: str) -> bool:
    return plain(name) in _USUAL or bool(re.fullmatch(r"(time|timestamp|ts|epoch)(utc|[mun]?s)", plain(name)))


def says_utc(name: str) -> bool:
    """Whether a name says that its stamps are UTC, as `Time (UTC)` does and `Time (UTC+2)` does not."""
    return bool(re.search(r"(^|[\W_])(utc|gmt)[)\]]?$|^(utc|gmt)[\W_]?time(stamp)?$", name, re.IGNORECASE))


def suggests_symbol(name: str) -> bool:
    return bool(
        re.search(r"^(sym|ticker|instr|secur|product|cusip|sedol|figi)|(symbol|ticker|instrumento?)$", plain(name))
    )


def fraction_unit(name: str, clock_name: str) -> str | None:
    """The unit of a column named as a clock's fraction: `millis`, or `UpdateMillisec` beside `UpdateTime`."""
    bare_name = re.sub(_WORDS_OF_A_FRACTION, "", plain(name))
    found = re.fullmatch(r"(.*?)(?:(milli|micro|nano)(?:s|secs?|seconds?)?|([mun])s(?:ecs?|c)?)", bare_name)
    if not found:
        return None
    clock = plain(clock_name).removeprefix("tv")
    is_of_the_only_clock = clock in ("time", "timestamp") and found[1] in ("update", "trade", "tick")
    if not clock.startswith(found[1]) and not is_of_the_only_clock:
        return None
    return {"milli": "ms", "micro": "us", "nano": "ns"}[found[2]] if found[2] else f"{found[3]}s"


def is_fraction_without_unit(name: str, clock_name: str) -> bool:
    """Whether a column is named as a clock's fraction with no unit, as `subseconds` is beside `time`."""
    found = re.fullmatch(r"(.*?)(?:frac(?:tion(?:al)?)?(?:sec(?:ond)?s?)?|subsec(?:ond)?s?)", plain(name))
    return bool(found and plain(clock_name).startswith(found[1]))


def suggests_time(name: str) -> bool:
    pattern = r"time|stamp|epoch|(?<!up)date|updated|(^|[\W_])(ts|ns|us|ms|at|secs?|seconds)($|[\W_])"
    return bool(re.search(pattern, name, re.IGNORECASE) or re.search(r"[a-z](Ts|Ns|Us|Ms|At|Secs?|Seconds)$", name))


def suggests_id(name: str) -> bool:
    return bool(re.search(r"(id|key|seq|sequence|no|num|number|nonce|ref)$", plain(name))) and not suggests_time(name)
