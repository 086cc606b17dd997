"""Finds a Nash equilibrium of a two-player game, by the algorithm of Lemke and Howson (1964).

The algorithm drops one label, and then pivots in two tableaus alternately until that label comes
back. Labels 0 to m - 1 stand for player 0's m actions, and labels m to m + n - 1 for player 1's n
actions.

`tableaus[p]` holds the constraints that no action of player p earns more than 1. It has shape [p's
actions, m + n + 1]: a column for each label, and then the right-hand side. Its variables are p's
slack variables and the other player's unnormalised probabilities. `bases[p]` has shape [p's
actions], and gives the label of each row's basic variable.
"""

from typing import Final

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.jit import inner, kernel
from arena_plugins.normal_form import writable

TOLERANCE: Final = 1e-8
"""The most that a player may gain by deviating, as a fraction of its range of payoffs."""
EPSILON: Final = 1e-11
"""Differences between tableau entries that are smaller than this count as rounding error."""
PIVOT_LIMITS: Final = (16, 256, 4_096, 65_536)
"""The most pivots on one path, for each pass over the starting labels."""


def equilibrium(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns an equilibrium as probabilities of shape [player, action], after verifying it.

    `tables` has shape [player, action_0, action_1], with both action axes of the same length. An
    action whose whole row or column is NaN is not available. Any other NaN counts as 0.
    """
    strategies = np.zeros(tables.shape[:2])
    if not _search(writable(tables), strategies):
        raise arena.ArenaError("Lemke-Howson found no equilibrium within its limit of pivots")
    return strategies


@kernel
def _search(tables: NDArray[np.float64], strategies: NDArray[np.float64]) -> bool:
    """Writes an equilibrium into `strategies[player, action]`, and returns whether it found one.

    Paths from different labels vary enormously in length. So it tries every label with a low limit
    on the pivots before it tries any with a higher limit.
    """
    rows, columns = _known_rows(tables[0]), _known_rows(tables[1].T)
    payoffs_0, payoffs_1 = _scaled(tables[0], rows, columns), _scaled(tables[1].T, columns, rows)
    m, n = len(rows), len(columns)
    for pivot_limit in PIVOT_LIMITS:
        for label in range(m + n):
            weights = _follow_path(payoffs_0, payoffs_1, label, pivot_limit)
            strategy_0, strategy_1 = weights[:m], weights[m:]
            if _is_best_reply(payoffs_0, strategy_0, strategy_1) and _is_best_reply(
                payoffs_1, strategy_1, strategy_0
            ):
                for row in range(m):
                    strategies[0, rows[row]] = strategy_0[row]
                for column in range(n):
                    strategies[1, columns[column]] = strategy_1[column]
                return True
    return False


@kernel
def _known_rows(table: NDArray[np.float64]) -> list[int]:
    """Lists the rows of a table that are not entirely NaN."""
    rows = []
    for row in range(len(table)):
        for payoff in table[row]:
            if not np.isnan(payoff):
                rows.append(row)
                break
    return rows


@kernel
def _scaled(table: NDArray[np.float64], rows: list[int], columns: list[int]) -> NDArray[np.float64]:
    """Takes these rows and columns, and rescales them to [1, 2], which changes no equilibrium."""
    scaled = np.empty((len(rows), len(columns)))
    low, high = np.inf, -np.inf
    for i, row in enumerate(rows):
        for j, column in enumerate(columns):
            scaled[i, j] = 0.0 if np.isnan(table[row, column]) else table[row, column]
            low, high = min(low, scaled[i, j]), max(high, scaled[i, j])
    for i in range(len(rows)):
        for j in range(len(columns)):
            scaled[i, j] = 1 + (scaled[i, j] - low) / (high - low) if high > low else 1.0
    return scaled


@kernel
def _follow_path(
    payoffs_0: NDArray[np.float64],
    payoffs_1: NDArray[np.float64],
    dropped_label: int,
    pivot_limit: int,
) -> NDArray[np.float64]:
    """Follows the path that starts by dropping a label, and returns the strategies at its end.

    `payoffs_0` has shape [m, n] and `payoffs_1` has shape [n, m]. The result has shape [m + n],
    with a probability for each label. It is all NaN if the end is not reached within the limit.
    """
    m, n = payoffs_0.shape
    slack_starts = (0, m)
    tableaus = (_tableau(payoffs_0, 0, m), _tableau(payoffs_1, m, 0))
    bases = (np.arange(0, m), np.arange(m, m + n))
    player, label = int(dropped_label < m), dropped_label
    for _ in range(pivot_limit):
        row = _leaving_row(tableaus[player], label, slack_starts[player])
        if row < 0:
            break
        _pivot(tableaus[player], row, label)
        bases[player][row], label = label, bases[player][row]
        player = 1 - player
        if label == dropped_label:
            weights = np.zeros(m + n)
            _read_strategy(tableaus[1], bases[1], 0, weights[:m])
            _read_strategy(tableaus[0], bases[0], m, weights[m:])
            return weights
    return np.full(m + n, np.nan)


@kernel
def _tableau(
    payoffs: NDArray[np.float64], slack_start: int, strategy_start: int
) -> NDArray[np.float64]:
    """Builds one player's first tableau from its payoffs[own action, opponent's action].

    Its slack variables begin at column `slack_start`, and the opponent's probabilities at column
    `strategy_start`.
    """
    rows, columns = payoffs.shape
    tableau = np.zeros((rows, rows + columns + 1))
    for row in range(rows):
        tableau[row, slack_start + row] = tableau[row, -1] = 1.0
        for column in range(columns):
            tableau[row, strategy_start + column] = payoffs[row, column]
    return tableau


@inner
def _leaving_row(tableau: NDArray[np.float64], entering: int, slack_start: int) -> int:
    """Chooses the pivot row by the lexicographic minimum ratio test, or -1 if there is none.

    Ties in the ratio are broken by the slack columns, so that a degenerate game cannot cycle.
    """
    best = -1
    for row in range(len(tableau)):
        if tableau[row, entering] <= EPSILON:
            continue
        if best < 0:
            best = row
            continue
        for rank in range(len(tableau) + 1):
            column = slack_start + len(tableau) - rank if rank else -1
            ratio = tableau[row, column] / tableau[row, entering]
            least = tableau[best, column] / tableau[best, entering]
            if abs(ratio - least) > EPSILON * max(1.0, abs(least)):
                best = row if ratio < least else best
                break
    return best


@inner
def _pivot(tableau: NDArray[np.float64], row: int, entering: int) -> None:
    """Makes the entering column's variable basic in this row, by Gauss-Jordan elimination."""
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
    """Fills `weights[action]` with the probabilities of the labels that begin at `start`."""
    total = 0.0
    for row, label in enumerate(basis):
        if start <= label < start + len(weights) and tableau[row, -1] > EPSILON:
            weights[label - start] = tableau[row, -1]
            total += tableau[row, -1]
    for action in range(len(weights)):
        weights[action] /= total


@inner
def _is_best_reply(
    payoffs: NDArray[np.float64],
    strategy: NDArray[np.float64],
    opponent_strategy: NDArray[np.float64],
) -> bool:
    """Whether no action earns more than `strategy` does against `opponent_strategy`.

    `payoffs` has shape [own action, opponent's action]. A strategy with NaN is never a best reply.
    """
    earned = best = 0.0
    for row in range(len(strategy)):
        value = 0.0
        for column in range(len(opponent_strategy)):
            value += payoffs[row, column] * opponent_strategy[column]
        earned += strategy[row] * value
        best = max(best, value)
    return best - earned <= TOLERANCE
