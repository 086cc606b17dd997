"""Bandit algorithms. In a game with a payoff table, they treat each action as an arm.

In the formulas, K is the number of arms, T the number of pulls in the match, t the number of pulls
so far, and n the number of pulls of one arm.
"""

import math
import random
from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np

import arena
from arena_plugins.bandits import rewards
from arena_plugins.normal_form import actions_of_seat


class BanditAgent(arena.Agent):
    """The base of the bandit algorithms, which tracks each arm's pulls and total reward.

    Rewards are rescaled before an algorithm sees them: to [0, 1], if they are bounded.
    """

    needs_bounds: ClassVar[bool] = False

    def __init__(self, seat: arena.Seat) -> None:
        from arena_plugins.jit import new_random

        super().__init__(seat)
        game = seat.game
        self.actions = actions_of_seat(game, seat.index)
        self._lowest_reward, self._reward_range = rewards.reward_scale(game, seat.index)
        self.arms = len(self.actions)
        self.horizon: int = seat.expected_rounds * game.facts.get("pulls", 1)
        self.random = new_random(seat.rng)
        self.uniform = random.Random(seat.seed).random
        self.counts, self.sums = np.zeros((2, self.arms))
        # Reading or writing one number through a memoryview is twice as fast as through its array.
        self.count_view: Any = self.counts.data
        self.sum_view: Any = self.sums.data
        self.pulls = 0
        self._last_arm = 0

    @abstractmethod
    def choose(self) -> int:
        """Returns the arm to pull next, counted from 0."""

    def learn(self, arm: int, reward: float) -> None:
        """Records the reward of one pull, which has been rescaled."""
        self.count_view[arm] += 1
        self.sum_view[arm] += reward

    def act(self, view: arena.View) -> int:
        self._last_arm = arm = self.choose()
        return self.actions[arm]

    def observe(self, step: arena.Step) -> None:
        self.pulls += 1
        self.learn(
            self._last_arm,
            (step.rewards[self.seat.index] - self._lowest_reward) / self._reward_range,
        )

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        return rewards.refusal(game, needs_bounds=cls.needs_bounds)


class Thompson(BanditAgent):
    """Plays a bandit by Thompson sampling with Beta priors.

    A reward r between 0 and 1 counts as a success with probability r. See Thompson (1933), and
    Agrawal and Goyal (2013).
    """

    name = "thompson"
    needs_bounds = True
    version = "12297cc4f977"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def __init__(self, seat: arena.Seat) -> None:
        from arena_plugins.bandits.kernels import sample_beta_arm

        super().__init__(seat)
        self._sample_arm = sample_beta_arm
        self.choose()  # Compiles the kernel before the clock starts.

    def choose(self) -> int:
        return self._sample_arm(self.counts, self.sums, self.random)

    def learn(self, arm: int, reward: float) -> None:
        self.count_view[arm] += 1
        if self.uniform() < reward:
            self.sum_view[arm] += 1


class GaussianThompson(BanditAgent):
    """Plays a bandit by Thompson sampling with Gaussian priors (Agrawal and Goyal 2013)."""

    name = "thompson-gaussian"
    version = "12297cc4f977"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def __init__(self, seat: arena.Seat) -> None:
        from arena_plugins.bandits.kernels import sample_gaussian_arm

        super().__init__(seat)
        if rewards.is_unbounded(seat.game):
            # The variance is known, but the means may lie anywhere. So rewards are scaled to a
            # variance of 1, and the prior is flat: its precision, count + 1, is almost 0.
            self._reward_range = float(seat.game.facts["reward_sd"])
            self.counts[:] = 2.0**-52 - 1
        self._sample_arm = sample_gaussian_arm
        self.choose()  # Compiles the kernel before the clock starts.

    def choose(self) -> int:
        return self._sample_arm(self.counts, self.sums, self.random)


class IndexPolicy(BanditAgent):
    """The base of the algorithms that pull the arm with the highest mean reward plus a bonus.

    The bonus is `scale * width`, where the scale is common to all arms. An untried arm has an
    infinite mean, so every arm is tried first. Ties are broken at random.
    """

    def __init__(self, seat: arena.Seat) -> None:
        from arena_plugins.bandits.kernels import highest_index_arm

        super().__init__(seat)
        self._highest_index_arm = highest_index_arm
        self._means, self._widths = np.full(self.arms, np.inf), np.zeros(self.arms)
        self._mean_view: Any = self._means.data
        self._width_view: Any = self._widths.data
        # The result of the last scan of all arms: the best arm, an upper bound on every other arm's
        # index, and the scale at the time. No new scan is needed while the best arm's index stays
        # above that bound.
        self._best_arm, self._runner_up_bound, self._scale_at_scan = 0, math.inf, 0.0
        self.best_arm(0.0)  # Compiles the kernel before the clock starts.

    def width(self, count: float) -> float:
        """The factor of an arm's bonus that depends only on `count`, its number of pulls."""
        return 0.0

    def best_arm(self, scale: float) -> int:
        """Returns the arm with the highest `mean + scale * width`.

        If `scale` changes between calls, it must only rise, and all widths must be at most 1. Then
        no index can have risen by more than the scale has, so most scans can be skipped.
        """
        arm = self._best_arm
        bound = self._runner_up_bound + (scale - self._scale_at_scan)
        if self._mean_view[arm] + scale * self._width_view[arm] <= bound:
            arm, self._runner_up_bound = self._highest_index_arm(
                self._means, self._widths, scale, self.random
            )
            self._best_arm, self._scale_at_scan = arm, scale
        return arm

    def learn(self, arm: int, reward: float) -> None:
        self.count_view[arm] = count = self.count_view[arm] + 1
        self.sum_view[arm] = total = self.sum_view[arm] + reward
        self._mean_view[arm] = mean = total / count
        self._width_view[arm] = width = self.width(count)
        if arm != self._best_arm:
            self._runner_up_bound = max(self._runner_up_bound, mean + self._scale_at_scan * width)


