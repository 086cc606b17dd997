"""Finds the files that belong to a user's game or bot."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Final

from arena.entrants.syntax import parsed
from arena.errors import UsageError

MAX_FILES: Final = 10_000
_IGNORED_SUFFIXES: Final = (".log", ".pyc", ".db", ".db-wal", ".db-shm")
_SCRIPT_SUFFIXES: Final = (".py", ".sh", ".js", ".mjs", ".pl", ".pm", ".rb", ".lua", ".jl")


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


def scripts_used_by(files: Iterable[Path]) -> set[Path]:
    """The modules and scripts that any script among `files` imports or runs from its folder.

    Data files are left out, since a program may write to those, as it does to a log.
    """
    found: set[Path] = set()
    unread = [file for file in files if _is_script(file)]
    while unread:
        script = unread.pop()
        if script.suffix == ".py":
            used = files_of(script)
        else:
            words = set(re.findall(r"[\w-]+", script.read_text("utf-8", errors="replace")))
            used = [entry for entry in script.parent.iterdir() if entry.stem in words]
            used = files_under(entry for entry in used if entry.suffix or _holds_scripts(entry))
        new = {file for file in used if file.suffix in _SCRIPT_SUFFIXES} - found
        found |= new
        unread += new
    return found


def _is_script(file: Path) -> bool:
    if file.suffix:
        return file.suffix in _SCRIPT_SUFFIXES
    with file.open("rb") as opened:
        return opened.read(2) == b"#!"


def _holds_scripts(folder: Path) -> bool:
    return folder.is_dir() and any(entry.suffix in _SCRIPT_SUFFIXES for entry in folder.iterdir())


def _mentioned_files(module: Path, folder: Path) -> Iterator[Path]:
    """The entries of `folder` that `module` imports, or names in a string."""
    if (tree := parsed(module)) is None:
        return
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module.partition(".")[0])
        elif isinstance(node, ast.ImportFrom):  # from . import helper
            names |= {alias.name for alias in node.names}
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
