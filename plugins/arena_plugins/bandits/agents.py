"""Bandit algorithms. In a payoff-table game they treat each action as an arm."""

import math
import random
from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

import arena
from arena_plugins.matrix.games import legal_actions


class BanditAgent(arena.Agent):
    """Counts each arm's pulls and sums its rewards, moved into [0, 1]."""

    def __init__(self, seat: arena.Seat) -> None:
        from arena_plugins.jit import new_random

        super().__init__(seat)
        game = seat.game
        self.actions, low, high = range(game.actions), 0.0, 1.0
        if game.payoffs is not None:
            self.actions = legal_actions(game.payoffs, seat.index)
            low, high = np.nanmin(game.payoffs[seat.index]), np.nanmax(game.payoffs[seat.index])
        self._low, self._span = float(low), float(high - low) or 1.0
        self.arms = len(self.actions)
        self.horizon: int = seat.rounds * game.facts.get("pulls", 1)
        self.random = new_random(seat.rng)
        self.draw = random.Random(seat.seed).random
        self.counts, self.sums = np.zeros((2, self.arms))
        # One number at a time, a memoryview is twice as quick as its array.
        self.count: Any = self.counts.data
        self.sum: Any = self.sums.data
        self.pulls = 0
        self._arm = 0

    @abstractmethod
    def choose(self) -> int:
        """The arm to pull."""

    def learn(self, arm: int, reward: float) -> None:
        self.count[arm] += 1
        self.sum[arm] += reward

    def act(self, view: arena.View) -> int:
        self._arm = arm = self.choose()
        return self.actions[arm]

    def observe(self, step: arena.Step) -> None:
        self.pulls += 1
        self.learn(self._arm, (step.rewards[self.seat.index] - self._low) / self._span)

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if "pulls" not in game.facts and game.payoffs is None:
            return "it needs a bandit, or a game with a public payoff table"
        return None


class Thompson(BanditAgent):
    """Thompson sampling with Beta priors (Thompson 1933; Agrawal and Goyal 2013).

    A reward between 0 and 1 counts as a success with that probability.
    """

    name = "thompson"

    def __init__(self, seat: arena.Seat) -> None:
        from arena_plugins.bandits.kernels import best_beta

        super().__init__(seat)
        self._best_beta = best_beta
        self.choose()  # Compiles it before play.

    def choose(self) -> int:
        return self._best_beta(self.counts, self.sums, self.random)

    def learn(self, arm: int, reward: float) -> None:
        self.count[arm] += 1
        if self.draw() < reward:
            self.sum[arm] += 1


class GaussianThompson(BanditAgent):
    """Thompson sampling with Gaussian priors (Agrawal and Goyal 2013)."""

    name = "thompson-gaussian"

    def __init__(self, seat: arena.Seat) -> None:
        from arena_plugins.bandits.kernels import best_gaussian

        super().__init__(seat)
        self._best_gaussian = best_gaussian
        self.choose()  # Compiles it before play.

    def choose(self) -> int:
        return self._best_gaussian(self.counts, self.sums, self.random)


class IndexPolicy(BanditAgent):
    """Tries every arm, and then ranks them by mean reward plus a bonus. Ties fall at random."""

    def __init__(self, seat: arena.Seat) -> None:
        from arena_plugins.bandits.kernels import best_index

        super().__init__(seat)
        self._best_index = best_index
        self._means, self._widths = np.full(self.arms, np.inf), np.zeros(self.arms)
        self._mean: Any = self._means.data
        self._width: Any = self._widths.data
        # While the leader stays above all that the others could have risen to, none is looked at.
        self._leader, self._ceiling, self._ranked_at = 0, math.inf, 0.0
        self.best(0.0)  # Compiles it before play.

    def width(self, count: float) -> float:
        """The part of an arm's bonus that changes only when it is pulled."""
        return 0.0

    def best(self, scale: float) -> int:
        """The arm of greatest mean + scale * width. If `scale` varies, it rises and widths <= 1."""
        arm = self._leader
        if self._mean[arm] + scale * self._width[arm] <= self._ceiling + (scale - self._ranked_at):
            arm, self._ceiling = self._best_index(self._means, self._widths, scale, self.random)
            self._leader, self._ranked_at = arm, scale
        return arm

    def learn(self, arm: int, reward: float) -> None:
        self.count[arm] = count = self.count[arm] + 1
        self.sum[arm] = total = self.sum[arm] + reward
        self._mean[arm] = mean = total / count
        self._width[arm] = width = self.width(count)
        if arm != self._leader:
            self._ceiling = max(self._ceiling, mean + self._ranked_at * width)


