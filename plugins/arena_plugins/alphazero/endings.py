"""What the rules alone say about the end of a game, whatever the network believes."""

from collections.abc import Iterable, Iterator
from math import inf
from typing import cast

import numpy as np
from numpy.typing import NDArray

from arena_plugins.alphazero.layout import Position, Territory, play


def endings(position: Position, rng: np.random.Generator) -> dict[int, float]:
    """The moves that end the game with no luck involved, and what each earns its maker."""
    seat, found = position.to_move[0], {}
    for action in position.legal_actions(seat):
        after, dice = position.copy(), rng.bit_generator.state
        reward = play(after, action, rng)[seat]
        if not after.to_move and rng.bit_generator.state == dice:
            found[action] = reward
    return found


def worst_ending(position: Position, action: int, rng: np.random.Generator) -> float:
    """What a move earns if it or the reply ends the game; infinite if neither can."""
    seat, after = position.to_move[0], position.copy()
    reward = play(after, action, rng)[seat]
    if not after.to_move:
        return reward
    if after.to_move[0] == seat:
        return inf
    return reward - max(endings(after, rng).values(), default=-inf)


def tidying_moves(
    position: Position, cells: Iterable[int], rng: np.random.Generator
) -> Iterator[int]:
    """Of some legal moves on cells, those that take the opponent's or close in, and stay put.

    In Go: captures and moves on the neutral points beside its stones, but no self-atari.
    """
    sign = 1 - 2 * position.to_move[0]
    before = sign * _owners(position)
    theirs = np.pad(before < 0, 1)
    beside = theirs[:-2, 1:-1] | theirs[2:, 1:-1] | theirs[1:-1, :-2] | theirs[1:-1, 2:]
    frontier = beside & (before == 0)
    for cell in cells:
        after = _after(position, cell, rng)
        taken = (before < 0) & (sign * _owners(after) > 0)
        taken.flat[cell] = False
        if not (frontier.flat[cell] or taken.any()):
            continue
        replies = after.legal_actions(after.to_move[0]) if after.to_move else ()
        if all(_owners(_after(after, reply, rng)).flat[cell] == sign for reply in replies):
            yield cell


def _after(position: Position, action: int, rng: np.random.Generator) -> Position:
    play(after := position.copy(), action, rng)
    return after


def _owners(position: Position) -> NDArray[np.int8]:
    return cast(Territory, position.state).owners()
