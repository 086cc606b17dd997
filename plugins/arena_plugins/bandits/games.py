"""The stochastic multi-armed bandit, in which one player plays one round of many pulls."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Annotated, Any, Final, Literal

import numpy as np

import arena
from arena_plugins.bandits.picture import draw_bandit
from arena_plugins.compiled_match import CompiledMatchGame

DEFAULT_ARMS: Final = 10
MAX_ARMS: Final = 100_000
MAX_MEAN: Final = 1_000
DEFAULT_SD: Final = 1.0
CURVE_POINTS: Final = 50
_NEED_BOUNDED_REWARDS: Final = ("thompson", "exp3")

# Each function turns an arm's mean and a uniform random number into a reward in [0, 1], by inverse
# transform sampling. The reward's expected value is the mean. A Gaussian reward has no bounds, and
# is given its noise in place of the uniform number.
REWARD_DISTRIBUTIONS: Final[Mapping[str, Callable[[float, float], float]]] = {
    "bernoulli": lambda mean, uniform: 1.0 if uniform < mean else 0.0,
    "beta": lambda mean, uniform: uniform ** (1 / mean - 1) if mean else 0.0,
    "uniform": lambda mean, uniform: mean + (2 * uniform - 1) * min(mean, 1 - mean),
    "gaussian": lambda mean, noise: mean + noise,
}


class Bandit(CompiledMatchGame):
    """One player pulls the arms of a stochastic multi-armed bandit.

    An action is an arm's index, and the observation is always 0. Each pull pays a random reward,
    from 0 to 1 unless it is Gaussian, whose mean depends on the arm and is hidden. The n-th pull
    uses the same random number for every entrant. Regret is the best arm's mean minus the chosen
    arm's mean, summed over the pulls.
    """

    name = "bandit"
    version = "1"
    compiles = True
    default_agents: Sequence[str] = (
        *("thompson", "thompson-gaussian", "ucb1", "moss"),
        *("explore-first", "epsilon-greedy", "exp3", "random"),
    )
    default_repetitions = 50
    measures: Mapping[str, Literal["sum", "mean", "final"]] = {"mean_regret": "mean"}
    measure_descriptions: Mapping[str, str] = {
        "mean_regret": "How much less it could expect to earn than by always pulling the best arm."
    }
    standings_notes: Sequence[str] = ("Score and regret are totals over the pulls of one round.",)

    def __init__(
        self,
        arms: Annotated[
            int | None,
            arena.Option(
                f"The number of arms. The default is {DEFAULT_ARMS}, or one for each of the given"
                " means.",
                1,
                MAX_ARMS,
            ),
        ] = None,
        pulls: Annotated[
            int, arena.Option("The number of pulls in a round", 1, 50_000_000)
        ] = 10_000,
        means: Annotated[
            Sequence[float] | None,
            arena.Option(
                "The mean reward of each arm. By default the means are drawn uniformly from 0 to"
                " 1 for each repetition. Only Gaussian rewards allow a mean outside that range.",
                -MAX_MEAN,
                MAX_MEAN,
            ),
        ] = None,
        rewards: Annotated[
            Literal["bernoulli", "beta", "uniform", "gaussian"],
            arena.Option(
                "The distribution of an arm's rewards. With bernoulli a reward is 0 or 1, with"
                " beta it follows Beta(mean / (1 - mean), 1), with uniform it comes from the"
                " widest interval within 0 to 1 that is centred on the mean, and with gaussian it"
                " is normal and unbounded."
            ),
        ] = "bernoulli",
        sd: Annotated[
            float | None,
            arena.Option(
                f"The standard deviation of Gaussian rewards. The default is {DEFAULT_SD:g}.",
                0.001,
                1_000,
            ),
        ] = None,
    ) -> None:
        arms = _count_arms(arms, means)
        if means is not None:
            check_means(means, arms, rewards)
        if sd and rewards != "gaussian":
            raise arena.UsageError("sd is only for rewards=gaussian")
        self.sd = float(sd or DEFAULT_SD) if rewards == "gaussian" else 0.0
        if self.sd:
            kept = [each for each in self.default_agents if each not in _NEED_BOUNDED_REWARDS]
            self.default_agents = tuple(dict.fromkeys([*kept, "thompson-gaussian", "kl-ucb"]))
        self.means = means
        self.pulls = self.fewest_actions = self.typical_steps = pulls
        self.rewards = rewards
        self.spec = arena.GameSpec(
            players=1,
            actions=arms,
            score_range=None if self.sd else (0, pulls),
            discrete=True,
            facts={
                "pulls": pulls,
                "single_round_steps": pulls,
                "rewards_redrawn": means is None,
                "observation_bound": 1,
                **({"reward_sd": self.sd} if self.sd else {}),
            },
        )

    @classmethod
    def complete_options(cls, options: Mapping[str, Any]) -> Mapping[str, Any]:
        completed = {**options, "arms": _count_arms(options["arms"], options["means"])}
        if options["rewards"] == "gaussian":
            completed["sd"] = options.get("sd") or DEFAULT_SD
        elif options.get("sd") is None:
            # Results that were stored before this option existed lack it, and must still pool.
            completed.pop("sd", None)
        return completed

    def draw_means(self, rng: np.random.Generator) -> Sequence[float]:
        """The arms' means: those that were given, or else uniform draws from `rng`."""
        if self.means:
            return self.means
        with rewound(rng):
            means: list[float] = rng.random(self.spec.actions).tolist()
        return means

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return BanditState(self, self.draw_means(rng))

    def describe_rules(self) -> str:
        return (
            f"The player makes {self.pulls:,} pulls among {self.spec.actions:,} arms, to earn as "
            "much as it can. Each arm pays at random, around a mean that the player cannot see."
        )

    def action_name(self, action: int) -> str:
        return f"arm {action}"


