"""The sliding-window UCB algorithm."""

import math
from typing import Annotated, Any, Final

import numpy as np

import arena
from arena_plugins.bandits.agents import IndexPolicy

MAX_WINDOW: Final = 10**7


class SlidingWindowUcb(IndexPolicy):
    """Pulls the arm with the highest upper confidence bound over only the latest pulls.

    It suits means that change. An arm's bound is its mean reward in the window plus sqrt(xi ln w /
    n), where it has had n of the window's w pulls. See Garivier and Moulines (2011).
    """

    name = "sliding-window-ucb"
    version = "1"
    compiles = True

    def __init__(
        self,
        seat: arena.Seat,
        window: Annotated[
            int | None,
            arena.Option(
                "The number of pulls that it remembers. The default is 2 sqrt(T ln T / C), for T"
                " pulls and C changes of the means in the match, or C = 1 if there are none.",
                1,
                MAX_WINDOW,
            ),
        ] = None,
        xi: Annotated[
            float,
            arena.Option("The weight of exploration. The paper's proof needs more than 0.5.", 0),
        ] = 0.6,
    ) -> None:
        super().__init__(seat)
        changes = seat.game.facts.get("changes", 0) * seat.expected_rounds or 1
        tuned = round(2 * math.sqrt(self.horizon * math.log(self.horizon) / changes))
        self.window, self.xi = window or min(max(tuned, 1), MAX_WINDOW), float(xi)
        # The window's pulls, in a ring.
        self._recent_arms: Any = np.zeros(self.window, np.int32).data
        self._recent_rewards: Any = np.zeros(self.window).data
        self._scale = 0.0

    def choose(self) -> int:
        # Any arm's index can rise as a pull leaves the window, so no scan can be skipped.
        return self._highest_index_arm(self._means, self._widths, self._scale, self.random)[0]

    def learn(self, arm: int, reward: float) -> None:
        place = (self.pulls - 1) % self.window
        if self.pulls > self.window:
            self._count(self._recent_arms[place], -1.0, -self._recent_rewards[place])
        else:
            self._scale = math.sqrt(self.xi * math.log(self.pulls))
        self._recent_arms[place], self._recent_rewards[place] = arm, reward
        self._count(arm, 1.0, reward)

    def _count(self, arm: int, pulls: float, reward: float) -> None:
        """Adds a pull to an arm's totals, or with negative numbers takes one away."""
        self.count_view[arm] = count = self.count_view[arm] + pulls
        self.sum_view[arm] = total = self.sum_view[arm] + reward if count else 0.0
        self._mean_view[arm] = total / count if count else math.inf
        self._width_view[arm] = math.sqrt(1 / count) if count else 0.0
