"""An OpenSpiel game as an arena game."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np

import arena
from arena_plugins.bridges.extras import require


class OpenSpiel(arena.Game):
    """Any OpenSpiel game, such as `openspiel:id=connect_four` or `id="hex(board_size=7)"`.

    Actions are OpenSpiel's. The observation is a float32 array, or text where the game has no
    tensor. With hidden information it is the seat's information state, where the game has one,
    and other seats' moves are not heard.
    """

    name = "openspiel"
    version = "1"

    def __init__(
        self,
        id: Annotated[str, arena.Option("As pyspiel.load_game takes it")],
        ranking: Annotated[
            Literal["score", "outcome"] | None,
            arena.Option("By default, outcome for two-player games that pay -1 to 1"),
        ] = None,
    ) -> None:
        require("openspiel")
        from arena_plugins.bridges.openspiel_rules import load

        self._rules = load(id)
        self.spec = self._rules.spec(ranking)
        field = ["random"] * max(1, self.spec.players - 1)
        if self._rules.suits_mcts_bot:
            self.default_agents = ["mcts", "openspiel-mcts", *field]
        else:
            self.default_agents = ["constant", *field]

    @classmethod
    def dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        return ["open-spiel"]

    def new_state(self, rng: np.random.Generator) -> arena.State:
        from arena_plugins.bridges.openspiel_state import OpenSpielState

        return OpenSpielState(self._rules, rng)
