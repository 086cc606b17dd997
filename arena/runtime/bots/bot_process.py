"""The parent's end of one bot's process: its channel, its output and its limits."""

from __future__ import annotations

import json
import os
import signal
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Final, NoReturn, Protocol

import psutil

from arena.clock import Timer
from arena.matches.record import ForfeitError, NobodysFaultError, Reason
from arena.runtime.bots import messages
from arena.runtime.bots.idle_bots import IdleBots
from arena.runtime.bots.messages import DONE, REPLY, Launch
from arena.runtime.bots.source import BotSource
from arena.runtime.channel import Channel, IsLate, pickled
from arena.runtime.process_tree import MARKER, ProcessTree
from arena.runtime.processes import KILLED_FROM_OUTSIDE, describe_exit
from arena.runtime.sandbox.scratch import QUOTA_BYTES, QUOTA_FILES, ScratchFolder

MAX_PROCESSES: Final = 64
MAX_THREADS: Final = 512
_MAX_LINE: Final = 1 << 16
_FATAL_SIGNALS: Final = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)


class BotError(Exception):
    """A bot's process did not give the answer that it owed."""

    def __init__(self, reason: Reason, detail: str, *, is_usage: bool = False) -> None:
        super().__init__(detail)
        self.reason = reason
        self.is_usage = is_usage


class _LimitError(BotError):
    """A bot has used too much memory or disk, or too many processes."""

    def __init__(self, detail: str) -> None:
        super().__init__("crash", detail)


class Forker(Protocol):
    """What a bot's process needs of the fork server that makes it."""

    folder: Path
    resident: int
    idle_bots: IdleBots

    def fork(self, descriptors: Sequence[int]) -> int: ...

    def end(self, pid: int) -> int: ...


