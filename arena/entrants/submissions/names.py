"""What a file's name says about it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final

SOURCE_SUFFIXES: Final = (".py", ".cpp", ".java", ".js")
MANIFEST: Final = "bot.toml"
UNPACKED_SUFFIX: Final = ".submissions"
"""Ends the name of the folder, beside a database, in which unpacked submissions are kept."""

_NOTEBOOK: Final = ".ipynb"
_CODE_SUFFIXES: Final = (*SOURCE_SUFFIXES, _NOTEBOOK)
_ARCHIVE: Final = r"\.(?:zip|tar|tgz|tar\.(?:gz|bz2|xz))"
_SOURCE_AS_TEXT: Final = rf"(?:{'|'.join(map(re.escape, _CODE_SUFFIXES))})\.txt"
_SUFFIX: Final = re.compile(rf"(?:{_ARCHIVE}|{_SOURCE_AS_TEXT}|\.\w+)?$", re.IGNORECASE)
_COPY_NUMBER: Final = re.compile(r"(?:-(\d{1,2})| ?\((\d{1,2})\))(?=(?:\.\w+)+$)")
_CLUTTER: Final = {"__macosx", "__pycache__", "node_modules", "site-packages", "venv", "thumbs.db"}


def split_suffix(name: str) -> tuple[str, str]:
    """Splits a name before its suffix, which is in lower case and may be double, as `.tar.gz`."""
    found = _SUFFIX.search(name)
    return (name[: found.start()], found[0].lower()) if found else (name, "")


def is_archive(name: str) -> bool:
    """Whether a name is that of a zip file or a tarball."""
    return bool(re.fullmatch(_ARCHIVE, split_suffix(name)[1]))


def is_notebook(name: str) -> bool:
    """Whether a name is that of a Jupyter notebook."""
    return name.lower().endswith(_NOTEBOOK)


def is_source_as_text(name: str) -> bool:
    """Whether a name is like `bot.py.txt`, as Notepad and some upload forms make it."""
    return bool(re.fullmatch(_SOURCE_AS_TEXT, split_suffix(name)[1]))


def may_hold_code(name: str) -> bool:
    """Whether a file is source code, or an archive, notebook or text file that may hold some."""
    return split_suffix(name)[1] in _CODE_SUFFIXES or is_archive(name) or is_source_as_text(name)


def without_copy_number(name: str) -> tuple[str, tuple[int, int]]:
    """Splits `bot (2)-1.py` into `bot.py` and numbers that put later copies after earlier ones.

    A course site adds `-1` to a name that it has seen before, and a browser adds `(1)`.
    """
    by_site = by_browser = 0
    while found := _COPY_NUMBER.search(name):
        by_site, by_browser = int(found[1] or by_site), int(found[2] or by_browser)
        name = name[: found.start()] + name[found.end() :]
    return name, (by_site, by_browser)


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, or was left by an operating system or a tool."""
    return name.startswith(".") or name.lower() in _CLUTTER or name.endswith(UNPACKED_SUFFIX)


def listed(folder: Path) -> list[Path]:
    """A folder's entries in order, without clutter."""
    return sorted(entry for entry in folder.iterdir() if not is_clutter(entry.name))


def files_in(folder: Path) -> Iterator[Path]:
    """Every file under a folder, without clutter. Links to folders are not followed."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        files = (Path(parent, name) for name in sorted(names) if not is_clutter(name))
        yield from (file for file in files if file.is_file())


def default_label(path: Path) -> str:
    """A file's stem, or its folder's name if it is the folder's `agent.py` or `bot.toml`."""
    return path.parent.name if path.stem == "agent" or path.name.lower() == MANIFEST else path.stem
