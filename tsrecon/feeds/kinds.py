"""The kinds of message in a feed. Each is compared only with its own kind."""

import re
from functools import lru_cache

from tsrecon.feeds.column_names import plain, words_in

TRADE, QUOTE, BOOK = "trade", "quote", "book update"
BLOCK_TRADE = "block trade"
"""A trade that was agreed off the book, and is numbered in a series of its own."""
ECHO = "echo"
"""A message that repeats a trade which the feed also sends, as a ticker does."""
CANCEL = "cancel"
CANDLE = "candle update"
"""A live message about a bar that is still open. It has a stamp and an id of its own."""
BAR = "bar"
"""The open, high, low and close of an interval. It is no event, and is compared with nothing."""
REFERENCE = "reference price"
"""A mark price, an index or a funding rate, at which nothing was traded."""
LIQUIDATION = "liquidation"
"""A forced order, whose fills are among the trades."""
REPLAY = "replay"
"""A snapshot, or history that is sent again. It is not live."""

ABOUT_OTHER_EVENTS = (ECHO, CANCEL, CANDLE, BAR, REFERENCE, LIQUIDATION, REPLAY)
"""The kinds whose sizes add nothing to a feed's volume."""
NEVER_COMPARED = (BAR, REPLAY)
OF_A_ROW = ("", TRADE, QUOTE, BOOK, BLOCK_TRADE, ECHO, CANCEL, REPLAY)
"""The kinds that a single row can declare. A kind's code is its position here, and 0 means the table's kind."""
REPLAY_CODE = OF_A_ROW.index(REPLAY)

_WORDS = {
    REPLAY: "snapshot snap replay replayed backfill lastmatch",
    CANCEL: "cancel tradecancel cancellation bust tradebust tradebreak correction",
    BLOCK_TRADE: "blocktrade",
    ECHO: "ticker tickers",
    QUOTE: "quote quotes bbo nbbo bookticker",
    TRADE: "trade trades match matches",
    BOOK: "book books depth orderbook",
}
"""The words that name each kind. Where a label has several, the first kind here is taken."""
KIND_OF_WORD = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_PARTS_OF_LABELS = {REFERENCE: "markprice|indexprice|priceindex|funding", LIQUIDATION: "forceorder|liquidation"}
"""Kinds that only a stream's label can name. In a column, `liquidation` marks a trade like any other."""
_HEARTBEAT = re.compile(r"heartbeats?|hb|ping|pong|keepalive")
_OF_THE_SESSION = re.compile(r"welcome|hello|info|status|connect\w*|auth\w*|login|ack|success|error")


def kind_of_label(label: str) -> str | None:
    """The kind that a stream's label names, such as `trade_snapshot` or `bookTicker`."""
    found = {KIND_OF_WORD.get(word) for word in (plain(label), *words_in(label))}
    found |= {BOOK} if re.search("book|depth|l2|level2", label, re.IGNORECASE) else set()
    found |= {kind for kind, part in _PARTS_OF_LABELS.items() if re.search(part, plain(label))}
    return next((kind for kind in (*_WORDS, *_PARTS_OF_LABELS) if kind in found), None)


@lru_cache(maxsize=1024)
def is_heartbeat(label: str) -> bool:
    """Whether a message's type or label names a sign of life, such as `HB` or `keep_alive`."""
    return any(map(_HEARTBEAT.fullmatch, (plain(label), *words_in(label))))


def is_session_message(label: str) -> bool:
    """Whether a message's type or label says that it is about the connection, and not about a market."""
    return is_heartbeat(label) or any(map(_OF_THE_SESSION.fullmatch, words_in(label)))
