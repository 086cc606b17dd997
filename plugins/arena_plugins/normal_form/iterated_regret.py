"""Iterated regret minimisation (Halpern and Pass 2012), for any number of players.

An action's regret against the other players' actions is the best reply's payoff minus its own. Each
round of elimination keeps only each player's actions whose greatest regret is lowest, and rounds
are repeated until nothing more is eliminated.

A game is `tables[player, action_0, action_1, ...]`, with every action axis of the same length. A
joint action that is illegal or still unknown is NaN for every player, and causes no regret. The
compiled functions take the game flattened to shape [player, joint action]. `kept` has shape
[player, action], and marks the actions that have not been eliminated.
"""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from arena_plugins.jit import kernel
from arena_plugins.normal_form import writable

TIE_TOLERANCE: Final = 1e-12
"""Two regrets are tied if they differ by at most this fraction of the largest payoff."""


def solve(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns probabilities of shape [player, action], over the actions that are never eliminated.

    If several joint actions remain, every player takes its part in the first one with the highest
    total payoff, so that the players coordinate. If all their totals are equal, each player mixes
    its remaining actions uniformly.
    """
    return _solve(_flatten(tables), tables.shape[1])


def elimination_rounds(tables: NDArray[np.float64]) -> list[NDArray[np.bool_]]:
    """Returns `kept[player, action]` at the start, and after each round that removes an action."""
    flat = _flatten(tables)
    rounds = [_known_actions(flat, tables.shape[1])]
    while _eliminate(flat, kept := rounds[-1].copy()):
        rounds.append(kept)
    return rounds


def _flatten(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    """Reshapes a game to [player, joint action], so that one compilation serves every game."""
    return writable(tables).reshape(len(tables), -1)


@kernel
def _by_action(cells: NDArray[np.float64], player: int, actions: int) -> NDArray[np.float64]:
    """Views one flat table as [earlier players' actions, this player's, later players']."""
    earlier = actions**player
    return cells.reshape((earlier, actions, len(cells) // (earlier * actions)))


@kernel
def _max_by_action(
    cells: NDArray[np.float64], player: int, actions: int, maxima: NDArray[np.float64]
) -> None:
    """Raises each `maxima[action]` to the highest value in the cells of that player's action."""
    table = _by_action(cells, player, actions)
    for before in range(table.shape[0]):
        for action in range(actions):
            for after in range(table.shape[2]):
                if table[before, action, after] > maxima[action]:
                    maxima[action] = table[before, action, after]


@kernel
def _known_actions(tables: NDArray[np.float64], actions: int) -> NDArray[np.bool_]:
    """Marks the actions that have at least one known payoff. Shape: [player, action]."""
    maxima = np.full((len(tables), actions), -np.inf)
    for player in range(len(tables)):
        _max_by_action(tables[player], player, actions, maxima[player])
    return maxima > -np.inf


@kernel
def _restricted(tables: NDArray[np.float64], kept: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Copies the flat tables, with NaN for each joint action that has an eliminated action."""
    players, actions = kept.shape
    remaining = tables.copy()
    for owner in range(players):
        for player in range(players):
            table = _by_action(remaining[owner], player, actions)
            for action in range(actions):
                if not kept[player, action]:
                    table[:, action] = np.nan
    return remaining


@kernel
def flat_regrets(tables: NDArray[np.float64], kept: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Each player's best kept reply's payoff minus its actual one. Shape: [player, joint action].

    A joint action that includes an eliminated action is NaN.
    """
    players, actions = kept.shape
    regrets = _restricted(tables, kept)
    for player in range(players):
        table = _by_action(regrets[player], player, actions)
        for before in range(table.shape[0]):
            for after in range(table.shape[2]):
                best = -np.inf
                for action in range(actions):
                    if table[before, action, after] > best:
                        best = table[before, action, after]
                for action in range(actions):
                    table[before, action, after] = best - table[before, action, after]
    return regrets


@kernel
def _eliminate(tables: NDArray[np.float64], kept: NDArray[np.bool_]) -> bool:
    """Runs one round of elimination on `kept`, and returns whether any action was removed."""
    players, actions = kept.shape
    regrets = flat_regrets(tables, kept)
    eliminated = False
    for player in range(players):
        max_regret = np.zeros(actions)
        _max_by_action(regrets[player], player, actions, max_regret)
        minimax_regret, largest_payoff = np.inf, 0.0
        for action in range(actions):
            if kept[player, action]:
                minimax_regret = min(minimax_regret, max_regret[action])
        for payoff in tables[player]:
            if abs(payoff) > largest_payoff:
                largest_payoff = abs(payoff)
        for action in range(actions):
            if (
                kept[player, action]
                and max_regret[action] > minimax_regret + TIE_TOLERANCE * largest_payoff
            ):
                kept[player, action] = False
                eliminated = True
    return eliminated


@kernel
def _solve(tables: NDArray[np.float64], actions: int) -> NDArray[np.float64]:
    """The compiled body of `solve`, for flat tables."""
    players = len(tables)
    kept = _known_actions(tables, actions)
    while _eliminate(tables, kept):
        pass
    remaining = _restricted(tables, kept)
    chosen, best, worst = 0, -np.inf, np.inf
    for cell in range(remaining.shape[1]):
        total = 0.0
        for player in range(players):
            total += remaining[player, cell]
        if total > best:
            chosen, best = cell, total
        if total < worst:
            worst = total
    strategies = np.zeros((players, actions))
    for player in range(players - 1, -1, -1):
        if best > worst:
            strategies[player, chosen % actions] = 1.0
            chosen //= actions
        else:
            chance = 1 / np.count_nonzero(kept[player])
            for action in range(actions):
                strategies[player, action] = chance * kept[player, action]
    return strategies
