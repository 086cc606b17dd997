"""A bandit whose means change abruptly, at pulls that the player is not told."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, Final

import numpy as np

import arena
from arena_plugins.bandits.games import MAX_MEAN, Bandit, BanditState, check_means, rewound

DEFAULT_CHANGES: Final = 4
MAX_MEANS: Final = 1_000_000
"""The most means in a round, which has one for each arm between each two changes."""


class SwitchingBandit(Bandit):
    """One player pulls the arms of a bandit whose means change abruptly from time to time.

    An action is an arm's index, and the observation is always 0. The player is told how many
    changes there are, but not when. Regret is the mean of the arm that is best at the time minus
    the chosen arm's, summed over the pulls. This is the setting of Garivier and Moulines (2011).
    """

    name = "switching-bandit"
    version = "1"
    compiles = True
    default_agents = ("sliding-window-ucb", "kl-ucb", "ucb1", "thompson", "exp3", "random")
    measure_descriptions: Mapping[str, str] = {
        "mean_regret": "How much less it could expect to earn than by always pulling the arm that "
        "was best at the time."
    }

    def __init__(
        self,
        changes: Annotated[
            int | Sequence[int] | None,
            arena.Option(
                "How many times the means change, at random pulls; or a list of the numbers of"
                f" pulls after which they do. The default is {DEFAULT_CHANGES}, or one between"
                " each two lists of means.",
                0,
            ),
        ] = None,
        means: Annotated[
            Sequence[float] | Sequence[Sequence[float]] | None,
            arena.Option(
                "The mean reward of each arm, which moves to another arm at each change; or such a"
                " list for each period between changes. By default the means are drawn uniformly"
                " from 0 to 1 for each period.",
                -MAX_MEAN,
                MAX_MEAN,
            ),
        ] = None,
        **options: Any,
    ) -> None:
        self.given_periods = _periods(means)
        super().__init__(means=_first_period(means), **options)
        self.changes = _given_or_default(changes, means)
        self.change_count = self.changes if isinstance(self.changes, int) else len(self.changes)
        self._check_changes()
        for period in self.given_periods:
            check_means(period, self.spec.actions, self.rewards)
        self.spec = replace(self.spec, facts={**self.spec.facts, "changes": self.change_count})

    def _check_changes(self) -> None:
        count = self.change_count
        if isinstance(self.changes, int):
            if count >= self.pulls:
                raise arena.UsageError(f"changes ({count:,}) must be below pulls ({self.pulls:,})")
        elif any(later <= earlier for earlier, later in pairwise([0, *self.changes, self.pulls])):
            raise arena.UsageError(
                f"a list of changes must rise, from at least 1 to at most {self.pulls - 1:,} pulls"
            )
        if self.given_periods and len(self.given_periods) != count + 1:
            raise arena.UsageError(
                f"these changes need {count + 1:,} lists of means, not {len(self.given_periods):,}"
            )
        if (count + 1) * self.spec.actions > MAX_MEANS:
            raise arena.UsageError(f"arms times (changes + 1) may be at most {MAX_MEANS:,}")

    @classmethod
    def complete_options(cls, options: Mapping[str, Any]) -> Mapping[str, Any]:
        means = options["means"]
        completed = super().complete_options({**options, "means": _first_period(means)})
        changes = _given_or_default(options["changes"], means)
        return {**completed, "means": means, "changes": changes}

    def new_state(self, rng: np.random.Generator) -> arena.State:
        with rewound(rng):
            return SwitchingBanditState(self, self._draw_periods(rng), self._draw_changes(rng))

    def _draw_periods(self, rng: np.random.Generator) -> Sequence[Sequence[float]]:
        """The means, with shape [period, arm]."""
        arms = self.spec.actions
        if self.given_periods:
            return self.given_periods
        if self.means:
            shifts = rng.integers(1, max(arms, 2), self.change_count).cumsum()
            return [np.roll(self.means, shift).tolist() for shift in (0, *shifts)]
        return list(rng.random((self.change_count + 1, arms)).tolist())

    def _draw_changes(self, rng: np.random.Generator) -> Sequence[int]:
        if not isinstance(self.changes, int):
            return self.changes
        return sorted((1 + rng.choice(self.pulls - 1, self.changes, replace=False)).tolist())

    def describe_rules(self) -> str:
        times = "once" if self.change_count == 1 else f"{self.change_count:,} times"
        return f"{super().describe_rules()} The means change {times}, without warning."


def _periods(means: Sequence[Any] | None) -> Sequence[Sequence[float]]:
    """The option `means` if it has a list for each period, and otherwise nothing."""
    return means if means and isinstance(means[0], Sequence) else ()


def _first_period(means: Sequence[Any] | None) -> Sequence[float] | None:
    return periods[0] if (periods := _periods(means)) else means


def _given_or_default(
    changes: int | Sequence[int] | None, means: Sequence[Any] | None
) -> int | Sequence[int]:
    if changes is not None:
        return changes
    return len(periods) - 1 if (periods := _periods(means)) else DEFAULT_CHANGES


class SwitchingBanditState(BanditState):
    """One round of the switching bandit. `means` and `best_mean` are the present period's."""

    def __init__(
        self, game: Bandit, periods: Sequence[Sequence[float]], changes: Sequence[int]
    ) -> None:
        super().__init__(game, periods[0])
        self.periods = [list(map(float, means)) for means in periods]
        self.period_ends = [*changes, game.pulls]
        self.period = self.total_pulls = 0
        self.regret_so_far = 0.0

    def forget_pulls(self) -> None:
        self.total_pulls, self.regret_so_far = 0, 0.0
        self.start_period(0)

    def start_period(self, period: int) -> None:
        self.period, self.best_mean = period, self.periods[period][0]
        for arm in self.arms:
            self.means[arm] = self.periods[period][arm]
            self.best_mean = max(self.best_mean, self.means[arm])

    def pull(self, arm: int) -> float:
        if self.total_pulls == self.period_ends[self.period]:
            self.start_period(self.period + 1)
        self.total_pulls += 1
        self.regret_so_far += self.best_mean - self.means[arm]
        return self.means[arm]

    def regret(self) -> float:
        return self.regret_so_far
