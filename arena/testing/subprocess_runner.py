"""Runs a plugin's code where a hang or an exit can be survived, and its line found."""

from __future__ import annotations

import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

from arena.agent import Agent
from arena.entrants.registry import name_of
from arena.entrants.sources import classes_in, load_file
from arena.errors import UsageError, did_you_mean
from arena.game import Game
from arena.runtime.bots.bot_process import BotError, BotProcess, ForkServer
from arena.testing.reports import FailedError, Failure, Limits, Place
from arena.testing.watchdog import Watchdog, last_place


class SubprocessRunner:
    """Gives each job a process of its own, as a bot gets."""

    def __init__(self, limits: Limits, scratch: Path) -> None:
        self._limits = limits
        self._trace = scratch / "apart"
        self._fork_server = ForkServer([__name__])

    def close(self) -> None:
        self._fork_server.close()

    def run(
        self,
        job: Callable[[Watchdog], Any],
        folder: Path,
        seconds: float,
        late: str,
        fallback: Place,
    ) -> Any:
        """The plain data that a job returns. `late` explains an overrun, of it or of one call."""
        self._trace.write_text("")
        task = partial(_watched, job, sys.path, folder.resolve(), self._trace)
        with closing(BotProcess(self._fork_server, self._limits.memory)) as link:
            try:
                return json.loads(link.start(task, monotonic() + seconds)[1])
            except BotError as error:
                if error.is_usage:
                    raise UsageError(str(error)) from None
                place = last_place(self._trace, fallback)
                if error.reason == "timeout" or link.close() == -signal.SIGALRM:
                    raise FailedError(Failure("timeout", late, *place)) from None
                raise FailedError(Failure.described("crash", str(error), place)) from None

    def classes(self, path: Path, wanted: str) -> tuple[list[str], list[str]]:
        """The names of the games and of the agents that a file defines."""
        seconds = self._limits.to_load(is_file=True)
        late = f"it did not load within {seconds:g} s (--startup-time), and was here"
        job = partial(_classes, path, wanted, seconds)
        games, agents = self.run(job, path.parent, seconds + 1, late, Place(str(path)))
        return games, agents


def _watched(job: Callable[[Watchdog], Any], paths: list[str], folder: Path, trace: Path) -> Any:
    sys.path += [path for path in paths if path not in sys.path]
    os.chdir(folder)
    return job(Watchdog(trace, fatal=True))


def _classes(path: Path, wanted: str, seconds: float, watchdog: Watchdog) -> list[list[str]]:
    watchdog.call(seconds, load_file, path)
    bases: list[type] = [Game, Agent]
    kinds: list[dict[str, type]] = [classes_in(path, base) for base in bases]
    if not wanted:
        return [list(found) for found in kinds]
    picked = [[key for key in found if wanted in (key, name_of(found[key]))] for found in kinds]
    if not any(picked):
        hint = did_you_mean(wanted, [key for found in kinds for key in found])
        raise UsageError(f"{path} has no agent or game '{wanted}'. {hint}")
    return picked
