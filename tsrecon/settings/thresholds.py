"""What is judged a fault. Changing these never reads a file again."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Any

from tsrecon.errors import SettingError
from tsrecon.settings.option import OptionGroup, assignments, listed, one_of, option
from tsrecon.settings.renaming import Renaming, follow_entries, follow_name, follow_names, follow_ranking
from tsrecon.settings.requirement import Requirement
from tsrecon.settings.subset import Subsets, follow_subsets, parse_subsets, show_subsets
from tsrecon.stamps.text import parse_duration, spell_duration

DEFAULT_MAX_SKEW_NS = 5_000_000
SCOPES = ("stream", "symbol", "merged")
CHECKS = ("rows", "order", "precision", "skew", "coverage")
"""Each has a status beside the verdict, and can be skipped."""
PairKey = tuple[str, ...]
"""Two vendors' names, in order. Text such as `Acme, Inc.,bravo` gives more pieces, which `pair_keys` also matches."""


def is_over_one_percent(count: int, total: int) -> bool:
    """Whether a count is past the share beyond which a fault bears on the verdict."""
    return 100 * count > total


@dataclass(frozen=True)
class Allowance:
    """A count such as `12`, or a rate such as `0.1%`."""

    text: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\d+|(\d+\.?\d*|\.\d+)%", self.text):
            raise SettingError(f"{self.text!r} is not a count such as 12 or a rate such as 0.1%.")

    def __str__(self) -> str:
        return self.text

    def covers(self, count: int, total: int) -> bool:
        return count <= (Fraction(self.text[:-1]) * total / 100 if self.text.endswith("%") else int(self.text))


def pair_keys(a: str, b: str) -> tuple[PairKey, PairKey]:
    """The keys that a pair's threshold can have: its two names, and what the text `A,B` makes of names with commas."""
    return tuple(sorted((a, b))), _split_pair(f"{a},{b}")


def _split_pair(text: str) -> PairKey:
    return tuple(sorted(name.strip() for name in text.split(",")))


def _skew_entries(value: Any) -> Iterator[tuple[PairKey, Any]]:
    """From `DURATION`, `A,B=DURATION`, `{A: {B: DURATION}}` or `{(A, B): DURATION}`."""
    for name, duration in assignments(value):
        if isinstance(duration, Mapping):
            yield from ((tuple(sorted((name, other))), each) for other, each in duration.items())
        elif not name:
            yield (), duration
        elif isinstance(name, tuple):
            yield tuple(sorted(name)), duration
        elif "," in name:
            yield _split_pair(name), duration
        else:
            raise SettingError(f"{name!r} is not a pair of vendors. Write A,B=DURATION.")


def _max_skews(value: Any) -> tuple[tuple[PairKey, int], ...]:
    limits: dict[PairKey, int] = {}
    for pair, duration in _skew_entries(value):
        # A later entry replaces an earlier one for its pair, however that was written.
        limits = {key: ns for key, ns in limits.items() if key not in (pair, _split_pair(",".join(pair)))}
        if duration is not None:
            limits[pair] = parse_duration(duration)
    return tuple(sorted(({(): DEFAULT_MAX_SKEW_NS} | limits).items()))


def _show_max_skews(limits: tuple[tuple[PairKey, int], ...]) -> list[Any]:
    shown: list[Any] = []
    for pair, limit_ns in limits:
        limit = spell_duration(limit_ns)
        if len(pair) == 2:
            shown.append({pair[0]: {pair[1]: limit}})
        else:
            shown.append(f"{','.join(pair)}={limit}" if pair else limit)
    return shown


def _follow_max_skews(limits: tuple[tuple[PairKey, int], ...], renaming: Renaming) -> tuple[tuple[PairKey, int], ...]:
    pairs = {key: pair for pair in combinations(renaming.vendors, 2) for key in pair_keys(*pair)}
    kept = {}
    for key, limit_ns in limits:
        pair = pairs.get(key, key)
        if len(renamed := follow_names(pair, renaming)) == len(pair):
            kept[renamed] = limit_ns
    return tuple(sorted(kept.items()))


def _entries(value: Any) -> list[tuple[str, Any]]:
    """Pairs of a name and a value, sorted. A name's last value counts, and None removes it."""
    latest = dict(assignments(value))
    return [(name, latest[name]) for name in sorted(latest) if latest[name] is not None]


