"""Mask the secrets in text that is quoted: a line of a log, which holds its logins too, or a driver's error."""

import re

_NAME = r"(?:pass(?:word|wd|phrase|code)|pwd|secret|token|jwt|credentials?|(?:api|access|listen|account)[_-]?key)"
_FIX_TAGS = "(?:96|554|925|1402|1404)"
_SECRETS = (
    rf"(\x01{_FIX_TAGS}=)[^\x01]+",
    rf"(\|{_FIX_TAGS}=).+?(?=\|\d+=|$)",
    rf"""((?:{_NAME}|sign(?:ature)?|\bkey)(["'])\s*:\s*\2)(?:\\.|(?!\2).)+""",
    # Nothing shows where a secret ends that is not quoted, or that holds a quote, so the rest of the line goes.
    rf"({_NAME}\w{{0,20}}\s*=\s*).+",
    r"(\b(?:authorization\W+|bearer\s+)).+",
    r"""(["'](?:auth|authenticate|login)["']\s*,).+""",
    r"""(://)(?:[^\s/:"]*:.*@)?[^\s"]*""",
)
_PATTERNS = [re.compile(each, re.IGNORECASE) for each in _SECRETS]


def masked(text: str) -> str:
    """The text with stars for FIX's passwords, for values under the usual names of secrets, and for addresses."""
    for pattern in _PATTERNS:
        text = pattern.sub(r"\1***", text)
    return text
