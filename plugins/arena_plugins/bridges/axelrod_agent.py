"""The Axelrod library's strategies as agents."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Final

import numpy as np

import arena
from arena_plugins.bridges.extras import install_advice
from arena_plugins.bridges.hosting import draw_seed

_TRIAL_MOVES: Final = (0, 1, 1, 0, 0, 1, 0, 1, 1, 1, 0, 0, 0, 1, 0, 1, 1, 0, 1, 0)


class Axelrod(arena.Agent):
    """Plays one of the Axelrod library's strategies for the repeated prisoner's dilemma.

    Any other option is a parameter of the strategy, as in `axelrod:strategy=GTFT,p=0.2`.
    """

    name = "axelrod"
    version = "07975a1d49d9"  # As stored by 0.1.0. Change it when the moves change.
    takes_any_option = True

    def __init__(
        self,
        seat: arena.Seat,
        strategy: Annotated[
            str,
            arena.Option(
                "The strategy's class name or display name, such as TitForTat. A set enters each"
                " of its strategies: @all, @short, @basic, @demo or @first-tournament."
            ),
        ],
        **parameters: Any,
    ) -> None:
        import axelrod

        from arena_plugins.bridges.axelrod_history import use_fast_history
        from arena_plugins.bridges.axelrod_strategies import make_player

        super().__init__(seat)
        assert seat.game.payoffs is not None
        (reward, sucker), (temptation, punishment) = seat.game.payoffs[0].tolist()
        self._moves = (axelrod.Action.C, axelrod.Action.D)
        self._player = make_player(strategy, parameters)
        self._needs_trial = bool(parameters) or type(self._player) not in axelrod.all_strategies
        self._player.set_match_attributes(
            length=_known_length(seat),
            game=axelrod.Game(r=reward, s=sucker, t=temptation, p=punishment),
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
    def expand_options(cls, options: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
        if not options["strategy"].startswith("@") or install_advice("axelrod"):
            return ()
        from arena_plugins.bridges.axelrod_strategies import names_in_set

        return [{"strategy": name} for name in names_in_set(options["strategy"])]

    @classmethod
    def code_dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        return ["axelrod"]

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        table = game.payoffs
        if table is None or table.shape != (2, 2, 2) or not np.array_equal(table[0], table[1].T):
            return "it needs a symmetric game of two actions, such as prisoners-dilemma"
        if advice := install_advice("axelrod"):
            return advice
        if options["strategy"].startswith("@"):
            return "a set of strategies can enter a tournament, but cannot take one seat"
        try:
            return cls(arena.Seat(0, game), **options)._fault()
        except arena.UsageError as error:
            return str(error)
        except Exception as error:  # The library checks few parameters, and fails in many ways.
            return f"{options['strategy']} fails with these parameters: {error!r}"

    def _fault(self) -> str | None:
        """Plays a few rounds, so that a bad parameter is refused before it can forfeit a match."""
        import axelrod

        if not axelrod.Classifiers.obey_axelrod(self._player):
            return f"{self._player.name} reads or alters its opponent's code"
        view = arena.View(0, (0, 1))
        for theirs in _TRIAL_MOVES if self._needs_trial else ():
            self.observe(arena.Step((self.act(view), theirs), (0, 0), view, terminated=True))
        return None


def _known_length(seat: arena.Seat) -> float:
    """The number of turns in the match. As in the library's own matches, infinity is unknown."""
    # A game of the user's may play many turns in its one round, and stop when it likes.
    is_one_long_round = seat.rounds == 1 and "table" not in seat.game.facts
    return math.inf if seat.end_chance or is_one_long_round else seat.rounds
