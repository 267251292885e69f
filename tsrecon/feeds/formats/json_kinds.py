"""Sort a stream's JSON messages by kind, so that trades, quotes and book updates each get their own clock and key.

A message's *label* is the first value under a key such as `e`, `channel` or `type`, or else its first key. Labels whose
messages have the same fields, as `btcusdt@trade` and `ethusdt@trade` do, are one kind.
"""

import re
from typing import Self

import numpy as np

from tsrecon.engine.dictionary import Dictionary
from tsrecon.engine.kernels import Array, at, byte_kernel
from tsrecon.engine.words import find_byte
from tsrecon.feeds.cells import Cells, next_word
from tsrecon.feeds.formats.json_outline import has_stamp, is_request, leaves, parse_message
from tsrecon.feeds.formats.json_scanning import skip_spaces, string_end
from tsrecon.feeds.formats.tagged import END, START, Find, Found

KIND = 2
"""The column that `label` adds to messages' bounds: a kind's position, or one of these two."""
NO_TICK, LATE_KIND = -1, -2

_KEYS = (b"e", b"ev", b"event", b"channel", b"ch", b"topic", b"table", b"type", b"stream", b"feed")
_KEY_WORDS = tuple(next_word(key, 0, len(key))[0] for key in _KEYS)
_LABELLED = re.compile(rb'"(%s)"\s*:\s*"' % b"|".join(_KEYS))
_HOUSEKEEPING = re.compile(r"heartbeats?|hb|ping|pong|(un)?subscri.*|welcome", re.IGNORECASE)
_RECORDERS_NOTE = re.compile(
    rb'(wss?|https?)://.*|[\d\s:.TZ-]*(ping|pong)\s*|(?=.*(?i:connect|subscrib))[^{}"]*', re.DOTALL
)
_SUBSCRIBING = re.compile(rb'bscri(bed?"\s*[,}]|ptions"\s*:\s*\[)')
_MOST_LABELS = 5_000
"""Further labels go with the first kind, unseen."""
_MOST_KINDS = 32
"""With more than this, the key holds data and not kinds."""
_TRIED_MESSAGES = 5
_FEWEST_TICK_FIELDS = 4
"""A recorder stamps acknowledgements too. A tick with no stamp of its own has at least this many fields."""
_QUOTE, _COLON = b'":'


class MessageKinds:
    """The kinds are those in the stream's head. `names` has them in the order of their first messages."""

    def __init__(self, *, is_stamped: bool) -> None:
        self.names: list[str] = []
        self._fields: list[set[str]] = []
        self._is_stamped, self._is_open = is_stamped, True
        self._kind_of_group: dict[tuple[str, bool], int] = {}

    @classmethod
    def of(cls, head: bytes, messages: Array, *, is_stamped: bool) -> Self | None:
        """None for a stream whose messages name no kinds."""
        if not (is_stamped or _LABELLED.search(head, 0, 2**16)):
            return None
        kinds = cls(is_stamped=is_stamped)
        kinds.label(np.frombuffer(head, np.uint8), messages)
        kinds._is_open = False
        return kinds if 0 < len(kinds.names) <= _MOST_KINDS else None

    def labelling(self, find: Find) -> Find:
        def find_and_label(data: Array, is_last: bool) -> Found:
            found = find(data, is_last)
            return found._replace(bounds=self.label(data, found.bounds))

        return find_and_label

    def label(self, data: Array, messages: Array) -> Array:
        """The messages' bounds, with their kinds. A damaged message goes with the first kind, which rejects it."""
        labels = Cells(data, *np.empty((2, len(messages)), np.int32))
        _find_labels(len(data), labels.data, messages, labels.starts, labels.ends)
        # An acknowledgement often has the label of the ticks that follow it, so it is judged apart from them.
        is_subscribing = _are_subscribing(data, messages)
        codes, first_rows = Dictionary().encode(labels.hashes() ^ is_subscribing)
        kinds = np.zeros(len(first_rows), np.int32)
        for code, label in enumerate(labels.take(first_rows[:_MOST_LABELS]).texts()):
            group = (label, bool(is_subscribing[first_rows[code]]))
            if group in self._kind_of_group:
                kinds[code] = self._kind_of_group[group]
            elif len(self._kind_of_group) < _MOST_LABELS:
                kinds[code] = self._kind_of_some(group, data, messages[codes == code])
        return np.column_stack([messages, kinds[codes]])

    def _kind_of_some(self, group: tuple[str, bool], data: Array, messages: Array) -> int:
        """Try the first few and the longest. Only a kind is remembered, since later messages may yet hold ticks."""
        longest = messages[np.argmax(messages[:, END] - messages[:, START])]
        tried = (parse_message(data[start:end].tobytes()) for start, end in [*messages[:_TRIED_MESSAGES], longest])
        kind = 0
        for message in filter(None, tried):
            kind = self._kind_of(group[0], message)
            if kind >= 0:
                self._kind_of_group[group] = kind
            if kind != NO_TICK:
                break
        return kind

    def _kind_of(self, label: str, message: object) -> int:
        # `trade` of `btcusdt@trade@100ms`, and of `trade.BTCUSDT`.
        name = re.sub(r"\W+", "_", re.split("[@.:]", label.partition("@")[2] or label)[0])[:40]
        if _HOUSEKEEPING.fullmatch(name) or is_request(message):
            return NO_TICK
        fields = {key for key, _ in leaves(message)}
        for kind, known in enumerate(self._fields):
            is_mostly_alike = name == self.names[kind] and 2 * len(fields & known) > len(fields | known)
            if fields <= known or known <= fields or is_mostly_alike:
                return kind
        if not (has_stamp(message) or (self._is_stamped and len(fields) >= _FEWEST_TICK_FIELDS)):
            return NO_TICK
        if not self._is_open or len(self.names) > _MOST_KINDS:
            return LATE_KIND
        self.names.append(f"{name} {len(self.names) + 1}" if not name or name in self.names else name)
        self._fields.append(fields)
        return len(self.names) - 1


def _are_subscribing(data: Array, messages: Array) -> Array:
    places = [found.start() for found in _SUBSCRIBING.finditer(data.data)]
    rows = messages[:, END].searchsorted(places)
    are_subscribing = np.zeros(len(messages), bool)
    are_subscribing[rows[rows < len(messages)]] = True
    return are_subscribing


def is_recorders_note(line: bytes) -> bool:
    """A line that tells of a connection, or a ping."""
    return bool(_RECORDERS_NOTE.fullmatch(line))


@byte_kernel
def _find_labels(size: int, data: Array, messages: Array, starts: Array, ends: Array) -> None:
    for message in range(len(messages)):
        i, end = messages[message, START] + 0, messages[message, END] + 0
        first = last = -1
        while True:
            i = find_byte(data, i, end, _QUOTE) + 1
            if i >= end:
                break
            stop = string_end(data, i, end)
            if first < 0:
                first, last = i, stop
            word, word_end = next_word(data, i, stop)
            i = skip_spaces(data, stop + 1, end)
            if word_end == stop and word in _KEY_WORDS and i < end and at(data, i) == _COLON:
                i = skip_spaces(data, i + 1, end)
                if i < end and at(data, i) == _QUOTE:
                    first, last = i + 1, string_end(data, i + 1, end)
                    break
        starts[message], ends[message] = max(first, 0), max(last, 0)
