"""Makes gradient steps in a child process while the parent plays. This module is also the child.

A thread would not do, because the Atari emulator holds Python's global lock while it runs.
"""

import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch import Tensor

import arena
from arena_plugins.dqn.updater import UpdateBatch, Updater, UpdateResult


class UpdaterProcess:
    """Runs a copy of an `Updater`, one batch behind the caller.

    The copy is made at the first update. From then on, the original's network follows the copy's.
    """

    def __init__(self, updater: Updater, threads: int) -> None:
        self._updater = updater
        self._started = False
        self._reply: tuple[UpdateResult, list[Any]] | None = None
        self._pipe, theirs = Pipe()
        with theirs:
            self._child = arena.Child(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), str(threads)],
                pass_fds=[theirs.fileno()],
                stdout=sys.__stderr__,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )

    def update(self, batch: UpdateBatch, learning_rate: float) -> UpdateResult | None:
        """Starts a gradient step, and returns the result of the step before, if there was one."""
        with self._explaining_exit():
            if not self._started:
                _send(self._pipe, self._updater)
                _send(self._pipe, (batch, learning_rate))
                self._started = True
                return None
            result, arrays = self._reply or self._pipe.recv()
            self._reply = None
            _send(self._pipe, (batch, learning_rate))
        for weight, array in zip(self._updater.network.parameters(), arrays, strict=True):
            weight.detach().copy_(torch.from_numpy(array))
        return result

    def optimizer_state(self) -> dict[str, Tensor]:
        """Returns the running statistics of the child's optimiser."""
        if not self._started:
            return self._updater.optimizer_state()
        with self._explaining_exit():
            # The step under way is kept for `update`, so that a checkpoint does not change a run.
            self._reply = self._reply or self._pipe.recv()
            _send(self._pipe, None)
            state: dict[str, Tensor] = self._pipe.recv()
        return state

    def close(self) -> None:
        """Ends the child process."""
        self._child.kill()
        self._pipe.close()

    @contextmanager
    def _explaining_exit(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, ConnectionError):
            how = arena.describe_exit(self._child.process.wait())
            raise arena.ArenaError(f"the process that updates the network {how}") from None


def _send(pipe: Connection, message: object) -> None:
    # `Connection.send` would move tensors into shared memory, where this copies them.
    pipe.send_bytes(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))


def _serve(pipe: Connection) -> None:
    updater: Updater = pipe.recv()
    arrays = [weight.detach().numpy() for weight in updater.network.parameters()]
    while True:
        request = pipe.recv()
        _send(pipe, (updater.update(*request), arrays) if request else updater.optimizer_state())


if __name__ == "__main__":
    torch.set_num_threads(int(sys.argv[2]))
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])))
