"""Sort a stream's JSON messages by shape, so that trades, quotes and book updates each get their own clock and key.

Labels (see `json_labels`) whose messages have the same fields, as `btcusdt@trade` and `ethusdt@trade` do, make one
table. A message is skipped only if it is known to hold no tick; any other that cannot be read is not understood.
"""

import re
from typing import NamedTuple, Self

import numpy as np

from tsrecon.engine.dictionary import Dictionary
from tsrecon.engine.kernels import Array
from tsrecon.feeds.column_names import SIDES
from tsrecon.feeds.formats.json_labels import NO_LABEL, find_labels, label_keys
from tsrecon.feeds.formats.json_outline import (
    holds_no_tick,
    is_positional,
    is_readable,
    is_request,
    keys_of_ticks,
    leaves,
    parse_message,
)
from tsrecon.feeds.formats.tagged import END, START, Find, Found
from tsrecon.feeds.kinds import ABOUT_OTHER_EVENTS, REPLAY, kind_of_label
from tsrecon.stamps import status

KIND = 2
"""The column that `label` adds to messages' bounds: a table's position, or else minus the status of its row."""

_ADDRESS = re.compile(rb"(wss?|https?)://\S*\s*(?P<sent><-)?")
_RECORDERS_NOTE = re.compile(rb'[\d\s:.TZ-]*(ping|pong)\s*|(?=.*(?i:connect|subscrib))[^{}"]*', re.DOTALL)
_SUBSCRIBING = re.compile(rb'bscri(bed?"\s*[,}]|ptions"\s*:\s*\[)')
_MAX_LABELS = 5_000
"""Messages with further labels go with the first table, unexamined."""
_MAX_KINDS = 32
"""A key with more values than this holds data, and not kinds."""
_TRIED_MESSAGES = 5
_NO_TICK = (-status.NO_TICK, -status.SUBSCRIPTION, -status.ERROR_MESSAGE)


class _Shape(NamedTuple):
    """What a kind of message looks like. `lists` are the keys under which it has ticks."""

    name: str
    fields: frozenset[str]
    lists: frozenset[str]

    def is_like(self, other: "_Shape") -> bool:
        """Whether two shapes make one table. Under one name some fields may come and go; under two, none may."""
        if not (self.lists <= other.lists | other.fields and other.lists <= self.lists | self.fields):
            return False
        if self.name != other.name and not (_is_value(self.name) and _is_value(other.name)):
            return self.fields == other.fields
        is_part = self.fields <= other.fields or other.fields <= self.fields
        return is_part or 2 * len(self.fields & other.fields) > len(self.fields | other.fields)


def _is_value(label: str) -> bool:
    """Whether a label is a side or a symbol, which says nothing of a message's kind."""
    return label.lower() in SIDES or bool(re.fullmatch("[A-Z_0-9]{3,}", label))


