"""A learner's table for compiled matches, in which every possible state has a number.

It needs the game's fact `observation_bound`: an observation is an int or a tuple of ints, each of
which is in `range(observation_bound)`. A state's number has the observation's as its lowest digits,
and above them a digit for each remembered round, in which 0 stands for no round.
"""

import math
from collections.abc import Mapping
from typing import Any, Final

import arena
from arena_plugins.compiled_match import Copies
from arena_plugins.tabular.learner import TabularLearner
from arena_plugins.tabular.table import TableEntry

MAX_STATES_PER_ROUND: Final = 100
"""With more states than this for each round, making the table would take longer than it saves."""


def dense_table(learner: TabularLearner[Any], blank: TableEntry) -> Mapping[str, Any] | None:
    """The compiled attributes that replace a learner's dict, or None if they cannot."""
    game = learner.seat.game
    if learner.table or not (bound := game.facts.get("observation_bound")):
        return None
    observations = bound ** math.prod(game.observation_shape)
    round_digits = 1 + observations * game.actions**game.players if learner.memory else 1
    states = observations * round_digits**learner.memory
    rounds = learner.seat.expected_rounds
    most = min(learner.capacity(game, learner.memory), MAX_STATES_PER_ROUND * rounds)
    if states > most:
        return None
    return {
        "entry": _entry,
        "add_recent_round": _add_recent_round,
        "entries": Copies(blank, states),
        "number_of": _number_of_tuple if game.observation_shape else _number_of_int,
        "observation_bound": bound,
        "observations": observations,
        "round_digits": round_digits,
        "histories": states // observations,
        "history": 0,
    }


def _number_of_int(observation: int, bound: int) -> int:
    if not 0 <= observation < bound:
        raise ValueError("an observation is outside observation_bound")
    return observation


def _number_of_tuple(observation: tuple[int, ...], bound: int) -> int:
    number = 0
    for digit in observation:
        number = number * bound + _number_of_int(digit, bound)
    return number


def _entry(learner: Any, view: arena.View) -> Any:
    observation = learner.number_of(view.observation, learner.observation_bound)
    entry = learner.entries(learner.history * learner.observations + observation)
    if len(entry.values) != len(view.legal_actions):
        raise ValueError("the table was made for other legal actions")
    return entry


def _add_recent_round(learner: Any, last: arena.Step) -> None:
    digit = learner.number_of(last.view.observation, learner.observation_bound)
    for action in last.actions:
        digit = digit * learner.seat.game.actions + action
    learner.history = (learner.history * learner.round_digits + 1 + digit) % learner.histories