class Ucb1(IndexPolicy):
    """Pulls the arm with the highest upper confidence bound, by the UCB1 algorithm.

    An arm's bound is its mean reward plus sqrt(2 ln t / n), where it has had n of the t pulls so
    far. See Auer, Cesa-Bianchi and Fischer (2002).
    """

    name = "ucb1"
    version = "7f55f5cdd1f5"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def width(self, count: float) -> float:
        return math.sqrt(1 / count)

    def choose(self) -> int:
        return self.best_arm(math.sqrt(2 * math.log(self.pulls or 1)))


class Moss(IndexPolicy):
    """Pulls the arm with the highest upper confidence bound, by the MOSS algorithm.

    An arm's bound is its mean reward plus sqrt(max(0, ln(T / (K n))) / n), where it has had n
    pulls, there are K arms, and the match has T pulls. See Audibert and Bubeck (2009).
    """

    name = "moss"
    version = "7f55f5cdd1f5"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def width(self, count: float) -> float:
        ratio = self.horizon / (self.arms * count)
        return math.sqrt(math.log(ratio) / count) if ratio > 1 else 0.0

    def choose(self) -> int:
        return self.best_arm(1.0)


class EpsilonGreedy(IndexPolicy):
    """Pulls a random arm with probability epsilon, and otherwise the best arm so far.

    An arm that has not been tried counts as the best.
    """

    name = "epsilon-greedy"
    version = "7f55f5cdd1f5"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def __init__(
        self,
        seat: arena.Seat,
        epsilon: Annotated[
            float, arena.Option("The probability of pulling a random arm", 0, 1)
        ] = 0.1,
    ) -> None:
        super().__init__(seat)
        self.epsilon = float(epsilon)

    def choose(self) -> int:
        return (
            int(self.uniform() * self.arms) if self.uniform() < self.epsilon else self.best_arm(0.0)
        )


class ExploreFirst(IndexPolicy):
    """Pulls every arm equally often, and then always pulls the arm that paid best."""

    name = "explore-first"
    version = "7f55f5cdd1f5"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def __init__(
        self,
        seat: arena.Seat,
        tries: Annotated[
            int | None,
            arena.Option(
                "The number of times that each arm is pulled while exploring. The default is (T"
                " / K)^(2/3), for K arms and T pulls in the match.",
                1,
            ),
        ] = None,
    ) -> None:
        super().__init__(seat)
        self._exploration_pulls = self.arms * (
            tries or max(1, round((self.horizon / self.arms) ** (2 / 3)))
        )
        self._order: list[int] = seat.rng.permutation(self.arms).tolist()
        self._committed_arm = 0

    def choose(self) -> int:
        if self.pulls < self._exploration_pulls:
            return self._order[self.pulls % self.arms]
        if self.pulls == self._exploration_pulls:
            self._committed_arm = self.best_arm(0.0)
        return self._committed_arm


class Exp3(BanditAgent):
    """Pulls arms by exponential weights (Exp3), which suits rewards set by an adversary.

    See Auer, Cesa-Bianchi, Freund and Schapire (2002). The default `gamma` is that of their
    corollary 3.2.
    """

    name = "exp3"
    needs_bounds = True
    version = "12297cc4f977"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def __init__(
        self,
        seat: arena.Seat,
        gamma: Annotated[
            float | None,
            arena.Option(
                "The probability of pulling a random arm. The default is sqrt(K ln K / ((e - 1)"
                " T)), for K arms and T pulls in the match.",
                0,
                1,
            ),
        ] = None,
    ) -> None:
        from arena_plugins.draws import weighted_choice

        super().__init__(seat)
        default_gamma = math.sqrt(self.arms * math.log(self.arms) / ((math.e - 1) * self.horizon))
        self.gamma = min(1.0, default_gamma) if gamma is None else float(gamma)
        self.weights = np.ones(self.arms)
        self._weight_view: Any = self.weights.data
        self._total_weight = float(self.arms)
        self._weighted_choice = weighted_choice
        weighted_choice(self.weights, 0.0)  # Compiles the kernel before the clock starts.

    def choose(self) -> int:
        if self.uniform() < self.gamma:
            return int(self.uniform() * self.arms)
        return self._weighted_choice(self.weights, self.uniform())

    def learn(self, arm: int, reward: float) -> None:
        weight = self._weight_view[arm]
        probability = (1 - self.gamma) * weight / self._total_weight + self.gamma / self.arms
        gain = weight * math.expm1(self.gamma * reward / (probability * self.arms))
        self._weight_view[arm] = weight + gain
        self._total_weight += gain
        # Rescale the weights before they overflow. Only their ratios matter.
        if self._total_weight > 1e100:
            for each in range(self.arms):
                self._weight_view[each] /= self._total_weight
            self._total_weight = float(self.weights.sum())
