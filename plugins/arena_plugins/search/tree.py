"""The search tree: one array of nodes, and kernels to expand it, select in it and back up.

It knows no game. Whoever walks it keeps the position, and evaluates leaves by playouts or by a
network. A node is a move; its values are for the seat that made it. Siblings lie side by side.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena_plugins.jit import as_int, inner, kernel

NODE = np.dtype(
    [
        ("action", "i4"),
        ("first", "i4"),  # The children are nodes[first : first + count].
        ("count", "i4"),
        ("room", "i4"),  # How many children fit there.
        ("prior", "f4"),  # A probability for `select_puct`, a value for `select_rave`.
        ("prior_visits", "u1"),  # How many visits that value is worth.
        ("expanded", "?"),  # Whether all its children are there, ready to select from.
        ("virtual_loss", "u2"),  # Descents through it that await a network.
        ("visits", "i8"),
        ("total", "f8"),
        ("rave_visits", "f8"),  # Simulations in which the seat made this move now or later.
        ("rave_total", "f8"),
    ],
    align=True,
)

Nodes: TypeAlias = NDArray[Any]
"""An array of `NODE`. Entry 0 is no node: its `first` is where free space begins."""

NO_NODE = 0
MAX_NODES = 2**24
"""With more than half as many alive, a tree sheds its least visited branches."""
RAVE_EQUIVALENCE = 3500
"""The most own visits that a move's all-moves-as-first results can be worth."""
RAVE_WEIGHT, RAVE_DECAY = 1.5, 1.2
"""What such a result counts for if the move came at once, and how much less if it came last."""


class Tree:
    """Owns the nodes under any number of roots, and grows as needed."""

    def __init__(self) -> None:
        self.nodes: Nodes = np.zeros(1, NODE)
        self.nodes["first"] = 1
        self.roots: list[int] = []

    @property
    def free(self) -> int:
        return self.nodes.size - int(self.nodes[0]["first"])

    def new_node(self) -> int:
        """A node with no parent, for the caller to put in `roots`. There must be room."""
        header = self.nodes[0]
        header["first"] += 1
        return int(header["first"]) - 1

    def children(self, node: int) -> Nodes:
        """A view of a node's children, good until the next `make_room`."""
        parent = self.nodes[node]
        return self.nodes[parent["first"] : parent["first"] + parent["count"]]

    def make_room(self, count: int) -> None:
        """Makes sure that `count` more nodes fit. Nodes may move, and `roots` follows them."""
        if self.free >= count:
            return
        roots = np.array(self.roots, np.int64)
        for min_visits in (0, 8, 64, 512, 4096):
            # Zeroed pages take no memory until they are written.
            fresh = np.zeros(2 * (self.nodes.size + count), NODE)
            alive = _copy_branches(self.nodes, roots, min_visits, fresh)
            if alive <= MAX_NODES // 2:
                break
        self.nodes = fresh[: 2 * (alive + count)]
        self.roots = list(range(1, 1 + roots.size))


def most_visited(children: Nodes) -> Any:
    """The node with the most visits, and of those the highest total."""
    return children[np.lexsort((children["total"], children["visits"]))[-1]]


@kernel
def _copy_branches(nodes: Nodes, roots: NDArray[np.int64], min_visits: int, fresh: Nodes) -> int:
    """Copies breadth first, with the new array as the queue, and returns the nodes used."""
    for number in range(roots.size):
        fresh[1 + number] = nodes[roots[number]]
    index, end = 1, 1 + roots.size
    while index < end:
        node = fresh[index]
        if node.visits < min_visits and index > roots.size:
            node.count, node.expanded = 0, False
        for child in range(node.count):
            fresh[end + child] = nodes[node.first + child]
        node.first, node.room = end, node.count
        index, end = index + 1, end + node.count
    fresh[0].first = end
    return end


@inner
def has_room(nodes: Nodes, count: int) -> bool:
    return bool(nodes[0].first + count <= nodes.size)


@inner
def add_child(nodes: Nodes, parent: int, action: int, expected: int) -> int:
    """Adds a child. A full family first moves to room for `expected`, or for twice as many."""
    node = nodes[parent]
    if node.count == node.room:
        first = nodes[0].first
        for child in range(node.count):
            nodes[first + child] = nodes[node.first + child]
        node.first, node.room = first, max(expected, 2 * node.count)
        nodes[0].first += node.room
    child = as_int(node.first + node.count)
    nodes[child].action = action
    node.count += 1
    return child


@kernel
def expand(nodes: Nodes, parent: int, actions: NDArray[np.int64]) -> None:
    """Gives a childless node all its children."""
    for action in actions:
        add_child(nodes, parent, action, actions.size)


@kernel
def find_child(nodes: Nodes, parent: int, action: int) -> int:
    for child in range(nodes[parent].first, nodes[parent].first + nodes[parent].count):
        if nodes[child].action == action:
            return child
    return NO_NODE


