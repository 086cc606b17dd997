"""The agent that solves a small game before it plays."""

import random
from bisect import bisect
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Annotated, Any

import arena
from arena_plugins.poker.plays import knowledge, kuhn_plays, openspiel_plays
from arena_plugins.poker.sequence_form import SequenceForm


class Cfr(arena.Agent):
    """Plays the average strategy of counterfactual regret minimisation in self-play.

    It solves `kuhn-poker` or a small `openspiel` game from the public rules, and does not adapt
    to its opponent. With two players and zero sum, the strategy nears an equilibrium.
    """

    name = "cfr"
    version = "a5231f307431"  # As stored by 0.1.0. Change it when the moves change.

    def __init__(
        self,
        seat: arena.Seat,
        iterations: Annotated[int, arena.Option("Of self-play", 1, 10**8)] = 1_000,
        plus: Annotated[bool, arena.Option("CFR+, which converges much sooner")] = True,
    ) -> None:
        super().__init__(seat)
        name = seat.game.facts.get("id")
        self._sets = _sequence_form(name).sets
        self._policy = _solution(name, iterations, plus)
        self._bounds: dict[Hashable, list[float]] = {}
        self._draw = random.Random(seat.seed).random

    def probabilities(self, observation: Any) -> dict[int, float]:
        """How often this seat takes each legal action, when it is to move and sees this."""
        first, legal = self._sets[self.seat.index, knowledge(observation)]
        return dict(zip(legal, self._policy[first : first + len(legal)], strict=True))

    def act(self, view: arena.View) -> int:
        key = knowledge(view.observation)
        if (bounds := self._bounds.get(key)) is None:
            shares = self.probabilities(view.observation).values()
            bounds = self._bounds[key] = list(accumulate(shares))
        return view.legal_actions[bisect(bounds, self._draw() * bounds[-1])]

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if game.facts.get("rules") not in ("kuhn-poker", "openspiel"):
            return "it plays only kuhn-poker and small openspiel games"
        try:
            _sequence_form(game.facts.get("id"))
        except arena.UsageError as error:
            return str(error)
        return None


@cache
def _sequence_form(openspiel_id: str | None) -> SequenceForm:
    return SequenceForm(kuhn_plays() if openspiel_id is None else openspiel_plays(openspiel_id))


@cache
def _solution(openspiel_id: str | None, iterations: int, plus: bool) -> Sequence[float]:
    """Solving draws no random numbers, so a worker's matches can share the result."""
    from arena_plugins.poker.solver import solve

    return tuple(solve(_sequence_form(openspiel_id), iterations, plus=plus).tolist())
