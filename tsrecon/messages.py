"""Messages that name a setting, which each front end words in its own way: a flag, a keyword or a control.

Write `f"Give the zone with {setting('zone')}."` and hand it to an error, a `Finding` or `Message`. Each of them takes
the settings back out of the text, as data. Until then they stand between marks that are drawn at random when the
program starts, so no text from a file or a user can pass for one.
"""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

_MARK = f"\0{os.urandom(16).hex()}\0"


class NamedSetting(NamedTuple):
    """A setting as a message names it: with the `value` to give it, or a `placeholder` for one, and for whom."""

    name: str
    value: str = ""
    vendor: str = ""
    placeholder: str = ""

    def as_flag(self) -> str:
        value = self.value or self.placeholder
        argument = f"{self.vendor}={value}" if self.vendor else value
        if re.search("[<>]| and ", self.value):
            argument = shlex.quote(argument)  # A shell would take `size>=100` for a redirection.
        return f"{flag_of(self.name)} {argument}" if argument else flag_of(self.name)

    def as_keyword(self) -> str:
        keyword = "from_" if self.name == "from" else self.name
        value = repr(self.value) if self.value else self.placeholder
        return f"{keyword}={{{self.vendor!r}: {value}}}" if self.vendor else f"{keyword}={value}"


class Message(str):
    """A text that names settings. As a `str` it has flags, as the command line does; `worded` gives other ways."""

    parts: tuple[str | NamedSetting, ...]

    def __new__(cls, text: object) -> Self:
        pieces = embed(text).split(_MARK)
        parts = tuple(NamedSetting(*json.loads(piece)) if at % 2 else piece for at, piece in enumerate(pieces))
        message = super().__new__(cls, "".join(part if isinstance(part, str) else part.as_flag() for part in parts))
        message.parts = parts
        return message

    @property
    def settings(self) -> tuple[NamedSetting, ...]:
        return tuple(part for part in self.parts if isinstance(part, NamedSetting))

    def in_keywords(self) -> str:
        """The text for a caller of the library: `zone=`, or `zone:` where the setting heads what follows."""
        words = []
        for part, following in zip(self.parts, (*self.parts[1:], ""), strict=True):
            if isinstance(part, NamedSetting):
                part = part.as_keyword().removesuffix("=" if str(following).startswith(":") else "")
            words.append(part)
        return "".join(words)

    def worded(self, word: Callable[[NamedSetting], str]) -> str:
        return "".join(part if isinstance(part, str) else word(part) for part in self.parts)


def setting(name: str, value: str = "", *, vendor: str = "", placeholder: str = "") -> str:
    """Stands for a setting in the text of a message."""
    return f"{_MARK}{json.dumps([name, value, vendor, placeholder])}{_MARK}"


def embed(text: object) -> str:
    """A message or an error, for the text of another. Without this, its settings would stay flags everywhere."""
    message = getattr(text, "message", text) if isinstance(text, Exception) else text
    if not isinstance(message, Message):
        return str(text)
    return message.worded(lambda each: setting(each.name, each.value, vendor=each.vendor, placeholder=each.placeholder))


def joined(sentences: Iterable[str]) -> Message:
    """Several messages as one."""
    return Message(" ".join(map(embed, sentences)))


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")
