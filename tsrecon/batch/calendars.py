"""The days on which an exchange is closed, from the `holidays` library. A half day is an open day."""

from collections.abc import Sequence
from datetime import date

import holidays

from tsrecon.errors import SettingError
from tsrecon.messages import setting

WEEKEND = "Weekend"


def closed_days(code: str, days: Sequence[date]) -> dict[date, str]:
    """The days on which an exchange is closed, among these, each with the holiday's name or else `WEEKEND`."""
    if code.upper() not in holidays.list_supported_financial():
        known = ", ".join(sorted(holidays.list_supported_financial(include_aliases=False)))
        raise SettingError(f"{setting('calendar')}: there is no exchange {code!r}. Use one of {known}.")
    calendar = holidays.financial_holidays(code.upper(), language="en_US")
    # For other years the library gives no holidays, and says nothing.
    if outside := [day for day in days if not calendar.start_year <= day.year <= calendar.end_year]:
        raise SettingError(
            f"{setting('calendar')}: {code} is known from {calendar.start_year} to {calendar.end_year}, and not for "
            f"{outside[0]}. Audit those days without it."
        )
    # Some exchanges stay closed on a Saturday that their country works.
    return {day: calendar.get(day) or WEEKEND for day in days if day in calendar or calendar.is_weekend(day)}
