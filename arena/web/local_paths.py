"""Keeps the author's folders out of pages that are meant for publishing."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeAlias

from arena.entrants.submissions.unpacking import with_paths_as_handed_in

PathRewriter: TypeAlias = Callable[[str], str]


def relative_paths() -> PathRewriter:
    """Makes the paths in a text relative to the current folder, where they still work."""
    return _replacing(_folders_above())


def publishable_paths() -> PathRewriter:
    """Makes paths relative like `relative_paths`, and shortens the home folder to `~`.

    A file from a course's export gets the path that its author knows it by.
    """
    shorten = _replacing({Path(os.path.expanduser("~")): "~/"} | _folders_above())
    return lambda text: shorten(with_paths_as_handed_in(text))


def _folders_above() -> dict[Path, str]:
    here = Path.cwd()
    return {folder: "../" * up or "./" for up, folder in enumerate([here, *here.parents])}


def _replacing(folders: Mapping[Path, str]) -> PathRewriter:
    prefixes = {f"{folder}/": short for folder, short in folders.items() if folder.name}
    if not prefixes:
        return str
    longest_first = "|".join(map(re.escape, sorted(prefixes, key=len, reverse=True)))
    pattern = re.compile(rf"""(?<![^\s=,\[("'])(?:{longest_first})""")
    return lambda text: pattern.sub(lambda found: prefixes[found[0]], text) if "/" in text else text
