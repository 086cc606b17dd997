"""The `gtp` and `gnugo` agents, which differ in the program that they start and its arguments."""

import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Final

import arena
from arena_plugins.gtp.player import EnginePlayer

_NOT_GO: Final = "it plays only Go"


class Gtp(EnginePlayer):
    """Plays Go by running any engine that speaks version 2 of the Go Text Protocol."""

    name = "gtp"
    version = "1"

    def __init__(
        self,
        seat: arena.Seat,
        command: Annotated[
            arena.Command,
            arena.Option("Command line that starts the engine; {seed} becomes the seat's seed"),
        ],
        version: Annotated[
            str,
            arena.Option(
                "Version to record for the engine; by default, a hash of the command's files"
            ),
        ] = "",
        clock: Annotated[
            bool | None,
            arena.Option(
                "Whether to tell the engine its time limit; by default, all but GNU Go are told"
            ),
        ] = None,
        folder: Annotated[
            arena.WorkingFolder | None,
            arena.Option("The folder in which the engine runs; by default, the current one"),
        ] = None,
    ) -> None:
        program, *arguments = shlex.split(command.replace("{seed}", _seed(seat)))
        super().__init__(seat, [_find(program) or program, *arguments], clock=clock, folder=folder)

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if game.facts.get("rules") != "go":
            return _NOT_GO
        if not (words := shlex.split(options["command"])):
            return "its command is empty"
        if _find(program := words[0]):
            return None
        if os.path.dirname(program):
            return f"'{program}' is not an executable file: check the path, or run chmod +x on it"
        return (
            f"'{program}' is not an executable on PATH; "
            "to run a program in this folder, write ./NAME"
        )

    @classmethod
    def files(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> Sequence[Path]:
        if options["version"]:
            return []
        program, *arguments = shlex.split(options["command"])
        values = [word.partition("=")[2] for word in arguments]
        names = [_find(program) or program, *arguments, *values]
        folder = Path(options.get("folder") or "")
        if "-m" in arguments[:-1]:  # As in `python -m engine`.
            module = arguments[arguments.index("-m") + 1].replace(".", "/")
            package = folder / module.partition("/")[0]
            names += [f"{module}.py", *map(str, package.rglob("*.py"))]
        return [(folder / name).resolve() for name in names if os.path.isfile(folder / name)]


class GnuGo(EnginePlayer):
    """Plays Go by running GNU Go, which is set to the game's rules and seeded from its seat."""

    name = "gnugo"
    version = "1"

    def __init__(
        self,
        seat: arena.Seat,
        level: Annotated[
            int, arena.Option("GNU Go's playing level; higher is stronger and slower", 0, 100)
        ] = 10,
    ) -> None:
        command = [_find("gnugo") or "gnugo", "--mode", "gtp", "--level", str(level)]
        command += ["--chinese-rules", "--positional-superko", "--capture-all-dead"]
        command += ["--seed", _seed(seat)]
        if seat.game.facts["suicide"]:
            command.append("--allow-suicide")
        super().__init__(seat, command)

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if game.facts.get("rules") != "go":
            return _NOT_GO
        if _find("gnugo") is None:
            return "GNU Go is not installed: run `sudo apt install gnugo` or `brew install gnu-go`"
        return None

    @classmethod
    def files(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> Sequence[Path]:
        return [Path(program)] if (program := _find("gnugo")) else []


def _find(program: str) -> str | None:
    """Finds a program on PATH or in /usr/games, where Debian installs Go engines."""
    found = shutil.which(program) or shutil.which(program, path="/usr/games")
    return found and os.path.abspath(found)


def _seed(seat: arena.Seat) -> str:
    """The seat's seed as a positive C int. It is never 0, which makes GNU Go seed from the time."""
    return str(seat.seed % (2**31 - 1) + 1)
