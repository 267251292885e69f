"""All of a run's settings, and how they are changed, saved and loaded."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from tsrecon.errors import SettingError
from tsrecon.messages import embed
from tsrecon.settings.addresses import STANDARD_INPUT, is_url
from tsrecon.settings.feed import FeedSettings
from tsrecon.settings.market import MarketSettings
from tsrecon.settings.option import Option, OptionGroup, assignments, labelled, listed, split_label
from tsrecon.settings.part import Part
from tsrecon.settings.recipient import Recipient
from tsrecon.settings.remedies import Remedy
from tsrecon.settings.renaming import Renaming
from tsrecon.settings.resources import Resources
from tsrecon.settings.thresholds import Thresholds

GROUPS: dict[str, type[OptionGroup]] = {
    "thresholds": Thresholds,
    "feed": FeedSettings,
    "part": Part,
    "market": MarketSettings,
    "resources": Resources,
    "recipient": Recipient,
}
RESULT_GROUPS = tuple(name for name in GROUPS if name not in ("resources", "recipient"))
"""Those that can shape a result."""
OPTIONS: dict[str, Option] = {name: each for group in GROUPS.values() for name, (_, each) in group.options().items()}


@dataclass(frozen=True)
class Settings:
    """`feed` describes every feed, and `feeds` those that differ, by vendor or by file name."""

    thresholds: Thresholds = field(default_factory=Thresholds)
    feed: FeedSettings = field(default_factory=FeedSettings)
    feeds: Mapping[str, FeedSettings] = field(default_factory=dict)
    part: Part = field(default_factory=Part)
    market: MarketSettings = field(default_factory=MarketSettings)
    resources: Resources = field(default_factory=Resources)
    recipient: Recipient = field(default_factory=Recipient)
    inputs: tuple[str, ...] = ()
    files: frozenset[Path] = field(default=frozenset(), compare=False, repr=False)
    """Where these settings and their tables were read from, so that no output replaces one."""

    def updated(self, options: Mapping[str, Any]) -> "Settings":
        """A copy with these options. None puts one back to its default.

        An option that describes a file takes a value, `VENDOR=VALUE`, a list of those, or a mapping by vendor.
        """
        values = {name.replace("-", "_").rstrip("_"): value for name, value in options.items()}
        _refuse_unknown(values, [*OPTIONS, "feeds", "inputs"])
        stated: dict[str, dict[str, Any]] = {name: dict(each) for name, each in values.pop("feeds", {}).items()}
        for name in FeedSettings.options():
            if values.get(name) is not None:
                for feed, value in _by_feed(name, values.pop(name)):
                    (stated.setdefault(feed, {}) if feed else values)[name] = value
        feeds = dict(self.feeds)
        for feed, each in stated.items():
            each = {name.replace("-", "_"): value for name, value in each.items()}
            _refuse_unknown(each, list(FeedSettings.options()))
            feeds[feed] = feeds.get(feed, FeedSettings()).updated(each)
        return replace(
            self,
            **{name: getattr(self, name).updated(values) for name in GROUPS},
            feeds={name: feeds[name] for name in sorted(feeds) if feeds[name] != FeedSettings()},
            inputs=tuple(map(str, listed(values.get("inputs", self.inputs) or ()))),
            files=self.files.union(_files_named(values)),
        )

    def with_remedy(self, remedy: Remedy) -> "Settings":
        """Like `updated`, except that an option which holds several values keeps those that it has."""
        current = self.to_options()
        adds_up = {name for name in remedy if name in current and name not in FeedSettings.options()}
        kept = {name: [*listed(current[name]), *listed(remedy[name])] for name in adds_up if OPTIONS[name].repeatable}
        return self.updated({**remedy, **kept})

    def for_feed(self, *names: str) -> FeedSettings:
        """The settings of the feed that goes by these names. Later names are the more specific."""
        stated = self.feed
        for name in names:
            if name in self.feeds:
                stated = replace(stated, **{key: value for key, value in vars(self.feeds[name]).items() if value})
        return stated

    def with_vendors_changed(self, vendors: Mapping[str, str | None]) -> "Settings":
        """A copy after vendors were renamed. `vendors` gives each its new name, or None if it has gone.

        `feeds` stay as they are, since they name files too.
        """
        return self._following(Renaming(vendors))

    def for_vendors(self, vendors: Iterable[str]) -> tuple["Settings", set[str]]:
        """A copy without the settings for any other vendor, which an audit would refuse, and those vendors."""
        renaming = Renaming({vendor: vendor for vendor in vendors}, keeps_unknown=False)
        return self._following(renaming), renaming.unknown

    def _following(self, renaming: Renaming) -> "Settings":
        return replace(self, **{name: getattr(self, name).following(renaming) for name in GROUPS})

    def to_options(self) -> dict[str, Any]:
        """Every setting that can shape a result, as `updated` takes it."""
        groups = (getattr(self, name) for name in RESULT_GROUPS)
        options = {name: value for group in groups for name, value in group.to_options().items()}
        if self.feeds:
            options["feeds"] = {name: stated.to_options() for name, stated in self.feeds.items()}
        return options

    def to_toml(self) -> str:
        import tomli_w

        return tomli_w.dumps(({"inputs": list(self.inputs)} if self.inputs else {}) | self.to_options())

    @classmethod
    def from_toml(cls, text: str | bytes, name: str = "The settings", folder: Path | None = None) -> "Settings":
        """Read a settings file's content. Its paths are relative to `folder`; with no folder, it may name no file."""
        try:
            options = tomllib.loads(text.decode("utf-8-sig") if isinstance(text, bytes) else text)
            if folder is None:
                options.pop("inputs", None)
            return cls().updated(_with_paths_under(folder, options))
        except (ValueError, TypeError, AttributeError) as error:
            raise SettingError(f"{name}: {embed(error)}") from error

    @classmethod
    def load(cls, path: str | Path) -> "Settings":
        try:
            loaded = cls.from_toml(Path(path).read_bytes(), str(path), Path(path).parent)
            return replace(loaded, files=loaded.files | {Path(path).absolute()})
        except OSError as error:
            raise SettingError(f"{path}: the settings file cannot be read ({error.strerror}).") from error


