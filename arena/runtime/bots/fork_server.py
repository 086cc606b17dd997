"""A process that has loaded the libraries, and forks a clean bot for each match.

A fork takes about a millisecond where a new interpreter takes a hundred, and since the fork server
never imports a bot, nothing carries over from one match to the next.
"""

from __future__ import annotations

import gc
import os
import pickle
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module

import numpy as np

from arena.entrants.games import GameChoice
from arena.runtime.bots import host, messages
from arena.runtime.processes import kill_group


def serve(control: socket.socket) -> None:
    """Obeys orders until the referee goes, and then ends every bot."""
    paths, libraries, game = messages.read_request(control.makefile("rb"))
    sys.path += [path for path in paths if path not in sys.path]
    for library in libraries:
        with suppress(Exception):  # The bot's own import will name the cause.
            import_module(library)
    if game:
        _warm_up(game)
    gc.freeze()  # Otherwise each bot's first collection copies every page.
    bots: set[int] = set()
    try:
        control.sendall(messages.reply(messages.DONE))
        while (message := socket.recv_fds(control, messages.REQUEST.size, 2))[0]:
            (order,), descriptors = messages.REQUEST.unpack(message[0]), message[1]
            if order == messages.FORK:
                bots.add(answer := _fork(control, *descriptors))
            else:
                bots.remove(order)
                answer = _end(order)
            control.sendall(messages.reply(messages.DONE, answer))
    finally:
        for pid in bots:
            _end(pid)


def _warm_up(choice: GameChoice) -> None:
    """Loads a searchable game's code now, so that no bot pays for it on its clock."""
    rng = np.random.default_rng(0)
    game = choice.build()
    state = game.new_state(rng).copy()
    actions = {seat: state.legal_actions(seat)[0] for seat in state.to_move}
    state.step([actions.get(seat) for seat in range(game.spec.players)], rng)
    state.observe(0)
    game.warm_up()


def _fork(control: socket.socket, channel: int, output: int) -> int:
    pid = os.fork()
    if pid == 0:
        try:
            control.close()
            os.setpgid(0, 0)
            os.dup2(output, 1)
            os.dup2(output, 2)
            host.serve(socket.socket(fileno=channel))
        finally:
            os._exit(0)
    os.close(channel)
    os.close(output)
    return pid


def _end(pid: int) -> int:
    """Kills a bot and whatever it started, and returns its status."""
    os.kill(pid, signal.SIGKILL)
    kill_group(pid)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


if __name__ == "__main__":
    with suppress(ConnectionError, TypeError, pickle.UnpicklingError):  # The referee has gone.
        serve(socket.socket(fileno=int(sys.argv[1])))
