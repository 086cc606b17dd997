"""Turns a bot's file into entries. The bot's code runs only in a process of its own."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from arena.clock import Timer
from arena.entrants.agents import RefusalError
from arena.entrants.digests import file_digest
from arena.entrants.entry import Entry, Identity
from arena.entrants.games import GameChoice
from arena.entrants.registry import registry
from arena.entrants.submissions.names import default_label
from arena.entrants.versions import bot_version
from arena.errors import ArenaError, UsageError
from arena.matches.record import NobodysFaultError
from arena.runtime.bots import line_protocol
from arena.runtime.bots.bot_process import BotError
from arena.runtime.bots.host import DescribeRequest
from arena.runtime.bots.launcher import Launcher
from arena.runtime.bots.messages import GARBLED
from arena.runtime.bots.ownership import given_paths, source_for
from arena.runtime.bots.programs import BuildError, built
from arena.runtime.bots.source import BotSource, is_program, main_file
from arena.runtime.processes import ATTEMPTS
from arena.runtime.sandbox.system_paths import library_folders


class LoadError(ArenaError):
    """A bot's file cannot be loaded or built."""


class BotInspector:
    """Turns files into entries for one game. Unless `trust` is set, the bots are confined."""

    def __init__(
        self, game: GameChoice, megabytes: int, startup_time: float, *, trust: bool
    ) -> None:
        self._game = game.build()
        self._game_files = game.files
        self._megabytes = megabytes
        self._startup_time = startup_time
        self._trust = trust
        self._launcher = Launcher(game, megabytes)

    def close(self) -> None:
        self._launcher.close()

    def entries(
        self,
        path: Path,
        class_name: str,
        options: Mapping[str, Any],
        folder: Path,
        *,
        owns_folder: bool = False,
        is_submission: bool = False,
    ) -> list[Entry]:
        """The agents in a file, labelled by their names. One that refuses the game is left out."""
        path = main_file(path)
        try:
            source = source_for(
                path,
                options,
                folder,
                owns_folder=owns_folder,
                is_submission=is_submission,
                trust=self._trust,
                game_files=self._game_files,
            )
        except OSError as error:
            raise LoadError(f"{error.filename or path}: {error.strerror}") from None
        if is_program(path):
            return [self._program_entry(source, class_name, options)]
        if source.confined:
            options = {key: _reachable(value, folder, source) for key, value in options.items()}
        name, spec = default_label(path), self._game.spec
        request = DescribeRequest(path, class_name, name, options, folder.resolve(), spec)
        found = self._describe(source, request)
        try:
            willing = [agent for agent in found["agents"] if "refusal" not in agent]
            if found["agents"] and not willing:
                raise RefusalError(str(found["agents"][0]["refusal"]))
            libraries = _libraries(found["modules"])
            return [self._python_entry(source, agent, options, libraries) for agent in willing]
        except UsageError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError):
            raise LoadError(f"{path}: {GARBLED}") from None

    def _python_entry(
        self, source: BotSource, agent: Any, given: Mapping[str, Any], libraries: tuple[str, ...]
    ) -> Entry:
        """An entry from what a bot's process said of it, all of which the bot could forge."""
        name, class_name = str(agent["name"]), agent["class"]
        options = _own_options(json.loads(agent["options"]), given, source)
        all_options = json.dumps(dict(json.loads(agent["all_options"])), ensure_ascii=False)
        if not class_name.isidentifier():
            raise ValueError(class_name)
        declared = [Path(file).resolve() for file in agent["files"]]
        named = [file for file in declared if self._may_use(source, file) and file.is_file()]
        identity = Identity(name, name, all_options, str(agent["version"]))
        entry = self._entry(replace(source, class_name=class_name), identity, named)
        return replace(entry, options=options, libraries=libraries)

    def _program_entry(
        self, source: BotSource, class_name: str, options: Mapping[str, Any]
    ) -> Entry:
        path = source.path
        name = default_label(path)
        if class_name or options:
            raise UsageError(f"{path} is a program, so it has no classes and takes no options")
        if self._refusal_of_programs:
            raise RefusalError(
                f"{name} cannot play {self._game.spec.name}: {self._refusal_of_programs}"
            )
        try:
            built(source, self._launcher, self._megabytes, self._startup_time)
        except BuildError as error:
            raise LoadError(str(error)) from None
        except NobodysFaultError as error:
            raise ArenaError(str(error)) from None
        return self._entry(source, Identity(name, name, "{}", ""), ())

    def _entry(self, source: BotSource, identity: Identity, named: Collection[Path]) -> Entry:
        """An entry whose version covers the bot's own files, and those `named` in its options."""
        files = sorted({*source.own_files, *named})
        # Only a trusted Python bot runs among its real files, and so may write to its data.
        in_place = not source.confined and not is_program(source.path)
        fixed = (
            file for file in files if not in_place or file in named or file.suffix.lower() == ".py"
        )
        return Entry(
            identity=replace(
                identity, version=bot_version(identity.version, files, self._game.spec)
            ),
            source=source,
            options={},
            target=str(source),
            files={file: file_digest(file) for file in files},
            fixed_files=tuple(fixed),
        )

    def _may_use(self, source: BotSource, file: Path) -> bool:
        """Whether a file that a bot declares is one that it can read."""
        allowed = (*source.own_files, *source.given_paths, *self._launcher.readable_paths)
        return not source.confined or any(map(file.is_relative_to, allowed))

    @cached_property
    def _refusal_of_programs(self) -> str:
        return line_protocol.refusal(self._game)

    def _describe(
        self, source: BotSource, request: DescribeRequest, attempts: int = ATTEMPTS
    ) -> Any:
        process, path = None, source.path
        try:
            with closing(process := self._launcher.launch(source)):
                task = replace(request, path=process.folder / path.name)
                return process.call(task, Timer(self._startup_time))
        except NobodysFaultError as error:
            if attempts > 1:
                return self._describe(source, request, attempts - 1)
            raise ArenaError(str(error)) from None
        except BotError as error:
            if process and process.was_killed and attempts > 1:
                return self._describe(source, request, attempts - 1)
            if error.is_usage:
                raise UsageError(str(error)) from None
            late = f"it did not load within {self._startup_time:g} s"
            cause = late if error.reason == "timeout" else str(error)
            raise LoadError(cause if str(path) in cause else f"{path}: {cause}") from None


