"""How self-play spends a move's simulations, and what it learns from them: Gumbel, or PUCT."""

from collections.abc import Callable
from math import ceil
from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena_plugins.search.guided import GuidedSearch, RootTable

Trees: TypeAlias = NDArray[np.int64]
Evaluate: TypeAlias = Callable[[NDArray[np.float32]], tuple[NDArray[Any], NDArray[Any]]]

MAX_CANDIDATES: Final = 16
VALUE_SCALE: Final = 16.0
"""The logits that a move gains for a value higher by 1."""
_LOGIT_DECAY: Final = 0.9
"""Shrinks the logits in each target, so that a move once written off is tried again."""
_NOISE_SHARE: Final = 0.25
_NOISE_TOTAL: Final = 0.03 * 361
"""The paper's Dirichlet parameter, summed over its board."""


class RootResults(NamedTuple):
    """A row for each tree that was searched."""

    actions: NDArray[np.intp]
    policies: NDArray[np.float64]
    values: NDArray[np.float64]


def simulate(
    search: GuidedSearch, evaluate: Evaluate, trees: Trees, forced: NDArray[Any] | None = None
) -> None:
    """One simulation for each entry of `trees`, with their leaves in one batch."""
    if count := search.select(trees, forced):
        search.back_up(*evaluate(search.planes[:count]))


def gumbel(
    search: GuidedSearch, evaluate: Evaluate, trees: Trees, budget: int, rng: np.random.Generator
) -> RootResults:
    """Samples moves without replacement, and halves them by value (Danihelka et al. 2022).

    Unlike visit counts, its target improves on the network's policy with very few simulations.
    """
    table = _rows(search, trees)
    logits = np.where(table.legal, np.log(table.priors + 1e-30), -np.inf)
    drawn = logits + rng.gumbel(size=logits.shape)
    # The widest field in which every phase can afford a visit for each candidate.
    phases = max([1] + [n for n in range(1, MAX_CANDIDATES.bit_length()) if n << n <= budget])
    candidates = np.argsort(-drawn)[:, : 1 << phases]
    for phase in range(phases):
        width = candidates.shape[1]
        rows, places = np.take_along_axis(table.legal, candidates, 1).nonzero()
        visits = max(1, budget // (phases - phase) // width)
        for _ in range(visits):
            simulate(search, evaluate, trees[rows], candidates[rows, places])
        budget -= visits * width
        table = _rows(search, trees)
        values = _completed_values(table)
        scores = np.take_along_axis(drawn + VALUE_SCALE * values, candidates, 1)
        candidates = np.take_along_axis(candidates, np.argsort(-scores)[:, : ceil(width / 2)], 1)
    improved = _LOGIT_DECAY * logits + VALUE_SCALE * values
    policies = _normalise(np.exp(improved - improved.max(1, keepdims=True)))
    expected = (_normalise(policies * (table.visits > 0)) * values).sum(1)
    return RootResults(candidates[:, 0], policies, expected)


def puct(
    search: GuidedSearch,
    evaluate: Evaluate,
    trees: Trees,
    budget: int,
    rng: np.random.Generator,
    exploring: NDArray[np.bool_],
) -> RootResults:
    """The paper's: noise in the root's priors, Q + U, and visit counts as the target.

    Trees that are `exploring` draw their move by its visits; the others take the most visited.
    """
    for tree in trees:
        priors = search.children(tree)["prior"]
        noise = rng.dirichlet(np.full(priors.size, _NOISE_TOTAL / priors.size))
        priors += _NOISE_SHARE * (noise - priors)
    for _ in range(budget):
        simulate(search, evaluate, trees)
    table = _rows(search, trees)
    policies = _normalise(table.visits)
    values = table.totals.sum(1) / table.visits.sum(1)
    return RootResults(choose(policies, exploring, rng), policies, values)


def choose(
    policies: NDArray[np.float64], exploring: NDArray[np.bool_], rng: np.random.Generator
) -> NDArray[np.intp]:
    """Each row's likeliest action, or where `exploring` one drawn by its probability."""
    waits = np.where(exploring[:, None], rng.exponential(size=policies.shape), 1)
    actions: NDArray[np.intp] = (policies / waits).argmax(1)
    return actions


def _rows(search: GuidedSearch, trees: Trees) -> RootTable:
    return RootTable._make(column[trees] for column in search.root_table())


def _completed_values(table: RootTable) -> NDArray[np.float64]:
    """Each move's mean value. An untried move gets the tried ones' mean, weighted by prior."""
    tried = table.visits > 0
    means = table.totals / np.maximum(table.visits, 1)
    usual = (_normalise((table.priors + 1e-30) * tried) * means).sum(1, keepdims=True)
    return np.where(tried, means, usual)


def _normalise(amounts: NDArray[Any]) -> NDArray[np.float64]:
    shares: NDArray[np.float64] = amounts / amounts.sum(1, keepdims=True)
    return shares
