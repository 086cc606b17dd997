"""Tree reuse in compiled games: keeps a subtree when the game reaches a position in the tree."""

from collections.abc import Callable
from functools import cache
from typing import Any

from numpy.typing import NDArray

from arena_plugins.compiled.compiler import RuleKernels
from arena_plugins.compiled.rules import Position
from arena_plugins.jit import as_int, copy_bytes, inner, kernel, same_bytes
from arena_plugins.search.tree import NO_NODE, Nodes


@cache
def compile_find_position(rules: RuleKernels) -> Callable[..., int]:
    """Makes the kernel that finds a position's node, if it is within two moves of a root."""
    play, used_bytes = rules.play, rules.used_bytes

    @inner
    def leads_to(start: Position, action: int, after: Position, wanted: Position) -> bool:
        copy_bytes(after, start, used_bytes(start))
        play(after, action)
        return same_bytes(after, wanted, used_bytes(wanted))

    @kernel
    def find_position(nodes: Nodes, root: int, start: Position, scratch: NDArray[Any]) -> int:
        """The expanded node for the position `scratch[0]`, or `NO_NODE` if there is none.

        `start` is the root's position. The next two entries of `scratch` are working space.
        """
        wanted, middle, last = scratch[0], scratch[1], scratch[2]
        if same_bytes(start, wanted, used_bytes(wanted)):
            return root
        for child in range(nodes[root].first, nodes[root].first + nodes[root].count):
            node = nodes[child]
            if not node.expanded:
                continue
            if leads_to(start, as_int(node.action), middle, wanted):
                return child
            for reply in range(node.first, node.first + node.count):
                action = as_int(nodes[reply].action)
                if nodes[reply].expanded and leads_to(middle, action, last, wanted):
                    return reply
        return NO_NODE

    return find_position
