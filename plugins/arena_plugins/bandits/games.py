"""Multi-armed bandits: one player, one round of many pulls."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, Final, Literal

import numpy as np

import arena

DEFAULT_ARMS: Final = 10
MOST_ARMS: Final = 100_000
CURVE_POINTS: Final = 50

# Each law turns a mean and a uniform number into a reward in [0, 1] that has that mean.
LAWS: Final[Mapping[str, Callable[[float, float], float]]] = {
    "bernoulli": lambda mean, luck: 1.0 if luck < mean else 0.0,
    "beta": lambda mean, luck: luck ** (1 / mean - 1) if mean else 0.0,
    "uniform": lambda mean, luck: mean + (2 * luck - 1) * min(mean, 1 - mean),
}


class Bandit(arena.Game):
    """A stochastic multi-armed bandit.

    An action is an arm's index, and the observation is always 0. Each pull pays from 0 to 1 with
    the arm's hidden mean. The n-th pull has the same luck for every entrant. Regret is what the
    chosen arms' means fall short of the best arm's, summed over the pulls.
    """

    name = "bandit"
    version = "1"
    default_agents = (
        *("thompson", "thompson-gaussian", "ucb1", "moss"),
        *("explore-first", "epsilon-greedy", "exp3", "random"),
    )
    default_repetitions = 50
    measures: Mapping[str, Literal["sum", "mean", "final"]] = {"mean_regret": "mean"}
    notes: Sequence[str] = ("Score and regret are totals over the pulls of one round.",)

    def __init__(
        self,
        arms: Annotated[
            int | None,
            arena.Option(f"By default {DEFAULT_ARMS}, or one for each mean", 1, MOST_ARMS),
        ] = None,
        pulls: Annotated[int, arena.Option("The length of a round", 1, 50_000_000)] = 10_000,
        means: Annotated[
            Sequence[float] | None, arena.Option("By default, drawn anew for each seed", 0, 1)
        ] = None,
        rewards: Annotated[
            Literal["bernoulli", "beta", "uniform"],
            arena.Option("0 or 1; Beta(mean / (1 - mean), 1); or the widest uniform that fits"),
        ] = "bernoulli",
    ) -> None:
        if means is not None and not 1 <= len(means) <= MOST_ARMS:
            raise arena.UsageError(f"means needs from 1 to {MOST_ARMS:,} numbers")
        arms = _count_arms(arms, means)
        if means is not None and arms != len(means):
            raise arena.UsageError(f"there are {arms} arms but {len(means)} means")
        self.means = means
        self.pulls = self.fewest_actions = pulls
        self.rewards = rewards
        self.spec = arena.GameSpec(
            players=1, actions=arms, score_range=(0, pulls), discrete=True, facts={"pulls": pulls}
        )

    @classmethod
    def complete_options(cls, options: Mapping[str, Any]) -> Mapping[str, Any]:
        return {**options, "arms": _count_arms(options["arms"], options["means"])}

    def draw_means(self, rng: np.random.Generator) -> Sequence[float]:
        # A copy leaves the generator as it was, so that all of a match's rounds have one machine.
        return self.means or copy.deepcopy(rng).random(self.spec.actions).tolist()

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return Machine(self, self.draw_means(rng))

    def action_name(self, action: int) -> str:
        return f"arm {action}"


def _count_arms(arms: int | None, means: Sequence[float] | None) -> int:
    return arms or (len(means) if means else DEFAULT_ARMS)


class Machine(arena.State):
    """A round of pulls, played in the parts at whose ends the regret curve is read."""

    __slots__ = ("arms", "counts", "curve", "law", "luck", "means", "parts", "to_move")
    to_move: Sequence[int]

    def __init__(self, game: Bandit, means: Sequence[float]) -> None:
        self.means = means
        self.law = LAWS[game.rewards]
        self.arms = range(len(means))
        self.counts = [0] * len(means)
        points = min(CURVE_POINTS, game.pulls)
        ends = [game.pulls * point // points for point in range(points + 1)]
        self.parts = [end - start for start, end in pairwise(ends)]
        self.luck: list[float] = []
        self.curve: list[float] = []
        self.to_move = (0,)

    def legal_actions(self, seat: int) -> Sequence[int]:
        return self.arms

    def observe(self, seat: int) -> int:
        return 0

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        if not self.luck:
            self.luck = rng.random(self.parts[len(self.curve)]).tolist()
        reward = self.law(self.pull(actions[0]), self.luck.pop())
        if not self.luck:
            self.curve.append(self.regret())
            if len(self.curve) == len(self.parts):
                self.to_move = ()
        return (reward,)

    def pull(self, arm: int) -> float:
        """Notes a pull, and returns its expected reward."""
        self.counts[arm] += 1
        return self.means[arm]

    def regret(self) -> float:
        """Jarosz's equation 1, for the pulls so far."""
        return float(np.dot(max(self.means) - np.array(self.means), self.counts))

    def measure(self, name: str, seat: int) -> float:
        return self.curve[-1]

    def curves(self, seat: int) -> Mapping[str, Sequence[float]]:
        return {"regret": self.curve}

    def summary(self) -> str:
        return f"regret {self.regret():.1f} after {sum(self.counts):,} pulls"

    def text(self) -> str:
        rows = [f"{arm:5} {self.means[arm]:6.3f} {self.counts[arm]:9,}" for arm in self.arms]
        return "\n".join(["  arm   mean     pulls", *rows, self.summary()])


class AdversarialBandit(Bandit):
    """A bandit whose arms pay less the more they have lately been pulled.

    An action is an arm's index, and the observation is always 0. An arm pays its hidden mean times
    (1 - fatigue * its share of recent pulls). Regret is measured against the one arm that would
    have paid most in hindsight, with every arm as tired as this player made it at each pull.
    """

    name = "adversarial-bandit"
    version = "1"

    def __init__(
        self,
        fatigue: Annotated[float, arena.Option("What an arm loses if always pulled", 0, 1)] = 0.8,
        recovery: Annotated[
            int, arena.Option("A pull's weight in the share fades by 1 / recovery a pull", 1, 10**8)
        ] = 100,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.fatigue = fatigue
        self.recovery = recovery

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return TiringMachine(self, self.draw_means(rng))


class TiringMachine(Machine):
    """An arm's share of recent pulls is brought up to date only when it is needed."""

    __slots__ = ("clock", "expected", "fatigue", "recovery", "shares", "updated")

    def __init__(self, game: AdversarialBandit, means: Sequence[float]) -> None:
        super().__init__(game, means)
        self.fatigue = game.fatigue
        self.recovery = game.recovery
        self.shares = [0.0] * len(means)
        self.updated = [0] * len(means)
        self.clock = 0
        self.expected = 0.0

    def share(self, arm: int) -> float:
        return self.shares[arm] * (1 - 1 / self.recovery) ** (self.clock - self.updated[arm])

    def pull(self, arm: int) -> float:
        share = self.share(arm)
        self.clock += 1
        self.shares[arm] = share + (1 - share) / self.recovery
        self.updated[arm] = self.clock
        mean = super().pull(arm) * (1 - self.fatigue * share)
        self.expected += mean
        return mean

    def regret(self) -> float:
        # Over all time each pull adds 1 to its arm's shares; `recovery * share` is yet to come.
        tiredness = (self.counts[arm] - self.recovery * self.share(arm) for arm in self.arms)
        totals = (
            mean * (self.clock - self.fatigue * tired)
            for mean, tired in zip(self.means, tiredness, strict=True)
        )
        return max(totals) - self.expected
