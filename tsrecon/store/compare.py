"""Two saved runs side by side."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tsrecon.charts.model import Cell, Section, Table
from tsrecon.checks.wording import listed as in_a_list
from tsrecon.export.fingerprint import digest
from tsrecon.export.signoff import RETURNED
from tsrecon.settings.option import listed
from tsrecon.settings.thresholds import for_reading
from tsrecon.stamps.text import counted, format_duration
from tsrecon.store.runs import SavedRun

_MAX_VALUES = 4
_FEED_FIGURES = {
    "accepted": "ticks",
    "rejected": "rejected rows",
    "out_of_order_count": "late ticks",
    "max_late_ns": "greatest lateness",
    "grid_ns": "observed step",
    "precision_violation_count": "ticks that are too coarse",
}
_PAIR_FIGURES = {
    "matched": "matched events",
    "breaches": "events over the threshold",
    "median_ns": "median skew",
    "p01_ns": "1st percentile of skew",
    "p99_ns": "99th percentile of skew",
}


def comparison(first: SavedRun, second: SavedRun) -> Section:
    """Two runs' verdicts, settings and figures. A change is the second's figure minus the first's."""
    heads = _heads(first, second)
    inputs, settings = (list(_differences(read(first), read(second))) for read in (_inputs, _settings))
    is_same_files = sorted(_inputs(first).values()) == sorted(_inputs(second).values()) and first.record.lineage
    tables = [
        Table("Verdict", ["Check", *heads], _beside(_statuses(first), _statuses(second))),
        Table("Settings that differ", ["Setting", *heads], settings),
        Table(
            "Findings", ["Finding", *heads, "Change"], _changes(_findings, first, second), "Ticks or events affected."
        ),
        Table("Vendors", ["Figure", *heads, "Change"], _changes(_feeds, first, second)),
        Table("Pairs of vendors", ["Figure", *heads, "Change"], _changes(_pairs, first, second)),
        Table("Inputs that differ", ["File", *heads], inputs, "Each file's SHA-256."),
    ]
    answer = (
        "The two runs have the same result hash."
        if first.signoff.result_hash == second.signoff.result_hash
        else f"The runs audit {'the same' if is_same_files else 'different'} inputs, "
        + (f"and differ in {counted(len(settings), 'setting')}." if settings else "with the same settings.")
    )
    return Section("history", "Two runs compared", answer, [table for table in tables if table.rows])


def correction_in_words(earlier: SavedRun, later: SavedRun) -> str:
    """Why a run took another's place, as far as the record shows: what its reviewer asked for, and what differs."""
    sentences = [f"It replaces run {earlier.id}, whose verdict was {earlier.verdict}."]
    if (review := earlier.signoff.review) and review.action == RETURNED:
        sentences.append(f"{review.person} returned that: “{review.comment}”")
    settings = _differences(_settings(earlier), _settings(later))
    changes = [f"{name} from {one} to {other}" for name, one, other in settings]
    known = set(_inputs(earlier).values())
    if files := [name for name, sha256 in _inputs(later).items() if sha256 not in known]:
        changes.append(f"new content in {in_a_list(files)}")
    kept = set(_inputs(later).values())
    if gone := [name for name, sha256 in _inputs(earlier).items() if sha256 not in kept and name not in files]:
        changes.append(f"without {in_a_list(gone)}")
    if earlier.outline["methods"] != later.outline["methods"]:
        changes.append("another release's rules")
    return " ".join([*sentences, f"Changed: {'; '.join(changes) or 'no setting and no file'}."])


def _heads(first: SavedRun, second: SavedRun) -> list[str]:
    """Each run's day and title, and when it was saved if those do not tell the two apart."""
    heads = [f"{run.day} · {run.title}" for run in (first, second)]
    if heads[0] != heads[1]:
        return heads
    saved = [run.preparer.at if run.preparer else "" for run in (first, second)]
    words = ("earlier", "later") if saved[0] <= saved[1] else ("later", "earlier")
    return [f"{head}, saved {word}" for head, word in zip(heads, words, strict=True)]


def _beside(first: Mapping[Any, Any], second: Mapping[Any, Any]) -> list[list[Any]]:
    return [[name, first.get(name), second.get(name)] for name in dict.fromkeys([*first, *second])]


def _differences(first: Mapping[str, Any], second: Mapping[str, Any]) -> Iterator[list[Cell]]:
    return ([name, one or "—", other or "—"] for name, one, other in _beside(first, second) if one != other)


def _changes(
    read: Callable[[SavedRun], Mapping[tuple[str, str], int | None]], first: SavedRun, second: SavedRun
) -> list[list[Cell]]:
    def shown(value: int | None, figure: str, signed: bool = False) -> str:
        if value is None:
            return "—"
        if figure.endswith("_ns"):
            return format_duration(value, signed=signed)
        return f"{value:+,}".replace("-", "−") if signed and value else f"{value:,}"

    return [
        [
            name,
            shown(one, figure),
            shown(other, figure),
            shown(None if None in (one, other) else other - one, figure, True),
        ]
        for (name, figure), one, other in _beside(read(first), read(second))
    ]


def _inputs(run: SavedRun) -> dict[str, str]:
    return {each.name: each.sha256 or "" for each in run.replay_spec.sources}


def _settings(run: SavedRun) -> dict[str, str]:
    def spelled(value: Any) -> str:
        values = listed(value)
        if any(isinstance(each, Mapping | list) for each in values) or len(values) > _MAX_VALUES:
            return f"{counted(len(value), 'item')} (hash {digest(value)[:8]})"
        return ", ".join(each if isinstance(each, str) else json.dumps(each) for each in values)

    return {name.replace("_", " "): spelled(for_reading(name, value)) for name, value in run.result["settings"].items()}


def _statuses(run: SavedRun) -> dict[str, str]:
    checks = {topic.capitalize(): status.replace("_", " ") for topic, status in run.result["checks"].items()}
    return {"All": run.verdict, **checks}


def _findings(run: SavedRun) -> Counter[tuple[str, str]]:
    counts = Counter[tuple[str, str]]()
    for finding in run.result["findings"]:
        kind = finding["code"].replace("_", " ").capitalize()
        counts[f"{kind}, {finding['severity']}: {', '.join(finding['vendors'])}", ""] += finding["count"]
    return counts


def _feeds(run: SavedRun) -> dict[tuple[str, str], int | None]:
    feeds = run.result["feeds"]
    return {(f"{feed['vendor']}: {label}", key): feed[key] for feed in feeds for key, label in _FEED_FIGURES.items()}


def _pairs(run: SavedRun) -> dict[tuple[str, str], int | None]:
    return {
        (f"{pair['b']} minus {pair['a']}: {label}", key): pair.get(key)
        for pair in run.result["pairs"]
        for key, label in _PAIR_FIGURES.items()
    }
