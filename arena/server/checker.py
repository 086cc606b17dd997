"""The process that unpacks and checks uploads, and the server's end of it.

A bot's code runs only in the sandbox. But even unpacking and parsing a hostile file can take long
and use much memory, so the server does neither itself.
"""

from __future__ import annotations

import linecache
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Final, NamedTuple

import psutil

from arena.entrants.digests import short_digest
from arena.entrants.entry import Entry
from arena.entrants.games import GameChoice
from arena.entrants.submissions.finding import find_one_submission
from arena.entrants.submissions.unpacking import as_handed_in, with_paths_as_handed_in
from arena.errors import DiskFullError, describe, is_disk_full
from arena.matches.settings import Settings
from arena.runtime.bots.source import BotSource
from arena.runtime.channel import Channel
from arena.runtime.processes import Child, python_environment
from arena.store.uploads import UploadedBot, Verdict
from arena.testing.reports import FailedError, Failure
from arena.testing.trials import Trials

UNPACKED_PER_BYTE: Final = 5
"""An archive may unpack to this many times the limit on an upload."""

_MAX_BYTES_OF_MEMORY: Final = 2 * 10**9
_MAX_SECONDS: Final = 900
_MAX_CHARACTERS: Final = 2000


class CheckRequest(NamedTuple):
    """An upload, and where to keep it once it is unpacked."""

    label: str
    file_name: str
    contents: bytes
    unpacked: Path
    max_bytes: int


class Checker:
    """Checks one upload at a time. Its process is kept, since starting one takes seconds."""

    def __init__(self, game: GameChoice, settings: Settings) -> None:
        self._setup = pickle.dumps((game, settings))
        self._child: Child | None = None
        self._is_interrupted = False

    def check(self, request: CheckRequest) -> Verdict | None:
        """What the check found, or None if it was interrupted. Raises if the disk is full."""
        for _ in range(2):  # The process may have been killed since its last check.
            try:
                return self._ask(request)
            except (EOFError, psutil.Error):
                self.close()
            except TimeoutError:
                self.close()
                break
        if self._is_interrupted:
            return None
        return Verdict("the check ran out of time or memory. Is a source file very large?")

    def interrupt(self) -> None:
        """Makes `check` give up soon. It may be called from any thread."""
        self._is_interrupted = True

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child = None

    def _ask(self, request: CheckRequest) -> Verdict:
        if self._child is None:
            self._child = Child.python(
                __name__, env=python_environment(), stdin=subprocess.DEVNULL, stdout=sys.__stderr__
            )
            self._child.folder.mkdir(0o700, parents=True)
            self._child.channel.send_object((sys.path, self._child.folder, self._setup))
        process, end = psutil.Process(self._child.process.pid), monotonic() + _MAX_SECONDS

        def is_late() -> bool:
            is_too_large = process.memory_info().rss > _MAX_BYTES_OF_MEMORY
            return self._is_interrupted or is_too_large or monotonic() > end

        self._child.channel.send_object(request, is_late)
        answer: Verdict | Exception = self._child.channel.receive_object(is_late)
        if isinstance(answer, Exception):
            raise answer
        return answer


def _serve(channel: Channel) -> None:
    sys.path[:], scratch, setup = channel.receive_object()
    game, settings = pickle.loads(setup)
    trials = Trials(game, settings, scratch)
    while True:
        request = channel.receive_object()
        try:
            answer: Verdict | Exception = _check(request, trials, scratch)
        except Exception as error:
            if isinstance(error, DiskFullError) or is_disk_full(error):
                answer = error
            else:
                answer = Verdict(_for_its_author(f"it could not be checked: {describe(error)}"))
        channel.send_object(answer)


def _check(request: CheckRequest, trials: Trials, scratch: Path) -> Verdict:
    with TemporaryDirectory(dir=scratch) as folder:
        (file := Path(folder, request.file_name)).write_bytes(request.contents)
        limit = UNPACKED_PER_BYTE * request.max_bytes
        found = find_one_submission(request.label, file, request.unpacked, limit)
    if found.bot is None:
        return Verdict(_for_its_author(found.detail))
    try:
        entry, summary = trials.try_bot(found.bot)
    except FailedError as error:
        return _failed(error.failure, found.bot.parent)
    return Verdict(f"It played {summary}.", _as_uploaded(entry, request.unpacked))


def _failed(failure: Failure, folder: Path) -> Verdict:
    """A bot can claim to have failed anywhere, so a line is quoted only from its own files."""
    message, file = _for_its_author(failure.message), Path(failure.file)
    if not failure.file or ".." in file.parts or not file.is_relative_to(folder):
        return Verdict(message)
    source = linecache.getline(failure.file, failure.line).strip()[:200]
    linecache.clearcache()
    return Verdict(message, None, as_handed_in(failure.file)[:200], failure.line, source)


def _for_its_author(message: str) -> str:
    return with_paths_as_handed_in(message[:_MAX_CHARACTERS])


def _as_uploaded(entry: Entry, unpacked: Path) -> UploadedBot:
    source = entry.source
    assert isinstance(source, BotSource)
    return UploadedBot(
        version=short_digest(ascii((entry.identity.version, source.class_name)).encode()),
        file=str(source.path.relative_to(unpacked)),
        class_name=source.class_name,
        files={str(file.relative_to(unpacked)): entry.files[file] for file in source.own_files},
        libraries=entry.libraries,
    )


if __name__ == "__main__":
    with suppress(EOFError):
        _serve(Channel.to_parent())
