"""What was done to a tick, as a chain such as `binance/normalized/split`. A bad chain is refused, never truncated."""

import hashlib
import re

from tsrecon.errors import TsreconError

MAX_CHARACTERS = 64
MAX_TOKEN = 28
"""A first token this long leaves room for every step that tsrecon adds."""
CHAIN = "[a-z0-9_]+(/[a-z0-9_]+)*"
# A name is its own token, unless it ends as the token that is made for another name does.
_OWN_TOKEN = re.compile(f"(?!.*_[0-9a-f]{{12}}$)[a-z0-9_]{{1,{MAX_TOKEN}}}")


class Lineage(str):
    """A chain that is known to be valid."""

    __slots__ = ()

    def __new__(cls, chain: str) -> "Lineage":
        if not cls.is_valid(chain):
            raise TsreconError(
                f"{str(chain)[:80]!r} is not a lineage: that is at most {MAX_CHARACTERS} characters, in tokens of "
                "a-z, 0-9 and _ with / between them."
            )
        return super().__new__(cls, chain)

    @classmethod
    def of_source(cls, name: str) -> "Lineage":
        """A chain of one token. Different names, in any script and of any length, give different tokens."""
        if not name:
            raise TsreconError("A lineage needs the name of its source.")
        if _OWN_TOKEN.fullmatch(name):
            return cls(name)
        slug = re.sub("[^a-z0-9]+", "_", name.lower())[:15].strip("_") or "source"
        return cls(f"{slug}_{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:12]}")

    def push(self: str, token: str) -> "Lineage":
        if "/" in token:
            raise TsreconError(f"{token[:80]!r} is not one token. Push each step on its own.")
        return Lineage(f"{self}/{token}")

    def is_valid(self: object) -> bool:
        """Whether any text is a valid chain. Call it as `Lineage.is_valid(text)`."""
        return isinstance(self, str) and len(self) <= MAX_CHARACTERS and bool(re.fullmatch(CHAIN, self))
