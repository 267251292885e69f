"""The kinds of message in a feed. Each is compared only with its own kind."""

TRADE, QUOTE, BOOK = "trade", "quote", "book update"
BLOCK_TRADE = "block trade"
"""Agreed off the book, and numbered in a series of its own."""
ECHO = "echo"
"""A message that tells again of a trade which the feed also sends, as a ticker does."""
CANCEL = "cancel"
CANDLE = "candle update"
"""A live message about a bar that is still open. It has a stamp and an id of its own."""
BAR = "bar"
"""The open, high, low and close of an interval. It is no event, and is compared with nothing."""
REPLAY = "replay"
"""A snapshot, or history that is sent again. It is not live."""

ABOUT_OTHER_EVENTS = (ECHO, CANCEL, CANDLE, BAR, REPLAY)
"""Their sizes add nothing to a feed's volume."""
NEVER_COMPARED = (BAR, REPLAY)
