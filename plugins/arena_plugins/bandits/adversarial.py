"""A bandit whose arms pay less the more they are pulled."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

import arena
from arena_plugins.bandits.games import Bandit, BanditState


class AdversarialBandit(Bandit):
    """One player pulls the arms of a bandit, and an arm pays less the more it is pulled.

    An action is an arm's index, and the observation is always 0. An arm's expected reward is its
    hidden mean times (1 - fatigue * its share of recent pulls). Regret is measured against the
    single arm that would have paid most in hindsight, taking each arm's share at each pull to be
    what it was in this player's round.
    """

    name = "adversarial-bandit"
    version = "1"
    compiles = True

    def __init__(
        self,
        fatigue: Annotated[
            float,
            arena.Option(
                "The fraction of its mean reward that an arm loses if it is pulled every time", 0, 1
            ),
        ] = 0.8,
        recovery: Annotated[
            int,
            arena.Option(
                "The time that an arm takes to recover, in pulls. After each pull, the weight of"
                " earlier pulls in an arm's share is multiplied by 1 - 1 / recovery.",
                1,
                10**8,
            ),
        ] = 100,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.fatigue = fatigue
        self.recovery = recovery

    def describe_rules(self) -> str:
        return f"{super().describe_rules()} An arm pays less the more it has lately been pulled."

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return AdversarialBanditState(self, self.draw_means(rng))


class AdversarialBanditState(BanditState):
    """One round of the adversarial bandit.

    An arm's share of recent pulls is an exponential moving average. So that a pull takes constant
    time, `shares[arm]` holds its value as of pull `updated_at[arm]`, and the decay since then is
    applied when it is read.
    """

    def __init__(self, game: AdversarialBandit, means: Sequence[float]) -> None:
        super().__init__(game, means)
        self.fatigue = float(game.fatigue)
        self.recovery = game.recovery
        self.shares = [0.0] * len(means)
        self.updated_at = [0] * len(means)
        self.total_pulls = 0
        self.expected_total = 0.0

    def forget_pulls(self) -> None:
        for arm in self.arms:
            self.shares[arm], self.updated_at[arm] = 0.0, 0
        self.total_pulls, self.expected_total = 0, 0.0

    def share(self, arm: int) -> float:
        """The arm's current share of recent pulls, from 0 to 1."""
        # Compiled code would round a whole power differently from Python.
        pulls_since = float(self.total_pulls - self.updated_at[arm])
        return self.shares[arm] * math.pow(1 - 1 / self.recovery, pulls_since)

    def pull(self, arm: int) -> float:
        share = self.share(arm)
        self.total_pulls += 1
        self.shares[arm] = share + (1 - share) / self.recovery
        self.updated_at[arm] = self.total_pulls
        mean = self.means[arm] * (1 - self.fatigue * share)
        self.expected_total += mean
        return mean

    def regret(self) -> float:
        # Summed over all future steps, one pull adds exactly 1 to its arm's share. Of that total,
        # `recovery * share` lies in the future, and the rest is the sum of the shares so far.
        best = -math.inf
        for arm in self.arms:
            summed_share = self.counts[arm] - self.recovery * self.share(arm)
            best = max(best, self.means[arm] * (self.total_pulls - self.fatigue * summed_share))
        return best - self.expected_total
