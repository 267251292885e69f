"""One JSON object with a list for each column, or, as pandas writes by default, with an object of numbered rows."""

import json
import re
from itertools import repeat

from tsrecon.errors import FeedError
from tsrecon.feeds.formats.delimited import table_of_rows
from tsrecon.feeds.formats.streams import Stream, cut_short
from tsrecon.feeds.formats.table import SourceTable

_OPENS_WITH_A_COLUMN = re.compile(
    rb"""(?:\xef\xbb\xbf)?\s*\{
    (?:\s*"[^"]*"\s*:\s*(?:"[^"]*"|[\w.+-]+)\s*,)*+  # Values that hold for every row,
    \s*"[^"]*"\s*:\s*(?:\[\s*["\w-]|\{\s*"\d+"\s*:\s*["\w-])  # and then a column.""",
    re.VERBOSE,
)
_NUMBERED_RECORDS = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"\d+"\s*:\s*\{\s*"\D')
_LIST_OF_RECORDS = re.compile(rb'"(?:data|results?|rows|ticks|trades)"\s*:\s*\[\s*[{\[]')


def table_by_columns(stream: Stream, head: bytes) -> SourceTable | None:
    """The table, or None if the JSON has another shape. A plain value beside the columns is every row's."""
    if _NUMBERED_RECORDS.match(head):
        raise FeedError(stream.name, 'this JSON is not a list of records. In pandas, save it with orient="records".')
    if not _OPENS_WITH_A_COLUMN.match(head) or _LIST_OF_RECORDS.search(head):
        return None
    try:
        members = json.loads(stream.whole(), parse_int=str, parse_float=str, parse_constant=lambda _: None)
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise cut_short(stream.name, "its JSON is not one whole object") from error
    columns = {
        name: list(values.values()) if isinstance(values, dict) else values
        for name, values in members.items()
        if isinstance(values, list | dict)
    }
    lengths = set(map(len, columns.values()))
    if len(columns) == 1 < len(members) or any(isinstance(each[0], dict) for each in columns.values() if each):
        return None
    if len(lengths) > 1:
        raise FeedError(stream.name, "it has a list for each column, and they differ in length. Export it again.")
    rows = zip(*(columns.get(name) or repeat(value) for name, value in members.items()), strict=False)
    return table_of_rows(stream, [list(members), *rows])
