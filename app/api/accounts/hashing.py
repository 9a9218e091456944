"""A slow hash for what people choose, and a quick one for what we draw at random."""

import hashlib
import secrets
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from pwdlib.hashers.argon2 import Argon2Hasher

from app.errors import BadInput

MIN_PASSWORD, MAX_PASSWORD = 12, 256

# Argon2id takes 19 MB a hash. One thread does all of them, so a flood of attempts waits and does not swell.
_argon2 = Argon2Hasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
_hashing = ThreadPoolExecutor(1, thread_name_prefix="argon2")


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def hash_password(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise BadInput(
            f"password: A password needs {MIN_PASSWORD} to {MAX_PASSWORD} characters. Try a few words."
        )
    return _hashing.submit(_argon2.hash, _as_bytes(password)).result()


def is_password(password: str, stored: str | None) -> bool:
    """Takes as long without a stored hash as with one, so that the time does not tell who exists."""
    decoy = _decoy()
    return _hashing.submit(_argon2.verify, _as_bytes(password), stored or decoy).result() and bool(stored)


@cache
def _decoy() -> str:
    return hash_password(new_secret())


def _as_bytes(password: str) -> bytes:
    # One keyboard sends an umlaut as one character, another as two.
    return unicodedata.normalize("NFKC", password).encode(errors="replace")
