"""Spends a budget of matches where the ranking is least certain."""

from __future__ import annotations

from functools import partial
from typing import Final

import numpy as np

from arena.errors import UsageError
from arena.matches.conditions import Conditions
from arena.standings.evidence import weigh
from arena.standings.ratings.arrays import Floats, Ints
from arena.standings.ratings.normal import tail
from arena.standings.ratings.posterior import FADE, NOISE, closeness, posterior
from arena.standings.ratings.skills import Skills, difference_variance
from arena.store.results import Results
from arena.tournaments.schedules.plan import Plan
from arena.tournaments.schedules.stages import Pair, growing_stages, paired_stages, require_pairs

_CANDIDATES_EACH: Final = 64


def adaptive(
    conditions: Conditions,
    entrants: int,
    repetitions: int,
    self_play: bool,
    seed: int,
    budget: int | None,
) -> Plan:
    """Without a budget, plays half the matches of a round robin with these repetitions."""
    require_pairs(conditions, entrants, self_play, "adaptive")
    least = entrants + entrants % 2
    if budget is None:
        budget = max(least, repetitions * entrants * (entrants - 1) // 2)
    if budget < least:
        raise UsageError(
            f"a budget of {budget} is too small: {entrants} entrants need {least} matches "
            "for each to play once in both seats"
        )
    choose = partial(_choose, budget, seed)
    return Plan(budget - budget % 2, lambda load: paired_stages(growing_stages(), choose, load))


def _choose(budget: int, seed: int, earlier: Results, stage: range) -> list[tuple[int, Pair]]:
    left = (budget - len(earlier)) // 2
    if left <= 0:
        return []
    wanted = min(left, (len(earlier.entrants) + 1) // 2)
    repetitions = stage[: -(-left // wanted)]
    skills, rng = posterior(weigh(earlier).tally), np.random.default_rng([seed, stage.start])
    pairs = _most_telling(skills, wanted, 2 * len(repetitions), rng)
    return [(repetition, pair) for repetition in repetitions for pair in pairs][:left]


def _doubt(skills: Skills, variances: Floats) -> Floats:
    """What each difference's variance costs: the chance of a wrong order, over its error."""
    errors = np.sqrt(variances)
    return tail(np.abs(np.subtract.outer(skills.mu, skills.mu)) / errors) / errors


def _most_telling(skills: Skills, count: int, games: int, rng: np.random.Generator) -> list[Pair]:
    """Greedily, the pairs whose games most shrink the variance of the doubtful differences.

    What a game tells hardly depends on who wins it, so after each pick the covariance is updated
    as if the pair had played.
    """
    size = len(skills.mu)
    covariance = np.linalg.inv(skills.precision).astype(np.float64)
    variances = difference_variance(covariance) + np.eye(size)
    doubt = _doubt(skills, variances)
    # x' stakes x is the sum of doubt * (x[i] - x[j]) ** 2 over the pairs.
    stakes = np.diag(doubt.sum(axis=1)) - doubt

    first, second = _candidates(size, rng)
    variance = variances[first, second]
    uncertainty = variance + _noise(skills.mu[first] - skills.mu[second], variance) / games
    worth = difference_variance(covariance @ stakes @ covariance)[first, second]
    # Lots break ties, which rounding would otherwise break differently on another machine.
    lots = 1 + 1e-6 * rng.random(len(first))
    steps = np.zeros((count, size))
    picks: list[int] = []
    for done in range(count):
        gain = worth / uncertainty * lots
        gain[picks] = -np.inf
        picks.append(pick := int(gain.argmax()))

        # The covariance is now `covariance` less the outer square of each step so far.
        one, other, earlier = first[pick], second[pick], steps[:done]
        step = covariance[one] - covariance[other] - (earlier[:, one] - earlier[:, other]) @ earlier
        steps[done] = step = step / np.sqrt(uncertainty[pick])
        staked = stakes @ step
        pull = covariance @ staked - earlier @ staked @ earlier
        moved = step[first] - step[second]
        uncertainty -= moved**2
        worth -= moved * (2 * (pull[first] - pull[second]) - moved * (step @ staked))
    return list(zip(first[picks].tolist(), second[picks].tolist(), strict=True))


def _candidates(size: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """All pairs, or in a large field a fresh sample of them."""
    first, second = np.triu_indices(size, 1)
    sample = rng.choice(len(first), min(len(first), _CANDIDATES_EACH * size), replace=False)
    return first[sample], second[sample]


def _noise(lead: Floats, variance: Floats) -> Floats:
    """The variance of what one game says of a lead, averaged over what the lead may truly be."""
    blur = np.sqrt(1 + 2 * FADE * variance / NOISE)
    share = np.maximum(closeness(lead / NOISE**0.5 / blur), 1e-12) / blur
    return np.asarray(np.pi / 2 * NOISE / share)
