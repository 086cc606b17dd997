"""Unpacks zip and tar archives, and refuses one that is too large, too deep or unsafe."""

from __future__ import annotations

import posixpath
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Final

from arena.entrants.submissions.members import (
    UNREADABLE,
    Member,
    open_archive,
    why_unreadable,
)
from arena.entrants.submissions.names import is_clutter
from arena.errors import UsageError, is_disk_full

MAX_EXPORT_BYTES: Final = 4 * 10**9
"""The most that an export may unpack to, together with the archives inside it."""
MAX_SUBMISSION_BYTES: Final = 250 * 10**6
MAX_MEMBERS: Final = 100_000
MAX_FOLDER_DEPTH: Final = 32


class ArchiveError(UsageError):
    """An archive is damaged, unsafe or past a limit."""


@dataclass
class Allowance:
    """Counts unpacked bytes against a limit, and against that of the export which holds them."""

    limit: int
    within: Allowance | None = None
    used: int = 0

    def take(self, size: int) -> None:
        """Counts some bytes, or raises and counts none."""
        if self.used + size > self.limit:
            raise ArchiveError(f"it unpacks to more than the limit of {self.limit // 10**6:,} MB")
        if self.within:
            self.within.take(size)
        self.used += size


def unpack(archive: Path, folder: Path, allowance: Allowance) -> None:
    """Writes an archive's files into a folder, once its whole list of members has been checked."""
    try:
        with archive.open("rb") as file, open_archive(archive.name, file) as members:
            _extract(members, folder, allowance)
    except ArchiveError as error:
        raise ArchiveError(f"{archive.name} is refused: {error}") from None
    except UNREADABLE as error:
        if is_disk_full(error):
            raise
        raise ArchiveError(f"{archive.name} cannot be unpacked: {why_unreadable(error)}") from None


def _extract(members: Iterator[Member], folder: Path, allowance: Allowance) -> None:
    wanted, size = [], 0
    for number, member in enumerate(members, 1):
        path, size = PurePosixPath(member.name), size + member.size
        if size > allowance.limit:  # Stop now: reaching a tar's next member would unpack this one.
            break
        if number > MAX_MEMBERS:
            raise ArchiveError(f"it holds more than the limit of {MAX_MEMBERS:,} files")
        if len(path.parts) > MAX_FOLDER_DEPTH:
            raise ArchiveError(f"its folders are nested more than {MAX_FOLDER_DEPTH} deep")
        if _is_outside(member.name) or ".." in path.parts:
            raise ArchiveError(f"its member {member.name!r:.100} reaches outside its folder")
        if any(map(is_clutter, path.parts)) and not {".git", ".github"} & set(path.parts):
            continue
        if member.link and _is_outside(posixpath.join(path.parent, member.link)):
            raise ArchiveError(f"its link {member.name!r:.100} reaches outside its folder")
        wanted.append((path, member))
    allowance.take(size)
    folder.mkdir(parents=True, exist_ok=True)
    for path, member in wanted:
        if member.name.endswith("/") or any(map(is_clutter, path.parts)):
            # An empty folder may be a person's, and a .git folder marks a repository.
            (folder / _up_to_clutter(path)).mkdir(parents=True, exist_ok=True)
        elif member.open and (source := member.open()):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with source, (folder / path).open("wb") as copy:
                shutil.copyfileobj(source, copy)
            (folder / path).chmod(0o700)  # A bot.toml may run it.


def _is_outside(name: str) -> bool:
    return bool(re.match(r"/|[A-Za-z]:/|\.\.(/|$)", posixpath.normpath(name)))


def _up_to_clutter(path: PurePosixPath) -> PurePosixPath:
    return next((each for each in reversed(path.parents) if is_clutter(each.name)), path)
