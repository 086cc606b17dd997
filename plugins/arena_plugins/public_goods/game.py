"""The linear public-goods game."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Final, Literal

import numpy as np

import arena
from arena_plugins.compiled_match import CompiledMatchGame
from arena_plugins.noise import another_action
from arena_plugins.public_goods.picture import draw_contributions

_FIELD: Final = (
    *("free-rider", "group-tit-for-tat", "contributor", "conditional-cooperator"),
    *("group-grim", "random"),
)
_MOST_DEFAULT_SEATS: Final = 10_000
"""The default field and repetitions shrink until a tournament fills at most this many seats."""


class PublicGoods(CompiledMatchGame):
    """Each player puts some of its tokens into a pot, which is multiplied and shared equally.

    An action is the number of tokens contributed, from 0 to `endowment`, and all choose at once. A
    player's reward is the tokens that it kept plus its share of the pot. Everybody then learns all
    the contributions. The observation is always 0. The defaults are the stakes of Fehr and Gächter
    (2000).
    """

    name = "public-goods"
    version = "1"
    compiles = True
    default_rounds = 100
    measures: Mapping[str, Literal["sum", "mean", "final"]] = {"cooperation_rate": "mean"}
    measure_descriptions: Mapping[str, str] = {
        "cooperation_rate": "The share of its tokens that it put into the pot."
    }

    def __init__(
        self,
        players: Annotated[int, arena.Option("The number of players in a group", 2, 64)] = 4,
        endowment: Annotated[
            int,
            arena.Option(
                "The tokens that each player has in each round. With 1, the game is the prisoner's"
                " dilemma for many players.",
                1,
                1_000,
            ),
        ] = 20,
        multiplier: Annotated[
            float,
            arena.Option(
                "The factor by which the pot grows. Between 1 and the number of players, the game"
                " is a dilemma.",
                0,
                1_000,
            ),
        ] = 1.6,
        noise: Annotated[
            float,
            arena.Option(
                "The probability that a contribution is replaced by another amount, at random", 0, 1
            ),
        ] = 0.0,
        copies: Annotated[
            bool,
            arena.Option(
                "Whether an entrant may fill several seats of a match, and so also meets copies of"
                " itself"
            ),
        ] = True,
    ) -> None:
        self.endowment, self.multiplier, self.noise = endowment, multiplier, noise
        self.allows_copies, self.fewest_actions = copies, players
        all_in = multiplier * endowment / players
        self.spec = arena.GameSpec(
            players=players,
            actions=endowment + 1,
            score_range=(min(endowment, all_in), max(endowment, all_in) + (players - 1) * all_in),
            discrete=True,
            facts={"endowment": endowment, "multiplier": multiplier, "observation_bound": 1},
        )
        self.default_agents = _FIELD
        while len(self.default_agents) > 2 and self._seats_filled() > _MOST_DEFAULT_SEATS:
            self.default_agents = self.default_agents[:-1]
        self.default_repetitions = min(10, max(2, _MOST_DEFAULT_SEATS // self._seats_filled()))

    def _seats_filled(self) -> int:
        """The seats in one repetition of a round robin of the default field, with copies."""
        players = self.spec.players
        return players * math.comb(len(self.default_agents) + players - 1, players)

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return PublicGoodsState(self)

    def describe_rules(self) -> str:
        rules = (
            f"In each round, each of {self.spec.players} players puts from 0 to {self.endowment} "
            f"tokens into a pot and keeps the rest. The pot is multiplied by {self.multiplier:g} "
            "and shared equally."
        )
        if self.noise:
            rules += f" Noise replaces {100 * self.noise:g}% of contributions with another amount."
        return rules

    def describe_observation(self, observation: int, seat: int) -> str:
        return ""


class PublicGoodsState(arena.State):
    """One round, in which every player makes one simultaneous contribution."""

    to_move: Sequence[int]

    def __init__(self, game: PublicGoods) -> None:
        players = game.spec.players
        self.endowment, self.noise = game.endowment, float(game.noise)
        self.return_per_token = game.multiplier / players
        self.amounts = range(game.endowment + 1)
        self.contributions, self.rewards = [0] * players, [0.0] * players
        self.to_move = range(players)

    def restart(self, rng: np.random.Generator) -> None:
        """Starts another round. Compiled code asks only whether `to_move` is empty."""
        self.to_move = (0,)

    def legal_actions(self, seat: int) -> Sequence[int]:
        return self.amounts

    def observe(self, seat: int) -> int:
        return 0

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        contributions, rewards, pot = self.contributions, self.rewards, 0
        for seat in range(len(contributions)):
            amount = actions[seat]
            if self.noise and rng.random() < self.noise:
                amount = another_action(amount, self.endowment + 1, rng)
            contributions[seat] = amount
            pot += amount
        for seat in range(len(contributions)):
            rewards[seat] = self.endowment - contributions[seat] + self.return_per_token * pot
        self.to_move = ()
        return rewards

    def heard(self, seat: int, actions: arena.Actions) -> arena.Actions:
        return tuple(self.contributions)

    def compiled_attributes(self) -> Mapping[str, object]:
        """Compiled code cannot make a tuple, and copies what a seat hears for itself."""
        return {"heard": _contributions}

    def measure(self, name: str, seat: int) -> float:
        return self.contributions[seat] / self.endowment

    def why_illegal(self, seat: int, action: int) -> str:
        return f"a contribution is from 0 to {self.endowment} tokens"

    def picture(self) -> str:
        rewards = None if self.to_move else self.rewards
        return draw_contributions(self.contributions, rewards, self.endowment)

    def text(self) -> str:
        if self.to_move:
            return "All players contribute at once."
        return "\n".join(
            f"Seat {seat} contributes {amount} and gets {self.rewards[seat]:g}"
            for seat, amount in enumerate(self.contributions)
        )


def _contributions(state: PublicGoodsState, seat: int, actions: arena.Actions) -> arena.Actions:
    return state.contributions
