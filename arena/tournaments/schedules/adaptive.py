"""The adaptive schedule, which spends a budget of matches where the ranking is least certain.

It is a greedy, weighted A-optimal design (Chaloner and Verdinelli 1995, "Bayesian experimental
design: a review"), on the normal approximation to the posterior of the skills.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Final

import numpy as np

from arena.errors import UsageError
from arena.schedule import Fixture, LoadResults, Schedule
from arena.standings.evidence import gather_evidence
from arena.standings.ratings.arrays import Floats, Ints, Mask
from arena.standings.ratings.normal import tail
from arena.standings.ratings.posterior import (
    INFORMATION_DECAY,
    PERFORMANCE_VARIANCE,
    posterior,
    relative_information,
)
from arena.standings.ratings.skills import Skills, difference_variance
from arena.store.results import Results
from arena.tournaments.schedules.checks import require_pairs
from arena.tournaments.schedules.stages import Pair, growing_stages, paired_stages

_CANDIDATES_EACH: Final = 64
"""The most pairs that a stage considers, for each entrant in the field."""


class Adaptive(Schedule):
    """An adaptive tournament. The default budget is half the matches of a round robin."""

    name = "adaptive"
    takes = ("budget",)

    def check(self) -> None:
        require_pairs(self.conditions, self.entrants, self.name)
        if self.matches < self._fewest_matches:
            raise UsageError(
                f"a budget of {self.settings.budget} is too small: {self.entrants} entrants need "
                f"{self._fewest_matches} matches for each to play once in both seats"
            )

    @property
    def matches(self) -> int:
        half_a_round_robin = self.settings.repetitions * self.entrants * (self.entrants - 1) // 2
        budget = self.settings.budget or max(self._fewest_matches, half_a_round_robin)
        return budget - budget % 2

    def stages(self, load: LoadResults) -> Iterator[list[Fixture]]:
        choose = partial(_choose, self.matches, self.settings.seed)
        return paired_stages(growing_stages(), choose, load)

    def describe(self, results: Results) -> str:
        return (
            f"An adaptive tournament of {self.matches:,} matches: it pairs the entrants whose "
            "order is least certain. Each mostly meets its near equals, so read the ratings and "
            "not the numbers of wins."
        )

    @property
    def _fewest_matches(self) -> int:
        return self.entrants + self.entrants % 2


def _choose(budget: int, seed: int, earlier: Results, stage: range) -> list[tuple[int, Pair]]:
    """The pairs to play in each repetition of a stage, as far as the budget allows."""
    left = (budget - len(earlier)) // 2
    if left <= 0:
        return []
    wanted = min(left, (len(earlier.entrants) + 1) // 2)
    repetitions = stage[: -(-left // wanted)]
    skills = posterior(gather_evidence(earlier).tally)
    rng = np.random.default_rng([seed, stage.start])
    pairs = most_informative(skills, wanted, 2 * len(repetitions), rng)
    return [(repetition, pair) for repetition in repetitions for pair in pairs][:left]


def _pair_weights(skills: Skills, variances: Floats) -> Floats:
    """How much it is worth to reduce the variance of each difference: (entrants, entrants).

    The weight is the chance that the two are in the wrong order, divided by the standard error.
    """
    errors = np.sqrt(variances)
    return tail(np.abs(np.subtract.outer(skills.mu, skills.mu)) / errors) / errors


def most_informative(
    skills: Skills, count: int, games: int, rng: np.random.Generator, among: Mask | None = None
) -> list[Pair]:
    """Greedily picks the `count` pairs that most reduce the weighted variance of all differences.

    Each pair is to play `games` games. The information in a game hardly depends on who wins it, so
    after each pick the covariance gets a rank-one (Sherman-Morrison) update, as if the pair had
    played. Matrices have shape (entrants, entrants), `steps` has (count, entrants), and `variance`,
    `uncertainty`, `worth` and `gain` have (candidate pairs,). With `among`, each pair has a member
    of that mask, and there may be fewer than `count`.
    """
    size = len(skills.mu)
    covariance = np.linalg.inv(skills.precision).astype(np.float64)
    variances = difference_variance(covariance) + np.eye(size)
    weights = _pair_weights(skills, variances)
    # x @ laplacian @ x is the sum of weights[i, j] * (x[i] - x[j]) ** 2 over the pairs.
    laplacian = np.diag(weights.sum(axis=1)) - weights

    first, second = _candidates(size, rng, among)
    variance = variances[first, second]
    uncertainty = variance + _noise(skills.mu[first] - skills.mu[second], variance) / games
    worth = difference_variance(covariance @ laplacian @ covariance)[first, second]
    # Ties are broken at random. Rounding errors would break them differently on each machine.
    tie_breaks = 1 + 1e-6 * rng.random(len(first))
    steps = np.zeros((count, size))
    picks: list[int] = []
    for done in range(min(count, len(first))):
        gain = worth / uncertainty * tie_breaks
        gain[picks] = -np.inf
        picks.append(pick := int(gain.argmax()))

        # The covariance is now `covariance` minus the outer product of each step with itself.
        one, other, earlier = first[pick], second[pick], steps[:done]
        step = covariance[one] - covariance[other] - (earlier[:, one] - earlier[:, other]) @ earlier
        steps[done] = step = step / np.sqrt(uncertainty[pick])
        weighted_step = laplacian @ step
        cross_term = covariance @ weighted_step - earlier @ weighted_step @ earlier
        moved = step[first] - step[second]
        uncertainty -= moved**2
        worth -= moved * (
            2 * (cross_term[first] - cross_term[second]) - moved * (step @ weighted_step)
        )
    return list(zip(first[picks].tolist(), second[picks].tolist(), strict=True))


def _candidates(size: int, rng: np.random.Generator, among: Mask | None) -> tuple[Ints, Ints]:
    """The two entrants of each candidate pair: all pairs, or a random sample in a large field."""
    first, second = np.triu_indices(size, 1)
    if among is not None:
        wanted = among[first] | among[second]
        first, second = first[wanted], second[wanted]
    sample = rng.choice(len(first), min(len(first), _CANDIDATES_EACH * size), replace=False)
    return first[sample], second[sample]


def _noise(lead: Floats, variance: Floats) -> Floats:
    """The variance with which one game measures a difference in skill.

    The game's information is averaged over a normal belief about that difference, which has the
    mean `lead` and the given `variance`.
    """
    widening = np.sqrt(1 + 2 * INFORMATION_DECAY * variance / PERFORMANCE_VARIANCE)
    share = (
        np.maximum(relative_information(lead / PERFORMANCE_VARIANCE**0.5 / widening), 1e-12)
        / widening
    )
    return np.asarray(np.pi / 2 * PERFORMANCE_VARIANCE / share)
