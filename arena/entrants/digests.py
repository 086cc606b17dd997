"""Short hashes of files and objects."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any


def file_digest(path: Path) -> str:
    """The hash of a file's contents, read again only if it has changed."""
    status = path.stat()
    return _file_digest(path, status.st_mtime_ns, status.st_size)


def object_digest(value: Any) -> str:
    """The type and the hash of any object."""
    import cloudpickle

    with suppress(Exception):  # It cannot go to a worker either, which is where that is said.
        return f"{type(value).__name__}#{short_digest(cloudpickle.dumps(value))}"
    return type(value).__name__


def short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


@lru_cache(maxsize=4096)
def _file_digest(path: Path, _modified: int, _size: int) -> str:
    if path.suffix.lower() == ".py":  # Line ends and a byte-order mark do not make another program.
        return short_digest(path.read_text(encoding="utf-8-sig", errors="replace").encode())
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
