"""Starts bots' processes, each with its scratch folder and its rules."""

from __future__ import annotations

import os
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Final

import psutil

import arena
from arena.entrants.games import GameChoice
from arena.entrants.sources import InFile, Installed
from arena.errors import ArenaError
from arena.matches.record import NobodysFaultError
from arena.runtime import sandbox
from arena.runtime.bots.bot_process import BotProcess
from arena.runtime.bots.idle_bots import IdleBots
from arena.runtime.bots.messages import FORK, ORDER, ServerSetup
from arena.runtime.bots.source import BotSource
from arena.runtime.channel import pickled
from arena.runtime.processes import (
    AGENT_VARIABLES,
    Child,
    describe_exit,
    python_command,
    python_environment,
)
from arena.runtime.sandbox import system_paths
from arena.runtime.sandbox.scratch import ScratchFolder

if TYPE_CHECKING:
    from arena.runtime.sandbox.filesystem import FileRules

_MAX_IDLE_FORK_SERVERS: Final = 6


class ForkServer:
    """The parent's end of a fork server. The server and its bots end when it closes, or we die."""

    def __init__(
        self, game: GameChoice | None, confined: bool, libraries: Sequence[str], sends_states: bool
    ) -> None:
        self._control, theirs = socket.socketpair()
        with theirs, tempfile.TemporaryFile() as table:
            self.idle_bots = IdleBots(table.fileno())
            passed = (theirs.fileno(), table.fileno())
            self._child = Child(
                python_command("arena.runtime.bots.fork_server", *passed, flags=["-B"]),
                pass_fds=passed,
                env=_confined_environment() if confined else _trusted_environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
        self.folder = self._child.folder
        self.links = self.folder / "modules"
        self.bots = 0
        """How many of its bots have not been ended yet."""
        try:
            self.folder.mkdir(0o700, parents=True)
            if confined:
                self._link_modules(game)
            setup = ServerSetup(
                confined,
                libraries,
                game.source.path if game and isinstance(game.source, InFile) else None,
                game if sends_states else None,
                sys.path if sends_states or not confined else (),
                str(self.links),
            )
            self._ask(pickled(setup))
            self.resident: int = psutil.Process(self._child.process.pid).memory_info().rss
            """The bytes that every Python bot starts with, which count against no limit."""
        except BaseException:
            self.close()
            raise

    @property
    def is_alive(self) -> bool:
        return self._child.process.poll() is None

    def fork(self, descriptors: Sequence[int]) -> int:
        """Starts a process that is given the arguments of `host.serve`, and returns its id."""
        pid = self._ask(ORDER.pack(FORK), descriptors)
        self.bots += 1
        return pid

    def end(self, pid: int) -> int:
        """Kills a bot's first process, and returns its status."""
        self.bots -= 1
        return self._ask(ORDER.pack(pid))

    def close(self) -> None:
        self._child.kill()
        self._control.close()

    def _link_modules(self, game: GameChoice | None) -> None:
        self.links.mkdir()
        support = Path(sandbox.__file__).with_name("python_support.py")
        modules = [*game_modules(game), *system_paths.development_packages().values()]
        for name, target in ({m.name: m for m in modules} | {"sitecustomize.py": support}).items():
            (self.links / name).symlink_to(target)

    def _ask(self, message: bytes, descriptors: Sequence[int] = ()) -> int:
        with suppress(ConnectionError):
            if descriptors:
                socket.send_fds(self._control, [message], descriptors)
            else:
                self._control.sendall(message)
            if answer := self._control.recv(ORDER.size, socket.MSG_WAITALL):
                return int(ORDER.unpack(answer)[0])
        status = self._child.process.wait()
        raise NobodysFaultError(f"the process that starts bots {describe_exit(status)}")


class Launcher:
    """Starts bots for one game, keeping a fork server for each set of libraries that they use."""

    def __init__(self, game: GameChoice | None, megabytes: int) -> None:
        self._game = game
        self._megabytes = megabytes
        self._fork_servers: dict[tuple[bool, tuple[str, ...], bool], ForkServer] = {}
        self._rules_by_private: dict[frozenset[Path], FileRules] = {}
        self._rules_by_bot: dict[Path, FileRules] = {}

    def launch(
        self,
        source: BotSource,
        libraries: tuple[str, ...] = (),
        *,
        files: Mapping[str, Path] | None = None,
        megabytes: int = 0,
        sends_states: bool = False,
    ) -> BotProcess:
        """A process for a bot, which waits to be told what to run.

        It runs in a scratch folder if it is confined, or if `files` says what to put in one.
        `megabytes` raises its memory limit. With `sends_states`, the game's code is loaded for it.
        """
        if source.confined and (reason := sandbox.why_unavailable()):
            raise ArenaError(f"{source.path.name} cannot be confined, since {reason}")
        try:
            server = self._fork_server((source.confined, libraries, sends_states))
            with ExitStack() as undo, ExitStack() as temporary:
                scratch = ruleset = None
                if source.confined or files is not None:
                    scratch = ScratchFolder(server.folder, files or source.files_by_name)
                    undo.callback(scratch.remove)
                if source.confined and scratch:
                    ruleset = self._rules(source).ruleset(
                        readable=[server.links, *scratch.linked, *source.given_paths],
                        writable=[scratch.path, *source.writable],
                    )
                    temporary.callback(os.close, ruleset)
                limit = max(megabytes, self._megabytes)
                process = BotProcess(server, source, scratch, ruleset, limit)
                undo.pop_all()
        except OSError as error:
            raise NobodysFaultError(f"cannot start {source.path.name}: {error}") from None
        return process

    def close(self) -> None:
        """Ends every fork server and bot. The launcher can still be used afterwards."""
        while self._fork_servers:
            self._fork_servers.popitem()[1].close()
        while self._rules_by_private:
            self._rules_by_private.popitem()[1].close()
        self._rules_by_bot.clear()

    def _fork_server(self, key: tuple[bool, tuple[str, ...], bool]) -> ForkServer:
        servers = self._fork_servers
        server = servers.pop(key, None)  # It is put back last, as the most recently used.
        if server is not None and not server.is_alive:
            server.close()
            server = None
        if server is None:
            idle = [each for each in servers if not servers[each].bots]
            if len(idle) >= _MAX_IDLE_FORK_SERVERS:
                servers.pop(idle[0]).close()
            server = ForkServer(self._game, *key)
        servers[key] = server
        return server

    def _rules(self, source: BotSource) -> FileRules:
        from arena.runtime.sandbox.filesystem import FileRules

        if source.path not in self._rules_by_bot:
            folder = source.path.parent.resolve()
            contest = (Path.cwd(), Path.home(), folder.parent if source.owns_folder else folder)
            # Nearly always empty, since a contest seldom lies inside a folder of libraries.
            private = frozenset(p for p in contest if not self.readable_paths.isdisjoint(p.parents))
            if private not in self._rules_by_private:
                paths = system_paths.without(self.readable_paths, private)
                game_files = self._game.files if self._game else ()
                paths += [file for file in game_files if file.suffix == ".py"]
                paths += [module for module in game_modules(self._game) if module.is_file()]
                self._rules_by_private[private] = FileRules(paths)
            self._rules_by_bot[source.path] = self._rules_by_private[private]
        return self._rules_by_bot[source.path]

    @cached_property
    def readable_paths(self) -> set[Path]:
        """The files and folders that every confined bot may read."""
        return system_paths.readable_paths()


def game_modules(game: GameChoice | None) -> list[Path]:
    """The modules that a game from a user's own file is made of."""
    if game and isinstance(game.source, InFile):
        folder = game.source.path.parent
        beside = (file for file in game.files if file.parent == folder)
        return [file for file in beside if file.suffix == ".py"]
    if game and isinstance(game.source, Installed) and "." not in game.source.module:
        return [Path(sys.modules[game.source.load().__module__].__file__ or "")]
    return []


def _trusted_environment() -> dict[str, str]:
    return {name: value for name, value in python_environment().items() if name != "ARENA_DB"}


def _confined_environment() -> dict[str, str]:
    """What it takes to find the interpreter's libraries, and nothing else of the organiser's."""
    needed = {*system_paths.library_folders(), str(Path(arena.__file__).parent.parent)}
    python_path = map(os.path.abspath, os.environ.get("PYTHONPATH", os.devnull).split(os.pathsep))
    optional = {
        "PYTHONPATH": os.pathsep.join(path for path in python_path if path in needed),
        "PYTHONUSERBASE": site.getuserbase() if site.ENABLE_USER_SITE else "",
        "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH"),
    }
    return {
        **AGENT_VARIABLES,
        **{name: value for name, value in optional.items() if value},
        "PATH": system_paths.program_search_path(),
        "XDG_CACHE_HOME": str(system_paths.cache_home()),
        "LANG": "C.UTF-8",
        "USER": "bot",
    }
