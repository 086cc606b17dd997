"""Runs a plugin's code in a child process, so that a hang or an exit is reported with its line."""

from __future__ import annotations

import inspect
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
        self._trace = scratch / "subprocess-stack"
        self._fork_server = ForkServer([__name__])

    def close(self) -> None:
        self._fork_server.close()

    def run(
        self,
        job: Callable[[Watchdog], Any],
        folder: Path,
        seconds: float,
        timeout_message: str,
        fallback: Place,
    ) -> Any:
        """Runs a job in `folder`, and returns its result, which must be JSON data.

        A failure is raised as a `FailedError`, at the `fallback` place if no line is known.
        """
        self._trace.write_text("")
        task = partial(_run_with_watchdog, job, sys.path, folder.resolve(), self._trace)
        with closing(BotProcess(self._fork_server, self._limits.memory)) as process:
            try:
                return json.loads(process.start(task, monotonic() + seconds)[1])
            except BotError as error:
                if error.is_usage:
                    raise UsageError(str(error)) from None
                place = last_place(self._trace, fallback)
                if error.reason == "timeout" or process.close() == -signal.SIGALRM:
                    raise FailedError(Failure("timeout", timeout_message, *place)) from None
                raise FailedError(Failure.described("crash", str(error), place)) from None

    def classes(self, path: Path, wanted: str) -> tuple[list[str], list[str]]:
        """The names of the games and of the agents that a file defines."""
        seconds = self._limits.startup_seconds(is_file=True)
        timeout_message = (
            f"it did not load within {seconds:g} s (--startup-time), and was at this line"
        )
        job = partial(_classes, path, wanted, seconds)
        games, agents = self.run(job, path.parent, seconds + 1, timeout_message, Place(str(path)))
        return games, agents


def _run_with_watchdog(
    job: Callable[[Watchdog], Any], paths: list[str], folder: Path, trace: Path
) -> Any:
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
    if not any(picked) and inspect.isfunction(getattr(load_file(path), wanted, None)):
        return [[], [wanted]]
    if not any(picked):
        hint = did_you_mean(wanted, [key for found in kinds for key in found])
        raise UsageError(f"{path} has no agent or game '{wanted}'. {hint}")
    return picked
