import json

import pytest

import arena
from arena.testing import CheckError, check_game
from tests.arena.toys import RING_THE_ALARM

GAME = """\
import os
import random
import threading

import arena
import numpy as np


class Race(arena.Game):
    def __init__(self):
        self.spec = arena.GameSpec(
            players=2, actions=2, observation_shape=(2,), score_range=(-1, 1),
            ranking="outcome", zero_sum=True, searchable=True,
        )

    def new_state(self, rng):
        return Track(rng)


class Track(arena.State):
    def __init__(self, rng):
        self.places = np.zeros(2, int)
        self.turns = [0]
        self.to_move = (0,)

    def copy(self):
        twin = Track(None)
        vars(twin).update(vars(self))
        twin.places = self.places.copy()
        twin.turns = self.turns.copy()
        return twin

    def legal_actions(self, seat):
        return (0, 1)

    def observe(self, seat):
        return self.places.copy()

    def step(self, actions, rng):
        [seat] = self.to_move
        self.turns[0] += 1
        self.places[seat] += actions[seat] * rng.integers(1, 4)
        if self.places[seat] < 12 and self.turns[0] < 40:
            self.to_move = (1 - seat,)
            return (0, 0)
        self.to_move = ()
        return (1, -1) if seat == 0 else (-1, 1)
"""
STEP, COPY, OBSERVE = "def step(", "def copy(", "def observe("
COUNT, START = "self.turns[0] += 1", "self.turns = [0]"

# An edit that breaks the game, the kind of failure, and how the line that is blamed begins.
FAULTS = {
    "shared board": ("twin.places = self.places.copy()", "pass", "copy", COPY),
    "shared hidden part": ("twin.turns = self.turns.copy()", "pass", "copy", COPY),
    "forgetful copy": ("vars(twin).update(vars(self))", "pass", "copy", COPY),
    "keeps its generator": (START, f"{START}; self.dice = [rng]", "generator", "def new_state("),
    "own dice": ("rng.integers(1, 4)", "random.Random().randint(1, 3)", "seed", "self.places["),
    "global dice": ("rng.integers(1, 4)", "random.randint(1, 3)", "seed", STEP),
    "live observation": ("return self.places.copy()", "return self.places", "observation", OBSERVE),
    "read-only live observation": (
        "return self.places.copy()",
        "return np.broadcast_to(self.places, 2)",
        "observation",
        OBSERVE,
    ),
    "wrong shape": ("shape=(2,)", "shape=(3,)", "shape", OBSERVE),
    "out of range": ("(1, -1) if", "(2, -2) if", "range", STEP),
    "not zero-sum": ("(1, -1) if", "(1, 0) if", "zero_sum", STEP),
    "one reward": ("return (0, 0)", "return 0", "rewards", STEP),
    "not a number": ("return (0, 0)", "return (0, np.nan)", "rewards", STEP),
    "action out of range": ("return (0, 1)", "return (0, 2)", "actions", "def legal_actions("),
    "no action": ("return (0, 1)", "return ()", "actions", "def legal_actions("),
    "bare seat": ("(1 - seat,)", "1 - seat", "to_move", STEP),
    "never ends": ("self.to_move = ()", "pass", "endless", STEP),
    "can be stalled": (" and self.turns[0] < 40", "", "endless", STEP),
    "does not pickle": (START, f"{START}; self.lock = threading.Lock()", "pickle", "def __init__("),
    "raises": (COUNT, "self.turns[1] += 1", "crash", "self.turns[1]"),
    "cannot be drawn": (COPY, f"def picture(self): 1 / 0\n    {COPY}", "crash", "def picture("),
    "hangs": (COUNT, RING_THE_ALARM, "timeout", RING_THE_ALARM),
    "dies": (COUNT, "os._exit(0)", "crash", STEP),
    "exits": (COUNT, "raise SystemExit", "crash", "raise SystemExit"),
    "no spec": ("self.spec = arena", "arena", "crash", "class Race"),
    "hangs when made": ("self.spec = arena", f"{RING_THE_ALARM}; arena", "timeout", "__import__"),
}


def test_a_sound_game_passes(cli, tmp_path):
    (tmp_path / "race.py").write_text(GAME)
    done = cli("check", "race.py", "--seconds", 0)
    assert done.returncode == 0
    assert done.stdout.startswith("ok      race.py: ")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_with_its_line(tmp_path, fault):
    sound, broken, check, blamed = FAULTS[fault]
    assert sound in GAME
    source = GAME.replace(sound, broken)
    (path := tmp_path / "race.py").write_text(source)
    with pytest.raises(CheckError) as caught:
        check_game(path, move_time=600, startup_time=600, steps=400, seconds=0, rounds=5)
    found = {failure.check: failure for failure in caught.value.failures}
    assert list(found) == [check]
    assert found[check].file == str(path)
    assert source.splitlines()[found[check].line - 1].strip().startswith(blamed)


def test_several_faults_are_reported_at_once(cli, tmp_path):
    source = GAME.replace("(1, -1) if", "(2, 0) if").replace("shape=(2,)", "shape=(3,)")
    (tmp_path / "race.py").write_text(source)
    done = cli("check", "race.py::Race", "--seconds", 0, "--rounds", 20, "--format", "json")
    assert done.returncode == 1
    assert {row["check"] for row in json.loads(done.stdout)} == {"shape", "range", "zero_sum"}


def test_a_class_that_remembers_earlier_rounds_fails():
    class Toss(arena.State):
        def __init__(self, prize):
            self.prize, self.to_move = prize, (0,)

        def legal_actions(self, seat):
            return (0,)

        def observe(self, seat):
            return {"prize": self.prize}

        def step(self, actions, rng):
            self.to_move = ()
            return [self.prize]

    class Jackpot(arena.Game):
        spec = arena.GameSpec(players=1, actions=1)
        prize = 0

        def new_state(self, rng):
            self.prize += 1
            return Toss(self.prize)

    with pytest.raises(CheckError, match=r"Jackpot: .*test_check_games\.py, line \d+: seed"):
        check_game(Jackpot)


def test_an_agent_is_not_a_game():
    with pytest.raises(arena.UsageError, match="an agent, not a game"):
        check_game("random")
