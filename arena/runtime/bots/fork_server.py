"""A process that has loaded the libraries, and forks a clean process for each bot in each match.

A fork takes about a millisecond where a new interpreter takes a hundred. The fork server never
imports a bot or learns its name or seed, so nothing carries over from one match to the next.
"""

from __future__ import annotations

import gc
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import Final

import numpy as np

from arena.entrants.games import GameChoice
from arena.entrants.user_modules import share_game_module
from arena.runtime.bots import host
from arena.runtime.bots.idle_bots import SECONDS_BETWEEN_CHECKS, IdleBots
from arena.runtime.bots.messages import FORK, ORDER, ServerSetup
from arena.runtime.channel import read_object
from arena.runtime.process_tree import MARKER

_SECONDS_FOR_GUARD: Final = 5
"""If the parent dies, `Child`'s guard finds the bots as this process's descendants, so it waits."""


def serve(control: socket.socket, idle_bots: IdleBots) -> None:
    """Obeys orders until the parent closes the socket, and watches idle bots in between."""
    _prepare(read_object(control.makefile("rb")))
    gc.freeze()  # Otherwise each bot's first collection copies every page.
    control.sendall(ORDER.pack(0))
    orders = select.poll()
    orders.register(control, select.POLLIN)
    bots = most_bots = 0
    while True:
        while bots and not orders.poll(SECONDS_BETWEEN_CHECKS * 1000):
            idle_bots.freeze_overdue(most_bots)
        message, descriptors, *_ = socket.recv_fds(control, ORDER.size, 4)
        if not message:
            return
        (order,) = ORDER.unpack(message)
        answer = _fork(control, idle_bots, descriptors) if order == FORK else _end(order)
        control.sendall(ORDER.pack(answer))
        bots += 1 if order == FORK else -1
        most_bots = max(most_bots, bots)


def _prepare(setup: ServerSetup) -> None:
    if setup.confined:
        os.environ["HOME"] = os.environ["TMPDIR"] = os.environ[MARKER]
        os.chdir(os.environ[MARKER])
    own_path = sys.path.copy()
    sys.path += [path for path in setup.python_path if path not in sys.path]
    if setup.game_file:
        share_game_module(setup.game_file)
    for library in setup.libraries:
        with suppress(Exception, SystemExit):  # The bot's own import will name the cause.
            import_module(library)
    if setup.searchable_game:
        _warm_up(setup.searchable_game)
    if setup.confined:
        from arena.runtime.sandbox import python_support, syscalls

        for path in set(sys.path) - set(own_path):
            sys.path_importer_cache.pop(path, None)  # It lists the folder, which may hold rivals.
        sys.path[:] = [*own_path, setup.links]
        os.environ["PYTHONPATH"] = os.pathsep.join(
            filter(None, (os.environ.get("PYTHONPATH"), setup.links))
        )
        del os.environ["XDG_CACHE_HOME"]
        python_support.install()
        syscalls.restrict_fork_server()


def _warm_up(choice: GameChoice) -> None:
    """Loads a searchable game's code now, so that no bot pays for it on its clock."""
    rng = np.random.default_rng(0)
    game = choice.build()
    state = game.new_state(rng).copy()
    actions = {seat: state.legal_actions(seat)[0] for seat in state.to_move}
    state.step([actions.get(seat) for seat in range(game.spec.players)], rng)
    state.observe(0)
    game.warm_up()
    if game.spec.kernels:  # Imported here, they find their cache, which a bot cannot write to.
        import_module(game.spec.kernels)


def _fork(control: socket.socket, idle_bots: IdleBots, descriptors: list[int]) -> int:
    pid = os.fork()
    if pid == 0:
        try:
            control.close()
            idle_bots.close()
            host.serve(*descriptors)
        finally:
            os._exit(0)
    os.setpgid(pid, pid)  # The child does nothing until the parent has our answer.
    for descriptor in descriptors:
        os.close(descriptor)
    return pid


def _end(pid: int) -> int:
    """Kills a bot's first process, if it is still running, and returns its status."""
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


if __name__ == "__main__":
    _control, _table = map(int, sys.argv[1:])
    _idle_bots = IdleBots(_table)
    os.close(_table)
    with suppress(ConnectionError, EOFError):
        serve(socket.socket(fileno=_control), _idle_bots)
    time.sleep(_SECONDS_FOR_GUARD)
