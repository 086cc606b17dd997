"""Iterated regret minimisation (Halpern and Pass 2012), for any number of players.

A game is `tables[player, action_0, action_1, ...]` with every action axis of one length. A cell
that is illegal or still unknown is NaN for every player, and causes no regret.
"""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from arena_plugins.jit import kernel

TIE: Final = 1e-12
"""Regrets this close, as a part of the largest payoff, differ only by rounding."""


def solve(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    """`strategies[player, action]` over the actions that outlast every deletion.

    If several joint actions are left, all players take the first of greatest total, so that they
    agree. If the totals are equal too there is nothing to agree on, and each mixes evenly.
    """
    return _solve(_flat(tables), tables.shape[1])


def deletions(tables: NDArray[np.float64]) -> list[NDArray[np.bool_]]:
    """`kept[player, action]` at the start, and after each deletion that removes something."""
    flat = _flat(tables)
    stages = [_known_actions(flat, tables.shape[1])]
    while _delete(flat, kept := stages[-1].copy()):
        stages.append(kept)
    return stages


def regrets(tables: NDArray[np.float64], kept: NDArray[np.bool_]) -> NDArray[np.float64]:
    """How far each payoff falls short of that player's best kept reply; NaN where not kept."""
    return _regrets(_flat(tables), kept).reshape(tables.shape)


def _flat(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    # One array type for any number of players, writable or not, means one compilation.
    return (tables if tables.flags.writeable else tables.copy()).reshape(len(tables), -1)


@kernel
def _by_action(cells: NDArray[np.float64], player: int, actions: int) -> NDArray[np.float64]:
    """A flat table seen as [earlier players' actions, this player's, later players']."""
    earlier = actions**player
    return cells.reshape((earlier, actions, len(cells) // (earlier * actions)))


@kernel
def _most_by_action(
    cells: NDArray[np.float64], player: int, actions: int, most: NDArray[np.float64]
) -> None:
    """Raises `most[action]` to the greatest value in that action's cells."""
    table = _by_action(cells, player, actions)
    for before in range(table.shape[0]):
        for action in range(actions):
            for after in range(table.shape[2]):
                if table[before, action, after] > most[action]:
                    most[action] = table[before, action, after]


@kernel
def _known_actions(tables: NDArray[np.float64], actions: int) -> NDArray[np.bool_]:
    most = np.full((len(tables), actions), -np.inf)
    for player in range(len(tables)):
        _most_by_action(tables[player], player, actions, most[player])
    return most > -np.inf


@kernel
def _restricted(tables: NDArray[np.float64], kept: NDArray[np.bool_]) -> NDArray[np.float64]:
    """A copy with NaN wherever some player's action is not kept."""
    players, actions = kept.shape
    left = tables.copy()
    for owner in range(players):
        for player in range(players):
            table = _by_action(left[owner], player, actions)
            for action in range(actions):
                if not kept[player, action]:
                    table[:, action] = np.nan
    return left


@kernel
def _regrets(tables: NDArray[np.float64], kept: NDArray[np.bool_]) -> NDArray[np.float64]:
    players, actions = kept.shape
    shortfalls = _restricted(tables, kept)
    for player in range(players):
        table = _by_action(shortfalls[player], player, actions)
        for before in range(table.shape[0]):
            for after in range(table.shape[2]):
                best = -np.inf
                for action in range(actions):
                    if table[before, action, after] > best:
                        best = table[before, action, after]
                for action in range(actions):
                    table[before, action, after] = best - table[before, action, after]
    return shortfalls


@kernel
def _delete(tables: NDArray[np.float64], kept: NDArray[np.bool_]) -> bool:
    """Keeps each player's actions of least worst-case regret, and says whether any went."""
    players, actions = kept.shape
    shortfalls = _regrets(tables, kept)
    deleted = False
    for player in range(players):
        worst = np.zeros(actions)
        _most_by_action(shortfalls[player], player, actions, worst)
        least, scale = np.inf, 0.0
        for action in range(actions):
            if kept[player, action]:
                least = min(least, worst[action])
        for payoff in tables[player]:
            if abs(payoff) > scale:
                scale = abs(payoff)
        for action in range(actions):
            if kept[player, action] and worst[action] > least + TIE * scale:
                kept[player, action] = False
                deleted = True
    return deleted


@kernel
def _solve(tables: NDArray[np.float64], actions: int) -> NDArray[np.float64]:
    players = len(tables)
    kept = _known_actions(tables, actions)
    while _delete(tables, kept):
        pass
    left = _restricted(tables, kept)
    chosen, best, worst = 0, -np.inf, np.inf
    for cell in range(left.shape[1]):
        total = 0.0
        for player in range(players):
            total += left[player, cell]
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
