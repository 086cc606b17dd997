"""The network-guided search for Go, in which descents and the leaves' planes are all compiled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.go.board import (
    BLACK,
    EMPTY,
    HISTORY,
    LEGAL,
    PASS,
    POINTS,
    BoardRecord,
    broken_rule,
    copy_board,
    is_over,
    play,
    point_of,
)
from arena_plugins.go.counting import score
from arena_plugins.go.planes import write_planes
from arena_plugins.go.reuse import advance_root
from arena_plugins.go.shapes import is_own_eye
from arena_plugins.go.state import GoState, boards_for
from arena_plugins.jit import as_int, inner, kernel
from arena_plugins.search.guided import GuidedSearch, GuidedSettings
from arena_plugins.search.tree import (
    NO_NODE,
    Nodes,
    Tree,
    add_child,
    add_virtual_loss,
    back_up_alternating,
    find_child,
    select_puct,
    set_priors,
)

LEAF = np.dtype([("length", "i8"), ("path", "i8", HISTORY)], align=True)
"""The path from a root to a leaf that awaits the network."""
NODES_PER_MOVE = 2**18
"""The number of free nodes that is set aside before each move's search."""


class GuidedGoSearch(GuidedSearch):
    """A guided search whose trees share one array of nodes. It never fills a player's own eye."""

    def __init__(self, game: arena.GameSpec, settings: GuidedSettings) -> None:
        super().__init__(game, settings)
        self._boards = boards_for(game, settings.trees + 1)
        self._leaves = np.zeros(settings.batch, LEAF)
        self._flat_planes = self.planes.reshape(*self.planes.shape[:2], -1)
        self.tree = Tree()
        self.tree.make_room(max(2**15, settings.trees))
        self.tree.roots = [self.tree.new_node() for _ in range(settings.trees)]
        # Compiles the kernels before any clock runs.
        self.set_root(0, GoState(self._boards[0].tobytes(), (0,)))
        self.select(())
        self.back_up((), ())

    def set_root(self, tree: int, state: GoState, reuse: bool = False) -> None:
        self.tree.make_room(1)
        roots = self.tree.roots
        kept = advance_root(self.tree.nodes, roots[tree], self._boards[tree], state.board)
        roots[tree] = kept if reuse and kept != NO_NODE else self.tree.new_node()
        if reuse:
            # Making room copies every live node, so it is cheapest now, when the tree is smallest.
            self.tree.make_room(NODES_PER_MOVE)

    def _root(self, tree: int) -> tuple[Tree, int]:
        return self.tree, self.tree.roots[tree]

    def _select(self, trees: NDArray[np.int64], forced: NDArray[np.int64]) -> int:
        self.tree.make_room(trees.size * POINTS)
        return _select_leaves(
            self.tree.nodes,
            np.array(self.tree.roots, np.int64),
            self._boards,
            trees,
            forced,
            self._puct,
            float(self.settings.margin_weight),
            self._leaves,
            self._flat_planes,
        )

    def _back_up(self, logits: NDArray[np.float32], values: NDArray[np.float64]) -> None:
        _back_up_leaves(self.tree.nodes, self._leaves, logits, values)


@inner
def _add_moves(nodes: Nodes, parent: int, board: BoardRecord) -> None:
    """Adds a child for the pass, and for each legal move that does not fill the mover's own eye."""
    for action in range(board.size**2 + 1):
        point = point_of(board, action)
        is_pruned = board.colour[point] == EMPTY and is_own_eye(board, point)
        if point == PASS or (not is_pruned and broken_rule(board, point) == LEGAL):
            add_child(nodes, parent, action, as_int(board.empty_count + 1))


@kernel
def _select_leaves(
    nodes: Nodes,
    roots: NDArray[np.int64],
    boards: NDArray[Any],
    trees: NDArray[np.int64],
    forced: NDArray[np.int64],
    puct: tuple[float, float],
    margin_weight: float,
    leaves: NDArray[Any],
    planes: NDArray[np.float32],
) -> int:
    """Makes a descent for each entry of `trees`, and returns the number of new leaves found.

    `roots[tree]` and `boards[tree]` are each tree's root and position, and the last board is
    working space. `puct` is (exploration, fpu_reduction). Each new leaf's path goes in
    `leaves[leaf]`, and its observation in `planes[leaf, plane, action]`.
    """
    board, count = boards[-1], 0
    for descent in range(trees.size):
        copy_board(board, boards[trees[descent]])
        leaf = leaves[count]
        node = leaf.path[0] = roots[trees[descent]]
        leaf.length = 1
        while nodes[node].expanded and not is_over(board):
            child = find_child(nodes, node, forced[descent]) if leaf.length == 1 else NO_NODE
            node = child if child != NO_NODE else select_puct(nodes, node, puct[0], puct[1])
            play(board, point_of(board, nodes[node].action))
            leaf.path[leaf.length] = node
            leaf.length += 1
        if is_over(board):
            lead = score(board) * (-1 if board.turn == BLACK else 1)
            outcome = (1 - margin_weight) * np.sign(lead) + margin_weight * np.tanh(
                lead / (2 * board.size)
            )
            back_up_alternating(nodes, leaf.path, leaf.length, outcome)
        elif nodes[node].virtual_loss == 0:
            _add_moves(nodes, node, board)
            add_virtual_loss(nodes, leaf.path[: leaf.length], as_int(1))
            write_planes(board, board.turn, planes[count])
            count += 1
    return count


@kernel
def _back_up_leaves(
    nodes: Nodes, leaves: NDArray[Any], logits: NDArray[np.float32], values: NDArray[np.float64]
) -> None:
    """Gives each leaf its priors from `logits[leaf, action]`, and backs up `values[leaf]`."""
    for row in range(values.size):
        leaf = leaves[row]
        set_priors(nodes, leaf.path[leaf.length - 1], logits[row])
        add_virtual_loss(nodes, leaf.path[: leaf.length], as_int(-1))
        back_up_alternating(nodes, leaf.path, leaf.length, -values[row])
