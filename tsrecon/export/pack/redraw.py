"""Write a pack's reports and exception lists again, which shows a change that a rewritten manifest hides."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from tsrecon.export import pack
from tsrecon.export.evidence import Evidence
from tsrecon.export.fingerprint import rounded
from tsrecon.export.fonts import needs_system_fonts
from tsrecon.export.pack.write import member_hashes
from tsrecon.export.versions import CODE, FONTS, versions

_SHAPE_ALL = ("tsrecon", CODE, "numpy", "platform")
_SHAPED_BY = {
    ".pdf": ("typst", *FONTS),
    ".xlsx": ("typst", *FONTS, "xlsxwriter", "python", "zlib"),
    ".html": ("jinja2",),
    ".toml": ("tomli-w",),
    ".csv": ("polars",),
    ".parquet": ("polars", "pyarrow"),
}


def unlike_members(evidence: Evidence, listed: Mapping[str, Any], result: Mapping[str, Any]) -> Iterator[str]:
    """The members, inputs aside, that are not as `evidence` gives them. `listed` and `result` are the pack's own."""
    with evidence.compiling():
        fresh = member_hashes(evidence)
    for name in sorted(fresh.keys() | {name for name in listed if not name.startswith(pack.INPUTS)}):
        if name == pack.RESULT:
            is_alike = _told(result) == _told(evidence.result)
        else:
            is_alike = name in listed and name in fresh and listed[name]["sha256"] == fresh[name]["sha256"]
        if not is_alike:
            yield name


def excuse(name: str, evidence: Evidence) -> str | None:
    """Why an unchanged member could be written otherwise here, if it could."""
    suffix, here = PurePosixPath(name).suffix, versions()
    parts = [part for part in (*_SHAPE_ALL, *_SHAPED_BY.get(suffix, ())) if evidence.versions[part] != here[part]]
    if parts:
        return "made with " + " and ".join(f"{part} {evidence.versions[part]} (here: {here[part]})" for part in parts)
    if name in ("report.pdf", "report.xlsx") and needs_system_fonts(evidence.document):
        return "set in the fonts of the machine that made it"
    return None


def _told(result: Mapping[str, Any]) -> Any:
    """The result hash covers the settings, which name a layout in a pack and hold its text when computed again."""
    return rounded({name: value for name, value in result.items() if name != "settings"})
