"""Compare a recorded result with a fresh one, figure by figure, and tell a changed rule from a changed pack."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tsrecon.export.fingerprint import canonical
from tsrecon.report.methods import METHODS, VERDICT, method_of_code, method_of_figure, recorded_versions
from tsrecon.stamps.text import counted

_ABSENT = object()
_NAMED_BY = ("vendor", "a", "b", "code", "vendors")
_NOT_FIGURES = ("methods", "schema")
# Tables from outside the code that are a part of a method's rule.
_TABLES = {"rows": "tzdata", "precision": "preset table"}


@dataclass(frozen=True)
class RecordedFigure:
    """One figure, as recorded and as computed again. `is_judged` marks a finding or a status."""

    path: str
    method: str
    is_judged: bool
    recorded: Any
    computed: Any

    @property
    def is_reproduced(self) -> bool:
        return self.recorded == self.computed and type(self.recorded) is type(self.computed)

    def __str__(self) -> str:
        old, new = (_shown(side) for side in (self.recorded, self.computed))
        return f"{self.path} is {old} in the pack, and {new} when computed again."


class FigureComparison:
    """A recorded result beside a fresh one. A figure that only the fresh one has is not `differing`."""

    def __init__(
        self,
        recorded: Mapping[str, Any],
        computed: Mapping[str, Any],
        *,
        made_with: Mapping[str, str],
        here: Mapping[str, str],
    ) -> None:
        old, new = (
            {name: value for name, value in canonical(result).items() if name not in _NOT_FIGURES}
            for result in (recorded, computed)
        )
        self.figures = list(_figures(old, new, path="", keys=(), owner=None))
        self.differing = [figure for figure in self.figures if not figure.is_reproduced]
        self.changed_rules = changed_rules(recorded, made_with=made_with, here=here)

    def explanation(self, figure: RecordedFigure) -> str | None:
        return self.changed_judging(figure.method) if figure.is_judged else self.changed_rule(figure.method)

    def changed_judging(self, method: str) -> str | None:
        """Why an honest pack could have other findings of this method, or other rows for them."""
        return self.changed_rule(method) or self.changed_rules.get(VERDICT)

    def changed_rule(self, method: str) -> str | None:
        """Why an honest pack could have other figures from this method, if it could.

        A method that this one rests on counts only where its own figures show that its change touched these inputs.
        """
        if method in self.changed_rules:
            return self.changed_rules[method]
        touched = {figure.method for figure in self.differing}
        reasons = (self.changed_rule(other) for other in METHODS[method].rests_on if other in touched)
        return next(filter(None, reasons), None)

    def summary_by_method(self) -> Iterator[str]:
        totals = Counter(figure.method for figure in self.figures)
        differing = Counter(figure.method for figure in self.differing)
        for method in [name for name in METHODS if totals[name]]:
            reproduced = f"{totals[method] - differing[method]:,} of {counted(totals[method], 'recorded figure')}"
            since = f", although {self.changed_rules[method]}" if method in self.changed_rules else ""
            yield f"{method.replace('_', ' ').capitalize()}: the inputs give {reproduced} again{since}."


def changed_rules(
    result: Mapping[str, Any], *, made_with: Mapping[str, str], here: Mapping[str, str]
) -> dict[str, str]:
    """A clause for each method whose rule is not the one that made this result."""
    changed = {
        method: f"the {method} rule had {table} {made_with[table]} (here: {here[table]})"
        for method, table in _TABLES.items()
        if made_with[table] != here[table]
    }
    for name, method in METHODS.items():
        if (then := recorded_versions(result).get(name, "none")) != method.version:
            changed[name] = f"the {name} rule has changed (version {then} in the pack, {method.version} here)"
    return changed


def labelled(items: Sequence[Any]) -> dict[str, Any]:
    """A list's items by label. Vendors, pairs and findings go by name, so that a new order changes nothing."""
    seen = Counter[str]()
    by_label = {}
    for place, item in enumerate(items, 1):
        names = [item[key] for key in _NAMED_BY if key in item] if isinstance(item, dict) else []
        label = ", ".join(
            " and ".join(map(str, name)) if isinstance(name, list) else str(name) for name in names if name
        )
        seen[label] += 1
        by_label[(label if seen[label] == 1 else f"{label} #{seen[label]}") if label else str(place)] = item
    return by_label


def _figures(
    recorded: Any, computed: Any, *, path: str, keys: tuple[str, ...], owner: str | None
) -> Iterator[RecordedFigure]:
    if isinstance(recorded, dict) and isinstance(computed, dict):
        for key, value in recorded.items():
            inner = f"{path}.{key}" if path else key
            yield from _figures(value, computed.get(key, _ABSENT), path=inner, keys=(*keys, key), owner=owner)
    elif isinstance(recorded, list) and isinstance(computed, list) and (recorded or computed):
        old, new = labelled(recorded), labelled(computed)
        for label, item in (new | old).items():
            yield from _figures(
                old.get(label, _ABSENT),
                new.get(label, _ABSENT),
                path=f"{path}[{label}]",
                keys=keys,
                owner=method_of_code(item["code"]) if keys in (("findings",), ("findings", "related")) else owner,
            )
    else:
        yield RecordedFigure(
            path=path,
            method=owner or method_of_figure(keys),
            is_judged=keys[0] in ("checks", "findings"),
            recorded=recorded,
            computed=computed,
        )


def _shown(value: Any) -> str:
    return "absent" if value is _ABSENT else f"{json.dumps(value):.200}"
