"""The audit on the Feeds page as settings that give the same result from files on a disk, on any machine."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tsrecon.feeds.layouts import built_in
from tsrecon.feeds.layouts.schema import GENERIC
from tsrecon.feeds.sources import FileSource, MemorySource, gather_sources
from tsrecon.settings import Settings
from tsrecon.settings.feed import FeedSettings
from tsrecon.settings.option import labelled
from tsrecon.ui.feeds.namesakes import COPY_NUMBER
from tsrecon.ui.feeds.previews import FeedFile, settings_for
from tsrecon.ui.feeds.workspace import Workspace


def settings_text(workspace: Workspace) -> str:
    """A settings file that repeats the audit when it is saved beside the files, or in the server's folder."""
    ready = [file for file in workspace.files if file.is_ready]
    packed = _packed_paths(workspace)
    paths = [packed.get(file) or path_of(workspace, file) for file in ready]
    passed_over = [name for file in ready for name in file.source.facts.get("left_out", "").splitlines()]
    options = {"inputs": list(map(input_of, ready, paths)), "left_out": [*workspace.left_out, *passed_over]}
    return portable_settings(workspace.present_settings, ready, paths).updated(options).to_toml()


def needs_zip(workspace: Workspace) -> bool:
    return bool(_packed_paths(workspace))


def settings_zip(workspace: Workspace) -> io.BytesIO:
    """A zip of the settings and of any uploads that share a name, which the settings could not otherwise find."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("settings.toml", settings_text(workspace))
        for file, path in _packed_paths(workspace).items():
            with file.source.open() as data:
                archive.writestr(path, data.read())
    return content


def _packed_paths(workspace: Workspace) -> dict[FeedFile, str]:
    """The path in the zip of each upload that shares its name with another."""
    uploads = [file for file in workspace.files if file.is_ready and isinstance(file.source, MemorySource)]
    numbered = (file.source.name for file in uploads if COPY_NUMBER.search(file.source.name))
    shared = {COPY_NUMBER.sub("", name) for name in numbered}
    return {
        file: "uploads/" + re.sub(r"(?<![^/])\.\.(?![^/])|[\\:]", "_", file.source.name)
        for file in uploads
        if COPY_NUMBER.sub("", file.source.name) in shared
    }


def path_of(workspace: Workspace, file: FeedFile) -> str:
    root, path = workspace.previews.root_of(file.source), file.source.local_path
    return path.relative_to(root).as_posix() if root and path else file.source.name


def input_of(file: FeedFile, path: str) -> str:
    """The `VENDOR=PATH` input for a file, or the path alone if the file has a vendor column."""
    if file.has_vendor_column:
        return f"./{path}" if "=" in path else path
    return labelled(file.vendor, path)


def portable_settings(settings: Settings, files: Sequence[FeedFile], paths: Sequence[str]) -> Settings:
    """The settings with each file's options under its vendor's name, or under its own if that vendor's files differ."""
    if not files:
        return settings
    settings = settings_for(files, settings)
    page_names = {file.source.name for file in files} - {file.vendor for file in files}
    feeds = {name: each.to_options() for name, each in settings.feeds.items() if name not in page_names}
    own = {file: _own_options(file, settings) for file in files}
    for file, name in zip(files, _names_on_disk(files, paths), strict=True):
        siblings = [each for each in files if each.vendor == file.vendor]
        for option, value in own[file].items():
            is_shared = not file.has_vendor_column and all(own[each].get(option) == value for each in siblings)
            feeds.setdefault(file.vendor if is_shared else name, {})[option] = value
    return replace(settings, feeds={}).updated({"feeds": feeds})


def _own_options(file: FeedFile, settings: Settings) -> dict[str, str]:
    """The options chosen for this file alone, with its assigned symbol and date and any profile."""
    options = settings.feeds.get(file.source.name, FeedSettings()).to_options()
    chosen = settings.for_feed(file.vendor, file.source.name)
    options |= {name: fact for name, fact in file.facts_in_use.items() if not getattr(chosen, name)}
    layouts = {plan.layout_text for plan in file.preview.plans} - {layout.text for layout in built_in()}
    if len(layouts) == 1 and (any(layouts) or file.source.is_recomputed):
        options["layout"] = layouts.pop() or GENERIC
    return options


def _names_on_disk(files: Sequence[FeedFile], paths: Sequence[str]) -> list[str]:
    """The name that the command line would give each of these paths. No file is opened."""
    sources = [
        FileSource(Path(path).name, Path(path), vendor=file.vendor) for file, path in zip(files, paths, strict=True)
    ]
    return [source.name for source in gather_sources(sources)]
