"""What a file's name says, read by templates such as `{symbol}_{date}_*`."""

import datetime
import re
from functools import lru_cache
from urllib.parse import unquote

from tsrecon.errors import SettingError
from tsrecon.feeds.column_names import ROLES, plain

_SUFFIXES = re.compile(
    r"(?<=.)(\.(csv|tsv|psv|txt|dat|log|fix|json|jsonl|ndjson|parquet|pq|arrows?|feather|ipc|xlsx|dbn|gz|zstd?|bz2|zip))+"
    r"(?=( \(\d+\))?$)",
    re.IGNORECASE,
)
_CURRENCY = "(?:USD|EUR|JPY|GBP|CHF|AUD|CAD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|TRY|ZAR|MXN|SGD|HKD|CNH|XAU|XAG)"
DATE = r"(?<!\d)(?:19|20)\d\d[-_./]?(?:0[1-9]|1[0-2])[-_./]?(?:0[1-9]|[12]\d|3[01])(?!\d)"
MONTH = r"(?<!\d)(?:19|20)\d\d[-_.]?(?:0[1-9]|1[0-2])(?!\d)"
_PLACES = {
    "vendor": r"[^/]{1,80}?",
    "symbol": r"[^/]{1,40}?",
    "pair": rf"(?<![a-z]){_CURRENCY}{_CURRENCY}(?![a-z])",
    "expiry": r"\d{6,8}",
    "date": DATE,
}
PLACE = re.compile(r"\{(" + "|".join(_PLACES) + r")\}")
_MAX_STARS = 3
PARTITION = re.compile(r"(\w+)=(.*)")
_PART_FILE = re.compile(r"(part|data|chunk)([-_.\d].*)?|[\d_]+|[\da-f-]{32,}.*")
_NAMED_PART = re.compile(r"(part|chunk|shard|split)[-_.]?\d+([-_.][\da-f][\w.-]*)?", re.IGNORECASE)
_NEVER_DATA = re.compile(
    r"(^|/)(\.(git|hg|svn|venv|ipynb_checkpoints|DS_Store)|\._[^/]*|__MACOSX|_delta_log|~\$[^/]*)(/|$)"
    r"|\.(checksum|crc|md5|sha\d*|pdf)$|_\$folder\$$"
    r"|(^|/)(thumbs\.db|desktop\.ini|_SUCCESS|_(common_)?metadata"
    r"|(manifest|metadata|condition)\.json|symbology\.(json|csv))$",
    re.IGNORECASE,
)
_SELDOM_DATA = re.compile(r"(^|/)\.[^/]|\.(toml|md|html?)$|(^|/)(readme|licen[cs]e)[^/]*$", re.IGNORECASE)
SNIFFED_BYTES = 8192
STAMP = re.compile(rb"\b\d{9,19}\b|\d:\d\d:\d\d")
_CONTAINER = re.compile(rb"\x1f\x8b|\x28\xb5\x2f\xfd|BZh\d|PK\x03\x04|PAR1|ARROW1|\xff{4}|DBN[\x01-\x08]")


def stem(name: str) -> str:
    """A file's name without its folders and the suffixes of containers."""
    return _SUFFIXES.sub("", name.rpartition("/")[2])


def own_name(name: str) -> str:
    """The stem, without the number that a second copy is given."""
    return re.sub(r"( \(\d+\))+$", "", stem(name))


def read_name(template: str, name: str) -> dict[str, str] | None:
    """The vendor, symbol and date (YYYY-MM-DD) in a name, with or without its suffixes. None if it does not fit."""
    pattern = _compiled(template)
    found = pattern.fullmatch(_SUFFIXES.sub("", name)) or pattern.fullmatch(name)
    if not found:
        return None
    facts = found.groupdict()
    if symbol := facts.pop("symbol", "") + facts.pop("pair", "") + facts.pop("expiry", ""):
        facts["symbol"] = symbol
    if "date" in facts:
        try:
            facts["date"] = str(datetime.date.fromisoformat(re.sub(r"\D", "", facts["date"])))
        except ValueError:
            return None
    return facts


def fits_but_for_tail(template: str, name: str) -> bool:
    return bool(_compiled(_SUFFIXES.sub("", template)).match(name))


def check_template(template: str) -> None:
    if unknown := re.search(r"\{\w*\}", PLACE.sub("", template)):
        raise SettingError(f"A pattern has no {unknown[0]}. Use {{vendor}}, {{symbol}}, {{date}} and *.")
    # Each wildcard multiplies the ways in which a name can be tried.
    if template.count("*") > _MAX_STARS:
        raise SettingError(f"The pattern {template!r} has over {_MAX_STARS} wildcards. Spell out more of it.")


@lru_cache(maxsize=256)
def _compiled(template: str) -> re.Pattern[str]:
    check_template(template)
    parts, seen = [], set()
    for position, part in enumerate(PLACE.split(template)):
        if position % 2:
            parts.append(f"(?P={part})" if part in seen else f"(?P<{part}>{_PLACES[part]})")
            seen.add(part)
        else:
            parts.append(re.escape(part).replace(r"\*", "[^/]{0,100}?").replace(r"\?", "[^/]"))
    return re.compile("".join(parts), re.IGNORECASE)


def read_partitions(name: str) -> dict[str, str]:
    """What the `key=value` folders just above a file say: its vendor, symbol, venue and date.

    A file that is named only as a numbered part also gets the folder above those, as its `dataset`.
    """
    *folders, file = name.split("/")
    values: dict[str, str] = {}
    while folders and (found := PARTITION.fullmatch(folders[-1])):
        values.setdefault(plain(found[1]), unquote(found[2]))
        folders.pop()
    facts = {
        role: value
        for role in ("vendor", "symbol", "venue")
        if (value := next(filter(None, map(values.get, ROLES[role])), None))
    }
    dates = [values.get(key, "") for key in (*ROLES["date"], "dt")]
    dates.append("".join(values.get(key, "").zfill(2) for key in ("year", "month", "day")))
    facts |= next(filter(None, (read_name("{date}", date) for date in dates)), {})
    if any(folders[-1:]) and (_PART_FILE if values else _NAMED_PART).fullmatch(stem(file)):
        facts["dataset"] = folders[-1]
    return facts


def is_data_name(name: str) -> bool:
    """False for what comes beside the data in a folder or an archive: hidden files, checksums and descriptions."""
    return not is_never_data(name) and not _SELDOM_DATA.search(name)


def is_never_data(name: str) -> bool:
    """What tools and vendors are known to put beside the data, so that its content need not be looked at."""
    return bool(_NEVER_DATA.search(name))


def looks_like_ticks(head: bytes) -> bool:
    """Whether the first bytes of something that is skipped are a container's, or mostly lines with a stamp."""
    if _CONTAINER.match(head):
        return True
    lines = head.replace(b"\0", b"").splitlines()
    stamps = sum(min(len(STAMP.findall(line)), 1 if len(lines) > 1 else 2) for line in lines)
    return stamps > 1 and 2 * stamps > len(lines)
