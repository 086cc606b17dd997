"""Loads an OpenSpiel game, and works out once what its states need to know about it."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, Final, Literal

import numpy as np
import pyspiel
from open_spiel.python.observation import INFO_STATE_OBS_TYPE, make_observation

import arena
from arena_plugins.bridges.hosting import draw_seed, is_small

_TYPE: Final = pyspiel.GameType
_EGOCENTRIC_PARAMETERS: Final = {"connect_four": "egocentric_obs_tensor", "checkers": "egocentric"}
"""For each of these games, the parameter that shows the board from the observing seat's side."""


class OpenSpielRules:
    """A loaded OpenSpiel game and its properties. Unpickling loads it again by its name."""

    def __init__(self, name: str, game: Any) -> None:
        kind = game.get_type()
        self.name = name
        self.game = game
        self.players: int = game.num_players()
        self.simultaneous: bool = kind.dynamics == _TYPE.Dynamics.SIMULTANEOUS
        self.hidden: bool = kind.information == _TYPE.Information.IMPERFECT_INFORMATION
        self.has_own_rng: bool = kind.chance_mode == _TYPE.ChanceMode.SAMPLED_STOCHASTIC
        self.pays_at_end: bool = kind.reward_model == _TYPE.RewardModel.TERMINAL
        self.searchable = not self.hidden and not self.has_own_rng
        self.suits_mcts_bot = self.searchable and self.pays_at_end and not self.simultaneous
        self.zero_rewards: tuple[float, ...] = (0.0,) * self.players
        self.observation_shape: tuple[int, ...] = ()
        self.observe = self._choose_observer(kind)

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (self.name,)

    def spec(self, ranking: Literal["score", "outcome"] | None) -> arena.GameSpec:
        """Describes the game in arena's terms."""
        game = self.game
        low, high = game.min_utility(), game.max_utility()
        zero_sum = game.get_type().utility == _TYPE.Utility.ZERO_SUM
        win_or_lose = zero_sum and self.players == 2 and self.pays_at_end and (low, high) == (-1, 1)
        return arena.GameSpec(
            players=self.players,
            actions=game.num_distinct_actions(),
            observation_shape=self.observation_shape,
            score_range=(low, high) if math.isfinite(high - low) else None,
            ranking=ranking or ("outcome" if win_or_lose else "score"),
            searchable=self.searchable,
            zero_sum=zero_sum,
            discrete=is_small(self.observation_shape),
            facts={
                "rules": "openspiel",
                "id": self.name,
                "game_tree": {"game": "openspiel", "id": self.name},
            },
        )

    def start(self, rng: np.random.Generator) -> Any:
        """Makes an initial state. A game with its own generator is reloaded with a new seed."""
        game = self.game
        if self.has_own_rng and "rng_seed" in (parameters := game.get_parameters()):
            parameters["rng_seed"] = draw_seed(rng)
            game = pyspiel.load_game(game.get_type().short_name, parameters)
        return game.new_initial_state()

    def _choose_observer(self, kind: Any) -> Callable[[Any, int], Any]:
        """Chooses the function that makes a seat's observation from an OpenSpiel state.

        A tensor is preferred to text. With hidden information, the information state is preferred
        to the plain observation, because it includes all that the seat has seen before.
        """
        if kind.provides_information_state_tensor and (
            self.hidden or not kind.provides_observation_tensor
        ):
            return self._tensor(INFO_STATE_OBS_TYPE, self.game.information_state_tensor_shape())
        if kind.provides_observation_tensor:
            return self._tensor(None, self.game.observation_tensor_shape())
        if kind.provides_information_state_string:
            return lambda state, seat: state.information_state_string(seat)
        if kind.provides_observation_string:
            return lambda state, seat: state.observation_string(seat)
        if self.hidden:
            raise arena.UsageError(f"'{self.name}' cannot be played: it has no observations")
        return lambda state, seat: str(state)

    def _tensor(self, kind: Any, shape: list[int]) -> Callable[[Any, int], Any]:
        self.observation_shape = tuple(shape)
        observer = make_observation(self.game, kind)
        tensor = observer.tensor.reshape(shape)

        def observe(state: Any, seat: int) -> Any:
            observer.set_from(state, seat)
            return tensor.copy()

        return observe


@cache
def load(name: str) -> OpenSpielRules:
    """Loads the game with this name and parameters, or raises `UsageError` with the reason."""
    short_name = name.partition("(")[0]
    if short_name not in pyspiel.registered_names():
        import open_spiel.python.games  # noqa: F401  (It registers the games written in Python.)
    if short_name not in (known := pyspiel.registered_names()):
        hint = arena.did_you_mean(short_name, known)
        raise arena.UsageError(f"OpenSpiel has no game '{short_name}'. {hint}")
    kind = next(kind for kind in pyspiel.registered_games() if kind.short_name == short_name)
    if kind.dynamics == _TYPE.Dynamics.MEAN_FIELD:
        raise arena.UsageError(f"'{name}' cannot be played: a mean-field game has no seats")
    if name == short_name and not kind.default_loadable:
        wanted = ", ".join(kind.parameter_specification)
        raise arena.UsageError(f"'{name}' needs parameters, in brackets after its name: {wanted}")
    try:
        parameters = pyspiel.game_parameters_from_string(name)
        if short_name in _EGOCENTRIC_PARAMETERS:
            parameters.setdefault(_EGOCENTRIC_PARAMETERS[short_name], True)
        del parameters["name"]
        game = pyspiel.load_game(short_name, parameters)
        game.new_initial_state()
        return OpenSpielRules(name, game)
    except (RuntimeError, IndexError, MemoryError) as error:
        raise arena.UsageError(f"cannot load '{name}': {' '.join(str(error).split())}") from None
