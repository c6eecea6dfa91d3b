"""Sealing secrets with the keys of `Settings.secret_keys`, of which the first seals and any opens.

The cipher is AES-SIV, which takes no nonce. So equal secrets under one key have equal sealed texts,
and every comparison and delta of stored text works on them as on any other value.
"""

import base64
import hashlib
import hmac
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias

from perdure.storage.errors import DefinitionError, InvalidValue

Keys: TypeAlias = Sequence[str]

KEYS_VARIABLE = "PERDURE_SECRET_KEYS"
MASK = "**********"

_WHERE = f"Settings.secret_keys or ${KEYS_VARIABLE}"
_SHORTEST_KEY = 32
_BLOCK = 32  # a secret is padded to a multiple of this, which hides the length of a password
_SEALED = re.compile(r'(?<="sealed":")[0-9a-f]{8}:[A-Za-z0-9+/=]+(?=")')


class MissingKey(InvalidValue):
    """A secret that no key of this process opens. Its task is left to other workers."""


def checked_keys(keys: object) -> tuple[str, ...]:
    """The keys as a tuple. An error quotes none of them."""
    if not isinstance(keys, list | tuple):
        raise DefinitionError(
            f"Settings.secret_keys is a {type(keys).__name__}. Give a list of keys, newest first."
        )
    for number, key in enumerate(keys, start=1):
        if not isinstance(key, str) or len(key) < _SHORTEST_KEY or not key.isprintable():
            raise DefinitionError(
                f"Key {number} of {_WHERE} is not a str of at least {_SHORTEST_KEY} printable"
                " characters. Make one with `openssl rand -base64 32`."
            )
        _cipher(key)
    return tuple(keys)


@lru_cache(maxsize=64)
def _cipher(key: str) -> tuple[str, Any]:
    """A key's public id, and its cipher."""
    try:
        from cryptography.hazmat.primitives.ciphers.aead import AESSIV
    except ModuleNotFoundError:
        raise DefinitionError(
            f"{_WHERE} needs perdure's `secrets` extra, and cryptography is not installed."
            " Run `pip install '.[secrets]'` in your clone of perdure."
        ) from None
    id = hmac.digest(key.encode(), b"perdure key id", hashlib.sha256).hex()[:8]
    return id, AESSIV(hmac.digest(key.encode(), b"perdure sealing", hashlib.sha512))


def seal(clear: bytes, keys: Keys) -> str:
    id, cipher = _cipher(keys[0])
    padded = clear + b"\x80" + bytes(-(len(clear) + 1) % _BLOCK)
    return f"{id}:{base64.b64encode(cipher.encrypt(padded, None)).decode()}"


def unseal(sealed: str, keys: Keys) -> bytes:
    wanted, _, body = sealed.partition(":")
    for id, cipher in map(_cipher, keys):
        if id == wanted:
            try:
                padded: bytes = cipher.decrypt(base64.b64decode(body), None)
            except Exception:
                raise InvalidValue(
                    "A stored secret has been altered, and does not open. Restore it from a backup."
                ) from None
            return padded.rstrip(b"\0")[:-1]
    raise MissingKey(
        f"A stored secret was sealed with a key that this process lacks (id {wanted}).",
        advice=f"Add that key to {_WHERE}.",
    )


def resealed(text: str, keys: Keys) -> str:
    """A stored text with each secret that these keys open sealed by the first, for comparing."""

    def reseal(found: re.Match[str]) -> str:
        with suppress(InvalidValue):
            return seal(unseal(found[0], keys), keys)
        return found[0]

    return _SEALED.sub(reseal, text) if len(keys) > 1 else text


def each_first(keys: Keys) -> list[Keys]:
    """The keys with each in turn as the one that seals."""
    return [[key, *keys] for key in keys] or [keys]
