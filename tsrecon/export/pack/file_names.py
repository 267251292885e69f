"""The names of the files in an evidence pack, which is a zip of everything about one result.

The manifest lists every other member. It cannot list itself, so its own hash is beside it, in the seal. From format 3,
it names the key that signed it, and the signature is beside it too.
"""

import re

MANIFEST = "manifest.json"
SEAL = "manifest.sha256"
SIGNATURE = "manifest.sig"
RESULT = "result.json"
REPLAY_SPEC = "recipe.json"
VERSIONS = "versions.json"
SIGNOFF = "signoff.json"
SETTINGS = "settings.toml"
INPUTS = "inputs/"
REPORTS = ("README.txt", "report.html", "report.xlsx", "report.pdf")
RECORDS = (REPLAY_SPEC, VERSIONS, SIGNOFF, SETTINGS)
"""What a pack records beside its result."""


def exceptions_name(number: int, code: str, suffix: str) -> str:
    return f"exceptions/{number:03}-{code}{suffix}"


def input_name(number: int, name: str) -> str:
    """An input's name in a pack. It is the user's text, and must not choose where the file is unpacked."""
    return f"{INPUTS}{number:03}-{re.sub(r'[^A-Za-z0-9._-]+', '_', name)[-80:].strip('.')}"


def seal_of(manifest_sha256: str) -> bytes:
    """The seal's content, as `sha256sum` writes it."""
    return f"{manifest_sha256}  {MANIFEST}\n".encode()
