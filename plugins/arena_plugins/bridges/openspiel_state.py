"""A round of an OpenSpiel game. Chance nodes are passed through, so seats never meet one."""

import random
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import sub
from typing import Any, Final, Self

import numpy as np
import pyspiel

import arena
from arena_plugins.bridges.hosting import draw_seed, only
from arena_plugins.bridges.openspiel_rules import Rules

_CHANCE: Final = int(pyspiel.PlayerId.CHANCE)
_TERMINAL: Final = int(pyspiel.PlayerId.TERMINAL)


class OpenSpielState(arena.State):
    """Wraps `raw`, a `pyspiel.State`."""

    __slots__ = ("_paid", "_rules", "raw", "to_move")
    to_move: Sequence[int]

    def __init__(self, rules: Rules, rng: np.random.Generator) -> None:
        self._rules = rules
        self._paid: Sequence[float] = rules.nothing
        self.raw = rules.start(rng)
        self._settle(rng)

    def legal_actions(self, seat: int) -> Sequence[int]:
        legal: list[int] = self.raw.legal_actions(seat)
        return legal

    def observe(self, seat: int) -> Any:
        return self._rules.observe(self.raw, seat)

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        raw, rules = self.raw, self._rules
        if rules.simultaneous and raw.is_simultaneous_node():
            seats = range(rules.players)
            idle = pyspiel.INVALID_ACTION
            raw.apply_actions([actions[seat] if seat in self.to_move else idle for seat in seats])
        else:
            raw.apply_action(actions[self.to_move[0]])
        self._settle(rng)
        if rules.pays_at_end and self.to_move:
            return rules.nothing
        return self._pay(raw.returns())

    def play_out(self, rng: np.random.Generator) -> Sequence[float] | None:
        if self._rules.simultaneous:
            return None
        bots, draw_bits = _random_players(self._rules.players, rng)
        return self._pay(pyspiel.evaluate_bots(self.raw, bots, draw_bits(31)))

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin._rules, twin._paid, twin.to_move = self._rules, self._paid, self.to_move
        twin.raw = self.raw.clone()
        return twin

    def heard(self, seat: int, actions: arena.Actions) -> arena.Actions:
        return only(seat, actions) if self._rules.hidden else actions

    def text(self) -> str:
        return str(self.raw).rstrip()

    def _pay(self, returns: Sequence[float]) -> Sequence[float]:
        # Returns, unlike rewards, also cover the chance nodes that were passed through.
        paid, self._paid = self._paid, returns
        return returns if self._rules.pays_at_end else [*map(sub, returns, paid)]

    def _settle(self, rng: np.random.Generator) -> None:
        raw = self.raw
        while (player := raw.current_player()) == _CHANCE:
            raw.apply_action(pyspiel.sample_action(raw.chance_outcomes(), rng.random())[0])
        if player >= 0:
            self.to_move = (player,)
        elif player == _TERMINAL:
            self.to_move = ()
        else:
            self.to_move = [seat for seat in range(self._rules.players) if raw.legal_actions(seat)]


@lru_cache(maxsize=64)
def _random_players(
    players: int, rng: np.random.Generator
) -> tuple[list[Any], Callable[[int], int]]:
    """OpenSpiel's C++ bots and a source of seeds, kept for each searcher: they are slow to seed."""
    bots = [pyspiel.make_uniform_random_bot(seat, draw_seed(rng)) for seat in range(players)]
    return bots, random.Random(draw_seed(rng)).getrandbits