class MessageKinds:
    """The kinds of message in a stream's head. `names` has them in the order of their first messages."""

    def __init__(self, keys: tuple[bytes, ...], *, is_stamped: bool) -> None:
        self.names: list[str] = []
        self._shapes: list[_Shape] = []
        self._keys, self._is_stamped, self._is_open = keys, is_stamped, True
        self._has_lists_of_values = False
        self._kind_of_group: dict[tuple[str, int], int] = {}

    @classmethod
    def of(cls, head: bytes, messages: Array, *, is_stamped: bool) -> Self | None:
        """The kinds in a stream's head, or None if its messages name none."""
        keys = label_keys(head, messages)
        if not (keys or is_stamped):
            return None
        kinds = cls(keys, is_stamped=is_stamped)
        kinds.label(np.frombuffer(head, np.uint8), messages)
        kinds._is_open = False
        # Records in which no stamp is seen are read as a plain table, so that the user can name its clock.
        is_stream = bool(kinds.names) or is_stamped or kinds._has_lists_of_values
        return kinds if is_stream and len(kinds.names) <= _MAX_KINDS else None

    def labelling(self, find: Find) -> Find:
        def find_and_label(data: Array, is_last: bool) -> Found:
            found = find(data, is_last)
            return found._replace(bounds=self.label(data, found.bounds))

        return find_and_label

    def label(self, data: Array, messages: Array) -> Array:
        """The messages' bounds, with their kinds. A damaged message goes with the first kind, which rejects it."""
        labels, has_records = find_labels(data, messages, self._keys)
        # An acknowledgement or a snapshot often has the label of the ticks that follow it, so it is judged apart.
        traits = has_records + 2 * _are_subscribing(data, messages) + 4 * starts_with_word(data, messages)
        codes, first_rows = Dictionary().encode(labels.hashes() ^ traits)
        kinds = np.zeros(len(first_rows), np.int32)
        for code, label in enumerate(labels.take(first_rows[:_MAX_LABELS]).texts()):
            group = (label, int(traits[first_rows[code]]))
            if group in self._kind_of_group:
                kinds[code] = self._kind_of_group[group]
            elif len(self._kind_of_group) < _MAX_LABELS:
                kinds[code] = self._kind_of_some(group, data, messages[codes == code])
        return np.column_stack([messages, kinds[codes]])

    def _kind_of_some(self, group: tuple[str, int], data: Array, messages: Array) -> int:
        """The kind of a group of messages, from the first few and the longest.

        It is remembered only if they hold ticks, since later messages of the group may yet.
        """
        longest = messages[np.argmax(messages[:, END] - messages[:, START])]
        lines = (data[start:end].tobytes() for start, end in [*messages[:_TRIED_MESSAGES], longest])
        kind = 0
        for message in filter(None, (parse_message(line) for line in lines if not is_recorders_note(line))):
            kind = self._kind_of(group[0].removeprefix(NO_LABEL), message)
            if kind >= 0:
                self._kind_of_group[group] = kind
            if kind not in _NO_TICK:
                break
        return kind

    def _kind_of(self, label: str, message: object) -> int:
        if is_request(message, label):
            return -status.SUBSCRIPTION
        if holds_no_tick(message, label):
            return -status.ERROR_MESSAGE if "error" in label.lower() else -status.NO_TICK
        # `trade` of `btcusdt@trade@100ms`, and of `trade.BTCUSDT`.
        name = re.sub(r"\W+", "_", re.split("[@.:]", label.partition("@")[2] or label)[0])[:40]
        fields = [name] if is_positional(message) else dict(leaves(message))
        shape = _Shape(name=name, fields=frozenset(fields), lists=keys_of_ticks(message))
        for kind, known in enumerate(self._shapes):
            if shape.is_like(known) and self._may_join(kind_of_label(name), kind_of_label(known.name)):
                return kind
        self._has_lists_of_values |= is_positional(message)
        is_replay = kind_of_label(name) == REPLAY
        if not is_readable(message, label, is_stamped=self._is_stamped):
            return -status.REPLAY if is_replay else -status.NOT_UNDERSTOOD
        if not self._is_open or len(self.names) > _MAX_KINDS:
            return -status.REPLAY if is_replay else -status.LATE_KIND
        self.names.append(f"{name} {len(self.names) + 1}" if not name or name in self.names else name)
        self._shapes.append(shape)
        return len(self.names) - 1

    def _may_join(self, own: str | None, tables: str | None) -> bool:
        """Whether a message may join a table, by their labels' kinds. A late kind joins any table of events."""
        if own == tables or tables in ABOUT_OTHER_EVENTS:
            return own == tables
        return not self._is_open or (None in (own, tables) and own not in ABOUT_OTHER_EVENTS)


def _are_subscribing(data: Array, messages: Array) -> Array:
    places = [found.start() for found in _SUBSCRIBING.finditer(data.data)]
    rows = messages[:, END].searchsorted(places)
    are_subscribing = np.zeros(len(messages), bool)
    are_subscribing[rows[rows < len(messages)]] = True
    return are_subscribing


def starts_with_word(data: Array, messages: Array) -> Array:
    """A mask of the lines that start with a letter, as those that the recorder wrote itself do."""
    first_bytes = data[messages[:, START]]
    return (first_bytes >= ord("a")) & (first_bytes <= ord("z"))


def is_recorders_note(line: bytes) -> bool:
    """Whether a line is about a connection, a ping, or what the recorder sent to an address."""
    if found := _ADDRESS.match(line):
        return bool(found["sent"]) or parse_message(line[found.end() :]) is None
    return bool(_RECORDERS_NOTE.fullmatch(line))
