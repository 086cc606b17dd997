"""A bot's file, together with what it is allowed to read."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from arena.entrants.sources import InFile
from arena.entrants.submissions.names import MANIFEST, SOURCE_SUFFIXES


def is_program(path: Path) -> bool:
    """Whether a file is a bot that speaks the line protocol, and not a Python module."""
    suffix = path.suffix.lower()
    return (suffix in SOURCE_SUFFIXES and suffix != ".py") or path.name.lower() == MANIFEST


def main_file(path: Path) -> Path:
    """The file that stands for a bot, given that file or a folder with a bot.toml."""
    return path / MANIFEST if path.is_dir() else path


@dataclass(frozen=True, kw_only=True)
class BotSource(InFile):
    """A bot that plays in a process of its own. A program's `class_name` is empty."""

    confined: bool
    own_files: tuple[Path, ...] = ()
    """Its files, all under the folder of `path`. A confined bot plays in a copy of them."""
    given_paths: tuple[Path, ...] = ()
    """The files and folders that the organiser gave it as options, which it may read in place."""
    owns_folder: bool = False
    writable: tuple[Path, ...] = ()
    """The files outside its scratch folder that it may write to, in which `check` traces it."""

    @property
    def files_by_name(self) -> dict[str, Path]:
        """Its own files, by their paths relative to its folder."""
        start = len(str(self.path.parent).rstrip("/")) + 1
        return {str(file)[start:]: file for file in self.own_files}

    def in_folder(self, folder: Path) -> InFile:
        """What the bot's process is given to load, from the folder that it runs in."""
        return InFile(folder / self.path.name, self.class_name)
