"""Runs a plugin's code in a child process, so that a hang or an exit is reported with its line."""

from __future__ import annotations

import inspect
import signal
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from arena.agent import Agent
from arena.clock import Timer
from arena.entrants.games import GameChoice
from arena.entrants.registry import name_of
from arena.entrants.sources import classes_in
from arena.entrants.user_modules import load_file
from arena.errors import ArenaError, UsageError, did_you_mean
from arena.game import Game
from arena.matches.record import NobodysFaultError
from arena.runtime.bots.bot_process import BotError
from arena.runtime.bots.launcher import Launcher
from arena.runtime.bots.messages import GARBLED
from arena.runtime.bots.source import BotSource, is_program
from arena.testing.reports import FailedError, Failure, Limits, Place
from arena.testing.watchdog import Watchdog, last_place


class SubprocessRunner:
    """Gives each job a process of its own, as a bot gets."""

    def __init__(self, limits: Limits, scratch: Path, game: GameChoice | None) -> None:
        self._limits = limits
        self.game_files = game.files if game else ()
        self._trace = scratch / "subprocess-stack"
        self._launcher = Launcher(game, limits.memory)

    def close(self) -> None:
        self._launcher.close()

    def run(
        self,
        job: Callable[[Path, Watchdog], Any],
        source: BotSource | None,
        seconds: float,
        timeout_message: str,
    ) -> Any:
        """Runs a job, and returns its result, which must be JSON data. Raises a `FailedError`.

        With a `source`, the job runs as that bot would, and is given the path of its file there.
        Without one it runs unconfined, in the current folder.
        """
        self._trace.write_text("")
        fallback = Place(str(source.path) if source else "")
        source = source or BotSource(Path.cwd() / "plugin", "", confined=False)
        source = replace(source, writable=(self._trace,))
        try:
            with closing(self._launcher.launch(source, (__name__,))) as process:
                task = partial(_watched, job, process.folder / source.path.name, self._trace)
                return process.call(task, Timer(seconds))
        except NobodysFaultError as error:
            raise ArenaError(str(error)) from None
        except BotError as error:
            if error.is_usage:
                raise UsageError(str(error)) from None
            place = last_place(self._trace, fallback)
            if error.reason == "timeout" or process.end() == -signal.SIGALRM:
                raise FailedError(Failure("timeout", timeout_message, *place)) from None
            raise FailedError(Failure.described("crash", str(error), place)) from None

    def classes(self, source: BotSource, wanted: str) -> tuple[list[str], list[str]]:
        """The names of the games and of the agents that a file defines. A program has one: ""."""
        if is_program(source.path):
            return [], [wanted]
        seconds = self._limits.startup_seconds(is_file=True)
        timeout_message = (
            f"it did not load within {seconds:g} s (--startup-time), and was at this line"
        )
        match self.run(partial(_classes, wanted, seconds), source, seconds + 1, timeout_message):
            case [[*games], [*agents]] if all(str(name).isidentifier() for name in games + agents):
                return list(map(str, games)), list(map(str, agents))
        raise FailedError(Failure("load", GARBLED, str(source.path)))


def _watched(job: Callable[[Path, Watchdog], Any], path: Path, trace: Path) -> Any:
    return job(path, Watchdog(trace, fatal=True))


def _classes(wanted: str, seconds: float, path: Path, watchdog: Watchdog) -> list[list[str]]:
    watchdog.call(seconds, load_file, path)
    bases: list[type] = [Game, Agent]
    kinds: list[dict[str, type]] = [classes_in(path, base) for base in bases]
    if not wanted:
        return [list(found) for found in kinds]
    picked = [[key for key in found if wanted in (key, name_of(found[key]))] for found in kinds]
    if not any(picked) and inspect.isfunction(getattr(load_file(path), wanted, None)):
        return [[], [wanted]]
    if not any(picked):
        hint = did_you_mean(wanted, [key for found in kinds for key in found])
        raise UsageError(f"{path} has no agent or game '{wanted}'. {hint}")
    return picked
