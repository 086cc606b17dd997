"""Bandit algorithms in NumPy, for one seed or many at once, and in MABWiser. A unit is a pull."""

import math
from itertools import count

import numpy as np

from benchmarks.shared.timing import Work

PULLS = 10_000
BETWEEN_YIELDS = 100


def numpy_loop(agent: str, arms: int) -> Work:
    rng = np.random.default_rng(1)
    while True:
        means, policy = rng.random(arms), POLICIES[agent](arms, rng)
        arm = next(policy)
        for _ in range(PULLS // BETWEEN_YIELDS):
            for _ in range(BETWEEN_YIELDS):
                arm = policy.send(rng.random() < means[arm])
            yield BETWEEN_YIELDS


def _thompson(arms, rng):
    successes, failures = np.ones(arms), np.ones(arms)
    while True:
        arm = rng.beta(successes, failures).argmax()
        (successes if (yield arm) else failures)[arm] += 1


def _by_counts(choose):
    """A policy that tries each arm, and then chooses from their means and counts."""

    def policy(arms, rng):
        means, counts = np.zeros(arms), np.zeros(arms)
        for pull in range(PULLS + 1):
            arm = pull if pull < arms else choose(means, counts, pull, rng)
            counts[arm] += 1
            means[arm] += (float((yield arm)) - means[arm]) / counts[arm]

    return policy


def _gaussian(means, counts, pull, rng):
    return (means + rng.standard_normal(len(means)) / np.sqrt(counts)).argmax()


def _ucb1(means, counts, pull, rng):
    return (means + np.sqrt(2 * math.log(pull) / counts)).argmax()


def _moss(means, counts, pull, rng):
    return (means + np.sqrt(np.log(PULLS / len(means) / counts).clip(0) / counts)).argmax()


def _kl_ucb(means, counts, pull, rng):
    """Newton's method from above the bound, where the divergence is convex."""
    p, level = means.clip(1e-9, 1 - 1e-9), math.log(pull) / counts
    q = np.minimum(p + np.sqrt(level / 2), 1 - (1 - p) * np.exp(-(level + 1) / (1 - p)) - 1e-12)
    for _ in range(5):
        divergence = p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))
        q -= np.maximum(divergence - level, 0) * q * (1 - q) / (q - p)
    return q.argmax()


def _epsilon_greedy(means, counts, pull, rng):
    return rng.integers(len(means)) if rng.random() < 0.1 else means.argmax()


def _exp3(arms, rng):
    weights = np.ones(arms)
    gamma = min(1, math.sqrt(arms * math.log(arms) / ((math.e - 1) * PULLS)))
    while True:
        chances = (1 - gamma) / weights.sum() * weights + gamma / arms
        arm = min(chances.cumsum().searchsorted(rng.random()), arms - 1)
        weights[arm] *= math.exp(gamma * float((yield arm)) / (chances[arm] * arms))


POLICIES = {
    "thompson": _thompson,
    "thompson-gaussian": _by_counts(_gaussian),
    "ucb1": _by_counts(_ucb1),
    "kl-ucb": _by_counts(_kl_ucb),
    "moss": _by_counts(_moss),
    "epsilon-greedy": _by_counts(_epsilon_greedy),
    "exp3": _exp3,
}


def across_seeds(agent: str, arms: int, seeds: int) -> Work:
    """UCB1 or Thompson sampling with a row for each seed. It stores no pulls."""
    rng = np.random.default_rng(1)
    means, starts = rng.random(seeds * arms), np.arange(seeds) * arms
    wins, counts = np.zeros((2, seeds, arms))
    for pull in count():
        if agent == "thompson":
            chosen = rng.beta(wins + 1, counts - wins + 1).argmax(axis=1)
        elif pull < arms:
            chosen = pull
        else:
            chosen = (wins / counts + np.sqrt(2 * math.log(pull) / counts)).argmax(axis=1)
        cells = starts + chosen
        counts.ravel()[cells] += 1
        wins.ravel()[cells] += rng.random(seeds) < means[cells]
        yield seeds


def mabwiser_thompson(arms: int) -> Work:
    from mabwiser.mab import MAB, LearningPolicy

    rng = np.random.default_rng(1)
    means, bandit = rng.random(arms), MAB(list(range(arms)), LearningPolicy.ThompsonSampling())
    bandit.fit([], [])
    while True:
        arm = bandit.predict()
        bandit.partial_fit([arm], [int(rng.random() < means[arm])])
        yield 1
