"""The Axelrod library's strategies as agents."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Annotated, Any

import numpy as np

import arena
from arena_plugins.bridges.extras import install_advice
from arena_plugins.bridges.hosting import draw_seed


class Axelrod(arena.Agent):
    """Plays one of the Axelrod library's strategies for the repeated prisoner's dilemma."""

    name = "axelrod"
    version = "07975a1d49d9"  # As stored by 0.1.0. Change it when the moves change.

    def __init__(
        self,
        seat: arena.Seat,
        strategy: Annotated[
            str, arena.Option("The strategy's class name or display name, such as TitForTat")
        ],
    ) -> None:
        import axelrod

        from arena_plugins.bridges.axelrod_history import use_fast_history

        super().__init__(seat)
        assert seat.game.payoffs is not None
        (reward, sucker), (temptation, punishment) = seat.game.payoffs[0].tolist()
        self._moves = (axelrod.Action.C, axelrod.Action.D)
        self._player = _find_strategy(strategy)()
        self._player.set_match_attributes(
            length=seat.rounds, game=axelrod.Game(r=reward, s=sucker, t=temptation, p=punishment)
        )
        self._player.set_seed(draw_seed(seat.rng))
        # Strategies expect an opponent object. This one only holds the real opponent's moves.
        self._opponent = axelrod.Player()
        use_fast_history(self._player)
        use_fast_history(self._opponent)
        self._opponent_history = self._opponent.history

    def act(self, view: arena.View) -> int:
        return self._moves.index(self._player.strategy(self._opponent))

    def observe(self, step: arena.Step) -> None:
        moves, actions, seat = self._moves, step.actions, self.seat.index
        mine, theirs = moves[actions[seat]], moves[actions[1 - seat]]
        self._player.update_history(mine, theirs)
        self._opponent_history.append(theirs, mine)

    @classmethod
    def dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        return ["axelrod"]

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        table = game.payoffs
        if table is None or table.shape != (2, 2, 2) or not np.array_equal(table[0], table[1].T):
            return "it needs a symmetric game of two actions, such as prisoners-dilemma"
        if advice := install_advice("axelrod"):
            return advice
        import axelrod

        try:
            strategy = _find_strategy(options["strategy"])
        except arena.UsageError as error:
            return str(error)
        if not axelrod.Classifiers.obey_axelrod(strategy()):
            return f"{strategy.name} reads or alters its opponent's code"
        return None


@cache
def _find_strategy(name: str) -> Any:
    """Finds a strategy's class by its exact name, or else ignoring case, spaces, - and _."""
    import axelrod

    known = {strategy.name: strategy for strategy in axelrod.all_strategies}
    known |= {strategy.__name__: strategy for strategy in axelrod.all_strategies}
    loosely = {_normalise_name(key): strategy for key, strategy in known.items()}
    if strategy := known.get(name) or loosely.get(_normalise_name(name)):
        return strategy
    hint = arena.did_you_mean(name, (strategy.__name__ for strategy in axelrod.all_strategies))
    raise arena.UsageError(f"Axelrod has no strategy '{name}'. {hint}")


def _normalise_name(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())
