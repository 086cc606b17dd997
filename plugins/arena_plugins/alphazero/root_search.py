"""How self-play divides simulations among the root's moves, and forms its training targets.

There are two methods: Gumbel search and PUCT. Both search many trees at once, and `trees` lists
their numbers.
"""

from collections.abc import Callable
from math import ceil
from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena_plugins.search.guided import GuidedSearch, RootTable

Trees: TypeAlias = NDArray[np.int64]
Evaluate: TypeAlias = Callable[[NDArray[np.float32]], tuple[NDArray[Any], NDArray[Any]]]

MAX_CANDIDATES: Final = 16
"""The most moves that Gumbel search samples at a root."""
VALUE_SCALE: Final = 16.0
"""Converts a move's value to logits. It plays the part of sigma in Danihelka et al."""
_LOGIT_DECAY: Final = 0.9
"""Scales down the logits in each policy target, so that neglected moves get tried again."""
_NOISE_SHARE: Final = 0.25
"""The weight of Dirichlet noise in the root's priors, under PUCT."""
_NOISE_TOTAL: Final = 0.03 * 361
"""The Dirichlet parameter summed over all moves: AlphaGo Zero used 0.03 for each of 361."""


class RootResults(NamedTuple):
    """The outcome of searching several trees, with one row for each tree."""

    actions: NDArray[np.intp]
    """`[tree]`: the move to play."""
    policies: NDArray[np.float64]
    """`[tree, action]`: the policy target, which sums to 1 over the actions."""
    values: NDArray[np.float64]
    """`[tree]`: the root's value for the seat to move."""


def simulate(
    search: GuidedSearch, evaluate: Evaluate, trees: Trees, forced: NDArray[Any] | None = None
) -> None:
    """Runs one simulation for each entry of `trees`, and evaluates their leaves in one batch."""
    if count := search.select(trees, forced):
        search.back_up(*evaluate(search.planes[:count]))


def gumbel(
    search: GuidedSearch, evaluate: Evaluate, trees: Trees, budget: int, rng: np.random.Generator
) -> RootResults:
    """Gumbel search with sequential halving (Danihelka et al. 2022), for `budget` simulations.

    It samples moves without replacement by the Gumbel-top-k trick. Each phase visits the candidates
    equally, and keeps the better half. Unlike visit counts, its policy target improves on the
    network's policy even with very few simulations.
    """
    table = _rows(search, trees)
    logits = np.where(table.legal, np.log(table.priors + 1e-30), -np.inf)
    drawn = logits + rng.gumbel(size=logits.shape)
    # Take the most phases for which the budget gives every candidate a visit in each phase.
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
    """AlphaGo Zero's search (Silver et al. 2017), for `budget` simulations.

    It adds Dirichlet noise to the root's priors, selects by Q + U, and takes visit counts as the
    policy target. Where `exploring[tree]` is true, the move is drawn in proportion to its visits.
    Elsewhere it is the most visited.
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
    """Picks an action from each row of `policies[tree, action]`.

    It samples where `exploring[tree]` is true, and otherwise takes the likeliest action.
    """
    waits = np.where(exploring[:, None], rng.exponential(size=policies.shape), 1)
    actions: NDArray[np.intp] = (policies / waits).argmax(1)
    return actions


def _rows(search: GuidedSearch, trees: Trees) -> RootTable:
    return RootTable._make(column[trees] for column in search.root_table())


def _completed_values(table: RootTable) -> NDArray[np.float64]:
    """The completed Q-values, as `[tree, action]`.

    A visited move has its mean value. Any other has the visited moves' mean, weighted by their
    priors.
    """
    tried = table.visits > 0
    means = table.totals / np.maximum(table.visits, 1)
    usual = (_normalise((table.priors + 1e-30) * tried) * means).sum(1, keepdims=True)
    return np.where(tried, means, usual)


def _normalise(amounts: NDArray[Any]) -> NDArray[np.float64]:
    shares: NDArray[np.float64] = amounts / amounts.sum(1, keepdims=True)
    return shares
