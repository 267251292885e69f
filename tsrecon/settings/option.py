"""An option is declared once, as a field, and from there reaches the library, the command line and settings files."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import timedelta
from typing import Any, Self

from tsrecon.errors import SettingError
from tsrecon.messages import embed, setting
from tsrecon.settings.renaming import Renaming

_QUOTED_LABEL = re.compile(r'("(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})+")=')


@dataclass(frozen=True)
class Option:
    """`parse` takes what a user types or a settings file holds, and `show` gives that back.

    On the command line, an option with no `metavar` is a switch, and a `repeatable` one hands `parse` a list. `is_path`
    values in a settings file are relative to that file. An option that can name a vendor has a `follow`.
    """

    metavar: str | None
    help: str
    parse: Callable[[Any], Any] = str
    show: Callable[[Any], Any] = str
    repeatable: bool = False
    is_path: bool = False
    name: str | None = None
    follow: Callable[[Any, Renaming], Any] | None = None


def option(default: Any, metavar: str | None, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"option": Option(metavar, help, **details)})


def one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if str(value).lower() not in choices:
            raise SettingError(f"{value!r} is none of {', '.join(choices)}.")
        return str(value).lower()

    return parse


def listed(value: Any) -> list[Any]:
    """One value or several, as a list."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]


def durations_as_text(value: Any) -> Any:
    """A value with each `timedelta` in it spelt as a user would type it. pandas' keep their nanoseconds."""
    if isinstance(value, timedelta):
        microseconds = (value.days * 86_400 + value.seconds) * 10**6 + value.microseconds
        return f"{microseconds * 1_000 + getattr(value, 'nanoseconds', 0)}ns"
    if isinstance(value, Mapping):
        return {name: durations_as_text(each) for name, each in value.items()}
    return type(value)(map(durations_as_text, value)) if type(value) in (list, tuple) else value


def names(value: Any) -> tuple[str, ...]:
    """One name or several, each once and in order."""
    return tuple(sorted(set(map(str, listed(value)))))


def assignments(value: Any) -> list[tuple[str, Any]]:
    """`NAME=VALUE` texts, or mappings, as pairs. A bare value has the name ''."""
    pairs: list[tuple[str, Any]] = []
    for item in listed(value):
        if isinstance(item, Mapping):
            pairs += item.items()
        else:
            name, _, rest = str(item).rpartition("=")
            pairs.append((name, rest))
    return pairs


def labelled(name: str, path: str) -> str:
    """`NAME=PATH`. A name that could be taken for a part of the path goes in double quotes, as in JSON."""
    label = json.dumps(name, ensure_ascii=False) if re.search('[=/"]', name) else name
    return f"{label}={path}"


def split_label(text: str) -> tuple[str, str]:
    """The name and the path that `labelled` joined. A bare path has the name ''."""
    if quoted := _QUOTED_LABEL.match(text):
        return json.loads(quoted[1], strict=False), text[quoted.end() :]
    name, sign, path = text.partition("=")
    return (name, path) if name and sign and "/" not in name else ("", text)


@dataclass(frozen=True)
class OptionGroup:
    @classmethod
    def options(cls) -> dict[str, tuple[str, Option]]:
        """Each option's name, with its field's name and its declaration."""
        declared = ((each.name, each.metadata["option"]) for each in fields(cls))
        return {option.name or name: (name, option) for name, option in declared}

    def updated(self, values: Mapping[str, Any]) -> Self:
        """A copy with those of `values` that belong to this group. None puts an option back to its default."""
        changes = {}
        for name, (attribute, option) in self.options().items():
            if name in values:
                try:
                    value = durations_as_text(values[name])
                    changes[attribute] = getattr(type(self), attribute) if value is None else option.parse(value)
                except (ValueError, TypeError, ArithmeticError) as error:
                    raise SettingError(f"{setting(name)}: {embed(error)}") from error
        return replace(self, **changes)

    def following(self, renaming: Renaming) -> Self:
        declared = self.options().values()
        return replace(
            self, **{name: each.follow(getattr(self, name), renaming) for name, each in declared if each.follow}
        )

    def to_options(self) -> dict[str, Any]:
        """What `updated` takes to make this group again. Options with no value are left out."""
        values = ((name, option, getattr(self, attribute)) for name, (attribute, option) in self.options().items())
        return {name: option.show(value) for name, option, value in values if value is not None and value != ()}
