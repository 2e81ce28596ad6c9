"""Short names for what decides a result, so that a change in it is never taken for no change."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def digest_of_files(paths: Iterable[Path]) -> str:
    return digest(*(hashlib.sha256(path.read_bytes()).digest() for path in paths))


@cache
def digest_of_package(*patterns: str) -> str:
    """Of the package's own files. A version number would be forgotten one day; this cannot be."""
    return digest_of_files(sorted(path for p in patterns for path in _PACKAGE.glob(p)))
