"""Change a pack as someone would who knows the format, and has a key of their own."""

import hashlib
import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.export.feeds import members
from tsrecon.export.fingerprint import hash_of_result
from tsrecon.export.signoff import SignOff

FORGERS_KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))


def resealed(contents, changes, **manifest):
    """A pack with these JSON members changed, and its manifest made to match. One that was signed is signed again."""
    contents = contents | {name: json.dumps(value).encode() for name, value in changes.items()}
    files = {
        name: {"size": len(content), "sha256": hashlib.sha256(content).hexdigest()}
        for name, content in contents.items()
        if not name.startswith("manifest.")
    }
    claim = {"claimed_key": FORGERS_KEY.public_key().public_bytes_raw().hex()}
    text = json.dumps(json.loads(contents["manifest.json"]) | {"files": files} | claim | manifest).encode()
    if "manifest.sig" in contents:
        contents["manifest.sig"] = FORGERS_KEY.sign(text)
    return contents | {"manifest.json": text, "manifest.sha256": f"{hashlib.sha256(text).hexdigest()}  manifest.json\n"}


def with_result(pack, change):
    """As a release that computed otherwise would have recorded it."""
    contents = members(pack)
    result = json.loads(contents["result.json"])
    change(result)
    changes = {
        "result.json": result,
        "signoff.json": SignOff(hash_of_result(result)).to_dict(),
        "versions.json": json.loads(contents["versions.json"]) | {"tsrecon code": "earlier"},
    }
    return resealed(contents, changes, result_hash=hash_of_result(result))
