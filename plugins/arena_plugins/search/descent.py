"""The one compiled descent of the tree, which is specialised on rules and a selection rule."""

from collections.abc import Callable
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena_plugins.compiled.compiler import RuleKernels
from arena_plugins.compiled.rules import Position
from arena_plugins.jit import as_int, inlined
from arena_plugins.search.tree import NO_NODE, Nodes

MAX_DEPTH: Final = 2048
"""The most nodes on a path in a compiled game."""

Select: TypeAlias = Callable[[Nodes, int, Position, bool, Any], int]
"""`select(nodes, node, position, is_root, context)` returns the child to take, or else `NO_NODE` to
make the node a leaf. It may add children. `context` is whatever the descent was passed."""


def compile_descent(rules: RuleKernels | None, select: Select) -> Callable[..., int]:
    """Makes the inner kernel that walks from a root to a leaf, playing each move on the way.

    Without rules it walks the tree alone, and its `position` and `seats` are None.
    """
    is_over, play, to_move = (rules.is_over, rules.play, rules.to_move) if rules else _NO_RULES

    @inlined
    def descend(
        nodes: Nodes,
        root: int,
        forced: int,
        position: Position,
        path: NDArray[np.int64],
        seats: NDArray[np.int8] | None,
        context: Any,
    ) -> int:
        """Returns the path's length. It takes the root's child `forced`, unless that is `NO_NODE`.

        `position` changes from the root's to the leaf's. The nodes go in `path[depth]`, and the
        seat that made each one's move in `seats[depth]`.
        """
        path[0], length = root, 1
        while length < path.size and not is_over(position):
            is_root = length == 1
            if is_root and forced != NO_NODE:
                child = forced
            else:
                child = select(nodes, path[length - 1], position, is_root, context)
            if child == NO_NODE:
                break
            path[length] = child
            if seats is not None:
                seats[length] = to_move(position)
            play(position, as_int(nodes[child].action))
            length += 1
        return length

    return descend


@inlined
def _nothing(position: None, action: int = 0) -> Any:
    return False


_NO_RULES: Final = _nothing, _nothing, _nothing
