"""The rules of the grid-world."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Annotated, Final, Literal, Self

import numpy as np

import arena
from arena_plugins.compiled_match import CompiledMatchGame
from arena_plugins.gridworld.picture import draw_svg

ACTION_NAMES: Final = ("up", "down", "left", "right")
OFFSETS: Final = ((-1, 0), (1, 0), (0, -1), (0, 1))
ACTIONS: Final = (0, 1, 2, 3)
STEP_REWARDS: Final = (-1.0, -1.0)
COLLISION_REWARDS: Final = (-10.0, -10.0)
GOAL_REWARDS: Final = (100.0, 100.0)


class Gridworld(CompiledMatchGame):
    """Two players cross a grid to reach two goals without colliding (Han 2022).

    Seat 0 starts in the bottom left corner and seat 1 in the bottom right. Both move at once: 0 is
    up, 1 down, 2 left and 3 right. A player who moves into a wall stays where it is. When they
    stand on the two top corners, either way round, each gets 100 and the round ends. If they would
    end on the same cell or swap cells, neither moves and each loses 10. Any other step costs each
    player 1.

    Both observe (row of seat 0, its column, row of seat 1, its column), counted from 0 at the top
    left.
    """

    name = "gridworld"
    version = "1"
    compiles = True
    default_agents = ("marmq", "nash-q", "q-learning", "sarsa", "random")
    default_repetitions = 3
    measures: Mapping[str, Literal["sum", "mean", "final"]] = {
        "return_per_step": "mean",
        "final_return_per_step": "final",
    }
    measure_descriptions: Mapping[str, str] = {
        "return_per_step": "A round's reward divided by its steps, averaged over all rounds.",
        "final_return_per_step": "The return per step in the last tenth of each match's rounds.",
    }

    def __init__(
        self,
        size: Annotated[
            int, arena.Option("The number of cells along each side of the grid", 2, 100)
        ] = 3,
        max_steps: Annotated[
            int, arena.Option("The number of steps after which a round is truncated", 1, 1_000_000)
        ] = 100,
    ) -> None:
        if max_steps < size - 1:
            raise arena.UsageError(f"max_steps must be at least {size - 1} to reach the goals")
        self.size = size
        self.max_steps = max_steps
        self.typical_steps = min(max_steps, 2 * size**2)
        self.default_rounds = min(max(5_000, 400 * size**2), 20_000)
        self.spec = arena.GameSpec(
            players=2,
            actions=len(ACTIONS),
            observation_shape=(4,),
            score_range=(
                COLLISION_REWARDS[0] * max_steps,
                GOAL_REWARDS[0] + STEP_REWARDS[0] * (size - 2),
            ),
            searchable=True,
            discrete=True,
            # Weights load only where the facts that are text match, so "grid" keeps them out of a
            # grid of another size.
            facts={"size": size, "grid": f"{size}x{size}", "observation_bound": size},
        )

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return GridworldState(self.size, self.max_steps)

    def describe_rules(self) -> str:
        return (
            "Both players move at once, and get 100 each when they stand on the two stars. "
            "A collision costs each of them 10, and any other step costs 1."
        )

    def action_name(self, action: int) -> str:
        return ACTION_NAMES[action] if action in ACTIONS else str(action)


class GridworldState(arena.State):
    """One round of the grid-world.

    `first` and `second` are the positions of seats 0 and 1, as (row, column) from the top left.
    """

    to_move: Sequence[int]
    truncated: bool

    def __init__(self, size: int, max_steps: int) -> None:
        self.size = size
        self.max_steps = max_steps
        self.restart(None)

    def restart(self, rng: np.random.Generator | None) -> None:
        """Puts the players back in their corners."""
        self.first, self.second = (self.size - 1, 0), (self.size - 1, self.size - 1)
        self.steps = 0
        self.total_reward = 0.0
        self.collided = self.truncated = False
        self.to_move = (0, 1)

    @property
    def goals(self) -> Sequence[tuple[int, int]]:
        return (0, 0), (0, self.size - 1)

    def legal_actions(self, seat: int) -> Sequence[int]:
        return ACTIONS

    def observe(self, seat: int) -> tuple[int, int, int, int]:
        return self.first + self.second

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        first = self._destination(self.first, actions[0])
        second = self._destination(self.second, actions[1])
        self.collided = first == second or (first == self.second and second == self.first)
        if self.collided:
            rewards = COLLISION_REWARDS
        else:
            self.first, self.second = first, second
            # In the top row, only the two corners are this far apart.
            if first[0] == second[0] == 0 and abs(first[1] - second[1]) == self.size - 1:
                rewards, self.to_move = GOAL_REWARDS, ()
            else:
                rewards = STEP_REWARDS
        self.total_reward += rewards[0]
        self.steps += 1
        if self.steps == self.max_steps and self.to_move:
            self.to_move, self.truncated = (), True
        return rewards

    def _destination(self, position: tuple[int, int], action: int) -> tuple[int, int]:
        down, right = OFFSETS[action]
        row, column = position[0] + down, position[1] + right
        return (row, column) if 0 <= row < self.size and 0 <= column < self.size else position

    def copy(self) -> Self:
        return copy.copy(self)

    def measure(self, name: str, seat: int) -> float:
        return self.total_reward / self.steps

    def text(self) -> str:
        """Draws the grid, with each player as its seat number and each free goal as a star."""
        marks = dict.fromkeys(self.goals, "*") | {self.first: "0", self.second: "1"}
        lines = range(self.size)
        return "\n".join(" ".join(marks.get((row, i), ".") for i in lines) for row in lines)

    def picture(self) -> str:
        return draw_svg(self.size, self.goals, (self.first, self.second), self.collided)
