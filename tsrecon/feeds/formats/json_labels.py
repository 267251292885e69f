"""The word by which a JSON message says what it is.

A message's *label* is the first text under a key such as `e`, `channel` or `type`, or else its first key. That of a
message which is a list of values is its first text outside any inner list.
"""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from tsrecon.engine.kernels import Array, at, byte_kernel, inlined
from tsrecon.engine.words import find_byte
from tsrecon.feeds.cells import Cells, next_word
from tsrecon.feeds.formats.json_outline import leaves, parse_message
from tsrecon.feeds.formats.json_scanning import json_start, skip_spaces, string_end, value_end
from tsrecon.feeds.formats.tagged import END, START

NO_LABEL = "["
"""The label of a list of values that has no such text."""
_USUAL_KEYS = (b"e", b"ev", b"event", b"channel", b"ch", b"topic", b"table", b"type", b"stream", b"feed")
_LABELLED = re.compile(rb'"(%s)"\s*:\s*"' % b"|".join(_USUAL_KEYS))
_WORD = re.compile(r"[A-Za-z][\w./:-]{0,39}")
_SAMPLED_MESSAGES = 200
_SEARCHED_BYTES = 2**16
_USES_OF_A_LABEL = 3
"""A label comes this often on average. A key whose values recur less often holds data, such as ids."""
_QUOTE, _COLON, _OPEN, _OPEN_LIST = b'":{['
_LENGTH_SHIFT = 58


def label_keys(head: bytes, messages: Array) -> tuple[bytes, ...]:
    """The keys that hold labels: the usual ones if any is there, and the first whose word predicts the fields."""
    fields_by_word = defaultdict[str, dict[str, set[frozenset[str]]]](dict)
    sampled = messages[:_SAMPLED_MESSAGES, [START, END]].tolist()
    lines = [head[start:end] for start, end in sampled]
    usual = _USUAL_KEYS if _LABELLED.search(head, 0, _SEARCHED_BYTES) else ()
    if 2 * sum(bool(_LABELLED.search(line)) for line in lines) > len(lines):
        return usual
    for fields in (dict(leaves(parse_message(line))) for line in lines):
        for key, value in fields.items():
            if isinstance(value, str) and _WORD.fullmatch(value):
                fields_by_word[key].setdefault(value, set()).add(frozenset(fields))
    for key, words in fields_by_word.items():
        shapes = [shape for shapes in words.values() for shape in shapes]
        if len(shapes) == len(words) and len(set(shapes)) > 1 and _USES_OF_A_LABEL * len(words) <= len(lines):
            return (*usual, key.encode(errors="replace"))
    return usual


def find_labels(data: Array, messages: Array, keys: tuple[bytes, ...]) -> tuple[Cells, Array]:
    """Each message's label, and 1 if it holds a list of records."""
    has_records = np.zeros(len(messages), np.int64)
    labels = Cells(data, *np.empty((2, len(messages)), np.int32))
    codes = np.array([_key_code(key, 0, len(key)) for key in keys], np.int64)
    _find_labels(len(data), labels.data, messages, codes, labels.starts, labels.ends, has_records)
    return labels, has_records


@inlined
def _key_code(data: Any, start: int, end: int) -> int:
    """A key as one integer: its first seven bytes, and its length."""
    return next_word(data, start, end)[0] | ((end - start) & 31) << _LENGTH_SHIFT


@byte_kernel
def _find_labels(
    size: int, data: Array, messages: Array, keys: Array, starts: Array, ends: Array, has_records: Array
) -> None:
    for message in range(len(messages)):
        end = messages[message, END] + 0
        i = json_start(data, messages[message, START] + 0, end)
        inner = skip_spaces(data, i + 1, end)
        if inner < end and at(data, i) == _OPEN_LIST and at(data, inner) != _OPEN:
            starts[message], ends[message] = _first_text(data, i, end)
        else:
            starts[message], ends[message] = _text_under_key(data, i, end, keys)
            has_records[message] = 1 if _has_records(data, i, end) else 0


@inlined
def _has_records(data: Any, i: int, end: int) -> bool:
    while i < end:
        i = skip_spaces(data, find_byte(data, i, end, _OPEN_LIST) + 1, end)
        if i < end and at(data, i) == _OPEN:
            return True
    return False


@inlined
def _first_text(data: Any, opening: int, end: int) -> tuple[int, int]:
    i = opening + 1
    while i < end:
        if at(data, i) == _QUOTE:
            return i + 1, string_end(data, i + 1, end)
        i = value_end(data, i, end) if at(data, i) | 32 == _OPEN else i + 1
    return opening, opening + 1


@inlined
def _text_under_key(data: Any, i: int, end: int, keys: Any) -> tuple[int, int]:
    first = last = 0
    while True:
        i = find_byte(data, i, end, _QUOTE) + 1
        if i >= end:
            return first, last
        stop = string_end(data, i, end)
        if first == 0:
            first, last = i, stop
        code, is_label = _key_code(data, i, stop), False
        for key in range(len(keys)):
            is_label = is_label or at(keys, key) == code
        i = skip_spaces(data, stop + 1, end)
        if is_label and i < end and at(data, i) == _COLON:
            i = skip_spaces(data, i + 1, end)
            if i < end and at(data, i) == _QUOTE:
                return i + 1, string_end(data, i + 1, end)