class BotProcess:
    """One bot's processes, for one match or one task.

    Each method that talks to the bot raises `BotError` after a fault, and then the bot has ended.
    """

    def __init__(
        self,
        server: Forker,
        source: BotSource,
        scratch: ScratchFolder | None,
        ruleset: int | None,
        megabytes: int,
    ) -> None:
        self.source = source
        self.scratch = scratch
        self.megabytes = megabytes
        self._server = server
        self.folder = scratch.path if scratch else source.path.parent
        """The folder that it runs in."""
        # A trusted bot's processes can leave their group, so they are marked as a `Child`'s are.
        marker = None if source.confined else server.folder / f"bot-{os.urandom(6).hex()}"
        older = psutil.pids() if marker else ()
        self._environment = {MARKER: str(marker)} if marker else {}
        with ExitStack() as ours, ExitStack() as theirs:
            their_input, self._input = _pipe(theirs, ours)
            self._answers, their_answers = _pipe(ours, theirs)
            self._output, their_output = _pipe(ours, theirs)
            descriptors = [their_input, their_answers, their_output]
            self.pid = server.fork(descriptors if ruleset is None else [*descriptors, ruleset])
            """The id of its first process."""
            self._pipes = ours.pop_all()
        self.tree = ProcessTree(self.pid, marker, older)
        """All its processes, to list or to freeze."""
        self.idle_since, self.slot = server.idle_bots.since, server.idle_bots.add(self.pid)
        """The fork server's `IdleBots.since`, and the bot's place in it."""
        self._channel = Channel(self._answers, self._input, self._check, self._output)
        self._free_bytes = server.resident
        self._status: int | None = None
        self._signalled_itself = False
        self.pids: Sequence[int] = (self.pid,)
        """The ids of its processes, as of the last check of its limits."""
        self.has_children = False
        """Whether it has been seen to run more than one process."""
        self.was_killed = False
        """Whether it died in a way that may not have been its own doing."""

    @property
    def is_open(self) -> bool:
        return self._status is None

    @property
    def output(self) -> str:
        """The last that the bot printed."""
        return self.as_original(self._channel.printed.decode(errors="replace"))

    def as_original(self, text: str) -> str:
        """Text with each path in the scratch folder replaced by the one it was copied from."""
        return text.replace(str(self.folder), str(self.source.path.parent))

    def python_launch(self, task: Any) -> bytes:
        """The first message for a Python bot: a `StartRequest`, or a function to call."""
        return pickled(self._launch()._replace(task=task))

    def program_launch(self, command: Sequence[str], *, is_build: bool = False) -> bytes:
        """The first message for a process that is to become another program."""
        self._free_bytes = 0
        return pickled(self._launch()._replace(command=command, is_build=is_build))

    def call(self, task: Callable[[], Any], timer: Timer) -> Any:
        """Calls a function in the bot's process. The result is JSON that the bot could forge."""
        text = self.ask(self.python_launch(task), timer)[1]
        original = json.dumps(str(self.source.path.parent))[1:-1]
        try:
            return json.loads(text.replace(json.dumps(str(self.folder))[1:-1], original))
        except (ValueError, RecursionError):
            raise BotError("crash", messages.GARBLED) from None

    def ask(self, message: bytes, timer: Timer, steps: int = 0) -> tuple[int, str]:
        """Sends a Python bot a message, and returns the number and the text of its reply.

        The bot may have its timer restarted once for each of the `steps` that it is told of.
        """
        channel, is_late = self._channel, timer.is_late
        try:
            if len(answer := channel.ask(message, is_late)) == REPLY.size:
                kind, number, length = REPLY.unpack(answer)
                if kind == DONE and not length:
                    return number, ""
            channel.put_back(answer)
            while True:
                kind, number, length = REPLY.unpack(channel.read(REPLY.size, is_late))
                if kind == messages.HEARD and steps:
                    steps -= 1
                    timer.next_call()
                elif kind == messages.SIGNAL:
                    self._signal(*divmod(number, 256))
                else:
                    return number, self._rest_of_reply(kind, number, length, is_late)
        except ForfeitError:
            self.end()
            raise
        except (BotError, EOFError, TimeoutError) as error:
            self._fail(error)

    def ask_line(self, lines: bytes, is_late: IsLate) -> bytes:
        """Sends a program some lines, and returns the line that it answers with."""
        try:
            answer = self._channel.ask(lines, is_late)
            if answer and answer.find(b"\n") == len(answer) - 1:
                return answer
            self._channel.put_back(answer)
            return bytes(self._channel.read_line(_MAX_LINE, is_late))
        except (BotError, EOFError, TimeoutError, OverflowError) as error:
            self._fail(error)

    def finish(self, lines: bytes, is_late: IsLate) -> None:
        """Sends a program its last lines and the end of its input, and waits for it to stop."""
        with suppress(BotError, EOFError, TimeoutError, OverflowError):
            self._channel.send(lines, is_late)
            os.dup2(self._answers, self._input, inheritable=False)  # Closes only this end.
            while not is_late():
                self._channel.read_line(_MAX_LINE, is_late)

    def end(self) -> int:
        """Kills all its processes, keeps its last output, and returns the first one's status."""
        if self._status is None:
            self._status = 0
            with self._pipes:
                self._server.idle_bots.remove(self.slot)
                self.tree.kill()
                self._status = self._server.end(self.pid)
                self._channel.read_output()
        return self._status

    def close(self) -> None:
        """Ends the bot, and deletes its scratch folder."""
        try:
            self.end()
        finally:
            if self.scratch:
                self.scratch.remove()

    def check_quota(self, pids: Sequence[int] = ()) -> None:
        """Raises if a confined bot has written too much."""
        if self.source.confined and self.scratch and self.scratch.is_over_quota(pids):
            quota = f"{QUOTA_BYTES >> 20} MB in {QUOTA_FILES:,} files"
            raise _LimitError(f"it wrote more than its quota of {quota}")

    def _launch(self) -> Launch:
        return Launch(str(self.folder), self.megabytes, environment=self._environment)

    def _rest_of_reply(self, kind: bytes, number: int, length: int, is_late: IsLate) -> str:
        if length > messages.MAX_REPLY or kind not in (DONE, messages.ILLEGAL, messages.FAILED):
            raise BotError("crash", messages.GARBLED)
        text = self._channel.read(length, is_late).decode(errors="replace")
        if kind == DONE:
            return text
        if kind == messages.ILLEGAL:
            raise BotError("illegal", text)
        text = self.as_original(text)
        if number == messages.NO_SPACE and not self.source.confined:
            self.end()
            raise NobodysFaultError(text)
        raise BotError("crash", text, is_usage=number == messages.BAD_USAGE)

    def _signal(self, pid: int, number: int) -> None:
        if number in _FATAL_SIGNALS and pid in self.tree.pids():
            self._signalled_itself |= pid == self.pid
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def _fail(self, error: Exception) -> NoReturn:
        """Ends the bot, and raises the error that says what it did wrong, if it was to blame."""
        status = self.end()
        if isinstance(error, TimeoutError):
            raise BotError("timeout", "") from None
        if isinstance(error, OverflowError):
            raise BotError("crash", f"it wrote a line of over {_MAX_LINE:,} bytes") from None
        if isinstance(error, _LimitError):
            raise error
        self.check_quota()
        if self.scratch and self.scratch.disk_is_full():
            raise NobodysFaultError("the disk that holds the bots' scratch folders is full")
        if isinstance(error, BotError):
            raise error
        if self.source.confined:  # It can send itself any signal but SIGKILL.
            self.was_killed = status == -signal.SIGKILL and not self._signalled_itself
        else:
            self.was_killed = status in KILLED_FROM_OUTSIDE
        if status == -signal.SIGSYS:
            raise BotError("crash", "it sent SIGKILL, which a confined bot may not") from None
        raise BotError("crash", f"its process {describe_exit(status)}") from None

    def _check(self) -> bool:
        """Raises if the bot's processes have passed a limit. Returns whether the first has died."""
        self.pids = pids = self.tree.pids()
        running, threads, resident = [], 0, 0
        for pid in pids:
            with suppress(psutil.Error), (process := psutil.Process(pid)).oneshot():
                # A process whose first thread has exited looks like a zombie while others run.
                if (count := process.num_threads()) > 1 or process.status() != psutil.STATUS_ZOMBIE:
                    running.append(process)
                    threads, resident = threads + count, resident + _resident_bytes(process)
            if self.source.confined and (len(running) > MAX_PROCESSES or threads > MAX_THREADS):
                limits = f"{MAX_PROCESSES} processes or {MAX_THREADS} threads"
                raise _LimitError(f"it ran more than the limit of {limits}")
        self.has_children |= len(running) > 1
        limit = self._free_bytes + self.megabytes * 2**20
        if resident > limit and (len(running) == 1 or sum(map(_share_of_memory, running)) > limit):
            raise _LimitError(f"it used more than the limit of {self.megabytes} MB")
        self.check_quota(pids)
        return all(process.pid != self.pid for process in running)


def _pipe(reader_closes_with: ExitStack, writer_closes_with: ExitStack) -> tuple[int, int]:
    reader, writer = os.pipe()
    reader_closes_with.callback(os.close, reader)
    writer_closes_with.callback(os.close, writer)
    return reader, writer


def _resident_bytes(process: psutil.Process) -> int:
    if resident := process.memory_info().rss:
        return resident
    # Linux reports nothing once the first thread has exited, but any other thread has the figure.
    return psutil.Process(process.threads()[-1].id).memory_info().rss


def _share_of_memory(process: psutil.Process) -> int:
    """Its resident bytes, with the pages that it shares divided among those that share them."""
    with suppress(psutil.Error):
        with suppress(psutil.AccessDenied):
            memory = process.memory_full_info()
            if share := getattr(memory, "pss", memory.uss):
                return share
        return _resident_bytes(process)
    return 0