def _files_named(values: Mapping[str, Any]) -> Iterator[Path]:
    """Each path option's values, with and without a `NAME=` before them."""
    for name, value in values.items():
        if name in OPTIONS and OPTIONS[name].is_path:
            given = value.values() if isinstance(value, Mapping) else listed(value)
            for text in (str(each) for each in given if isinstance(each, str | Path)):
                yield from (Path(path).absolute() for path in (text, text.partition("=")[2]) if path)


def _by_feed(name: str, value: Any) -> list[tuple[str, Any]]:
    """An option's value as pairs of a feed's name and its value. The name '' stands for every feed."""
    is_inline_layout = name == "layout" and isinstance(value, str) and "\n" in value
    if is_inline_layout or (name in ("key", "key_scope") and isinstance(value, tuple)):
        return [("", value)]
    # Futures and FX symbols such as EUR= and ES=F hold the sign themselves, so a vendor is split off at the first.
    if name == "symbol" and not isinstance(value, Mapping):
        parts = (str(text).partition("=") for text in listed(value))
        return [(feed, rest) if len(rest) > 1 else ("", feed + sign + rest) for feed, sign, rest in parts]
    if name in ("key", "key_scope"):
        parts_of: dict[str, list[Any]] = {}
        for feed, part in assignments(value):
            parts_of.setdefault(feed, []).append(part)
        return [(feed, "+".join(dict.fromkeys(each)) if each[1:] else each[0]) for feed, each in parts_of.items()]
    return assignments(value)


def _refuse_unknown(values: Mapping[str, Any], known: list[str]) -> None:
    for name in values:
        if name not in known:
            close = get_close_matches(name, known, 1)
            raise SettingError(f"There is no setting {name!r}." + (f" Did you mean {close[0]!r}?" if close else ""))


def _with_paths_under(folder: Path | None, options: dict[str, Any]) -> dict[str, Any]:
    """The options of a settings file, with each relative path put under its folder."""

    def place(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [place(name, item) for item in value]
        if not isinstance(value, str) or (name == "layout" and not value.lower().endswith(".toml")):
            return value
        if folder is None:
            raise SettingError(f"{name} names a file, which only the command line and the library can follow.")
        label, path = split_label(value)
        if path == STANDARD_INPUT or is_url(path):
            return value
        return labelled(label, str(folder / path)) if label else str(folder / path)

    def visit(name: str, value: Any) -> Any:
        if name == "feeds":
            return {feed: _with_paths_under(folder, stated) for feed, stated in value.items()}
        if name == "inputs" or (name in OPTIONS and OPTIONS[name].is_path):
            if name == "layout" and isinstance(value, dict):
                return {feed: place(name, each) for feed, each in value.items()}
            return place(name, value)
        return value

    return {name: visit(name.replace("-", "_"), value) for name, value in options.items()}
