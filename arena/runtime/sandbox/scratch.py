"""A bot's private folder for one match, which starts out as a copy of its files."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import stat
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Final

from arena.runtime.process_tree import remove_folder

QUOTA_BYTES: Final = 256 * 2**20
QUOTA_FILES: Final = 20_000
_MAX_COPIED_BYTES: Final = 16 * 2**20
"""Past this total, a bot's larger files are linked and read-only, so that it starts quickly."""
_FULL_DISK_BYTES: Final = 2**20
_ANY_SCRATCH_FOLDER: Final = re.compile(r"/.*/arena-[0-9a-f]+/bot-[0-9a-f]+(?=/)")


class ScratchFolder:
    """Makes the folder inside `parent`. `files` maps each name in it to the file to put there."""

    def __init__(self, parent: Path, files: Mapping[str, Path]) -> None:
        self.path = parent / f"bot-{secrets.token_hex(6)}"
        self.linked: list[Path] = []
        """The files that were too large to copy, which the bot must be allowed to read in place."""
        self._copied_bytes = 0
        self.path.mkdir(0o700)
        try:
            statuses = {name: file.stat() for name, file in files.items()}
            for name in sorted(files, key=lambda name: statuses[name].st_size):
                self._add(name, files[name], statuses[name])
        except BaseException:
            self.remove()
            raise

    def is_over_quota(self, pids: Iterable[int]) -> bool:
        """Whether the bot has written too much, counting deleted files that it still holds open."""
        sizes = {}
        try:
            for status in (*_open_deleted_files(pids), *self._contents()):
                sizes[status.st_dev, status.st_ino] = status.st_size
        except OSError:  # Too many files, or a folder that is locked or too deep to measure.
            return True
        return sum(sizes.values()) > QUOTA_BYTES + self._copied_bytes

    def disk_is_full(self) -> bool:
        return shutil.disk_usage(self.path).free < _FULL_DISK_BYTES

    def remove(self) -> None:
        remove_folder(self.path)

    def _add(self, name: str, file: Path, status: os.stat_result) -> None:
        copy = self.path / name
        if "/" in name:
            copy.parent.mkdir(parents=True, exist_ok=True)
        if self._copied_bytes + status.st_size > _MAX_COPIED_BYTES:
            copy.symlink_to(file)
            self.linked.append(file)
            return
        self._copied_bytes += status.st_size
        # Executable, since archives and uploads lose that mode and the bot cannot set it.
        with open(os.open(copy, os.O_WRONLY | os.O_CREAT, 0o700), "wb") as stream:
            stream.write(_runnable(name, file.read_bytes()))

    def _contents(self) -> Iterator[os.stat_result]:
        folders, count = [str(self.path)], 0
        while folders:
            with (
                suppress(FileNotFoundError, NotADirectoryError),
                os.scandir(folders.pop()) as found,
            ):
                for entry in found:
                    if (count := count + 1) > QUOTA_FILES:
                        raise OSError("too many files")
                    with suppress(FileNotFoundError):
                        yield (status := entry.stat(follow_symlinks=False))
                        if stat.S_ISDIR(status.st_mode):
                            folders.append(entry.path)


def original_path(path: str, folder: Path) -> str:
    """Turns a path in any scratch folder into the one in `folder` that it was copied from."""
    found = _ANY_SCRATCH_FOLDER.match(path)
    return str(folder) + path[found.end() :] if found else path


def _runnable(name: str, data: bytes) -> bytes:
    """A script without the byte-order mark and line endings of Windows, which stop a shell."""
    if not (name.endswith(".sh") or data.startswith((b"#!", BOM_UTF8 + b"#!"))):
        return data
    data = data.removeprefix(BOM_UTF8)
    return data.replace(b"\r\n", b"\n") if data.partition(b"\n")[0].endswith(b"\r") else data


def _open_deleted_files(pids: Iterable[int]) -> Iterator[os.stat_result]:
    for pid in pids:
        with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
            for descriptor in descriptors:
                with suppress(OSError):
                    if not (status := descriptor.stat()).st_nlink:
                        yield status
