"""Finds the files that belong to a user's game or bot."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Final

from arena.errors import UsageError

MAX_FILES: Final = 10_000
_IGNORED_SUFFIXES: Final = (".log", ".pyc", ".db", ".db-wal", ".db-shm")


def files_under(paths: Iterable[Path]) -> list[Path]:
    """Expands folders to the files inside them, skipping hidden files, caches and logs."""
    files = set()
    for path in paths:
        if path.is_file():
            files.add(path)
        for parent, folders, names in os.walk(path):
            folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
            wanted = (
                n for n in names if not n.startswith(".") and not n.endswith(_IGNORED_SUFFIXES)
            )
            files.update(file for name in wanted if (file := Path(parent, name)).is_file())
            if len(files) > MAX_FILES:
                raise UsageError(f"{path} holds more than {MAX_FILES:,} files")
    return sorted(files)


def files_of(script: Path) -> list[Path]:
    """A script and what it uses from its own folder: imported modules, and files that it names.

    The code is parsed and never run. Imported modules are searched in the same way.
    """
    folder = script.parent
    found, unread = {script}, [script]
    while unread:
        for file in files_under(_mentioned_files(unread.pop(), folder)):
            if file not in found:
                found.add(file)
                if file.suffix == ".py":
                    unread.append(file)
    return sorted(found)


def _mentioned_files(module: Path, folder: Path) -> Iterator[Path]:
    """The entries of `folder` that `module` imports, or names in a string."""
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
    # Code may build a file name from parts, as in `with_suffix(".npy")`, f"net{size}.pt" or
    # `glob("*.json")`. So a string that is a suffix or a glob matches every file that fits it.
    patterns = [f"*{name}" for name in names if name.startswith(".") and name.strip(".")]
    patterns += [name for name in names if "*" in name and name.strip("*.")]
    for entry in folder.iterdir():
        fits = entry.suffix != ".py" and any(fnmatchcase(entry.name, each) for each in patterns)
        named = fits or entry.name in names
        imported = entry.suffix == ".py" and entry.stem in names
        if (named or imported) and not entry.name.endswith(_IGNORED_SUFFIXES):
            yield entry
