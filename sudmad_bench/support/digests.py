"""Hashes of content, from which keys and seeds are made."""

import hashlib
import json
from typing import Any


def digest(*parts: Any) -> str:
    """Return 128 bits of SHA-256 over values that JSON can hold."""
    return digest_bytes(canonical_json(parts).encode())


def digest_bytes(data: bytes) -> str:
    """Return 128 bits of SHA-256 over bytes, in hexadecimal."""
    return hashlib.sha256(data).hexdigest()[:32]


canonical_json = json.JSONEncoder(sort_keys=True).encode


def seed_from(*names: Any) -> int:
    """Return a seed that depends on the names alone, and fits every library's 31 bits."""
    return int(digest(*names), 16) % 2**31
