"""Watches one worker process, and says whose fault it was when it hangs or dies."""

from __future__ import annotations

import errno
import fcntl
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from multiprocessing import Pipe
from time import monotonic
from typing import IO, Final

import cloudpickle

from arena.errors import ArenaError
from arena.matches import shared_state
from arena.matches.match import timeout_detail
from arena.matches.record import Forfeit
from arena.runtime.processes import (
    KILLED_FROM_OUTSIDE,
    Child,
    describe_exit,
    python_command,
    python_environment,
)
from arena.runtime.workers.messages import (
    BatchResult,
    EarlyResult,
    InterruptedMatch,
    Job,
    WorkerSetup,
)
from arena.runtime.workers.worker import take_output, with_output

MAX_SECONDS_PER_STEP: Final = 600.0
"""Seconds that a game may take over one step, compilation included."""

_GRACE_SECONDS: Final = 0.3
"""How long past a deadline a worker may run. If its agent returns by then, the worker is kept."""
_POLL_SECONDS: Final = 0.05
_MAX_OUTPUT_BYTES: Final = 1 << 24


class Supervisor:
    """Plays batches on a worker, replacing the worker whenever it is lost."""

    def __init__(self, setup: WorkerSetup) -> None:
        self._setup = setup
        self._worker: _Worker | None = None
        self._stopping = threading.Event()

    def play(self, batch: Sequence[Job]) -> BatchResult:
        """Returns once the worker has answered or is gone."""
        worker = self._worker = self._worker or self._new_worker()
        worker.shared.counters[shared_state.BATCHES] += 1
        early = None
        with suppress(EOFError, OSError):
            worker.connection.send(batch)
            while self._has_answered(worker):
                if isinstance(answer := worker.connection.recv(), BatchResult):
                    return answer
                early = answer
        try:
            return self._diagnose_exit(worker, batch, early)
        finally:
            self.close()

    def interrupt(self) -> None:
        """Makes `play` give up soon. It may be called from any thread."""
        self._stopping.set()

    def close(self) -> None:
        if self._worker:
            self._worker.resources.close()
            self._worker = None

    def _new_worker(self) -> _Worker:
        try:
            return _Worker(self._setup)
        except OSError as error:
            hint = ""
            if error.errno == errno.EFBIG:
                hint = f" (`ulimit -f` must allow {shared_state.SIZE:,} bytes)"
            raise ArenaError(f"cannot start a worker: {error.strerror}{hint}") from None

    def _has_answered(self, worker: _Worker) -> bool:
        """Waits for a message; false if none will come."""
        while not worker.connection.poll(_POLL_SECONDS):
            worker.check()
            if worker.is_hung or worker.has_died() or self._stopping.is_set():
                return False
        return True

    def _diagnose_exit(
        self, worker: _Worker, batch: Sequence[Job], early: EarlyResult | None
    ) -> BatchResult:
        hung = worker.is_hung
        if not hung and not self._stopping.is_set():
            with suppress(subprocess.TimeoutExpired):  # Its pipe closes just before it ends.
                worker.child.process.wait(1)
        status = worker.child.kill()
        if self._stopping.is_set():
            return BatchResult(unplayed=list(batch))
        place = min(worker.shared.counters[shared_state.PLACE], len(batch) - 1)
        job, others = batch[place], [*batch[:place], *batch[place + 1 :]]
        output, on_move = take_output(worker.output), worker.shared.on_move()
        death = f"its worker {describe_exit(status)}"

        if early and early.place == place:
            if on_move:
                why = timeout_detail(self._setup.settings.startup_time) if hung else death
                output += f"seat {on_move[0]} failed to close: {why}"
            return BatchResult([(job, with_output(early.record, output))], unplayed=others)
        forfeit = None
        if on_move and on_move[1] < monotonic() and hung:
            settings = self._setup.settings
            in_play = worker.shared.counters[shared_state.IN_PLAY]
            allowed = settings.move_time if in_play else settings.startup_time
            forfeit = Forfeit(on_move[0], "timeout", timeout_detail(allowed))
        elif on_move and not hung and (status not in KILLED_FROM_OUTSIDE or job.is_last_attempt):
            forfeit = Forfeit(on_move[0], "crash", death)

        if forfeit:
            interrupted = InterruptedMatch(forfeit, worker.shared.played().tolist(), output)
            return BatchResult(unplayed=[job._replace(interrupted=interrupted), *others])
        if worker.game_is_stuck:
            cause = f"the game took more than {MAX_SECONDS_PER_STEP:g} s over one step"
        elif job.is_last_attempt:
            cause = " ".join([f"{death} outside any agent's turn.", *output.splitlines()[-1:]])
        else:
            return BatchResult(unplayed=[job.again(), *others])
        return BatchResult(faults=[(job, cause)], unplayed=others)


class _Worker:
    """A worker's process, with its connection, shared state and output."""

    def __init__(self, setup: WorkerSetup) -> None:
        with ExitStack() as resources:
            self.output = resources.enter_context(_file_in_memory()).fileno()
            fcntl.fcntl(self.output, fcntl.F_SETFL, os.O_APPEND)
            self.connection, theirs = Pipe()
            resources.enter_context(self.connection)
            with theirs, _file_in_memory() as memory:
                memory.truncate(shared_state.SIZE)
                self.shared = shared_state.SharedMatchState(memory.fileno())
                descriptors = (theirs.fileno(), memory.fileno())
                self.child = Child(
                    python_command("arena.runtime.workers.worker", *descriptors),
                    pass_fds=descriptors,
                    env=python_environment(),
                    stdin=subprocess.DEVNULL,
                    stdout=self.output,
                    stderr=self.output,
                )
            resources.enter_context(self.child)
            with suppress(ConnectionError):  # The first batch will find it gone.
                self.connection.send((sys.path, cloudpickle.dumps(setup)))
            self.resources = resources.pop_all()
        self.is_hung = self.game_is_stuck = False
        self._progress: tuple[int, ...] = ()
        self._progress_at = monotonic()

    def has_died(self) -> bool:
        return self.child.process.poll() is not None and not self.connection.poll()

    def check(self) -> None:
        """Notices a hang, and keeps the output short."""
        if os.fstat(self.output).st_size > _MAX_OUTPUT_BYTES:
            os.write(self.output, take_output(self.output).encode())
        now, on_move = monotonic(), self.shared.on_move()
        progress = tuple(self.shared.counters)
        if on_move or progress != self._progress:
            self._progress, self._progress_at = progress, now
        self.game_is_stuck = now - self._progress_at > MAX_SECONDS_PER_STEP
        self.is_hung = self.game_is_stuck or (
            on_move is not None and now > on_move[1] + _GRACE_SECONDS
        )


def _file_in_memory() -> IO[bytes]:
    """A temporary file off the disk. On a full disk, printing would raise and mmap would crash."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("arena"), "r+b")
    return tempfile.TemporaryFile()
