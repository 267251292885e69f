"""What a few JSON messages show of a stream: their keys, whether they have stamps, and which list holds their ticks."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

from tsrecon.engine.kernels import Array
from tsrecon.feeds.column_names import AMOUNT_ROLES, ROLES, plain, suggests_time
from tsrecon.feeds.formats.json_scanning import MAX_DEPTH
from tsrecon.feeds.formats.tagged import END, START
from tsrecon.feeds.kinds import is_session_message, kind_of_label
from tsrecon.feeds.sources.filenames import STAMP
from tsrecon.stamps import status
from tsrecon.stamps.scalar import parse_text

_SAMPLED_MESSAGES = 50
_MIN_STEPS_BACK = 5
"""A list runs newest first if its stamps fall this often. Fewer falls may be ticks that are out of order."""
_SHORT_CLOCKS = ("t", "T", "E")
_LISTS_OF_TICKS = ("trades", "ticks")
"""Entries under these keys are ticks even if only their message has a stamp."""
_SIDES_OF_A_BOOK = re.compile(r"(bid|ask|a|b)s?")
"""The levels under these keys may each have a stamp, but their message is one update."""
NESTED_LIST = "[["
"""Stands in the place of a key, for the list of ticks in a message that is itself a list."""
_NUMBER = re.compile(r"-?\d+(\.\d*)?([eE][-+]?\d+)?")
_DECIMAL = re.compile(r"(?<![\d.:])\d{1,8}\.\d+(?![\d.])")
"""A decimal that could be a price: too short for a stamp, and no part of one."""
_BETWEEN_VALUES = re.compile(r"""[\s,;|~:"{}\[\]]""")
_LONGEST_ID = 48
"""A longer word is a payload, such as one in Base64."""
_VERB_KEYS = ("op", "method", "action", "event", "type", "command")
_REQUEST = re.compile(r"(\w+[/:.])?((un)?subscribed?|login|auth)", re.IGNORECASE)
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def parse_message(line: bytes) -> object:
    """The JSON in a line, with numbers as text. None if there is none, or it is damaged."""
    opening = re.search(rb"\{|\[(?![A-Za-z])", line)
    try:
        return _DECODER.raw_decode(line[opening.start() :].decode(errors="replace"))[0] if opening else None
    except (ValueError, RecursionError):
        return None


def leaves(value: object, key: str = "", depth: int = 0) -> Iterator[tuple[str, object]]:
    """Each value at any depth, with its own key. A list's first item stands for the others."""
    if isinstance(value, dict) and depth < MAX_DEPTH:
        for inner_key, inner in value.items():
            yield from leaves(inner, inner_key, depth + 1)
    elif isinstance(value, list) and value and isinstance(value[0], dict) and depth < MAX_DEPTH:
        yield from leaves(value[0], key, depth + 1)
    else:
        yield key, value


def has_stamp(message: object) -> bool:
    return _first_stamp(message) is not None


def _first_stamp(message: object) -> int | None:
    """A message's first stamp. A number counts only under a key that suggests a time, since ids are as long."""
    for key, value in leaves(message):
        if isinstance(value, str) and len(value) > len("HH:MM:S") and value[0].isdigit():
            ns, found = parse_text(value)
            is_named = key in _SHORT_CLOCKS or suggests_time(key)
            if status.is_stamp(found) and (is_named or not status.has_inferred_unit(found)):
                return ns
    return None


def is_request(message: object, label: str = "") -> bool:
    """Whether a message only asks or answers a subscription or a login. Some venues send ticks as such answers."""
    return _is_named_as_request(message, label) and not (_has_ticks(message) or _may_hold_prices(message))


def _is_named_as_request(message: object, label: str) -> bool:
    fields = dict(leaves(message))
    has_verb = any(_REQUEST.fullmatch(str(fields.get(key))) for key in _VERB_KEYS)
    return has_verb or "subscriptions" in fields or "subscri" in label.lower()


def holds_no_tick(message: object, label: str) -> bool:
    """Whether a message surely holds no tick: it is named as a session message, or has too few numbers."""
    if is_session_message(label):
        return not (_has_ticks(message) or _may_hold_prices(message))
    words = [word for text in _texts(message) for word in _BETWEEN_VALUES.split(text)]
    numbers = list(filter(_NUMBER.fullmatch, words))
    is_packed = any(len(word) > _LONGEST_ID and not word.startswith("//") for word in words)
    is_bare = len(numbers) < (1 if kind_of_label(label) else 2) and all(map(str.isdigit, numbers))
    return is_bare and not (is_packed or _may_hold_prices(message) or has_stamp(message) or _has_ticks(message))


def is_readable(message: object, label: str, *, is_stamped: bool) -> bool:
    """Whether a message makes rows with a clock. Unnamed values are read only as a labelled list of ticks."""
    lists = list(_lists_of_ticks(message, "", 0))
    if is_positional(message):
        return bool(label and lists)
    if (is_session_message(label) or _is_named_as_request(message, label)) and not _has_ticks(message):
        return False
    if has_stamp(message) or any(isinstance(first, list) for _, first in lists):
        return True
    # A recorder's stamp will do, unless the values are packed into text, or have stamps of their own out of reach.
    has_values = any(map(_NUMBER.fullmatch, _texts(message)))
    return is_stamped and has_values and not _hides_ticks(message)


