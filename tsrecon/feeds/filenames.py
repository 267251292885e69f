"""What a file's name says, read by templates such as `{symbol}_{date}_*`."""

import datetime
import re
from functools import lru_cache

from tsrecon.errors import SettingError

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


def is_data_name(name: str) -> bool:
    """False for what comes beside the data in a folder or an archive: hidden files, checksums and descriptions."""
    return not re.search(
        r"(^|/)(\.[^/]*|__MACOSX|~\$[^/]*)(/|$)|\.(checksum|md5|sha\d*|toml|md|pdf|html?)$"
        r"|(^|/)(readme[^/]*|licen[cs]e[^/]*|thumbs\.db|desktop\.ini|_SUCCESS"
        r"|(manifest|metadata|condition)\.json|symbology\.(json|csv))$",
        name,
        re.IGNORECASE,
    )
