"""A settings file for many days: `{date}` in its values, and a range of dates."""

import calendar
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import tomli_w

from tsrecon.batch.calendars import closed_days
from tsrecon.errors import SettingError
from tsrecon.export.fingerprint import digest
from tsrecon.history.question import parse_day
from tsrecon.messages import embed, setting
from tsrecon.report.verdict import refuse_unknown_codes
from tsrecon.settings import Settings

_PATTERN = re.compile(r"\{date(?:(?P<shift>[+-]\d{1,2})(?P<weekdays> weekdays?)?)?(?::(?P<spelling>[^{}]*))?\}")
BATCH_KEYS = ("from", "to", "weekdays", "calendar", "title")
# A week reaches past a weekend and a holiday.
_NEAR_DAYS = range(1, 8)


@dataclass(frozen=True)
class Day:
    """One day of a batch. `slot` is the same whenever this batch audits this date, whatever its thresholds are by then.

    `inputs_before` and `inputs_after` are those of the days around it. `batch_file` is a hash of the file's path.
    `closure` says why the market was closed, if it was. Such a day is not audited.
    """

    date: date
    title: str
    slot: str
    batch_file: str
    settings: Settings
    inputs_before: tuple[tuple[str, ...], ...]
    inputs_after: tuple[tuple[str, ...], ...]
    closure: str = ""


def plan_days(path: Path, overrides: Mapping[str, Any]) -> list[Day]:
    """Each day's settings. `overrides` overrides the file's `[batch]` table, except where a value is None."""
    try:
        options = tomllib.loads(path.read_text("utf-8-sig"))
        batch = dict(options.pop("batch", {}))
    except OSError as error:
        raise SettingError(f"{path}: the settings file cannot be read ({error.strerror}).") from error
    except (ValueError, TypeError) as error:
        raise SettingError(f"{path}: {embed(error)}") from error
    if unknown := batch.keys() - set(BATCH_KEYS):
        raise SettingError(f"{path}: [batch] has no setting {min(unknown)!r}. Use {', '.join(BATCH_KEYS)}.")
    if not _PATTERN.search(str(options.get("inputs"))):
        raise SettingError(f'{path}: no input holds {{date}}. Write inputs = ["alpha=alpha/{{date}}.csv", …].')
    if overrides.get("from") is not None:
        batch.pop("to", None)
    batch |= {name: value for name, value in overrides.items() if value is not None}
    title = str(batch.get("title", path.stem))

    def settings_on(day: date, chosen: Mapping[str, Any]) -> Settings:
        return Settings.from_toml(tomli_w.dumps(_dated(chosen, day)), str(path), path.absolute().parent)

    @cache
    def inputs_on(day: date) -> tuple[str, ...]:
        return settings_on(day, {"inputs": options["inputs"]}).inputs

    days, dates = [], _dates(batch)
    closures = closed_days(str(batch["calendar"]), dates) if "calendar" in batch else {}
    for day in dates:
        settings = settings_on(day, options)
        refuse_unknown_codes(settings)
        days.append(
            Day(
                date=day,
                title=title,
                slot=digest([title, str(day), settings.inputs, settings.part.filters()]),
                batch_file=digest(str(path.resolve())),
                settings=settings,
                inputs_before=tuple(inputs_on(day - timedelta(offset)) for offset in _NEAR_DAYS),
                inputs_after=tuple(inputs_on(day + timedelta(offset)) for offset in _NEAR_DAYS),
                closure=closures.get(day, ""),
            )
        )
    return days


def _dates(batch: Mapping[str, Any]) -> list[date]:
    if "from" not in batch:
        raise SettingError(
            f"Say which days to audit, with {setting('from')} and {setting('to')} or in the settings file's [batch] "
            "table."
        )
    if not isinstance(weekdays := batch.get("weekdays", False), bool):
        raise SettingError(f"weekdays must be true or false, not {weekdays!r}.")
    today = datetime.now(UTC).date()
    first, last = parse_day(batch["from"], today), parse_day(batch.get("to", batch["from"]), today)
    if last < first:
        raise SettingError(
            f"The last day, {last}, comes before the first, {first}. Swap {setting('from')} and {setting('to')}."
        )
    dates = (first + timedelta(offset) for offset in range((last - first).days + 1))
    return [day for day in dates if not weekdays or day.weekday() < calendar.SATURDAY]


def _dated(value: Any, day: date) -> Any:
    if isinstance(value, dict):
        return {_dated(name, day): _dated(each, day) for name, each in value.items()}
    if isinstance(value, list):
        return [_dated(each, day) for each in value]
    return _PATTERN.sub(lambda found: _spelled(day, found), value) if isinstance(value, str) else value


def _spelled(day: date, found: re.Match[str]) -> str:
    """The text for one `{date}`. `{date+1}` is the next day, and `{date+1 weekday}` takes a Friday to Monday."""
    shift = int(found["shift"] or 0)
    step = timedelta(1 if shift > 0 else -1)
    for _ in range(abs(shift)):
        day += step
        while found["weekdays"] and day.weekday() >= calendar.SATURDAY:
            day += step
    return format(day, found["spelling"] or "")
