"""Short hashes of files and objects."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


def cached_until_changed(read: Callable[[Path], T]) -> Callable[[Path], T]:
    """Caches a function of a file, until the file's size or modification time changes."""
    cached = lru_cache(maxsize=4096)(lambda path, _modified, _size: read(path))

    @wraps(read)
    def current(path: Path) -> T:
        status = path.stat()
        return cached(path, status.st_mtime_ns, status.st_size)

    return current


@cached_until_changed
def file_digest(path: Path) -> str:
    """The hash of a file's contents."""
    if path.suffix.lower() == ".py":
        # Read as text, so that other line endings or a byte-order mark give the same hash.
        return short_digest(path.read_text(encoding="utf-8-sig", errors="replace").encode())
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def object_digest(value: Any) -> str:
    """An object's type name and the hash of its pickle, such as `Model#3fa9c01b22de`."""
    import cloudpickle

    # An object that cannot be pickled is reported later, when it is sent to a worker.
    with suppress(Exception):
        return f"{type(value).__name__}#{short_digest(cloudpickle.dumps(value))}"
    return type(value).__name__


def short_digest(data: bytes) -> str:
    """The first 12 hexadecimal digits of a SHA-256 hash."""
    return hashlib.sha256(data).hexdigest()[:12]