class Ucb1(IndexPolicy):
    """UCB1 (Auer, Cesa-Bianchi and Fischer 2002): a bonus of sqrt(2 ln t / n)."""

    name = "ucb1"

    def width(self, count: float) -> float:
        return math.sqrt(1 / count)

    def choose(self) -> int:
        return self.best(math.sqrt(2 * math.log(self.pulls or 1)))


class Moss(IndexPolicy):
    """MOSS (Audibert and Bubeck 2009): a bonus of sqrt(max(0, ln(T / (K n))) / n)."""

    name = "moss"

    def width(self, count: float) -> float:
        fair_shares = self.horizon / (self.arms * count)
        return math.sqrt(math.log(fair_shares) / count) if fair_shares > 1 else 0.0

    def choose(self) -> int:
        return self.best(1.0)


class EpsilonGreedy(IndexPolicy):
    """Pulls any arm with probability epsilon; otherwise an untried one, or the best so far."""

    name = "epsilon-greedy"

    def __init__(
        self,
        seat: arena.Seat,
        epsilon: Annotated[float, arena.Option("The chance of a random arm", 0, 1)] = 0.1,
    ) -> None:
        super().__init__(seat)
        self.epsilon = epsilon

    def choose(self) -> int:
        return int(self.draw() * self.arms) if self.draw() < self.epsilon else self.best(0.0)


class ExploreFirst(IndexPolicy):
    """Pulls every arm the same number of times, and then keeps to the one that paid best."""

    name = "explore-first"

    def __init__(
        self,
        seat: arena.Seat,
        tries: Annotated[
            int | None, arena.Option("Pulls of each arm; by default (T / K) ^ (2/3)", 1)
        ] = None,
    ) -> None:
        super().__init__(seat)
        self._exploring = self.arms * (
            tries or max(1, round((self.horizon / self.arms) ** (2 / 3)))
        )
        self._order: list[int] = seat.rng.permutation(self.arms).tolist()
        self._favourite = 0

    def choose(self) -> int:
        if self.pulls < self._exploring:
            return self._order[self.pulls % self.arms]
        if self.pulls == self._exploring:
            self._favourite = self.best(0.0)
        return self._favourite


class Exp3(BanditAgent):
    """Exp3 (Auer, Cesa-Bianchi, Freund and Schapire 2002), for rewards that an adversary sets."""

    name = "exp3"

    def __init__(
        self,
        seat: arena.Seat,
        gamma: Annotated[
            float | None,
            arena.Option("The chance of a random arm; by default sqrt(K ln K / ((e - 1) T))", 0, 1),
        ] = None,
    ) -> None:
        from arena_plugins.draws import weighted_choice

        super().__init__(seat)
        tuned = math.sqrt(self.arms * math.log(self.arms) / ((math.e - 1) * self.horizon))
        self.gamma = min(1.0, tuned) if gamma is None else gamma
        self.weights = np.ones(self.arms)
        self._total = float(self.arms)
        self._weighted_choice = weighted_choice
        weighted_choice(self.weights, 0.0)  # Compiles it before play.

    def choose(self) -> int:
        if self.draw() < self.gamma:
            return int(self.draw() * self.arms)
        return self._weighted_choice(self.weights, self.draw())

    def learn(self, arm: int, reward: float) -> None:
        weight = self.weights.item(arm)
        chance = (1 - self.gamma) * weight / self._total + self.gamma / self.arms
        gain = weight * math.expm1(self.gamma * reward / (chance * self.arms))
        self.weights[arm] = weight + gain
        self._total += gain
        if self._total > 1e100:  # Only ratios matter, and the weights must not overflow.
            self.weights /= self._total
            self._total = float(self.weights.sum())