@kernel
def select_uct(nodes: Nodes, parent: int, exploration: float) -> int:
    """An untried child, or else the one with the highest mean + exploration * sqrt(ln N / n)."""
    width = exploration * np.sqrt(np.log(max(1.0, float(nodes[parent].visits))))
    best, highest = NO_NODE, -np.inf
    for child in range(nodes[parent].first, nodes[parent].first + nodes[parent].count):
        node = nodes[child]
        if node.visits == 0:
            return child
        bound = (node.total + width * np.sqrt(np.float32(node.visits))) / node.visits
        if bound > highest:
            best, highest = child, bound
    return best


@inner
def select_rave(nodes: Nodes, parent: int) -> int:
    """The child with the best blend of prior, own and all-moves-as-first means.

    The weights are those of least squared error (Gelly and Silver 2011).
    """
    best, highest = NO_NODE, -np.inf
    for child in range(nodes[parent].first, nodes[parent].first + nodes[parent].count):
        node = nodes[child]
        visits = node.visits + node.prior_visits
        total = node.total + node.prior * node.prior_visits
        trust = 1 + node.rave_visits * (1 / RAVE_EQUIVALENCE)
        blend = (trust * total + node.rave_total) / (trust * visits + node.rave_visits)
        if blend > highest:
            best, highest = child, blend
    return best


@kernel
def select_puct(nodes: Nodes, parent: int, exploration: float, fpu_reduction: float) -> int:
    """The child with the highest Q + U, counting each pending descent as a loss.

    An untried child's Q is its siblings' mean less `fpu_reduction` times the root of their share of
    the prior, or 0 if `fpu_reduction` is NaN.
    """
    first, count = nodes[parent].first, nodes[parent].count
    visits = virtual_loss = total = share = 0.0
    for child in range(first, first + count):
        node = nodes[child]
        visits += node.visits
        virtual_loss += node.virtual_loss
        total += node.total
        share += node.prior * (node.visits > 0)
    untried = (
        0.0
        if np.isnan(fpu_reduction)
        else total / max(visits, 1.0) - fpu_reduction * np.sqrt(share)
    )
    width = exploration * np.sqrt(max(visits + virtual_loss, 1.0))
    best, highest = NO_NODE, -np.inf
    for child in range(first, first + count):
        node = nodes[child]
        tries = node.visits + node.virtual_loss
        mean = (node.total - node.virtual_loss) / tries if tries else untried
        bound = mean + width * node.prior / (1 + tries)
        if bound > highest or best == NO_NODE:
            best, highest = child, bound
    return best


@kernel
def set_priors(nodes: Nodes, parent: int, logits: NDArray[np.float32]) -> None:
    """Gives the children the softmax of their actions' logits, and opens the node to selection."""
    first, count = nodes[parent].first, nodes[parent].count
    highest, total = -np.inf, 0.0
    for child in range(first, first + count):
        highest = max(highest, logits[nodes[child].action])
    for child in range(first, first + count):
        nodes[child].prior = np.exp(logits[nodes[child].action] - highest)
        total += nodes[child].prior
    for child in range(first, first + count):
        nodes[child].prior /= total
    nodes[parent].expanded = True


@kernel
def add_virtual_loss(nodes: Nodes, path: NDArray[np.int64], change: int) -> None:
    for node in path:
        nodes[node].virtual_loss += change


@inner
def _visit(nodes: Nodes, node: int, value: float) -> None:
    nodes[node].visits += 1
    nodes[node].total += value


@kernel
def back_up(nodes: Nodes, path: NDArray[np.int64], values: NDArray[np.float64]) -> None:
    """Counts one simulation at each node of a path, each with its own value."""
    for depth in range(path.size):
        _visit(nodes, path[depth], values[depth])


@inner
def back_up_alternating(nodes: Nodes, path: NDArray[np.int64], length: int, value: float) -> None:
    """`back_up` for two opponents who alternate. `value` is for the last node of the path."""
    for depth in range(length - 1, -1, -1):
        _visit(nodes, path[depth], value)
        value = -value


@inner
def back_up_rave(
    nodes: Nodes, parent: int, first_played: NDArray[np.int16], now: int, end: int, value: float
) -> None:
    """Credits each child whose action its seat was the first to play, the more the sooner.

    Two seats took turns at moves `now` to `end`. `first_played[action]` is such a move, or -1.
    """
    decay = RAVE_DECAY / (end - now)
    for child in range(nodes[parent].first, nodes[parent].first + nodes[parent].count):
        node = nodes[child]
        delay = first_played[node.action] - now
        weight = ((delay >= 0) & (delay & 1 == 0)) * (RAVE_WEIGHT - decay * delay)
        node.rave_visits += weight
        node.rave_total += weight * value
