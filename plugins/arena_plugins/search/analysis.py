"""Reads a search's best moves from its tree, for programs that show them while it thinks."""

from math import sqrt
from typing import Final, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.search.tree import Nodes, Tree, most_visited

_LEAST_SHARE: Final = 0.02
"""A move with less than this share of the best move's visits has a value that is mostly noise."""
_LONGEST_VARIATION: Final = 30
_Z_95: Final = 1.96


class Margin(NamedTuple):
    """The part of a search's values that comes from the margin of victory, not from who wins."""

    weight: float = 0.0
    expected: float = 0.0
    """The margin's own value for the seat to move, from -1 to 1."""

    def win_rate(self, value: float) -> float:
        """The chance of winning that a value stands for, so a sure win by half a point is 1."""
        # A margin grows more slowly than the chance of winning, which bounds a poor estimate of it.
        expected = np.clip(self.expected, min(value, 0), max(value, 0))
        outcome = (value - self.weight * expected) / (1 - self.weight)
        return float(np.clip((1 + outcome) / 2, 0, 1))


@runtime_checkable
class Analyst(Protocol):
    """An agent that can show its search of a compiled game. It needs no history but the view's."""

    @property
    def tree(self) -> Tree:
        """The tree of the latest search, whose first root is the position."""

    def analyse(self, view: arena.View) -> None:
        """Searches until the `WatchedView` says to stop, and chooses no move."""

    def margin(self, state: arena.State) -> Margin:
        """The margin's part in the values of a search from this position."""


class Candidate(NamedTuple):
    """A move at the root. Its `win_rate` and `prior` run from 0 to 1."""

    visits: int
    win_rate: float
    prior: float
    variation: list[int]
    """The move itself, and then the most visited reply to each move."""

    @property
    def lower_bound(self) -> float:
        """The low end of the win rate's 95% Wilson interval."""
        rate, pull = self.win_rate, _Z_95**2 / max(self.visits, 1)
        return (rate + pull / 2 - sqrt(pull * rate * (1 - rate) + pull**2 / 4)) / (1 + pull)


def candidates(
    tree: Tree, margin: Margin, allowed: NDArray[np.bool_], fewest: int
) -> list[Candidate]:
    """The root's well-visited moves among `allowed[action]`, best first, and at least `fewest`."""
    moves = tree.children(tree.roots[0])
    priors = _shares(moves)
    order = np.lexsort((priors, moves["total"], moves["visits"]))[::-1]
    order = order[allowed[moves["action"][order]]]
    visits = moves["visits"][order]
    if not visits.any():
        return []
    usual = moves["total"][order].sum() / visits.sum()
    found = []
    for place in order[: max(fewest, np.count_nonzero(visits >= _LEAST_SHARE * visits[0]))]:
        move = moves[place]
        value = move["total"] / move["visits"] if move["visits"] else usual
        win_rate = margin.win_rate(value)
        found.append(Candidate(int(move["visits"]), win_rate, priors[place], _line(tree, move)))
    return found


def keep_only(tree: Tree, allowed: NDArray[np.bool_]) -> None:
    """Removes the root's other moves, unless none would be left or some are still to be added."""
    root, moves = tree.nodes[tree.roots[0]], tree.children(tree.roots[0])
    kept = moves[allowed[moves["action"]]]
    if root["expanded"] and kept.size:
        moves[: kept.size], root["count"] = kept, kept.size


def _shares(moves: Nodes) -> NDArray[np.float64]:
    """Priors that sum to 1: a network's own, the shares of RAVE's virtual wins, or equal ones."""
    weights = moves["prior"].astype(np.float64)
    if moves["prior_visits"].any():
        weights = (1 + weights) * moves["prior_visits"]
    elif not weights.any():
        weights += 1
    shares: NDArray[np.float64] = weights / weights.sum()
    return shares


def _line(tree: Tree, move: Nodes) -> list[int]:
    line = [int(move["action"])]
    while len(line) < _LONGEST_VARIATION:
        replies = tree.nodes[move["first"] : move["first"] + move["count"]]
        if not replies["visits"].any():
            break
        move = most_visited(replies)
        line.append(int(move["action"]))
    return line
