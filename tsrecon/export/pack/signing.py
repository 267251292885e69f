"""The data folder's Ed25519 key, with which it signs each pack's manifest.

The private key is one file, made on first use. Only its public half and signatures ever leave this module.
"""

import hashlib
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from tsrecon.errors import TsreconError
from tsrecon.messages import setting
from tsrecon.settings.places import data_dir

KEY_NAME = "signing-key.pem"


@dataclass(frozen=True)
class PublicKey:
    raw: bytes

    @classmethod
    def from_pem(cls, pem: bytes, name: str) -> "PublicKey":
        with suppress(ValueError, UnsupportedAlgorithm):
            if isinstance(key := serialization.load_pem_public_key(pem), Ed25519PublicKey):
                return cls(key.public_bytes_raw())
        raise TsreconError(f"{name} is not an Ed25519 public key. Give the file that `tsrecon key` printed.")

    @property
    def pem(self) -> str:
        return self._encoded(serialization.Encoding.PEM).decode()

    @property
    def fingerprint(self) -> str:
        """The start of what `openssl pkey -pubin -outform DER | sha256sum` prints."""
        return hashlib.sha256(self._encoded(serialization.Encoding.DER)).hexdigest()[:32]

    def has_signed(self, content: bytes, signature: bytes) -> bool:
        try:
            Ed25519PublicKey.from_public_bytes(self.raw).verify(signature, content)
        except InvalidSignature:
            return False
        return True

    def _encoded(self, encoding: serialization.Encoding) -> bytes:
        key = Ed25519PublicKey.from_public_bytes(self.raw)
        return key.public_bytes(encoding, serialization.PublicFormat.SubjectPublicKeyInfo)


class TrustedKey(NamedTuple):
    """A key that came from outside the pack. `origin` says whence, as in "the key in ours.pem"."""

    key: PublicKey
    origin: str


class Signer:
    """Signs for the data folder in use."""

    def __init__(self) -> None:
        path = data_dir() / KEY_NAME
        try:
            if not path.exists():
                _make_key(path)
            pem = path.read_bytes()
        except OSError as error:
            raise TsreconError(
                f"The signing key {path} cannot be read or made ({error.strerror}). Check the folder's permissions, or "
                f"name another with {setting('data_dir')}."
            ) from error
        self._private = _private_key(pem, path)
        self.public = PublicKey(self._private.public_key().public_bytes_raw())

    def sign(self, content: bytes) -> bytes:
        return self._private.sign(content)


def own_key() -> TrustedKey | None:
    """The data folder's public key, if it has one that this account can use. None is made."""
    with suppress(TsreconError, OSError):
        if (data_dir() / KEY_NAME).exists():
            return TrustedKey(Signer().public, "this data folder's key")
    return None


def _private_key(pem: bytes, path: Path) -> Ed25519PrivateKey:
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        if isinstance(key := serialization.load_pem_private_key(pem, password=None), Ed25519PrivateKey):
            return key
    raise TsreconError(
        f"{path} is not an Ed25519 private key without a password. Restore it, or move it away to get a new key."
    )


def _make_key(path: Path) -> None:
    """Make the private key. A hard link makes the whole file appear at once, and only the first process's."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    with tempfile.NamedTemporaryFile(dir=path.parent) as file:
        file.write(pem)
        file.flush()
        os.fsync(file.fileno())
        with suppress(FileExistsError):
            os.link(file.name, path)
