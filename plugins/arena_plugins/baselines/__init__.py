"""Agents that play every game and learn nothing."""

import random
from collections.abc import Mapping
from typing import Annotated, Any

import arena


class Random(arena.Agent):
    """Chooses uniformly among the legal actions."""

    name = "random"

    def __init__(self, seat: arena.Seat) -> None:
        super().__init__(seat)
        # Single draws are many times quicker here than from NumPy.
        self._draw = random.Random(seat.seed).random

    def act(self, view: arena.View) -> int:
        legal = view.legal_actions
        return legal[int(self._draw() * len(legal))]


class Constant(arena.Agent):
    """Always plays one action."""

    name = "constant"

    def __init__(
        self,
        seat: arena.Seat,
        action: Annotated[int | None, arena.Option("By default, the first legal one", 0)] = None,
    ) -> None:
        super().__init__(seat)
        self.action = action

    def act(self, view: arena.View) -> int:
        return view.legal_actions[0] if self.action is None else self.action

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if (options["action"] or 0) >= game.actions:
            return f"the game has no action above {game.actions - 1}"
        return None


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [Random, Constant]
