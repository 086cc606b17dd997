"""Tiny games and misbehaving agents."""

import ctypes
import os
import signal
import sqlite3
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

import arena

ONE_SECOND = 1 / arena.Game.default_move_time
"""The time odds of an agent that is to run out of time, while its rivals have plenty."""
RING_THE_ALARM = "__import__('signal').setitimer(0, 0.01) and __import__('time').sleep(1000)"
"""Code that hangs, and brings a check's alarm forward so that its limits can be generous."""


class CountState(arena.State):
    def __init__(self, pile):
        self.pile, self.to_move = pile, (0,)

    def legal_actions(self, seat):
        return [take for take in (1, 2) if take <= self.pile]

    def observe(self, seat):
        return self.pile

    def step(self, actions, rng):
        [seat] = self.to_move
        self.pile -= actions[seat]
        self.to_move = (1 - seat,) if self.pile else ()
        return (0, 0) if self.pile else (1, -1) if seat == 0 else (-1, 1)

    def why_illegal(self, seat, action):
        return "take one or two"


class Nim(arena.Game):
    """Take one or two; whoever takes the last wins."""

    name = "nim"

    def __init__(self, pile: int = 10, opened: bool = False):
        self.pile, self.opened = pile, opened
        self.spec = arena.GameSpec(
            players=2, actions=3, score_range=(-1, 1), ranking="outcome", searchable=True
        )

    def new_state(self, rng):
        return CountState(self.pile)

    def opening(self, rng):
        return rng.integers(1, 3, 2).tolist() if self.opened else ()


class HeldNim(Nim):
    """While the folder `hold` is beside the database, no more than 55 matches start."""

    name = "held-nim"

    def new_state(self, rng):
        hold = Path(os.environ.get("ARENA_DB", __file__)).with_name("hold")
        with suppress(FileNotFoundError):
            tempfile.mkdtemp(dir=hold)  # Counts this match.
            while len(os.listdir(hold)) > 55:
                time.sleep(0.01)
        return super().new_state(rng)


class OneStep(arena.State):
    def __init__(self, players, pay):
        self.to_move, self.pay = tuple(range(players)), pay

    def legal_actions(self, seat):
        return range(3)

    def observe(self, seat):
        return 0

    def step(self, actions, rng):
        self.to_move = ()
        return self.pay(actions, rng)


class Dice(arena.Game):
    """One player earns its action plus a roll. Unbounded, as far as the spec says."""

    name = "dice"
    spec = arena.GameSpec(players=1, actions=3)

    def new_state(self, rng):
        return OneStep(1, lambda actions, rng: [actions[0] + rng.random()])


class Gifts(arena.Game):
    """All move at once; each earns its own action plus ten times the next seat's."""

    name = "gifts"

    def __init__(self, players: int = 2):
        self.spec = arena.GameSpec(players=players, actions=3, score_range=(0, 22))

    def new_state(self, rng):
        n = self.spec.players
        return OneStep(n, lambda a, rng: [a[i] + 10 * a[(i + 1) % n] for i in range(n)])


class Faulty(arena.Agent):
    """Plays its first legal action until its move number `on`, and then commits a fault."""

    def __init__(self, seat, fault: str, on: int = 1):
        super().__init__(seat)
        self.fault, self.left = fault, on

    def act(self, view):
        self.left -= 1
        if self.left:
            return view.legal_actions[0]
        print("last words")
        match self.fault:
            case "loop":
                while True:
                    pass
            case "compiled-loop":
                ctypes.PyDLL(None).sleep(1000)  # Holds the interpreter's lock.
            case "slow":
                time.sleep(view.seconds_left + 0.25)
                return view.legal_actions[0]
            case "raise":
                raise RuntimeError("boom")
            case "exit":
                os._exit(3)
            case "interrupt":
                raise KeyboardInterrupt
            case "sys-exit":
                raise SystemExit(0)
            case "segfault":
                ctypes.string_at(0)
            case "stop":
                os.kill(os.getpid(), signal.SIGSTOP)
            case "sigkill":
                os.kill(os.getpid(), 9)
            case "resign":
                return arena.RESIGN
        return 99


class Dawdler(arena.Agent):
    def __init__(self, seat, move: float = 0.0, load: float = 0.0, hear: float = 0.0):
        super().__init__(seat)
        self.move, self.hear = move, hear
        time.sleep(load)

    def act(self, view):
        time.sleep(self.move)
        return self.seat.rng.choice(view.legal_actions)

    def observe(self, step):
        time.sleep(self.hear)


class Worker(arena.Agent):
    """Uses so many seconds of CPU time on each move."""

    def __init__(self, seat, seconds: float):
        self.seconds = seconds

    def act(self, view):
        end = time.process_time() + self.seconds
        while time.process_time() < end:
            sum(range(10_000))
        return view.legal_actions[0]


class Reporter(arena.Agent):
    def act(self, view):
        clock = view.clock
        print(f"{clock.main_time:g} + {clock.periods} x {clock.period_time:g}")
        return view.legal_actions[0]


def sql(db, query, *values):
    with closing(sqlite3.connect(db, timeout=60)) as connection, connection:
        return connection.execute(query, values).fetchall()


def stored(db):
    """How many matches a database holds, while it is being written too."""
    try:
        return sql(f"{db}", "SELECT count(DISTINCT match) FROM results")[0][0] if db.exists() else 0
    except sqlite3.OperationalError:
        return 0


def outcomes(db, tournament=1):
    """Every match's moves and scores, by a key that does not depend on the order of play."""
    matches = {}
    query = """SELECT results.match, results.repetition, agent, score, forfeit, actions
        FROM results JOIN matches ON matches.id = results.match
        WHERE results.tournament = ? ORDER BY seat"""
    for match, *row in sql(db, query, tournament):
        matches.setdefault(match, []).append(tuple(row))
    return sorted(matches.values(), key=repr)


def rows(board):
    return {row.agent: row for row in board.standings}


def wait_for(condition, seconds=120):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(0.01)
    return result


def running(processes):
    alive = []
    for process in processes:
        try:
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
        except psutil.NoSuchProcess:
            pass
    return alive
