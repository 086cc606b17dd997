"""Gives a person's files a folder of their own, in which archives and notebooks are opened."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Final, Self

from arena.entrants.digests import file_digest, short_digest
from arena.entrants.entry import as_text
from arena.entrants.submissions import archives, names
from arena.entrants.submissions.archives import Allowance, ArchiveError
from arena.entrants.submissions.main_file import candidates_in, defines_bot
from arena.entrants.submissions.notebooks import notebook_files
from arena.errors import DiskFullError, UsageError, is_disk_full
from arena.scratch import scratch_folder

MAX_NESTED_ARCHIVES: Final = 3

_UNPACKED: Final = re.compile(rf"{re.escape(names.UNPACKED_SUFFIX)}/([0-9a-f]{{12}})/")
_AUTHORS_FOLDER: Final = re.compile(rf'(?<![^\s"])/\S[^"\n]{{0,500}}?{_UNPACKED.pattern}[^/\n]+/')


def unpacked_folder(database: Path) -> Path:
    """Where submissions are unpacked to: beside the database, which is just as private."""
    return database.resolve().with_name(database.name + names.UNPACKED_SUFFIX)


def is_unpacked(target: str) -> bool:
    """Whether a path leads into a folder of unpacked submissions."""
    return bool(_UNPACKED.search(target))


def as_handed_in(path: str) -> str:
    """An unpacked file's path within its author's folder. Any other path is left as it is."""
    inside = _UNPACKED.search(path)
    return path[inside.end() :].partition("/")[2] if inside else path


def with_paths_as_handed_in(text: str) -> str:
    """Applies `as_handed_in` to each absolute path in a message or a traceback."""
    return _AUTHORS_FOLDER.sub("", text) if names.UNPACKED_SUFFIX in text else text


def relocated(target: str, unpacked: Path) -> str:
    """A stored path into the unpacked submissions, updated in case the database has moved."""
    inside = _UNPACKED.search(target)
    if inside and (unpacked / inside[1]).is_dir():
        return f"{unpacked}/{target[inside.start(1) :]}"
    return target


class Unpacker:
    """Writes under `root`. A folder there is named by a hash of its files, and never changes."""

    def __init__(self, root: Path, max_bytes: int | None = None) -> None:
        self._root = root
        self._scratch: Path | None = None
        self._cleanup = ExitStack()
        self._allowance = Allowance(max_bytes or archives.MAX_EXPORT_BYTES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if self._scratch:
            self._cleanup.close()
            with suppress(OSError):  # It is removed only if nothing was kept.
                self._root.rmdir()
        if is_disk_full(error):
            raise DiskFullError(f"cannot unpack into {self._root}: {error.strerror}") from None

    def open_export(self, archive: Path) -> Path:
        """Unpacks a whole class's archive into a folder that lasts until the `with` block ends."""
        folder = self._new_folder(names.split_suffix(archive.name)[0])
        archives.unpack(archive, folder, self._allowance)
        return folder

    def gather(self, label: str, parts: Mapping[str, Path], *, open_packed: bool = True) -> Path:
        """Copies a person's files and folders into one lasting folder, and returns it."""
        folder = self._new_folder(label)
        for name, part in parts.items():
            for file in names.files_in(part) if part.is_dir() else [part]:
                copy = folder / name / file.relative_to(part)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, copy)
        if open_packed:
            _expose_code(folder, Allowance(archives.MAX_SUBMISSION_BYTES, self._allowance))
        listing = [(f.relative_to(folder).parts, file_digest(f)) for f in names.files_in(folder)]
        kept = self._root / short_digest(ascii((folder.name, listing)).encode())
        try:
            folder.parent.rename(kept)
        except OSError:
            if not kept.is_dir():
                raise
            _restore(kept / folder.name, folder)
        if not (ignore := self._root / ".gitignore").exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")
        return kept / folder.name

    def _new_folder(self, name: str) -> Path:
        if self._scratch is None:
            try:
                self._root.mkdir(parents=True, exist_ok=True)
                self._scratch = self._cleanup.enter_context(scratch_folder(self._root))
            except OSError as error:
                if is_disk_full(error):
                    raise
                raise UsageError(f"cannot unpack into {self._root}: {error.strerror}") from None
        safe = re.sub(r"[^\w ,.()'-]", "_", as_text(name)).strip(" .")[:60] or "submission"
        (folder := Path(tempfile.mkdtemp(dir=self._scratch), safe)).mkdir()
        return folder


def _restore(kept: Path, fresh: Path) -> None:
    """Replaces each file that has been lost or damaged since an earlier run unpacked it."""
    for file in list(names.files_in(fresh)):
        old = kept / file.relative_to(fresh)
        if not old.is_file() or file_digest(old) != file_digest(file):
            old.parent.mkdir(parents=True, exist_ok=True)
            file.replace(old)


def _expose_code(folder: Path, allowance: Allowance) -> None:
    """Opens archives, text files and notebooks, but only as far as is needed to find a bot.

    So a bot's own model.zip stays whole, and so does the notebook that trained it.
    """
    for depth in range(MAX_NESTED_ARCHIVES + 1):
        packed = [file for file in names.files_in(folder) if names.is_archive(file.name)]
        if not packed or candidates_in(folder) or _convert_text(folder):
            break
        if depth == MAX_NESTED_ARCHIVES:
            raise ArchiveError(f"its archives are nested more than {MAX_NESTED_ARCHIVES} deep")
        for archive in packed:
            # A lone archive is opened beside the person's other files, which it may need.
            apart = archive.with_name(names.split_suffix(archive.name)[0])
            moved = archive.rename(Path(tempfile.mkdtemp(dir=folder.parent), archive.name))
            archives.unpack(moved, archive.parent if len(packed) == 1 else apart, allowance)
            shutil.rmtree(moved.parent)
    if not candidates_in(folder):
        _convert_text(folder)


def _convert_text(folder: Path) -> bool:
    """Writes notebooks and text files as source files. Returns whether that gave a bot."""
    for file in list(names.files_in(folder)):
        source = file.with_suffix(".py")
        if names.is_source_as_text(file.name):
            file.rename(file.with_suffix(""))
        elif file.suffix.lower() in (".txt", "") and not source.exists():
            file.rename(source)
            if not defines_bot(source) or b"def act" not in source.read_bytes():
                source.rename(file)
    for file in list(names.files_in(folder)):
        if names.is_notebook(file.name):
            for name, text in notebook_files(file).items():
                if not file.with_name(name).exists():
                    file.with_name(name).write_text(text, encoding="utf-8", errors="replace")
    return bool(candidates_in(folder))
