"""Stores each upload, and then has it checked. One that a kill left unchecked is taken up again."""

from __future__ import annotations

import logging
import math
import re
import time
from concurrent.futures import Future, wait
from http import HTTPStatus
from pathlib import Path
from typing import Final

from arena.display.words import counted
from arena.entrants.digests import file_digest
from arena.entrants.entrant import MAX_ENTRANTS
from arena.entrants.scaffold import starter_agent
from arena.errors import describe
from arena.runtime import sandbox
from arena.runtime.crew import Crew
from arena.scratch import scratch_folder
from arena.server.checker import Checker, CheckRequest
from arena.server.contest import Contest
from arena.server.refusals import RefusedError
from arena.server.server_options import ServerOptions, format_time
from arena.server.snapshots import Snapshots
from arena.store.participants import Participant
from arena.store.uploads import StoredUpload, UploadedBot, Uploads, Verdict

_CHECKERS: Final = 4
"""A second one starts only while the first is busy, as it may long be with a bot that hangs."""
_HOUR: Final = 3600
_SECONDS_AFTER_AN_ERROR: Final = 5

log = logging.getLogger("arena")


class UploadQueue:
    """Its methods may be called from any thread."""

    def __init__(self, contest: Contest, snapshots: Snapshots, options: ServerOptions) -> None:
        self._contest, self._snapshots, self._options = contest, snapshots, options
        settings = contest.tournament.settings
        self._crew = Crew(Checker(contest.game, settings) for _ in range(_CHECKERS))
        self._warming_up: list[Future[None]] = []
        self._is_closed = False

    def start(self) -> None:
        """Warms a checker up, and takes up the unchecked uploads."""
        if reason := sandbox.why_unavailable():
            log.warning("Uploads are refused, since %s", reason)
            return
        with self._contest.reading() as connection:
            uploads = Uploads(connection).all()
        # The database holds every upload, so unpacked files that are lost or damaged are restored.
        for upload in {each.label: each for each in uploads if each.bot}.values():
            if upload.bot and not _is_whole(upload.bot, self._contest.unpacked):
                self._examine(upload)
        self._warming_up = [self._crew.threads.submit(self._warm_up)]
        for upload in uploads:
            if upload.verdict is None:
                self._crew.threads.submit(self._check, upload)

    def close(self) -> None:
        self._is_closed = True
        self._crew.close()

    def refusal(self, person: Participant) -> RefusedError | None:
        """Why somebody may not upload now, or None if they may."""
        now, deadline = time.time(), self._contest.state.deadline
        if reason := sandbox.why_unavailable():
            reason = f"this server takes no uploads, since it cannot confine them: {reason}"
            return RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, reason)
        if deadline is not None and now > deadline:
            reason = f"the deadline passed at {format_time(deadline)}"
            return RefusedError(HTTPStatus.FORBIDDEN, reason)
        with self._contest.reading() as connection:
            earlier = Uploads(connection).of(person.id)
        if not earlier and len(self._snapshots.latest.playing) >= MAX_ENTRANTS:
            reason = f"the ladder is full, with {MAX_ENTRANTS:,} bots"
            return RefusedError(HTTPStatus.FORBIDDEN, reason)
        limit = self._options.uploads_per_hour
        if len(earlier) >= limit and (left := earlier[limit - 1].received + _HOUR - now) > 0:
            reason = (
                f"the limit is {counted(limit, 'upload')} an hour: "
                f"try again in {counted(math.ceil(left / 60), 'minute')}"
            )
            return RefusedError(HTTPStatus.TOO_MANY_REQUESTS, reason)
        if earlier and earlier[0].verdict is None:
            reason = "your last upload is still being checked: wait for its result"
            return RefusedError(HTTPStatus.TOO_MANY_REQUESTS, reason)
        return None

    def add(self, person: Participant, name: str, contents: bytes) -> Future[StoredUpload]:
        """Stores an upload or refuses it. The future has it once it has been checked."""
        with self._contest.writing() as connection:
            if refusal := self.refusal(person):
                raise refusal
            upload = Uploads(connection).add(person.id, time.time(), _plain_name(name), contents)
        checked = Future[StoredUpload]()
        checked.set_running_or_notify_cancel()  # A sender who stops waiting cancels nothing.
        self._crew.threads.submit(lambda: checked.set_result(self._check(upload)))
        return checked

    def _check(self, upload: StoredUpload) -> StoredUpload:
        wait(self._warming_up)  # A second checker would only compile the same code beside it.
        while not self._is_closed:
            try:
                if verdict := self._examine(upload):
                    self._contest.record_verdict(upload, verdict)
                    if verdict.bot:
                        self._snapshots.refresh()
                    return upload._replace(verdict=verdict)
            except Exception as error:  # A full disk, say, which is not the upload's fault.
                log.warning("An upload could not be checked yet: %s", describe(error))
                time.sleep(_SECONDS_AFTER_AN_ERROR)
        return upload

    def _examine(self, upload: StoredUpload) -> Verdict | None:
        with self._contest.reading() as connection:
            contents = Uploads(connection).contents(upload.id)
        return self._ask(upload.label, upload.file_name, contents, self._contest.unpacked)

    def _warm_up(self) -> None:
        starter = starter_agent("mybot", self._contest.game.spec_string, "python")
        with scratch_folder() as folder:
            self._ask("starter", "mybot.py", starter.encode(), folder)

    def _ask(self, label: str, name: str, contents: bytes, unpacked: Path) -> Verdict | None:
        request = CheckRequest(label, name, contents, unpacked, self._options.max_upload_bytes)
        with self._crew.borrowed() as checker:
            return checker.check(request)


def _is_whole(bot: UploadedBot, unpacked: Path) -> bool:
    files = ((unpacked / name, digest) for name, digest in bot.files.items())
    return all(file.is_file() and file_digest(file) == digest for file, digest in files)


def _plain_name(name: str) -> str:
    """A file's name, without its folder or anything that a path or a spec treats specially."""
    last_part = re.split(r"[/\\]", name)[-1]
    return re.sub(r"[^\w .()-]", "_", last_part)[-60:].lstrip(". ") or "upload"
