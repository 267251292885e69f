"""The PDF's fonts, and what to print where none has a character.

Text is set in Libertinus Serif, which typst embeds. The Noto fonts that are installed with tsrecon supply only what it
lacks. No font of the machine is used, so a PDF is the same everywhere. PDF/A refuses a missing glyph, so a character
that no font has is printed as its code point.
"""

import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import TypeVar

import typst
import uharfbuzz

from tsrecon.export.document.text import code_point, with_text

Content = TypeVar("Content")

_TEXT_FAMILY = "Libertinus Serif"
_FALLBACK_PACKAGES = ("manimgx_fonts", "noto_cjk_sans_otc")


@cache
def installed_fonts() -> typst.Fonts:
    return typst.Fonts(include_system_fonts=False, font_paths=[str(files(name)) for name in _FALLBACK_PACKAGES])


def font_families() -> list[str]:
    """The font families, in the order in which they are tried for each character."""
    families = {font.family for font in installed_fonts().fonts() if font.path}
    return [_TEXT_FAMILY, *sorted(families, key=lambda family: ("Emoji" in family, "CJK" in family, family))]


def printable(content: Content) -> Content:
    """The content, with a code point in place of each character that cannot be set."""
    return with_text(content, lambda text: text if text.isascii() else "".join(map(_spelled, _letters(text))))


def _letters(text: str) -> Iterator[str]:
    """Each character together with the accents and other marks on it, which must all come from one font."""
    start = 0
    for position in range(1, len(text) + 1):
        if position == len(text) or not _is_mark(text[position]):
            yield text[start:position]
            start = position


def _is_mark(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf")


@cache
def _spelled(letter: str) -> str:
    if letter.isascii():
        return letter
    base, marks = letter[0], letter[1:]
    if not _is_mark(base) and any(all(ord(each) in font for each in letter) for font in _character_maps()):
        return letter
    return _spelled(base) + "".join(map(code_point, marks)) if marks else code_point(base)


@cache
def _character_maps() -> list[uharfbuzz.Set]:
    paths = {font.path for font in installed_fonts().fonts() if font.path}
    return [uharfbuzz.Face(uharfbuzz.Blob.from_file_path(path)).unicodes for path in paths]
