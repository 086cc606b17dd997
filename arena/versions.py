"""Versions: short hashes of the code, weights and executables that play."""

from __future__ import annotations

import ast
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Final

from arena.errors import UsageError

MAX_FILES: Final = 10_000
_NOT_THE_BOTS_OWN: Final = (".log", ".pyc", ".db", ".db-wal", ".db-shm")


def options_json(options: Mapping[str, Any]) -> str:
    """Options in the one form that is stored and compared."""
    return json.dumps(options, sort_keys=True, ensure_ascii=False, default=_plain)


def version_of(declared: str, files: Iterable[Path]) -> str:
    """A declared version with the hash of some files, whichever of them there are."""
    digests = "".join(map(file_digest, files))
    return "+".join(filter(None, (declared, digests and short_digest(digests.encode()))))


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


def files_under(paths: Iterable[Path]) -> list[Path]:
    """The files among some paths and inside them, without hidden files and caches."""
    files = set()
    for path in paths:
        if path.is_file():
            files.add(path)
        for parent, folders, names in os.walk(path):
            folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
            wanted = (
                n for n in names if not n.startswith(".") and not n.endswith(_NOT_THE_BOTS_OWN)
            )
            files.update(file for name in wanted if (file := Path(parent, name)).is_file())
            if len(files) > MAX_FILES:
                raise UsageError(f"{path} holds more than {MAX_FILES:,} files")
    return sorted(files)


def files_of(script: Path) -> list[Path]:
    """A user's file, the modules beside it that it imports, and the files there that it names."""
    folder = script.parent
    found, unread = {script}, [script]
    while unread:
        for file in files_under(_mentioned(unread.pop(), folder)):
            if file not in found:
                found.add(file)
                if file.suffix == ".py":
                    unread.append(file)
    return sorted(found)


def _mentioned(module: Path, folder: Path) -> Iterator[Path]:
    try:
        nodes = list(ast.walk(ast.parse(module.read_bytes())))
    except (SyntaxError, ValueError):
        return
    names = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            names |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module.partition(".")[0])
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            names.add(node.value.removeprefix("./").partition("/")[0])
    for entry in folder.iterdir():
        # A name may be put together, as `with_suffix(".npy")` and f"net{size}.pt" do.
        named = entry.name in names or (entry.suffix != ".py" and entry.suffix in names - {""})
        imported = entry.suffix == ".py" and entry.stem in names
        if (named or imported) and not entry.name.endswith(_NOT_THE_BOTS_OWN):
            yield entry


@lru_cache(maxsize=4096)
def _file_digest(path: Path, _modified: int, _size: int) -> str:
    if path.suffix.lower() == ".py":  # Line ends and a byte-order mark do not make another program.
        return short_digest(path.read_text(encoding="utf-8-sig", errors="replace").encode())
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return object_digest(value)
