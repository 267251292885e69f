"""A remedy is the keywords of `reconcile` that would accept or settle a finding.

A value is text, a list or a mapping, just as the option takes it: `{"subset": {"lit": "venue!=D"}}`.
"""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tsrecon.messages import NamedSetting, flag_of
from tsrecon.settings.option import listed

Remedy = Mapping[str, Any]


def combined(remedies: Iterable[Remedy]) -> Remedy:
    """One remedy that does what all of them do."""
    values: dict[str, list[Any]] = {}
    for remedy in remedies:
        for name, value in remedy.items():
            known = values.setdefault(name, [])
            known += [each for each in listed(value) if each not in known]
    return {name: _as_one(each) for name, each in values.items()}


def _as_one(values: list[Any]) -> Any:
    """One mapping, where no two of them are for the same name."""
    if all(isinstance(each, Mapping) for each in values):
        merged = {key: value for each in values for key, value in each.items()}
        if len(merged) == sum(map(len, values)):
            return merged
    return values if values[1:] else values[0]


def named_settings(remedy: Remedy) -> Iterator[NamedSetting]:
    """Each setting in it, for a front end to word. `vendor` is what stands before `=`: a name, a pair or a code."""
    for name, value in remedy.items():
        for item in listed(value):
            for keys, text in _flattened(item):
                yield NamedSetting(name, text, vendor=("," if name == "max_skew" else "=").join(keys))


def as_flags(remedy: Remedy) -> str:
    """A remedy as options of the command line, quoted for a shell."""
    words = []
    for each in named_settings(remedy):
        words += [flag_of(each.name), f"{each.vendor}={each.value}" if each.vendor else each.value]
    return shlex.join(words)


def _flattened(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _flattened(inner, (*keys, key))
    else:
        yield from ((keys, str(each)) for each in listed(value))