def split_allowed(key: str) -> tuple[str, str]:
    """The vendor, or '' for all, and the code in an allowance's `CODE` or `VENDOR=CODE`."""
    vendor, _, code = key.rpartition("=")
    return vendor, code


def _allowances(value: Any) -> tuple[tuple[str, Allowance], ...]:
    """From `[VENDOR=]CODE=AMOUNT`, `{CODE: AMOUNT}` or `{VENDOR: {CODE: AMOUNT}}`."""
    flat = [
        {f"{name}={code}": each for code, each in amount.items()} if isinstance(amount, Mapping) else {name: amount}
        for name, amount in assignments(value)
    ]
    allowed = {key: Allowance(str(amount).strip()) for key, amount in _entries(flat)}
    if "" in allowed:
        raise SettingError("Name the finding, as in skew_breach=0.1%.")
    return tuple(allowed.items())


def _follow_allowances(
    allowed: tuple[tuple[str, Allowance], ...], renaming: Renaming
) -> tuple[tuple[str, Allowance], ...]:
    kept = {}
    for key, amount in allowed:
        vendor, code = split_allowed(key)
        if (name := follow_name(vendor, renaming)) is not None:
            kept[f"{name}={code}" if name else code] = amount
    return tuple(sorted(kept.items()))


def _show_allowances(allowed: tuple[tuple[str, Allowance], ...]) -> list[str]:
    return [f"{code}={amount}" for code, amount in allowed]


def _requirements(value: Any) -> tuple[tuple[str, Requirement], ...]:
    return tuple((vendor, Requirement.parse(wanted)) for vendor, wanted in _entries(value))


def _show_requirements(required: tuple[tuple[str, Requirement], ...]) -> list[Any]:
    return [{vendor: str(wanted)} if vendor else str(wanted) for vendor, wanted in required]


def _durations(value: Any) -> tuple[tuple[str, int], ...]:
    return tuple((vendor, parse_duration(limit)) for vendor, limit in _entries(value))


def _expected_delays(value: Any) -> tuple[tuple[str, int], ...]:
    delays = _durations(value)
    if "" in dict(delays):
        raise SettingError("Name the vendor that stamps later, as in bravo=8ms.")
    return delays


def _show_durations(limits: tuple[tuple[str, int], ...]) -> list[Any]:
    return [{vendor: spell_duration(ns)} if vendor else spell_duration(ns) for vendor, ns in limits]


def _precedences(value: Any) -> tuple[tuple[str, str], ...]:
    """From `A,B`, `(A, B)` or `{A: B}`, or a list of those."""
    is_one_pair = isinstance(value, tuple) and all(isinstance(name, str) and "," not in name for name in value)
    pairs: list[Any] = []
    for item in [value] if is_one_pair and value else listed(value):
        if isinstance(item, Mapping):
            pairs += item.items()
        else:
            pairs.append([name.strip() for name in item.split(",")] if isinstance(item, str) else item)
    for pair in pairs:
        if len(pair) != 2 or pair[0] == pair[1] or not all(pair):
            raise SettingError(f"{','.join(pair)!r} is not two vendors. Write A,B, with the earlier one first.")
    return tuple(sorted({(str(earlier), str(later)) for earlier, later in pairs}))


def _show_precedences(pairs: tuple[tuple[str, str], ...]) -> list[Any]:
    return [{earlier: later} for earlier, later in pairs]


def _follow_precedences(pairs: tuple[tuple[str, str], ...], renaming: Renaming) -> tuple[tuple[str, ...], ...]:
    renamed = {follow_ranking(pair, renaming) for pair in pairs}
    return tuple(sorted(pair for pair in renamed if len(pair) == 2))


def for_reading(option: str, saved: Any) -> Any:
    """A saved option, with any vendors' own thresholds spelt as on the command line. It is not for loading again."""

    def spelt(entry: Any) -> str:
        if not isinstance(entry, Mapping):
            return entry
        ((name, rest),) = entry.items()
        return f"{name}{',' if isinstance(rest, Mapping) or option == 'precedes' else '='}{spelt(rest)}"

    by_vendor = ("max_skew", "expected_delay", "require", "max_latency", "precedes", "subset")
    return list(map(spelt, saved)) if option in by_vendor else saved


