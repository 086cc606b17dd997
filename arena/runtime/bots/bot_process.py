"""The referee's end of a fork server and of the bots that it forks."""

from __future__ import annotations

import os
import select
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic
from typing import Any, Final

import psutil

from arena.entrants.games import GameChoice
from arena.matches.record import NobodysFaultError, Reason
from arena.runtime.bots import messages
from arena.runtime.processes import (
    KEPT_OUTPUT,
    KILLED_FROM_OUTSIDE,
    describe_exit,
    kill_group,
    python_command,
    python_environment,
)

_CHECK_EVERY: Final = 0.05


class BotError(Exception):
    """A bot's process did not give the answer that it owed."""

    def __init__(self, reason: Reason, detail: str, *, is_usage: bool = False) -> None:
        super().__init__(detail)
        self.reason = reason
        self.is_usage = is_usage


class ForkServer:
    """Forks bots. It ends them and itself when its socket closes, as it does if we die."""

    def __init__(self, libraries: Sequence[str] = (), game: GameChoice | None = None) -> None:
        self._control, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                python_command("arena.runtime.bots.fork_server", theirs.fileno(), flags=["-B"]),
                pass_fds=[theirs.fileno()],
                env={k: v for k, v in python_environment().items() if k != "ARENA_DB"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._ask(messages.request((sys.path if game else [], libraries, game)))
        self.resident: int = psutil.Process(self._process.pid).memory_info().rss
        """The bytes that every bot starts with, which count against no limit."""

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def fork(self, channel: int, output: int) -> int:
        """Starts a bot on a socket and a pipe, and returns its process id."""
        return self._ask(messages.REQUEST.pack(messages.FORK), channel, output)

    def end(self, pid: int) -> int:
        """Kills a bot, and returns its status."""
        return self._ask(messages.REQUEST.pack(pid))

    def close(self) -> None:
        self._control.close()
        self._process.wait()

    def _ask(self, message: bytes, *descriptors: int) -> int:
        with suppress(ConnectionError):
            sent = socket.send_fds(self._control, [message], descriptors) if descriptors else 0
            if sent < len(message):
                self._control.sendall(message[sent:])
            if answer := self._control.recv(messages.REPLY.size, socket.MSG_WAITALL):
                return int(messages.REPLY.unpack(answer)[1])
        raise NobodysFaultError(f"the bots' fork server {describe_exit(self._process.wait())}")


class BotProcess:
    """One bot: its socket, its output, and its limits of time and memory."""

    def __init__(self, fork_server: ForkServer, megabytes: int) -> None:
        self._fork_server = fork_server
        self._megabytes = megabytes
        self._socket, theirs = socket.socketpair()
        self._output, their_output = os.pipe()
        try:
            self._pid = fork_server.fork(theirs.fileno(), their_output)
        finally:
            theirs.close()
            os.close(their_output)
        self._socket.setblocking(False)
        os.set_blocking(self._output, False)
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)
        self._poll.register(self._output, select.POLLIN)
        self._next_check = monotonic() + _CHECK_EVERY
        self._printed = b""
        self._status: int | None = None
        self.was_killed = False
        """Whether the bot died in a way that may not have been its own doing."""

    @property
    def is_open(self) -> bool:
        return self._status is None

    @property
    def output(self) -> str:
        """The last that the bot printed."""
        return self._printed.decode(errors="replace")

    def start(self, task: Any, deadline: float) -> tuple[int, str]:
        """Gives the bot its task."""
        return self.ask((self._megabytes, task), deadline)

    def ask(self, message: Any, deadline: float) -> tuple[int, str]:
        """Sends a message and waits for the answer. After a fault the bot is ended."""
        try:
            self._send(messages.request(message), deadline)
            kind, number, text = self._receive(deadline)
            if kind != messages.DONE:
                reason: Reason = "illegal" if kind == messages.ILLEGAL else "crash"
                raise BotError(reason, text, is_usage=number == 1)
        except (ConnectionError, EOFError):
            status = self.close()
            self.was_killed = status in KILLED_FROM_OUTSIDE
            raise BotError("crash", f"its process {describe_exit(status)}") from None
        except BotError:
            self.close()
            raise
        return number, text

    def close(self) -> int:
        """Kills the bot, keeps its last output and returns its status."""
        if self._status is None:
            try:
                self._status = self._fork_server.end(self._pid)
                self._read_output()
            except NobodysFaultError:
                kill_group(self._pid)
                raise
            finally:
                self._status = self._status or 0
                self._socket.close()
                os.close(self._output)
        return self._status

    def _send(self, data: bytes | memoryview, deadline: float) -> None:
        while True:
            with suppress(BlockingIOError):
                if (sent := self._socket.send(data)) == len(data):
                    return
                data = memoryview(data)[sent:]
            self._poll.modify(self._socket, select.POLLOUT)
            self._wait(deadline)
            self._poll.modify(self._socket, select.POLLIN)

    def _receive(self, deadline: float) -> tuple[bytes, int, str]:
        data = b""
        while True:
            self._wait(deadline)
            if not (chunk := self._socket.recv(65536)):
                raise EOFError
            data += chunk
            if len(data) >= messages.REPLY.size:
                kind, number, length = messages.REPLY.unpack_from(data)
                if length > messages.MAX_REPLY or kind not in (
                    messages.DONE,
                    messages.ILLEGAL,
                    messages.FAILED,
                ):
                    raise BotError("crash", "it wrote to the referee's socket")
                if len(data) >= messages.REPLY.size + length:
                    return kind, number, data[messages.REPLY.size :].decode(errors="replace")

    def _wait(self, deadline: float) -> None:
        """Returns when the socket is ready, reading the bot's output meanwhile."""
        while True:
            ready = False
            for descriptor, _ in self._poll.poll(_CHECK_EVERY * 1000):
                if descriptor != self._output:
                    ready = True
                elif not self._read_output():
                    self._poll.unregister(self._output)
            if (now := monotonic()) > self._next_check:
                self._next_check = now + _CHECK_EVERY
                self._check_process(ready)
            if now > deadline:
                raise BotError("timeout", "")
            if ready:
                return

    def _read_output(self) -> bool:
        """Keeps the end of what was printed; false once nothing more can come."""
        try:
            chunk = os.read(self._output, 1 << 20)
        except BlockingIOError:
            return True
        self._printed = (self._printed + chunk)[-KEPT_OUTPUT:]
        return bool(chunk)

    def _check_process(self, has_answered: bool) -> None:
        """Notices a death that the socket hides, and memory where the system sets no limit."""
        with suppress(psutil.Error):
            process = psutil.Process(self._pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                if not has_answered and not select.select([self._socket], [], [], 0)[0]:
                    raise EOFError
            elif process.memory_info().rss > self._fork_server.resident + self._megabytes * 2**20:
                raise BotError("crash", f"it used more than the limit of {self._megabytes} MB")
