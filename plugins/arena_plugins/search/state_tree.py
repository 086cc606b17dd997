"""Walks the tree through a game's public State, whatever its players, turns and chance."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from operator import sub
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.search.tree import Tree, back_up, expand


@dataclass(slots=True)
class Descent:
    """One way down from a root. Entry i of `nodes`, `seats` and `rewards_before` belong together."""

    state: arena.State
    position: int
    """Where it has got to. The seats to move have the nodes `tree.roots[position:]`, in order."""
    rewards: list[float]
    """Each seat's total so far."""
    nodes: list[int]
    seats: list[int]
    rewards_before: list[float]
    """What the seat had earned before it got to the node."""
    met_chance: bool = False

    def record(self, node: int, seat: int) -> None:
        self.nodes.append(node)
        self.seats.append(seat)
        self.rewards_before.append(self.rewards[seat])


class StateTree:
    """Gives each position one node for each seat that moves there, with its moves as children.

    Seats that move at once thus choose apart, each from its own results. A position is reached
    by a joint action and, once a step has drawn on the generator, by what the seats see.
    """

    def __init__(self, game: arena.GameSpec, root: arena.State, rng: np.random.Generator) -> None:
        self.tree = Tree()
        self._game, self._root, self._rng = game, root, rng
        self._successors: dict[Hashable, int] = {}
        self.make_room(1)
        self._add(root)

    def make_room(self, positions: int) -> None:
        """Call it between descents: it may move nodes."""
        self.tree.make_room(positions * self._game.players * (self._game.actions + 1))

    def _add(self, state: arena.State) -> int:
        tree = self.tree
        for seat in state.to_move:
            tree.roots.append(tree.new_node())
            # Selection breaks ties by order, so no order must be favoured.
            actions = self._rng.permutation(np.array(state.legal_actions(seat), np.int64))
            expand(tree.nodes, tree.roots[-1], actions)
        return len(tree.roots) - len(state.to_move)

    def start(self) -> Descent:
        return Descent(self._root.copy(), 0, [0.0] * self._game.players, [], [], [])

    def advance(self, descent: Descent, select: Callable[[int], int]) -> bool:
        """Makes the moves that `select` picks among each mover's node's children.

        Returns whether that led to a position already in the tree, and adds it if not.
        """
        state, tree = descent.state, self.tree
        actions: list[int | None] = [None] * self._game.players
        for place, seat in enumerate(state.to_move):
            parent = tree.roots[descent.position + place]
            child = select(parent)
            actions[seat] = int(tree.nodes[child]["action"])
            descent.record(parent, seat)
            descent.record(child, seat)
        rng_state = None if descent.met_chance else self._rng.bit_generator.state
        for seat, reward in enumerate(state.step(actions, self._rng)):
            descent.rewards[seat] += reward
        if not state.to_move:
            return False
        descent.met_chance = descent.met_chance or self._rng.bit_generator.state != rng_state
        key = (descent.position, *actions, _chance_outcome(state) if descent.met_chance else None)
        is_known = key in self._successors
        if not is_known:
            self._successors[key] = self._add(state)
        descent.position = self._successors[key]
        return is_known

    def back_up(self, descent: Descent) -> NDArray[np.float64]:
        """Credits each node with what its seat earned from there on, and returns those values."""
        totals = map(descent.rewards.__getitem__, descent.seats)
        values = np.fromiter(map(sub, totals, descent.rewards_before), np.float64)
        back_up(self.tree.nodes, np.array(descent.nodes, np.int64), values)
        return values


def warm_up_tree() -> tuple[Tree, int, NDArray[np.int64]]:
    """A tree, its root and a path, to compile kernels on. It compiles those of `StateTree`."""
    tree, path = Tree(), np.ones(1, np.int64)
    tree.make_room(2)
    root = tree.new_node()
    expand(tree.nodes, root, np.zeros(1, np.int64))
    back_up(tree.nodes, path, np.zeros(1))
    return tree, root, path


def _chance_outcome(state: arena.State) -> Hashable:
    return tuple(
        (seat, _as_bytes(state.observe(seat)), *state.legal_actions(seat)) for seat in state.to_move
    )


def _as_bytes(observation: Any) -> bytes:
    is_array = isinstance(observation, np.ndarray)
    return bytes(observation.tobytes() if is_array else cloudpickle.dumps(observation))
