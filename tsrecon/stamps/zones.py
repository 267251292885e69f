"""Wall-clock readings to UTC. Rules come from the `tzdata` package, never from the machine."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from importlib import resources
from zoneinfo import ZoneInfo

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.errors import SettingError
from tsrecon.stamps.text import DAY_NS, SECOND_NS

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@cache
def zone_names() -> tuple[str, ...]:
    return tuple(sorted(resources.files("tzdata").joinpath("zones").read_text("ascii").split()))


@lru_cache(maxsize=64)
def find_zone(name: str) -> tzinfo:
    """An IANA zone in any letter case, or a fixed offset such as `-05:00` or `UTC+9`."""
    if name.upper() in ("UTC", "Z", "GMT"):
        return UTC
    if fixed := re.fullmatch(r"(?:UTC)?([+-])([01]?\d)(?::?([0-5]\d))?", name.upper()):
        offset = timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
        return timezone(offset if fixed[1] == "+" else -offset)
    known = next((known for known in zone_names() if known.lower() == name.lower()), None)
    if known is None:
        raise SettingError(f"{name!r} is not a time zone. Use a name such as America/New_York, UTC, or -05:00.")
    with resources.files("tzdata").joinpath("zoneinfo", *known.split("/")).open("rb") as file:
        return ZoneInfo.from_file(file, known)


@lru_cache(maxsize=1024)
def is_zone_name(text: str) -> bool:
    """UTC, or a place such as `Europe/Paris`. An abbreviation is none, since writers differ on what it means."""
    return text.upper() == "UTC" or ("/" in text and text.lower() in map(str.lower, zone_names()))


def states_zone(text: str) -> bool:
    """Whether a cell states a zone: by its name, or by an offset with its minutes."""
    return is_zone_name(text) or bool(re.fullmatch(r"(UTC)?[+-][01]\d:?[0-5]\d", text))


def _offset_s(zone: tzinfo, instant_s: int) -> int:
    offset = (_EPOCH + timedelta(seconds=instant_s)).astimezone(zone).utcoffset()
    return (offset or timedelta()) // timedelta(seconds=1)


@lru_cache(maxsize=65_536)
def _change_near(zone: tzinfo, day: int) -> tuple[int, int, int]:
    """The offsets before and after any clock change within a day of `day`, and its UTC second."""
    low, high = (day - 1) * 86_400, (day + 2) * 86_400
    before, after = _offset_s(zone, low), _offset_s(zone, high)
    while before != after and high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if _offset_s(zone, middle) == before else (low, middle)
    return before, after, high


def offsets_ns(wall_ns: Array, zone: tzinfo) -> tuple[Array, Array]:
    """Each reading's UTC offset if it came before a nearby clock change, and if it came after.

    The two are equal for an ordinary reading. The first is greater where the reading occurred twice, and less where
    it never occurred.
    """
    first, last = int(wall_ns.min()) // DAY_NS, int(wall_ns.max()) // DAY_NS
    if last - first <= 1:
        offsets = {offset for day in (first, last) for offset in _change_near(zone, day)[:2]}
        if len(offsets) == 1:
            before = np.full(len(wall_ns), offsets.pop() * SECOND_NS)
            return before, before.copy()
    days = wall_ns // DAY_NS
    present = np.flatnonzero(np.bincount(days - first))
    table = np.zeros((3, present[-1] + 1), np.int64)
    table[:, present] = np.array([_change_near(zone, first + day) for day in present.tolist()]).T
    before, after, change = table[:, days - first]
    seconds = wall_ns // SECOND_NS
    is_before = seconds < change + np.minimum(before, after)
    is_after = seconds >= change + np.maximum(before, after)
    return np.where(is_after, after, before) * SECOND_NS, np.where(is_before, before, after) * SECOND_NS
