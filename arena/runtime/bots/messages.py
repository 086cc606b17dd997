"""Messages for a bot's process. Pickles go out, but only plain data comes back."""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Final, NamedTuple

from arena.entrants.games import GameChoice

REPLY: Final = struct.Struct("<cqI")
"""A reply's kind, a number, and the length of the text that follows."""
MAX_REPLY: Final = 1 << 20
GARBLED: Final = "it wrote to the pipe that arena reads"
"""What a bot is blamed for if its reply is not one that `host` could have sent."""

DONE: Final = b"D"
ILLEGAL: Final = b"I"
FAILED: Final = b"F"
"""The number is `BAD_USAGE`, `NO_SPACE` or 0."""
HEARD: Final = b"H"
"""A slow call of `observe` has returned, so the bot's next call has a time limit of its own."""
SIGNAL: Final = b"S"
"""Asks for a signal to be sent to one of the bot's processes. The number is 256 * pid + signal."""

HAS_OBSERVE: Final = 1
HAS_CLOSE: Final = 2
"""The flags in the answer to a `StartRequest`, which say what methods the agent overrides."""

BAD_USAGE: Final = 1
NO_SPACE: Final = 2

ORDER: Final = struct.Struct("<q")
"""An order for a fork server (`FORK`, or the id of a process to end), or its answer."""
FORK: Final = 0


class ServerSetup(NamedTuple):
    """The first message for a fork server. All its bots can read it, so it holds no secret."""

    confined: bool
    libraries: Sequence[str]
    """The modules to import once, for all its bots."""
    game_file: Path | None
    searchable_game: GameChoice | None
    """The game, only if its states are sent to bots. Another's options may be secret."""
    python_path: Sequence[str]
    """Where the game's modules are found."""
    links: str
    """A folder of links to modules that a confined bot may import from folders it cannot list."""


class Launch(NamedTuple):
    """The first message for a bot's process, which says where and what it is to run."""

    folder: str
    megabytes: int
    command: Sequence[str] = ()
    """A program to run in place of Python."""
    is_build: bool = False
    task: Callable[[], Any] | Any = None
    """A function whose result is sent back as JSON, or else a `StartRequest`."""
    environment: Mapping[str, str] = {}


def reply(kind: bytes, number: int = 0, text: str = "") -> bytes:
    """A bot process's answer."""
    data = text.encode(errors="surrogatepass")[:MAX_REPLY]
    return REPLY.pack(kind, number, len(data)) + data
