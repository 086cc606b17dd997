"""Finds the files under a path, in folders and archives, and reads the games in them."""

from __future__ import annotations

import gzip
import io
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import IO, Final

import numpy as np

from arena.entrants.entry import as_text
from arena.entrants.registry import registry
from arena.entrants.submissions.members import (
    UNREADABLE,
    open_archive,
    why_unreadable,
)
from arena.entrants.submissions.names import files_in, is_archive, is_clutter
from arena.errors import UsageError
from arena.matches.record import Original
from arena.matches.seeds import hashed
from arena.reader import Reader
from arena.store.imports import Moves
from arena.tournaments.importing.games import (
    MAX_NAME,
    NAME_TOO_LONG,
    Games,
    Problems,
    check_count,
    clean_name,
)
from arena.tournaments.importing.tables import read_table

MAX_FILE_BYTES: Final = 1000 * 10**6
MAX_TOTAL_BYTES: Final = 10_000 * 10**6
MAX_NESTING: Final = 3
_TABLES: Final = (".csv", ".tsv")


class GameFiles:
    """Reads the paths of one import."""

    def __init__(self, encoding: str | None, problems: Problems) -> None:
        self._encoding, self._problems = encoding, problems
        self._seen: set[Path] = set()
        self._bytes = 0

    def read(self, path: Path) -> list[Games]:
        """The games under a path. Tables that lie among game records are taken for an index."""
        if not path.exists():
            raise UsageError(f"there is no file or folder {path}")
        records: dict[Reader, _Records] = {}
        tables: list[tuple[str, str, bytes]] = []
        for file in files_in(path) if path.is_dir() else [path]:
            real = file.resolve()
            if real in self._seen or not (file == path or _is_wanted(file.name)):
                continue
            self._seen.add(real)
            for member, data in self._contents(file):
                shown, source = (as_text(f"{each}{member}") for each in (file, real))
                if reader := _reader_for(shown):
                    if reader not in records:
                        records[reader] = _Records(reader, self._problems)
                    records[reader].add(shown, data, self._encoding)
                else:
                    tables.append((shown, source, data))
        if records:
            return [each.games(as_text(str(path.resolve()))) for each in records.values()]
        return [read_table(*table, self._encoding, self._problems) for table in tables]

    def _contents(self, file: Path) -> Iterator[tuple[str, bytes]]:
        """The file's bytes, or those of each wanted file in it, with its path inside the file."""
        try:
            if not is_archive(file.name):
                _check_size(str(file), file.stat().st_size)
            with file.open("rb") as opened:
                yield from self._unpacked(str(file), opened, 0)
        except UsageError:
            raise
        except UNREADABLE as error:
            raise UsageError(f"cannot read {file}: {why_unreadable(error)}") from None

    def _unpacked(self, name: str, file: IO[bytes], depth: int) -> Iterator[tuple[str, bytes]]:
        if not is_archive(Path(name).name):
            is_compressed = name.lower().endswith(".gz")
            yield "", self._limited(name, gzip.GzipFile(fileobj=file) if is_compressed else file)
            return
        if depth == MAX_NESTING:
            raise UsageError(f"{name}: archives are nested more than {MAX_NESTING} deep")
        for member, opened in _members(name, file):
            inner = f"{name}/{member}"
            # A zip file is read from its end, so one inside an archive must be held in memory.
            held = io.BytesIO(self._limited(inner, opened)) if is_archive(member) else opened
            for rest, data in self._unpacked(inner, held, depth + 1):
                yield f"/{member}{rest}", data

    def _limited(self, name: str, file: IO[bytes] | gzip.GzipFile) -> bytes:
        parts, size = [], 0
        while part := file.read(2**20):
            parts.append(part)
            size += len(part)
            _check_size(name, size)
        self._bytes += size
        if self._bytes > MAX_TOTAL_BYTES:
            raise UsageError(f"one import reads at most {MAX_TOTAL_BYTES // 10**6:,} MB")
        return b"".join(parts)


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UsageError(f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**6:,} MB")


def suffixes() -> list[str]:
    """The endings of the files that are looked for in a folder or an archive."""
    return [*_TABLES, *_readers()]


def _readers() -> Mapping[str, Reader]:
    return {suffix: each for each in registry().readers.values() for suffix in each.suffixes}


def _suffix(name: str) -> str:
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def _reader_for(name: str) -> Reader | None:
    # Loading the plugins takes time, which a table can do without.
    return None if _suffix(name) in _TABLES else _readers().get(_suffix(name))


def _is_wanted(name: str) -> bool:
    parts = PurePosixPath(name).parts
    if not parts or any(map(is_clutter, parts)):
        return False
    return _suffix(name) in suffixes() or is_archive(parts[-1])


def _members(name: str, file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    """The wanted files of an archive. None is written to disk, so their paths can do no harm."""
    with open_archive(name, file) as members:
        for member in members:
            if member.open and _is_wanted(member.name) and (opened := member.open()):
                with opened:
                    yield member.name, opened


class _Records:
    """Gathers the games that one reader finds under one path."""

    def __init__(self, reader: Reader, problems: Problems) -> None:
        self._reader, self._problems = reader, problems
        self._names: dict[str, int] = {}
        self._sizes: list[int] = []
        self._players: list[int] = []
        self._scores: list[float] = []
        self._summaries: list[str] = []
        self._occasions: list[int] = []
        self._moves: list[Moves] = []
        self._variants: set[str] = set()

    def add(self, file: str, data: bytes, encoding: str | None) -> None:
        for game in self._reader.read(data, encoding):
            names = list(map(clean_name, game.players))
            if game.error:
                self._problems.bad(file, game.line, game.error)
            elif game.scores is None:
                self._problems.leave_out(file, game.line, "no result")
            elif not (names and all(names)):
                self._problems.leave_out(file, game.line, "an unnamed player")
            elif max(map(len, names)) > MAX_NAME:
                self._problems.bad(file, game.line, NAME_TOO_LONG)
            else:
                self._sizes.append(len(names))
                self._players += [self._names.setdefault(name, len(self._names)) for name in names]
                self._scores += game.scores
                self._summaries.append(game.summary)
                self._occasions.append(hashed(f"{game.occasion}{list(game.actions)}".encode()))
                self._moves.append(Moves.pack(game.actions, Original(self._reader.name, game.text)))
                self._variants.add(game.variant)
                check_count(len(self._sizes))

    def games(self, source: str) -> Games:
        return Games(
            source,
            list(self._names),
            np.array(self._sizes, np.int64),
            np.array(self._players, np.int64),
            np.array(self._scores, np.float64),
            self._summaries,
            np.array(self._occasions, np.uint64),
            self._reader.name,
            self._moves,
            frozenset(self._variants),
        )
