"""The search tree: one array of nodes, and kernels for expansion, selection and backup.

The tree knows no game. Its caller keeps track of the position, and evaluates leaves by playouts or
a network. A node stands for a move, and its values are from the point of view of the seat that made
that move. A node's children are adjacent in the array.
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
        ("room", "i4"),  # How many children fit there before they must be moved.
        ("prior", "f4"),  # A probability for `select_puct`, a value for `select_rave`.
        ("prior_visits", "u1"),  # How many visits the RAVE prior counts as.
        ("expanded", "?"),  # Whether all its children are there, ready to select from.
        ("virtual_loss", "u2"),  # Descents through this node that await the network.
        ("visits", "i8"),
        ("total", "f8"),
        ("rave_visits", "f8"),  # Simulations in which the seat made this move now or later.
        ("rave_total", "f8"),
    ],
    align=True,
)

Nodes: TypeAlias = NDArray[Any]
"""An array of `NODE`. Entry 0 is a header, whose `first` is the index of the first free entry."""

NO_NODE = 0
MAX_NODES = 2**24
"""When more than half this many nodes are in use, a tree drops its least visited branches."""
RAVE_EQUIVALENCE = 3500
"""The most real visits that a move's all-moves-as-first (AMAF) results can count as."""
RAVE_WEIGHT, RAVE_DECAY = 1.5, 1.2
"""An AMAF result's weight if the move came next, and how much less it is if the move came last."""


class Tree:
    """Holds the nodes under any number of roots in one array, which grows as needed."""

    def __init__(self) -> None:
        self.nodes: Nodes = np.zeros(1, NODE)
        self.nodes["first"] = 1
        self.roots: list[int] = []

    @property
    def free(self) -> int:
        return self.nodes.size - int(self.nodes[0]["first"])

    def new_node(self) -> int:
        """Allocates a node with no parent, for the caller to put in `roots`. There must be room."""
        header = self.nodes[0]
        header["first"] += 1
        return int(header["first"]) - 1

    def children(self, node: int) -> Nodes:
        """A view of a node's children, which is valid until the next `make_room`."""
        parent = self.nodes[node]
        return self.nodes[parent["first"] : parent["first"] + parent["count"]]

    def make_room(self, count: int) -> None:
        """Makes sure that `count` more nodes fit. This may move nodes, and then updates `roots`."""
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
    """The child with the most visits. Ties go to the highest total value."""
    return children[np.lexsort((children["total"], children["visits"]))[-1]]


@kernel
def _copy_branches(nodes: Nodes, roots: NDArray[np.int64], min_visits: int, fresh: Nodes) -> int:
    """Copies the trees under `roots` into `fresh`, and returns the number of entries used.

    The copy is breadth first, with `fresh` as the queue. Nodes with fewer than `min_visits` lose
    their children.
    """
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
    """Adds a child and returns its index.

    If the parent's block of children is full, they are first moved to a new block with room for
    `expected` children, or for twice as many as now if that is more.
    """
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
    """Adds a child for each action to a node that has none."""
    for action in actions:
        add_child(nodes, parent, action, actions.size)


@kernel
def find_child(nodes: Nodes, parent: int, action: int) -> int:
    """The index of the child with this action, or `NO_NODE`."""
    for child in range(nodes[parent].first, nodes[parent].first + nodes[parent].count):
        if nodes[child].action == action:
            return child
    return NO_NODE


@kernel
def select_uct(nodes: Nodes, parent: int, exploration: float) -> int:
    """UCT's choice: an unvisited child, or else the best mean + exploration * sqrt(ln N / n)."""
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
    """RAVE's choice: the child with the best blend of its prior, its own mean and its AMAF mean.

    The blend follows the schedule of minimum mean squared error (Gelly and Silver 2011).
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
    """PUCT's choice: the child with the highest Q + U (Silver et al. 2017).

    Each descent that awaits the network counts as a loss (virtual loss). An unvisited child's Q is
    its siblings' mean, less `fpu_reduction` times the square root of the visited siblings' total
    prior. If `fpu_reduction` is NaN, that Q is 0.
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
    """Sets the children's priors to the softmax of `logits[action]`, and opens the parent."""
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
    """Adds `change` to the virtual loss of each node on a path: 1 on selection, -1 on backup."""
    for node in path:
        nodes[node].virtual_loss += change


@inner
def _visit(nodes: Nodes, node: int, value: float) -> None:
    nodes[node].visits += 1
    nodes[node].total += value


@kernel
def back_up(nodes: Nodes, path: NDArray[np.int64], values: NDArray[np.float64]) -> None:
    """Adds a visit to each node `path[depth]`, with the value `values[depth]`."""
    for depth in range(path.size):
        _visit(nodes, path[depth], values[depth])


@inner
def back_up_zero_sum(
    nodes: Nodes, path: NDArray[np.int64], seats: NDArray[np.int8], length: int, value: float
) -> None:
    """Backs up `path[:length]`, whose moves `seats[depth]` made. `value` is for seat 0."""
    for depth in range(length):
        _visit(nodes, path[depth], -value if seats[depth] else value)


@inner
def back_up_rave(
    nodes: Nodes, parent: int, first_played: NDArray[np.int16], now: int, end: int, value: float
) -> None:
    """Updates the AMAF statistics of each child whose action its seat played before the opponent.

    The two seats alternated from move number `now` until `end`, and `first_played[action]` is the
    number of the first such move with that action, or -1. Earlier moves get more weight.
    """
    decay = RAVE_DECAY / (end - now)
    for child in range(nodes[parent].first, nodes[parent].first + nodes[parent].count):
        node = nodes[child]
        delay = first_played[node.action] - now
        weight = ((delay >= 0) & (delay & 1 == 0)) * (RAVE_WEIGHT - decay * delay)
        node.rave_visits += weight
        node.rave_total += weight * value
