"""A search tree that is walked through a game's public `State`, so that it suits any game."""

from collections.abc import Callable, Hashable, Sequence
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
    """One simulation's path from the root.

    `nodes`, `seats` and `rewards_before` are parallel lists, with an entry for each node visited.
    """

    state: arena.State
    position: int
    """The position reached, as an index into `tree.roots`, where its movers' nodes begin."""
    rewards: list[float]
    """Each seat's total reward since the root."""
    nodes: list[int]
    seats: list[int]
    rewards_before: list[float]
    """The total reward that each node's seat had earned before the descent reached that node."""
    met_chance: bool = False
    """Whether any step so far has drawn a random number."""

    def record(self, node: int, seat: int) -> None:
        self.nodes.append(node)
        self.seats.append(seat)
        self.rewards_before.append(self.rewards[seat])


class StateTree:
    """A tree in which each position has one node for each seat that moves there.

    A node's children are that seat's moves, so seats that move at once choose independently, each
    from its own statistics. A position is identified by its predecessor and the joint action. After
    a chance event, it is also identified by what the seats observe.
    """

    def __init__(self, game: arena.GameSpec, root: arena.State, rng: np.random.Generator) -> None:
        self.tree = Tree()
        self._game, self._root, self._rng = game, root, rng
        self._successors: dict[Hashable, int] = {}
        self.make_room(1)
        self._add(root)

    def make_room(self, positions: int) -> None:
        """Makes room for more positions. It may move nodes, so call it between descents."""
        self.tree.make_room(positions * self._game.players * (self._game.actions + 1))

    def _add(self, state: arena.State) -> int:
        tree = self.tree
        for seat in state.to_move:
            tree.roots.append(tree.new_node())
            # Selection breaks ties by order, so shuffling keeps it from favouring any action.
            actions = self._rng.permutation(np.array(state.legal_actions(seat), np.int64))
            expand(tree.nodes, tree.roots[-1], actions)
        return len(tree.roots) - len(state.to_move)

    def descend(self, select: Callable[[Descent], Sequence[int]]) -> Descent:
        """Walks down from the root until the game ends or a position is new, and then adds that.

        At each position, `select` returns a child of each moving seat's node, or none to stop.
        """
        descent = Descent(self._root.copy(), 0, [0.0] * self._game.players, [], [], [])
        while (children := select(descent)) and self._step(descent, children):
            pass
        return descent

    def _step(self, descent: Descent, children: Sequence[int]) -> bool:
        """Plays the children's moves, and returns whether the tree had the resulting position."""
        state, tree = descent.state, self.tree
        actions: list[int | None] = [None] * self._game.players
        for place, (seat, child) in enumerate(zip(state.to_move, children, strict=True)):
            parent = tree.roots[descent.position + place]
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
        """Adds to each node the reward that its seat earned from there on, and returns those."""
        totals = map(descent.rewards.__getitem__, descent.seats)
        values = np.fromiter(map(sub, totals, descent.rewards_before), np.float64)
        back_up(self.tree.nodes, np.array(descent.nodes, np.int64), values)
        return values


def warm_up_tree() -> tuple[Tree, int, NDArray[np.int64]]:
    """Compiles the kernels of `StateTree`, and returns a tiny tree, root and path for others."""
    tree, path = Tree(), np.ones(1, np.int64)
    tree.make_room(2)
    root = tree.new_node()
    expand(tree.nodes, root, np.zeros(1, np.int64))
    back_up(tree.nodes, path, np.zeros(1))
    return tree, root, path


def _chance_outcome(state: arena.State) -> Hashable:
    """A key that tells chance outcomes apart, by each mover's observation and legal actions."""
    return tuple(
        (seat, _as_bytes(state.observe(seat)), *state.legal_actions(seat)) for seat in state.to_move
    )


def _as_bytes(observation: Any) -> bytes:
    is_array = isinstance(observation, np.ndarray)
    return bytes(observation.tobytes() if is_array else cloudpickle.dumps(observation))