def _checks(value: Any) -> tuple[str, ...]:
    named = {one_of(*CHECKS)(name.strip()) for text in listed(value) for name in str(text).split(",")}
    if named == set(CHECKS):
        raise SettingError("That skips every check, which leaves nothing to pass or fail.")
    return tuple(check for check in CHECKS if check in named)


@dataclass(frozen=True)
class Thresholds(OptionGroup):
    """What counts as a fault. In `max_skew` the pair `()`, and in `require` the name '', stand for all."""

    max_skew: tuple[tuple[PairKey, int], ...] = option(
        (((), DEFAULT_MAX_SKEW_NS),),
        "[A,B=]DURATION",
        "the breach threshold, for all pairs or for one (default 5ms)",
        parse=_max_skews,
        show=_show_max_skews,
        follow=_follow_max_skews,
        repeatable=True,
    )
    expected_delay: tuple[tuple[str, int], ...] = option(
        (),
        "VENDOR=DURATION",
        "this vendor is known to stamp so much later, and the threshold is held around that",
        parse=_expected_delays,
        show=_show_durations,
        follow=follow_entries,
        repeatable=True,
    )
    late_tolerance_ns: int = option(
        0,
        "DURATION",
        "a late tick counts when it is later than this (default 0ns)",
        parse=parse_duration,
        show=spell_duration,
        name="late_tolerance",
    )
    order: str | None = option(None, "|".join(SCOPES), "force the ordering scope", parse=one_of(*SCOPES))
    require: tuple[tuple[str, Requirement], ...] = option(
        (),
        "[VENDOR=]TIER|DURATION|PRESET",
        "the required precision",
        parse=_requirements,
        show=_show_requirements,
        follow=follow_entries,
        repeatable=True,
    )
    max_latency: tuple[tuple[str, int], ...] = option(
        (),
        "[VENDOR=]DURATION",
        "a tick is a breach when its receive stamp is longer than this after its event stamp",
        parse=_durations,
        show=_show_durations,
        follow=follow_entries,
        repeatable=True,
    )
    precedes: tuple[tuple[str, str], ...] = option(
        (),
        "A,B",
        "no record of B may be stamped before A's record of that event",
        parse=_precedences,
        show=_show_precedences,
        follow=_follow_precedences,
        repeatable=True,
    )
    allow: tuple[tuple[str, Allowance], ...] = option(
        (),
        "[VENDOR=]CODE=COUNT|PERCENT",
        "how much of a finding is tolerated",
        parse=_allowances,
        show=_show_allowances,
        follow=_follow_allowances,
        repeatable=True,
    )
    skip: tuple[str, ...] = option(
        (), "CHECK", f"this check is not wanted: {', '.join(CHECKS)}", parse=_checks, show=list, repeatable=True
    )
    subset: Subsets = option(  # noqa: RUF009
        (),
        "VENDOR[=RULE]",
        "this vendor carries only the events of a rule, such as venue!=D, size>=100, price-changes, conflated:100ms or "
        "snapshots:1s; with no rule, any part will do",
        parse=parse_subsets,
        show=show_subsets,
        follow=follow_subsets,
        repeatable=True,
    )

    def max_skew_ns(self, a: str = "", b: str = "") -> int:
        own_ns = self.pair_max_skew_ns(a, b)
        return dict(self.max_skew)[()] if own_ns is None else own_ns

    @property
    def tightest_skew_ns(self) -> int:
        return min(limit_ns for _, limit_ns in self.max_skew)

    def pair_max_skew_ns(self, a: str, b: str) -> int | None:
        """The threshold of this pair alone, if it has one."""
        limits = dict(self.max_skew)
        return next((limits[key] for key in pair_keys(a, b) if key in limits), None)

    def expected_delay_ns(self, vendor: str) -> int:
        return dict(self.expected_delay).get(vendor, 0)

    def allowance(self, code: str, vendors: Iterable[str] = ()) -> Allowance | None:
        """The allowance for a code: that of the first of these vendors that has one, or else the general one."""
        allowed = dict(self.allow)
        keys = (*(f"{vendor}={code}" for vendor in vendors), code)
        return next((allowed[key] for key in keys if key in allowed), None)

    def max_latency_ns(self, vendor: str = "") -> int | None:
        limits = dict(self.max_latency)
        return limits.get(vendor, limits.get(""))

    def requirement(self, vendor: str = "") -> Requirement | None:
        required = dict(self.require)
        return required.get(vendor, required.get(""))
