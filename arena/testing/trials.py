"""A quick check of one bot after another, in processes that are kept warm between them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Final

from arena.display.words import counted
from arena.entrants.entry import Entry, not_playing
from arena.entrants.games import GameChoice
from arena.errors import ArenaError
from arena.matches.settings import Settings
from arena.runtime import sandbox
from arena.runtime.workers.supervisor import Supervisor
from arena.testing.agent_checks import MAX_MATCHES, OPPONENT, AgentChecks
from arena.testing.reports import MAX_DEFAULT_ROUNDS, FailedError, Failure, Limits, Place
from arena.testing.traced_agent import TraceFiles

_SECONDS: Final = 0.5
_STARTUP_SECONDS: Final = 30.0
"""Replaces a tournament's default, which is long enough for installed agents to compile."""
_BOT: Final = 1


class Trials(AgentChecks):
    """Plays bots against a random opponent, always confined, under a tournament's limits.

    Unlike `arena check`, it lets a bot's moves depend on the clock, as a tournament does.
    """

    def __init__(self, game: GameChoice, settings: Settings, scratch: Path) -> None:
        if reason := sandbox.why_unavailable():
            raise ArenaError(f"bots cannot be confined here, since {reason}")
        is_default = settings.startup_time == Settings.startup_time
        limits = Limits(
            move_time=settings.move_time,
            startup_time=_STARTUP_SECONDS if is_default else settings.startup_time,
            seconds=_SECONDS,
            rounds=min(settings.rounds, MAX_DEFAULT_ROUNDS),
            memory=settings.memory,
        )
        super().__init__(game, limits, scratch)
        self._files, opponents_files = TraceFiles(scratch / "bot"), TraceFiles(scratch / "opponent")
        for files in (self._files, opponents_files):
            files.folder.mkdir()
        # Only a traced agent cuts a long match short, and a bot in another language is not one.
        self._opponent = self._traced(self._random_opponent(), opponents_files)
        self._supervisor = Supervisor(self._setup({OPPONENT: self._opponent}))

    def close(self) -> None:
        self._supervisor.close()
        super().close()

    def try_bot(self, file: Path) -> tuple[Entry, str]:
        """The entry of a bot that owns its folder, and how much it played. Raises `FailedError`."""
        unloaded = replace(not_playing(file.stem, "broken", target=str(file)), owns_folder=True)
        entry, place = self._loader.reload(unloaded), Place(str(file))
        if entry.dropped:
            raise FailedError(Failure.described("load", entry.detail, place))
        traced = self._traced(entry, self._files)
        self._supervisor.update(self._setup({OPPONENT: self._opponent, _BOT: traced}))
        self._files.move_times.write_text("")
        jobs = self._jobs(_BOT, MAX_MATCHES)
        played = [self._play(self._supervisor, self._files, job, place) for job in jobs]
        return entry, f"{counted(len(played), 'test match')} without a fault"
