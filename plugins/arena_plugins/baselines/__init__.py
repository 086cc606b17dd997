"""Baseline agents, which play every game and learn nothing."""

import random
from collections.abc import Mapping
from typing import Annotated, Any

import arena


class Random(arena.Agent):
    """Plays a legal action chosen uniformly at random."""

    name = "random"
    version = "acb23b3d22ff"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def __init__(self, seat: arena.Seat) -> None:
        super().__init__(seat)
        # For one number at a time, Python's generator is many times faster than NumPy's.
        self._uniform = random.Random(seat.seed).random

    def act(self, view: arena.View) -> int:
        legal = view.legal_actions
        return legal[int(self._uniform() * len(legal))]


class Constant(arena.Agent):
    """Plays the same action on every move."""

    name = "constant"
    version = "acb23b3d22ff"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def __init__(
        self,
        seat: arena.Seat,
        action: Annotated[
            int | None,
            arena.Option("The action to play. By default it plays the first legal action.", 0),
        ] = None,
    ) -> None:
        super().__init__(seat)
        self._plays_first_legal, self.action = action is None, action or 0

    def act(self, view: arena.View) -> int:
        return view.legal_actions[0] if self._plays_first_legal else self.action

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if (options["action"] or 0) >= game.actions:
            return f"the game's actions are numbered from 0 to {game.actions - 1}"
        return None


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [Random, Constant]