def _hides_ticks(value: object, depth: int = 0) -> bool:
    """Whether a record with a stamp lies anywhere in a value, even where no row would be made of it."""
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    is_tick = isinstance(value, dict) and has_stamp(value)
    return is_tick or (depth < MAX_DEPTH and any(_hides_ticks(each, depth + 1) for each in inner))


def is_positional(message: object) -> bool:
    """Whether a message is a list of values, and not of records."""
    return isinstance(message, list) and bool(message) and not isinstance(message[0], dict)


def _has_ticks(message: object) -> bool:
    fields = dict(leaves(message))
    has_list = any(key not in ("args", "params") for key, _ in _lists_of_ticks(message, "", 0))
    return has_list or "p" in fields or any(_has_role(fields, role) for role in AMOUNT_ROLES)


def _may_hold_prices(message: object) -> bool:
    """Whether a message has two decimals, or one and a stamp, under any keys or even in a sentence."""
    text = " ".join(_texts(message))
    decimals = len(_DECIMAL.findall(text))
    return decimals > 1 or (decimals == 1 and bool(STAMP.search(text.encode(errors="replace"))))


def _texts(value: object, depth: int = 0) -> Iterator[str]:
    """Every number and text in a value, except versions."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list) and depth < MAX_DEPTH:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if "version" not in str(key).lower() and key != "jsonrpc":
                yield from _texts(inner, depth + 1)


def _is_stamped_list(value: object) -> bool:
    texts = (each for each in value if isinstance(each, str)) if isinstance(value, list) else ()
    return any(status.is_dated(parse_text(text)[1]) for text in texts)


def entries_key(data: bytes, messages: Array) -> str | None:
    """The key of the one list whose entries are the messages' ticks. It is empty if a message is itself such a list."""
    keys = set[str]()
    for start, end in messages[:_SAMPLED_MESSAGES, [START, END]].tolist():
        keys |= keys_of_ticks(parse_message(data[start:end]))
    return keys.pop() if len(keys) == 1 else None


def lists_newest_first(data: bytes, messages: Array, key: str) -> bool:
    """Whether the ticks under `key` run backwards within each message, as some venues list them."""
    directions = []
    for start, end in messages[:_SAMPLED_MESSAGES, [START, END]].tolist():
        for entries in _lists_under(parse_message(data[start:end]), key):
            stamps = [ns for entry in entries if (ns := _first_stamp(entry)) is not None]
            directions += [later < earlier for earlier, later in pairwise(stamps) if later != earlier]
    return len(directions) >= _MIN_STEPS_BACK and all(directions)


def _lists_under(value: object, key: str, depth: int = 0) -> Iterator[list[object]]:
    if isinstance(value, dict) and isinstance(value.get(key), list):
        yield value[key]
    elif isinstance(value, dict | list) and depth < MAX_DEPTH:
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _lists_under(inner, key, depth + 1)


def keys_of_ticks(message: object) -> frozenset[str]:
    """The keys of a message's lists of ticks. One with a price of its own is itself the tick, and has none."""
    return frozenset(() if _has_role(message, "price") else (key for key, _ in _lists_of_ticks(message, "", 0)))


def _lists_of_ticks(value: object, key: str, depth: int) -> Iterator[tuple[str, object]]:
    """The key and first entry of each list of ticks. Of lists within lists, the inner one is taken."""
    if depth >= MAX_DEPTH:
        return
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            if _has_the_only_symbols(inner, value):
                yield inner_key, inner[0]
            else:
                yield from _lists_of_ticks(inner, inner_key, depth + 1)
    elif isinstance(value, list) and value and isinstance(first := value[0], dict):
        inner_lists = [] if _has_role(first, "price") else list(_lists_of_ticks(first, key, depth + 1))
        if inner_lists:
            yield from inner_lists
        elif has_stamp(first) or key in _LISTS_OF_TICKS:
            yield key, first
    elif isinstance(value, list) and depth == 0:
        lists = [each for each in value if isinstance(each, list)]
        if len(lists) == 1 and lists[0] and _is_stamped_list(lists[0][0]):
            yield NESTED_LIST, lists[0][0]
    elif isinstance(value, list) and value and not _SIDES_OF_A_BOOK.fullmatch(key) and _is_stamped_list(value[0]):
        yield key, value[0]


def _has_the_only_symbols(entries: object, holder: dict[str, object]) -> bool:
    """Whether a list's entries name their instruments and prices, and leave the stamp to the object that holds it."""
    first = entries[0] if isinstance(entries, list) and entries else None
    if not (_has_role(first, "symbol") and _has_role(first, "price")) or _has_role(holder, "symbol"):
        return False
    return has_stamp({key: value for key, value in holder.items() if isinstance(value, str)})


def _has_role(record: object, role: str) -> bool:
    return isinstance(record, dict) and any(plain(key) in ROLES[role] for key in record)
