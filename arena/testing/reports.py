"""The limits of a check, and the failures and reports that it produces."""

from __future__ import annotations

import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Final, NamedTuple

from arena import options
from arena.clock import MAX_SECONDS
from arena.game import Game
from arena.matches.settings import MEMORY, MOVE_TIME, ROUNDS, SEED, STARTUP_TIME, Settings
from arena.options import Option

MAX_DEFAULT_ROUNDS: Final = 200
_FILE_STARTUP_SECONDS: Final = 20.0


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The flags of `arena check`."""

    move_time: Annotated[float, MOVE_TIME] = 5.0
    startup_time: Annotated[float | None, STARTUP_TIME] = None
    seconds: Annotated[float, Option("Roughly how many seconds to play for.", 0, MAX_SECONDS)] = 2.0
    rounds: Annotated[int | None, ROUNDS] = None
    steps: Annotated[int, Option("The most steps that a round may take.", 1, 10**7)] = 100_000
    memory: Annotated[int, MEMORY] = Settings.memory
    seed: Annotated[int, SEED] = 0
    trust: Annotated[bool, Option("Run the files outside the sandbox.")] = False

    @classmethod
    def checked(cls, **given: Any) -> Limits:
        """Limits from what a user gave, where None stands for the default."""
        return options.with_stated(cls, "check", given)

    def rounds_of(self, game: Game) -> int:
        return self.rounds or min(game.default_rounds, MAX_DEFAULT_ROUNDS)

    def startup_seconds(self, *, is_file: bool) -> float:
        """The time allowed to load. It is longer for installed plugins, which may compile code."""
        return self.startup_time or (_FILE_STARTUP_SECONDS if is_file else Settings.startup_time)


class Place(NamedTuple):
    """A line of somebody's code. Line 0 is the file as a whole."""

    file: str = ""
    line: int = 0

    @classmethod
    def of(cls, function: Any) -> Place:
        """Where a function, a method or a class's constructor is defined."""
        if isinstance(function, type):
            function = inspect.getattr_static(function, "__init__")
        code = getattr(function, "__code__", None)
        return cls(code.co_filename, code.co_firstlineno) if code else cls()

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file


class Failure(NamedTuple):
    """One thing that a game or an agent did wrong."""

    check: str
    """The name of the check that failed, such as `illegal`, `timeout` or `seed`."""
    message: str
    file: str = ""
    line: int = 0

    @classmethod
    def described(cls, check: str, description: str, fallback: Place) -> Failure:
        """A failure from an error message. A file and line at its start override `fallback`."""
        if found := re.fullmatch(r"([/<].*?), line (\d+): (.*)", description, re.DOTALL):
            return cls(check, found[3], found[1], int(found[2]))
        return cls(check, description.removeprefix(f"{fallback.file}: "), *fallback)

    def __str__(self) -> str:
        return ": ".join(filter(None, (str(Place(self.file, self.line)), self.check, self.message)))


class FailedError(Exception):
    """A failure after which a check cannot go on."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


@dataclass(frozen=True)
class Report:
    """The result of checking a game, or of checking an agent on one game."""

    subject: str
    """The game or agent that was checked."""
    game: str = ""
    """The game that an agent was checked on. It is empty if the subject is a game."""
    failures: Sequence[Failure] = ()
    summary: str = ""
    """How much was played, or after a failure, advice on what to try."""

    @property
    def title(self) -> str:
        return f"{self.subject} on {self.game}" if self.game else self.subject
