"""Starts an engine's process, and speaks the controller's side of GTP to it."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import IO, Final, NamedTuple, NoReturn, cast

import arena

MAX_REPLY_BYTES: Final = 1_000_000
_QUIT_SECONDS: Final = 0.5


class GtpReply(NamedTuple):
    """An engine's reply. `ok` is true if it began with `=`, and false if it began with `?`."""

    ok: bool
    text: str


class GtpConnection:
    """A running engine, which shares this process's standard error."""

    def __init__(self, command: Sequence[str], folder: str | None = None) -> None:
        try:
            self._child = arena.Child(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, cwd=folder
            )
        except OSError as error:
            cause = error.strerror
            if isinstance(error, FileNotFoundError) and os.path.isfile(error.filename):
                cause = "the program on its #! line is missing, or that line ends in CRLF"
            raise arena.ArenaError(f"cannot start {command[0]}: {cause}") from None
        self._process = self._child.process
        self._input = cast("IO[bytes]", self._process.stdin)
        self._command = ""
        self._is_frozen = False
        self._bytes_left = MAX_REPLY_BYTES
        self.is_late: Callable[[], bool] = lambda: False
        """Is asked while a reply is awaited, and ends the wait by returning true."""

    def process_ids(self) -> Iterable[int]:
        """The ids of the engine's processes."""
        return self._child.tree.pids()

    def freeze(self) -> None:
        """Stops the engine's processes until the next command."""
        self._child.tree.freeze()
        self._is_frozen = True

    def ask(self, command: str) -> GtpReply:
        """Sends a command and reads its reply."""
        self._command, self._bytes_left = command, MAX_REPLY_BYTES
        self._thaw()
        with suppress(EOFError, TimeoutError):  # Reading then reports it.
            self._child.channel.send(f"{command}\n".encode(), self.is_late)
        while not re.match(r"[=?](\s|\w|$)", first := self._read_line()):
            if first:  # Pass banners and stray prints on to standard error.
                print(first, file=sys.stderr)
        lines = [first[1:], *iter(self._read_line, "")]
        return GtpReply(first[0] == "=", "\n".join(lines).strip())

    def require(self, command: str) -> str:
        """Sends a command and returns its reply's text. Raises ArenaError if the engine refuses."""
        reply = self.ask(command)
        if not reply.ok:
            raise arena.ArenaError(f"the engine refused '{command}': {reply.text!r:.200}")
        return reply.text

    def close(self) -> None:
        """Asks the engine to quit, then kills it and every process that it started."""
        if self._input.closed:
            return
        self._thaw()
        os.set_blocking(self._input.fileno(), False)
        with suppress(BrokenPipeError):
            self._input.write(b"quit\n")
        self._input.close()
        self._wait_for_exit()
        self._child.kill()

    def _thaw(self) -> None:
        if self._is_frozen:
            self._child.tree.thaw()
            self._is_frozen = False

    def _read_line(self) -> str:
        try:
            line = self._child.channel.read_line(self._bytes_left, self.is_late)
        except EOFError:
            self._raise_exited()
        except TimeoutError:
            raise arena.ArenaError(f"the engine did not answer '{self._command}' in time") from None
        except OverflowError:
            raise arena.ArenaError(
                f"the engine's reply to '{self._command}' is over {MAX_REPLY_BYTES:,} bytes"
            ) from None
        self._bytes_left -= len(line)
        return line.decode("utf-8-sig", errors="replace").strip()

    def _raise_exited(self) -> NoReturn:
        status = self._wait_for_exit()
        cause = "closed its output" if status is None else arena.describe_exit(status)
        raise arena.ArenaError(f"the engine {cause} during '{self._command}'")

    def _wait_for_exit(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_QUIT_SECONDS)
        return self._process.returncode