def _reachable(value: Any, folder: Path, source: BotSource) -> Any:
    """An option's value, made absolute if it is a relative path that a confined bot would miss.

    Such a bot plays in a copy of its own files, and may take a path as plain text.
    """
    if not isinstance(value, str) or not ("/" in value or "." in value) or not value.strip("./"):
        return value
    path = os.path.abspath(folder / value)
    is_in_copy = source.files_by_name.get(os.path.normpath(value)) == Path(path)
    return path if os.path.exists(path) and not is_in_copy else value


def _own_options(
    reported: Mapping[str, Any], given: Mapping[str, Any], source: BotSource
) -> dict[str, Any]:
    """The typed options that a bot reports, provided that they name no path it was not given.

    They are stored, and on resuming they are given to the bot as if the organiser had typed them.
    """
    allowed = {*source.given_paths, *given_paths(given.values(), Path())}
    names_more = not allowed.issuperset(given_paths(reported.values(), Path()))
    if source.confined and (len(reported) > len(given) or names_more):
        raise ValueError(reported)
    return dict(reported)


def _libraries(imported: Iterable[str]) -> tuple[str, ...]:
    """Those of the modules that a bot says it imports which its fork server should import first.

    The fork server is not confined, so these are only installed packages, and plugins' modules.
    A plugin's compiled code finds its cache only if it is imported there.
    """
    plugins = {plugin.entry_point.module.partition(".")[0] for plugin in registry().plugins}
    wanted = (name for name in imported if all(map(str.isidentifier, name.split("."))))
    return tuple(
        name
        for name in sorted(wanted)
        if "__main__" not in name
        and (
            name.partition(".")[0] in plugins
            or ("." not in name and PathFinder.find_spec(name, library_folders()))
        )
    )
