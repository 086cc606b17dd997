"""The `cfr` agent, which solves a small game before it plays."""

import random
from bisect import bisect
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Annotated, Any, TypeAlias, cast

import arena
from arena_plugins.game_tree import GameWithTree, information_set_key
from arena_plugins.poker.sequence_form import SequenceForm

_GameArguments: TypeAlias = frozenset[tuple[str, Any]]
"""The items of a game's `game_tree` fact, in a form that can be the key of a cache."""


class Cfr(arena.Agent):
    """Solves the game by counterfactual regret minimisation, and plays the average strategy.

    It solves `kuhn-poker` or a small `openspiel` game from the public rules, and does not adapt to
    its opponent. In a zero-sum game of two players, the strategy converges to a Nash equilibrium.
    """

    name = "cfr"
    version = "a5231f307431"  # As stored by 0.1.0. Change it when the moves change.

    def __init__(
        self,
        seat: arena.Seat,
        iterations: Annotated[
            int, arena.Option("The number of iterations of self-play that solve the game", 1, 10**8)
        ] = 1_000,
        plus: Annotated[
            bool, arena.Option("Whether to use CFR+, which converges much faster than plain CFR")
        ] = True,
    ) -> None:
        super().__init__(seat)
        game = _arguments_of(seat.game)
        self._information_sets = _sequence_form(game).information_sets
        self._policy = _solution(game, iterations, plus)
        self._cumulative_probabilities: dict[Hashable, list[float]] = {}
        self._uniform = random.Random(seat.seed).random

    def probabilities(self, observation: Any) -> dict[int, float]:
        """The probability of each legal action, when this seat is to move with this observation."""
        first, legal = self._information_sets[self.seat.index, information_set_key(observation)]
        return dict(zip(legal, self._policy[first : first + len(legal)], strict=True))

    def act(self, view: arena.View) -> int:
        key = information_set_key(view.observation)
        if (cumulative := self._cumulative_probabilities.get(key)) is None:
            probabilities = self.probabilities(view.observation).values()
            cumulative = self._cumulative_probabilities[key] = list(accumulate(probabilities))
        return view.legal_actions[bisect(cumulative, self._uniform() * cumulative[-1])]

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if "game_tree" not in game.facts:
            return (
                "it needs a game that lists its whole tree, such as kuhn-poker or a small"
                " openspiel game"
            )
        try:
            _sequence_form(_arguments_of(game))
        except arena.UsageError as error:
            return str(error)
        return None


def _arguments_of(game: arena.GameSpec) -> _GameArguments:
    return frozenset(game.facts["game_tree"].items())


@cache
def _sequence_form(game: _GameArguments) -> SequenceForm:
    return SequenceForm(cast("GameWithTree", arena.make_game(**dict(game))).terminal_histories())


@cache
def _solution(game: _GameArguments, iterations: int, plus: bool) -> Sequence[float]:
    """Each sequence's probability. Solving uses no randomness, so matches can share the result."""
    from arena_plugins.poker.solver import solve

    return tuple(solve(_sequence_form(game), iterations, plus=plus).tolist())
