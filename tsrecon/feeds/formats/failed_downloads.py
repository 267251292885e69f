"""What a server sends in place of a file. It is refused by name, so that nobody is asked which column is its clock."""

import json
import re

from tsrecon.errors import FeedError
from tsrecon.feeds import column_names

_WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*(HTTP/\d[.\d]* \d{3}|<(!--|!doctype|\?xml|(html|head|body|title|h1|error)[\s>]))",
    re.IGNORECASE,
)
"""Only named tags count, since some vendors head their columns `<DATE>,<TIME>`."""
_COMPLAINT = re.compile(r"err(or)?s?(code|description)?|.*(message|msg)|details?|reason|information|note")
_OF_A_TICK = {*column_names.KEYS, *(name for names in column_names.ROLES.values() for name in names)}
_LONGEST_ERROR_BYTES = 4096


def refuse_failed_download(name: str, head: bytes) -> None:
    """Refuse a web page or an error. The server's words are not quoted, as some repeat the caller's API key."""
    if _WEB_PAGE.match(head):
        kind = "a web page or XML"
    elif len(head) <= _LONGEST_ERROR_BYTES and _is_json_error(head):
        kind = "a JSON message with no ticks"
    else:
        return
    raise FeedError(name, f"this is {kind}, such as a server sends when a download fails. Fetch the file again.")


def _is_json_error(content: bytes) -> bool:
    """Whether this is one object with a complaint in it, and nothing of a tick's but perhaps a time."""
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        return False
    if not isinstance(body, dict):
        return False
    members = {column_names.plain(name): value for name, value in body.items() if value}
    complaints = set(filter(_COMPLAINT.fullmatch, members))
    has_records = any(isinstance(members[name], list | dict) for name in members.keys() - complaints)
    # A stream's one message may be wrapped under a name such as `message`.
    names = set(map(column_names.plain, re.findall(r'"([^"]*)":', json.dumps(body))))
    return bool(complaints) and not has_records and _OF_A_TICK.isdisjoint(names)
