"""An OpenSpiel game as an arena game."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np

import arena
from arena_plugins.bridges.extras import require
from arena_plugins.bridges.openspiel_names import files_in
from arena_plugins.game_tree import TerminalHistory


class OpenSpiel(arena.Game):
    """The players play one of OpenSpiel's games, such as `openspiel:id=connect_four`.

    Parameters go in brackets, as in `id="hex(board_size=7)"`. Actions are OpenSpiel's. The
    observation is a float32 array, or text if the game has no tensor. In a game with hidden
    information, the observation is the seat's information state if the game has one, and a seat is
    not told the other seats' moves.
    """

    name = "openspiel"
    version = "1"

    def __init__(
        self,
        id: Annotated[
            str,
            arena.Option(
                "The game's name and any parameters, in the form that pyspiel.load_game takes"
            ),
        ],
        ranking: Annotated[
            Literal["score", "outcome"] | None,
            arena.Option(
                "Whether entrants are ranked by score, or only by who wins (outcome). The"
                " default is outcome for two-player zero-sum games that pay from -1 to 1 at the"
                " end, and otherwise score."
            ),
        ] = None,
        observation: Annotated[
            Literal["tensor", "text"],
            arena.Option(
                "Whether a seat sees an array, if the game has one, or OpenSpiel's text, which in"
                " some games says more"
            ),
        ] = "tensor",
    ) -> None:
        require("openspiel")
        from arena_plugins.bridges.openspiel_rules import load

        self._rules = load(id, observation)
        self.spec = self._rules.spec(ranking)
        opponents = ["random"] * max(1, self.spec.players - 1)
        if self._rules.suits_mcts_bot:
            self.default_agents = ["mcts", "openspiel-mcts", *opponents]
        else:
            self.default_agents = ["constant", *opponents]

    @classmethod
    def code_dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        return ["open-spiel", *map(os.path.abspath, files_in(options["id"]))]

    def new_state(self, rng: np.random.Generator) -> arena.State:
        from arena_plugins.bridges.openspiel_state import new_state

        return new_state(self._rules, rng)

    def terminal_histories(self) -> Iterator[TerminalHistory]:
        """Yields every way in which a round can go, if the game is small enough."""
        from arena_plugins.bridges.openspiel_tree import terminal_histories

        return terminal_histories(self._rules)
