"""The short hash that names cases, mistakes and cache entries."""

from hashlib import sha256


def short_digest(value: object) -> str:
    """Hashes a value's `ascii` form. Stored files hold the result, so it must never change."""
    return sha256(ascii(value).encode()).hexdigest()[:16]
