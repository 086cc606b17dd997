"""Which files belong to a user's game or bot."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Final

from arena.errors import UsageError

MAX_FILES: Final = 10_000
_NOT_THE_BOTS_OWN: Final = (".log", ".pyc", ".db", ".db-wal", ".db-shm")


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
    # A name may be put together, as by `with_suffix(".npy")`, f"net{size}.pt" or `glob("*.json")`.
    patterns = [f"*{name}" for name in names if name.startswith(".") and name.strip(".")]
    patterns += [name for name in names if "*" in name and name.strip("*.")]
    for entry in folder.iterdir():
        fits = entry.suffix != ".py" and any(fnmatchcase(entry.name, each) for each in patterns)
        named = fits or entry.name in names
        imported = entry.suffix == ".py" and entry.stem in names
        if (named or imported) and not entry.name.endswith(_NOT_THE_BOTS_OWN):
            yield entry