def _count_arms(arms: int | None, means: Sequence[float] | None) -> int:
    return arms or (len(means) if means else DEFAULT_ARMS)


def check_means(means: Sequence[float], arms: int, rewards: str) -> None:
    """Raises `UsageError` unless there is a mean for each arm, which such rewards can have."""
    if not 1 <= len(means) <= MAX_ARMS:
        raise arena.UsageError(f"means must have from 1 to {MAX_ARMS:,} numbers")
    if arms != len(means):
        raise arena.UsageError(f"there are {arms} arms but {len(means)} means")
    if rewards != "gaussian" and not 0 <= min(means) <= max(means) <= 1:
        raise arena.UsageError("means must be at least 0 and at most 1, unless rewards=gaussian")


@contextmanager
def rewound(rng: np.random.Generator) -> Iterator[None]:
    """Puts the generator back as it was, so that every round of a match draws the same means."""
    before = rng.bit_generator.state
    yield
    rng.bit_generator.state = before


class BanditState(arena.State):
    """One round of pulls.

    The round is divided into up to CURVE_POINTS segments. A segment's random numbers are drawn
    together at its start, and the regret so far is recorded at its end.
    """

    to_move: Sequence[int]

    def __init__(self, game: Bandit, means: Sequence[float]) -> None:
        self.means = list(map(float, means))
        self.best_mean = max(self.means)
        self.draw_reward = REWARD_DISTRIBUTIONS[game.rewards]
        self.sd = game.sd
        self.arms = range(len(means))
        self.counts = [0] * len(means)
        self.segment_lengths = _segment_lengths(game.pulls)
        self.regret_curve = [0.0] * len(self.segment_lengths)
        self.uniforms: Any = []
        self.segments_done = self.left_in_segment = 0
        self.to_move = (0,)

    def restart(self, rng: np.random.Generator) -> None:
        """Starts another round with the same means."""
        for arm in self.arms:
            self.counts[arm] = 0
        self.forget_pulls()
        self.segments_done, self.to_move = 0, (0,)

    def forget_pulls(self) -> None:
        """Forgets what `pull` has recorded, in a bandit whose means change during a round."""

    def legal_actions(self, seat: int) -> Sequence[int]:
        return self.arms

    def observe(self, seat: int) -> int:
        return 0

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        if not self.left_in_segment:
            self.left_in_segment = self.segment_lengths[self.segments_done]
            self.draw_uniforms(rng)
            if self.sd:
                self.turn_into_noise(rng)
        self.left_in_segment = left = self.left_in_segment - 1
        arm = actions[0]
        self.counts[arm] += 1
        reward = self.draw_reward(self.pull(arm), self.uniforms[left])
        if not left:
            self.regret_curve[self.segments_done] = self.regret()
            self.segments_done += 1
            if self.segments_done == len(self.segment_lengths):
                self.to_move = ()
        return (reward,)

    def draw_uniforms(self, rng: np.random.Generator) -> None:
        """Draws the random numbers of a segment that is starting."""
        self.uniforms = rng.random(self.left_in_segment).tolist()

    def turn_into_noise(self, rng: np.random.Generator) -> None:
        """Makes a segment's uniform numbers normal, by the transform of Box and Muller (1958)."""
        for place in range(self.left_in_segment):
            radius = math.sqrt(-2 * math.log1p(-self.uniforms[place]))
            self.uniforms[place] = self.sd * radius * math.cos(2 * math.pi * rng.random())

    def compiled_attributes(self) -> Mapping[str, Any]:
        """Compiled code cannot make a new list, so it fills an array with the same numbers."""
        return {"uniforms": np.empty(max(self.segment_lengths)), "draw_uniforms": _fill_uniforms}

    def pull(self, arm: int) -> float:
        """Returns a pull's expected reward. A bandit whose means change updates them here."""
        return self.means[arm]

    def regret(self) -> float:
        """The best mean minus the chosen arm's, summed over the pulls so far (Jarosz, eq. 1)."""
        total = 0.0
        for arm, count in enumerate(self.counts):
            if count:
                total += (self.best_mean - self.means[arm]) * count
        return total

    def measure(self, name: str, seat: int) -> float:
        return self.regret_curve[-1]

    def curves(self, seat: int) -> Mapping[str, Sequence[float]]:
        return {"regret": self.regret_curve[: self.segments_done]}

    def summary(self) -> str:
        return f"regret {self.regret():.1f} after {sum(self.counts):,} pulls"

    def picture(self) -> str:
        return draw_bandit(self.means, self.counts, self.regret())

    def text(self) -> str:
        rows = [f"{arm:5} {self.means[arm]:6.3f} {self.counts[arm]:9,}" for arm in self.arms]
        return "\n".join(["  arm   mean     pulls", *rows, self.summary()])


def _segment_lengths(pulls: int) -> list[int]:
    points = min(CURVE_POINTS, pulls)
    ends = [pulls * point // points for point in range(points + 1)]
    return [end - start for start, end in pairwise(ends)]


def _fill_uniforms(state: BanditState, rng: np.random.Generator) -> None:
    for place in range(state.left_in_segment):
        state.uniforms[place] = rng.random()
