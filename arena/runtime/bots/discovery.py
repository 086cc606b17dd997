"""Finds the bots in files and folders, importing each only in a process of its own."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import closing
from functools import cached_property
from pathlib import Path
from time import monotonic
from typing import Any

from arena.entrants.agents import RefusalError
from arena.entrants.digests import file_digest
from arena.entrants.entry import Entry, Identity
from arena.entrants.files import files_of, files_under
from arena.entrants.sources import InFile
from arena.entrants.versions import bot_version
from arena.errors import ArenaError, UsageError
from arena.game import GameSpec
from arena.matches.record import NobodysFaultError
from arena.runtime.bots.bot_process import BotError, BotProcess, ForkServer
from arena.runtime.bots.host import DescribeRequest
from arena.runtime.processes import ATTEMPTS


class LoadError(ArenaError):
    """A bot's file cannot be loaded."""


class BotInspector:
    """Turns files into entries for one game."""

    def __init__(self, game: GameSpec, megabytes: int, startup_time: float) -> None:
        self._game = game
        self._megabytes = megabytes
        self._startup_time = startup_time

    @cached_property
    def _fork_server(self) -> ForkServer:
        return ForkServer()

    def close(self) -> None:
        if fork_server := vars(self).pop("_fork_server", None):
            fork_server.close()

    def entries(
        self,
        path: Path,
        class_name: str,
        options: Mapping[str, Any],
        folder: Path,
        *,
        owns_folder: bool = False,
    ) -> list[Entry]:
        """The agents in a file, labelled by their names. One that refuses the game is left out."""
        found = self._describe(
            DescribeRequest(path, class_name, options, folder.resolve(), self._game)
        )
        willing = [agent for agent in found["agents"] if "refusal" not in agent]
        if found["agents"] and not willing:
            raise RefusalError(found["agents"][0]["refusal"])
        own = files_of(path)
        owns_folder |= path.name.lower() == "agent.py"
        if owns_folder and not Path.cwd().is_relative_to(path.parent):
            own += files_under([path.parent])  # The folder is the bot's own.
        entries = []
        for agent in willing:
            named = [*map(Path, agent["files"])]
            files = sorted({*own, *named})
            version = bot_version(agent["version"], files, self._game)
            source = InFile(path, agent["class"])
            entries.append(
                Entry(
                    identity=Identity(agent["name"], agent["name"], agent["all_options"], version),
                    source=source,
                    options=json.loads(agent["options"]),
                    target=str(source),
                    files={file: file_digest(file) for file in files},
                    fixed_files=(*named, *(file for file in own if file.suffix.lower() == ".py")),
                    libraries=tuple(found["libraries"]),
                )
            )
        return entries

    def _describe(self, task: DescribeRequest, attempts: int = ATTEMPTS) -> Any:
        process = None
        try:
            with closing(process := BotProcess(self._fork_server, self._megabytes)):
                return json.loads(process.start(task, monotonic() + self._startup_time)[1])
        except NobodysFaultError as error:
            self.close()
            if attempts > 1:
                return self._describe(task, attempts - 1)
            raise ArenaError(str(error)) from None
        except BotError as error:
            if process and process.was_killed and attempts > 1:
                return self._describe(task, attempts - 1)
            if error.is_usage:
                raise UsageError(str(error)) from None
            late = f"it did not load within {self._startup_time:g} s"
            cause = late if error.reason == "timeout" else str(error)
            raise LoadError(cause if str(task.path) in cause else f"{task.path}: {cause}") from None
