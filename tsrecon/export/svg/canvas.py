"""SVG elements, with all text escaped. Ink is `currentColor`, so a page can be light or dark."""

import unicodedata
from dataclasses import dataclass
from html import escape

WIDTH = 760
FONT_SIZE = 11.5
INK = "#1F2933"
_NARROWEST_EM = 0.33


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """An estimate of a text's width, which errs on the wide side."""
    return size * sum(map(_em, text))


def _em(character: str) -> float:
    if character in " .,:;'|!ijltfr()[]-":
        return _NARROWEST_EM
    if character in "mwMW@%" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.68 if character.isupper() else 0.59


def shortened(text: str, room: float, size: float = FONT_SIZE, *, keep_last: int = 0) -> str:
    """The text, with an ellipsis for as much as does not fit. That goes before the `keep_last` characters."""
    if text_width(text, size) <= room:
        return text
    cut = max(len(text) - keep_last, 0)
    start, end = text[: min(cut, int(room / (_NARROWEST_EM * size)))], text[cut:]
    while start and text_width(f"{start}…{end}", size) > room:
        start = start[:-1]
    return f"{start}…{end}"


def number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def element(tag: str, content: str = "", **attributes: str | float | None) -> str:
    """One SVG element. `content` is markup. An underscore in an attribute's name stands for a hyphen."""
    written = "".join(
        f' {name.replace("_", "-")}="{escape(value) if isinstance(value, str) else number(value)}"'
        for name, value in attributes.items()
        if value is not None
    )
    return f"<{tag}{written}>{content}</{tag}>" if content else f"<{tag}{written}/>"


@dataclass(frozen=True)
class Label:
    """Text whose start, middle or end is at a point of its baseline, turned about that point by `angle` degrees."""

    x: float
    y: float
    text: str
    anchor: str
    size: float
    angle: int
    ink: str

    def markup(self) -> str:
        return element(
            "text",
            escape(self.text),
            x=self.x,
            y=self.y,
            text_anchor=self.anchor,
            font_size=None if self.size == FONT_SIZE else self.size,
            fill=None if self.ink == INK else self.ink,
            transform=f"rotate({self.angle} {number(self.x)} {number(self.y)})" if self.angle else None,
        )


class Canvas:
    def __init__(self, name: str, hover: bool) -> None:
        self.name, self.hover = name, hover
        self.labels: list[Label] = []
        self._parts: list[str] = []
        self._hatches: set[str] = set()

    def add(self, markup: str) -> None:
        self._parts.append(markup)

    def tip(self, text: str) -> str:
        """The content that makes a mark show this text under the pointer."""
        return element("title", escape(text)) if self.hover and text else ""

    def text(
        self,
        x: float,
        y: float,
        text: str,
        anchor: str = "start",
        size: float = FONT_SIZE,
        angle: int = 0,
        ink: str = INK,
    ) -> None:
        if text:
            self.labels.append(Label(x, y, " ".join(text.split()), anchor, size, angle, ink))

    def line(self, x1: float, y1: float, x2: float, y2: float, opacity: str, dashes: str | None = None) -> None:
        path = f"M{number(x1)} {number(y1)}L{number(x2)} {number(y2)}"
        self.add(element("path", d=path, stroke="currentColor", stroke_opacity=opacity, stroke_dasharray=dashes))

    def hatched(self, colour: str) -> str:
        """A fill of stripes on this colour."""
        name = f"{self.name}-{colour.lstrip('#')}"
        if name not in self._hatches:
            self._hatches.add(name)
            stripes = element("rect", width=6, height=6, fill=colour) + element(
                "path", d="M-1 7L7 -1M-1 1L1 -1M5 7L7 5", stroke="#FFF", stroke_width=1.1
            )
            self.add(element("pattern", stripes, id=name, width=6, height=6, patternUnits="userSpaceOnUse"))
        return f"url(#{name})"

    def svg(
        self,
        height: float,
        description: str,
        *,
        labelled: bool,
        width: int = WIDTH,
        ink: str = INK,
        font: str | None = None,
    ) -> str:
        labels = "".join(label.markup() for label in self.labels) if labelled else ""
        content = "".join(self._parts) + element("g", labels, font_size=FONT_SIZE, pointer_events="none")
        return element(
            "svg",
            content,
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {width} {number(height)}",
            role="img",
            aria_label=description,
            color=ink,
            font_family=font,
            fill="currentColor",
        )
