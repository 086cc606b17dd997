"""The two compiled simulation loops for Go: textbook UCT, and RAVE with Go knowledge.

Each runs up to `count` simulations and returns how many it ran, which is fewer if the tree runs out
of room. `boards` holds the root's position, followed by two boards of working space.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena_plugins.go.board import (
    BLACK,
    HISTORY,
    LEGAL,
    PASS,
    POINTS,
    WHITE,
    BoardRecord,
    action_of,
    broken_rule,
    copy_board,
    is_over,
    play,
    point_of,
)
from arena_plugins.go.counting import score
from arena_plugins.go.playouts import (
    draw_empty,
    sensible_move,
    uniform_move,
    urgent_move,
)
from arena_plugins.go.priors import expand_with_priors
from arena_plugins.jit import Random, as_int, inner, kernel
from arena_plugins.search.tree import (
    NO_NODE,
    Nodes,
    add_child,
    back_up_alternating,
    back_up_rave,
    has_room,
    select_rave,
    select_uct,
)

EXPLORATION = 2 * np.sqrt(2)
"""UCB1's exploration constant, scaled for values from -1 to 1."""
MARGIN_WEIGHT = 0.05
"""The share of a playout's value that comes from its margin, so decided games are played well."""
PLAYOUT_MOVES = 3
"""A playout's limit, in moves for each point. Playouts ignore superko, so they could cycle."""

WORKSPACE = np.dtype(
    [
        ("path", "i8", HISTORY),
        ("line", "u2", 2 * HISTORY),  # The points played in this simulation.
        ("marks", "i2", POINTS),  # By action: whether it was tried, or when first played.
        ("urgency", "i2", POINTS),
        ("ownership", "i4", POINTS),  # Playouts in which Black got a point, minus White's.
    ],
    align=True,
)
Workspace: TypeAlias = Any
"""One record of the dtype `WORKSPACE`, which holds a search's working arrays."""


@inner
def _add_untried_move(
    nodes: Nodes, parent: int, board: BoardRecord, workspace: Workspace, random: Random
) -> int:
    """Adds a child for a random legal move that has none yet. The pass is added last."""
    node = nodes[parent]
    for action in range(POINTS):
        workspace.marks[action] = False
    for child in range(node.first, node.first + node.count):
        workspace.marks[nodes[child].action] = True
    move = PASS
    for left in range(board.empty_count, 0, -1):
        point = draw_empty(board, left, random)
        if not workspace.marks[action_of(board, point)] and broken_rule(board, point) == LEGAL:
            move = point
            break
    node.expanded = move == PASS
    return add_child(nodes, parent, action_of(board, move), as_int(1))


@kernel
def simulate_uct(
    nodes: Nodes, root: int, boards: NDArray[Any], workspace: Workspace, random: Random, count: int
) -> int:
    """Runs UCT simulations, each of which adds one node and makes a uniformly random playout."""
    board = boards[1]
    for done in range(count):
        if not has_room(nodes, 2 * POINTS):
            return done
        copy_board(board, boards[0])
        node = workspace.path[0] = root
        length, is_new = 1, False
        while not is_new and not is_over(board):
            is_new = not nodes[node].expanded
            if is_new:
                node = _add_untried_move(nodes, node, board, workspace, random)
            else:
                node = select_uct(nodes, node, EXPLORATION)
            play(board, point_of(board, nodes[node].action))
            workspace.path[length] = node
            length += 1
        sign = -1 if board.turn == BLACK else 1
        board.limit = min(board.limit, board.moves + PLAYOUT_MOVES * board.size**2)
        while not is_over(board):
            play(board, uniform_move(board, random))
        back_up_alternating(nodes, workspace.path, length, sign * np.sign(score(board)))
    return count


@inner
def _back_up_playout(
    nodes: Nodes, board: BoardRecord, workspace: Workspace, length: int, moves: int
) -> None:
    """Backs up a finished playout's value, AMAF statistics and ownership.

    The simulation visited `workspace.path[:length]`, and played `workspace.line[:moves]`.
    """
    lead = score(board)
    margin = max(-1.0, min(1.0, lead / board.size**2))
    for_black = (1 - MARGIN_WEIGHT) * np.sign(lead) + MARGIN_WEIGHT * margin
    for point in range(POINTS):
        workspace.ownership[point] += (board.owner[point] == BLACK) - (board.owner[point] == WHITE)
        workspace.marks[point] = -1
    # From the last move back, so that each point keeps the first move made on it.
    value = for_black if board.turn == BLACK else -for_black
    for move in range(moves - 1, -1, -1):
        value = -value
        if workspace.line[move] != PASS:
            workspace.marks[action_of(board, as_int(workspace.line[move]))] = move
        if move < length:
            back_up_rave(nodes, workspace.path[move], workspace.marks, move, moves, value)
    back_up_alternating(nodes, workspace.path, length, value if length % 2 == 0 else -value)


@kernel
def simulate_rave(
    nodes: Nodes,
    root: int,
    boards: NDArray[Any],
    workspace: Workspace,
    random: Random,
    count: int,
    forced: int,
) -> int:
    """Runs RAVE simulations. All go through the root's child `forced`, unless that is `NO_NODE`."""
    board = boards[1]
    # Children take memory, so on a larger board a node needs more visits before it is expanded.
    expansion_visits = max(2, board.size**2 // 24)
    for done in range(count):
        if not has_room(nodes, 2 * POINTS):
            return done
        copy_board(board, boards[0])
        node = workspace.path[0] = root
        length = 1
        while not is_over(board):
            if not nodes[node].expanded:
                if length > 1 and (
                    nodes[node].visits < expansion_visits or not has_room(nodes, POINTS)
                ):
                    break
                expand_with_priors(nodes, node, board, boards[2], workspace.urgency)
            node = forced if length == 1 and forced != NO_NODE else select_rave(nodes, node)
            play(board, point_of(board, nodes[node].action))
            workspace.path[length], workspace.line[length - 1] = node, board.last
            length += 1
        moves = length - 1
        board.limit = min(board.limit, board.moves + PLAYOUT_MOVES * board.size**2)
        while not is_over(board):
            point = urgent_move(board, random)
            if point == PASS:
                point = sensible_move(board, random)
            play(board, point)
            workspace.line[moves] = point
            moves += 1
        _back_up_playout(nodes, board, workspace, length, moves)
    return count
