"""The Axelrod library's strategies as agents."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Annotated, Any

import numpy as np

import arena
from arena_plugins.bridges.extras import missing
from arena_plugins.bridges.hosting import draw_seed


class Axelrod(arena.Agent):
    """One of the Axelrod library's strategies for the repeated prisoner's dilemma."""

    name = "axelrod"
    version = "07975a1d49d9"  # As stored by 0.1.0. Change it when the moves change.

    def __init__(
        self,
        seat: arena.Seat,
        strategy: Annotated[str, arena.Option("Its name or its class's, such as TitForTat")],
    ) -> None:
        import axelrod

        from arena_plugins.bridges.axelrod_history import History

        super().__init__(seat)
        assert seat.game.payoffs is not None
        (reward, sucker), (temptation, punishment) = seat.game.payoffs[0].tolist()
        self._moves = (axelrod.Action.C, axelrod.Action.D)
        self._player = _find(strategy)()
        self._player.set_match_attributes(
            length=seat.rounds, game=axelrod.Game(r=reward, s=sucker, t=temptation, p=punishment)
        )
        self._player.set_seed(draw_seed(seat.rng))
        self._rival = axelrod.Player()  # Only its history is real.
        self._player._history, self._rival._history = History(), History()
        self._rival_history = self._rival.history

    def act(self, view: arena.View) -> int:
        return self._moves.index(self._player.strategy(self._rival))

    def observe(self, step: arena.Step) -> None:
        moves, actions, seat = self._moves, step.actions, self.seat.index
        mine, theirs = moves[actions[seat]], moves[actions[1 - seat]]
        self._player.update_history(mine, theirs)
        self._rival_history.append(theirs, mine)

    @classmethod
    def dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        return ["axelrod"]

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        table = game.payoffs
        if table is None or table.shape != (2, 2, 2) or not np.array_equal(table[0], table[1].T):
            return "it needs a symmetric game of two actions, such as prisoners-dilemma"
        if advice := missing("axelrod"):
            return advice
        import axelrod

        try:
            strategy = _find(options["strategy"])
        except arena.UsageError as error:
            return str(error)
        if not axelrod.Classifiers.obey_axelrod(strategy()):
            return f"{strategy.name} reads or alters its opponent's code"
        return None


@cache
def _find(name: str) -> Any:
    """A strategy's class. Case, spaces and punctuation matter only where two names need them."""
    import axelrod

    known = {strategy.name: strategy for strategy in axelrod.all_strategies}
    known |= {strategy.__name__: strategy for strategy in axelrod.all_strategies}
    loosely = {_plain(key): strategy for key, strategy in known.items()}
    if strategy := known.get(name) or loosely.get(_plain(name)):
        return strategy
    hint = arena.did_you_mean(name, (strategy.__name__ for strategy in axelrod.all_strategies))
    raise arena.UsageError(f"Axelrod has no strategy '{name}'. {hint}")


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())
