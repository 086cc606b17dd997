"""Games small enough to solve by hand."""

import numpy as np

import arena


def spec(players, actions, **more):
    return arena.GameSpec(players=players, actions=actions, searchable=True, **more)


class Nim(arena.State):
    """Take one to three of a pile; whoever takes the last wins. Leave a multiple of four."""

    SPEC = spec(2, 4, observation_shape=(1, 1, 1), zero_sum=True, ranking="outcome")

    def __init__(self, pile):
        self.pile, self.to_move = pile, (0,)

    def legal_actions(self, seat):
        return range(1, min(self.pile, 3) + 1)

    def observe(self, seat):
        return np.full((1, 1, 1), self.pile)

    def step(self, actions, rng):
        [seat] = self.to_move
        self.pile -= actions[seat]
        self.to_move = (1 - seat,) if self.pile else ()
        return (0, 0) if self.pile else (1 - 2 * seat, 2 * seat - 1)

    def copy(self):
        twin = Nim(self.pile)
        twin.to_move = self.to_move
        return twin


class Script(arena.State):
    """A game written as nested tuples.

    `(seats, {joint action: node})` is a decision, `[node, ...]` a fair draw, `("pay", rewards,
    node)` a reward along the way, and a tuple of numbers the last rewards.
    """

    def __init__(self, node, players):
        self.node, self.players = node, players

    @property
    def to_move(self):
        return self.node[0] if self.node else ()

    def legal_actions(self, seat):
        return sorted({joint[self.to_move.index(seat)] for joint in self.node[1]})

    def observe(self, seat):
        return np.full((1, 1, 1), hash(str(self.node)) % 2**20)

    def step(self, actions, rng):
        node = self.node[1][tuple(actions[seat] for seat in self.to_move)]
        rewards = np.zeros(self.players)
        while isinstance(node, list) or node[0] == "pay":
            if isinstance(node, list):
                node = node[rng.integers(len(node))]
            else:
                rewards, node = rewards + node[1], node[2]
        is_over = not isinstance(node[0], tuple)
        self.node = None if is_over else node
        return rewards + node if is_over else rewards

    def copy(self):
        return Script(self.node, self.players)


def turn(seat, *nodes):
    return (seat,), {(action,): node for action, node in enumerate(nodes)}


def together(table):
    cells = {(i, j): node for i, row in enumerate(table) for j, node in enumerate(row)}
    return (0, 1), cells
