"""A Nash equilibrium of a two-player game, by the algorithm of Lemke and Howson (1964).

Labels 0 to m - 1 are player 0's m actions, and the rest player 1's. `tableaus[p]` holds the
constraints that make no action of player p better than 1: a row for each of p's actions, a column
for each label, and the right-hand side last. Its variables are p's slacks and the other's weights.
"""

from typing import Final

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.jit import inner, kernel

TOLERANCE: Final = 1e-8
"""The most that deviating from an answer may gain, as a part of that player's range of payoffs."""
ROUNDING: Final = 1e-11
PIVOT_CAPS: Final = (16, 256, 4_096, 65_536)


def equilibrium(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    """Verified `strategies[player, action]` for the square `tables[player, action_0, action_1]`.

    A row or column of NaN is no action, and any other NaN counts as 0.
    """
    strategies = np.zeros(tables.shape[:2])
    if not _search(tables if tables.flags.writeable else tables.copy(), strategies):
        raise arena.ArenaError("Lemke-Howson found no equilibrium within its limit of pivots")
    return strategies


@kernel
def _search(tables: NDArray[np.float64], strategies: NDArray[np.float64]) -> bool:
    """Follows each label's path a little way, then further: some are short and others endless."""
    rows, columns = _known(tables[0]), _known(tables[1].T)
    first, second = _scaled(tables[0], rows, columns), _scaled(tables[1].T, columns, rows)
    m, n = len(rows), len(columns)
    for cap in PIVOT_CAPS:
        for label in range(m + n):
            weights = _follow(first, second, label, cap)
            mine, theirs = weights[:m], weights[m:]
            if _is_best_reply(first, mine, theirs) and _is_best_reply(second, theirs, mine):
                for row in range(m):
                    strategies[0, rows[row]] = mine[row]
                for column in range(n):
                    strategies[1, columns[column]] = theirs[column]
                return True
    return False


@kernel
def _known(table: NDArray[np.float64]) -> list[int]:
    """The rows that have a value."""
    rows = []
    for row in range(len(table)):
        for payoff in table[row]:
            if not np.isnan(payoff):
                rows.append(row)
                break
    return rows


@kernel
def _scaled(table: NDArray[np.float64], rows: list[int], columns: list[int]) -> NDArray[np.float64]:
    """Part of a table, moved into [1, 2], which changes no equilibrium."""
    part = np.empty((len(rows), len(columns)))
    low, high = np.inf, -np.inf
    for i, row in enumerate(rows):
        for j, column in enumerate(columns):
            part[i, j] = 0.0 if np.isnan(table[row, column]) else table[row, column]
            low, high = min(low, part[i, j]), max(high, part[i, j])
    for i in range(len(rows)):
        for j in range(len(columns)):
            part[i, j] = 1 + (part[i, j] - low) / (high - low) if high > low else 1.0
    return part


@kernel
def _follow(
    first: NDArray[np.float64], second: NDArray[np.float64], dropped: int, cap: int
) -> NDArray[np.float64]:
    """Each label's probability at the end of the path that drops one; NaN if it is not reached."""
    m, n = first.shape
    slacks = (0, m)
    tableaus = (_tableau(first, 0, m), _tableau(second, m, 0))
    bases = (np.arange(0, m), np.arange(m, m + n))
    side, label = int(dropped < m), dropped
    for _ in range(cap):
        row = _leaving_row(tableaus[side], label, slacks[side])
        if row < 0:
            break
        _pivot(tableaus[side], row, label)
        bases[side][row], label = label, bases[side][row]
        side = 1 - side
        if label == dropped:
            weights = np.zeros(m + n)
            _read_strategy(tableaus[1], bases[1], 0, weights[:m])
            _read_strategy(tableaus[0], bases[0], m, weights[m:])
            return weights
    return np.full(m + n, np.nan)


@kernel
def _tableau(payoffs: NDArray[np.float64], slacks: int, others: int) -> NDArray[np.float64]:
    rows, columns = payoffs.shape
    tableau = np.zeros((rows, rows + columns + 1))
    for row in range(rows):
        tableau[row, slacks + row] = tableau[row, -1] = 1.0
        for column in range(columns):
            tableau[row, others + column] = payoffs[row, column]
    return tableau


@inner
def _leaving_row(tableau: NDArray[np.float64], entering: int, slacks: int) -> int:
    """The row of least ratio. The slack columns settle ties, so that the path cannot cycle."""
    best = -1
    for row in range(len(tableau)):
        if tableau[row, entering] <= ROUNDING:
            continue
        if best < 0:
            best = row
            continue
        for rank in range(len(tableau) + 1):
            column = slacks + len(tableau) - rank if rank else -1
            ratio = tableau[row, column] / tableau[row, entering]
            least = tableau[best, column] / tableau[best, entering]
            if abs(ratio - least) > ROUNDING * max(1.0, abs(least)):
                best = row if ratio < least else best
                break
    return best


@inner
def _pivot(tableau: NDArray[np.float64], row: int, entering: int) -> None:
    source, pivot = tableau[row], tableau[row, entering]
    for column in range(len(source)):
        source[column] /= pivot
    for other in range(len(tableau)):
        target, factor = tableau[other], tableau[other, entering]
        if other != row:
            for column in range(len(source)):
                target[column] -= factor * source[column]


@inner
def _read_strategy(
    tableau: NDArray[np.float64], basis: NDArray[np.int_], start: int, weights: NDArray[np.float64]
) -> None:
    """Fills in the probabilities of the labels from `start` on."""
    total = 0.0
    for row, label in enumerate(basis):
        if start <= label < start + len(weights) and tableau[row, -1] > ROUNDING:
            weights[label - start] = tableau[row, -1]
            total += tableau[row, -1]
    for action in range(len(weights)):
        weights[action] /= total


@inner
def _is_best_reply(
    payoffs: NDArray[np.float64], mine: NDArray[np.float64], theirs: NDArray[np.float64]
) -> bool:
    """Whether no row beats `mine` against `theirs`. It is false of NaN."""
    earned = best = 0.0
    for row in range(len(mine)):
        value = 0.0
        for column in range(len(theirs)):
            value += payoffs[row, column] * theirs[column]
        earned += mine[row] * value
        best = max(best, value)
    return best - earned <= TOLERANCE
