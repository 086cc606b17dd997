"""The grid-world's rules."""

import copy
from collections.abc import Mapping, Sequence
from typing import Annotated, Final, Literal, Self

import numpy as np

import arena
from arena_plugins.gridworld.picture import draw

DIRECTIONS: Final = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
ACTIONS: Final = (0, 1, 2, 3)
STEP: Final = (-1.0, -1.0)
COLLISION: Final = (-10.0, -10.0)
ARRIVAL: Final = (100.0, 100.0)


class Gridworld(arena.Game):
    """The grid-world of Han 2022.

    Seat 0 starts in the bottom left corner and seat 1 in the bottom right. Both move at once:
    0 is up, 1 down, 2 left and 3 right, and a move into a wall stays put. When they stand on the
    two top corners, either way round, each gets 100 and the round ends. If they would end on one
    cell or swap cells, neither moves and each loses 10. Any other step costs each 1.

    Both observe (row of seat 0, its column, row of seat 1, its column), from 0 at the top left.
    """

    name = "gridworld"
    default_agents = ("marmq", "nash-q", "q-learning", "sarsa", "random")
    default_repetitions = 3
    measures: Mapping[str, Literal["sum", "mean", "final"]] = {
        "return_per_step": "mean",
        "final_return_per_step": "final",
    }

    def __init__(
        self,
        size: Annotated[int, arena.Option("Cells along a side", 2, 100)] = 3,
        max_steps: Annotated[int, arena.Option("Cuts a round short", 1, 1_000_000)] = 100,
    ) -> None:
        if max_steps < size - 1:
            raise arena.UsageError(f"max_steps must be at least {size - 1} to reach the goals")
        self.size = size
        self.max_steps = max_steps
        self.places = [divmod(cell, size) for cell in range(size * size)]
        self.moves = [
            [self._cell(row + down, column + right) for down, right in DIRECTIONS.values()]
            for row, column in self.places
        ]
        self.goals = (0, size - 1)
        self.default_rounds = min(max(5_000, 400 * size**2), 20_000)
        self.spec = arena.GameSpec(
            players=2,
            actions=len(ACTIONS),
            observation_shape=(4,),
            score_range=(COLLISION[0] * max_steps, ARRIVAL[0] + STEP[0] * (size - 2)),
            discrete=True,
            # A fact in words keeps weights for one size from being loaded for another.
            facts={"size": size, "grid": f"{size}x{size}"},
        )

    def _cell(self, row: int, column: int) -> int:
        last = self.size - 1
        return min(max(row, 0), last) * self.size + min(max(column, 0), last)

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return Walk(self)

    def action_name(self, action: int) -> str:
        return list(DIRECTIONS)[action] if action in ACTIONS else str(action)


class Walk(arena.State):
    """Where the two players stand. Cells are numbered row by row from the top left."""

    __slots__ = ("earned", "first", "game", "rewards", "second", "steps", "to_move", "truncated")
    to_move: Sequence[int]
    truncated: bool

    def __init__(self, game: Gridworld) -> None:
        self.game = game
        self.first, self.second = game.size * (game.size - 1), game.size * game.size - 1
        self.steps = 0
        self.earned = 0.0
        self.rewards = STEP
        self.to_move = (0, 1)
        self.truncated = False

    def legal_actions(self, seat: int) -> Sequence[int]:
        return ACTIONS

    def observe(self, seat: int) -> tuple[int, int, int, int]:
        places = self.game.places
        return places[self.first] + places[self.second]

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        game = self.game
        first, second = game.moves[self.first][actions[0]], game.moves[self.second][actions[1]]
        if first == second or (first == self.second and second == self.first):
            rewards = COLLISION
        else:
            self.first, self.second = first, second
            rewards = ARRIVAL if first in game.goals and second in game.goals else STEP
        self.rewards = rewards
        self.earned += rewards[0]
        self.steps += 1
        if rewards is ARRIVAL or self.steps == game.max_steps:
            self.to_move = ()
            self.truncated = rewards is not ARRIVAL
        return rewards

    def copy(self) -> Self:
        return copy.copy(self)

    def measure(self, name: str, seat: int) -> float:
        return self.earned / self.steps

    def text(self) -> str:
        """The seats by number, and each free goal as a star."""
        size = self.game.size
        marks = dict.fromkeys(self.game.goals, "*") | {self.first: "0", self.second: "1"}
        return "\n".join(
            " ".join(marks.get(row * size + column, ".") for column in range(size))
            for row in range(size)
        )

    def picture(self) -> str:
        places = self.game.places
        return draw(
            self.game.size,
            goals=[places[cell] for cell in self.game.goals],
            players=[places[self.first], places[self.second]],
            collided=self.rewards == COLLISION,
        )
