"""The parts of Go's searches that are its own: the order of UCT's moves, and RAVE's simulations."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena_plugins.compiled.compiler import compile_rules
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
from arena_plugins.go.playouts import draw_empty, limit_playout, sensible_move, urgent_move
from arena_plugins.go.priors import expand_with_priors
from arena_plugins.go.rules import RULES
from arena_plugins.jit import Random, as_int, inlined, inner, kernel
from arena_plugins.search.compiled_uct import NO_ACTION, Marks, Order
from arena_plugins.search.descent import MAX_DEPTH, compile_descent
from arena_plugins.search.tree import (
    NO_NODE,
    Nodes,
    back_up_rave,
    back_up_zero_sum,
    has_room,
    select_rave,
)

MARGIN_WEIGHT = 0.05
"""The share of a playout's value that comes from its margin, so decided games are played well."""

WORKSPACE = np.dtype(
    [
        ("path", "i8", MAX_DEPTH),
        ("seats", "i1", MAX_DEPTH),
        ("line", "u2", 2 * HISTORY),  # The points played in this simulation.
        ("marks", "i2", POINTS),  # By action: the move on which it was first played.
        ("urgency", "i2", POINTS),
        ("ownership", "i4", POINTS),  # Playouts in which Black got a point, minus White's.
    ],
    align=True,
)
Workspace: TypeAlias = Any
"""One record of the dtype `WORKSPACE`, which holds RAVE's working arrays."""


@inner
def untried_move(board: BoardRecord, order: Order, tried: Marks, random: Random) -> int:
    """For UCT: a random legal move that is not marked as tried. The pass is tried last."""
    pass_action = as_int(board.size**2)
    if tried[pass_action]:
        return NO_ACTION
    for left in range(board.empty_count, 0, -1):
        point = draw_empty(board, left, random)
        if not tried[action_of(board, point)] and broken_rule(board, point) == LEGAL:
            return action_of(board, point)
    return pass_action


@inlined
def _select_child(nodes: Nodes, node: int, board: BoardRecord, is_root: bool, context: Any) -> int:
    """Selects by RAVE, after expanding a node that has been visited often enough."""
    if not nodes[node].expanded:
        # Children take memory, so on a larger board a node needs more visits to be expanded.
        is_ready = nodes[node].visits >= max(2, board.size**2 // 24) and has_room(nodes, POINTS)
        if not (is_root or is_ready):
            return NO_NODE
        trial, urgency = context
        expand_with_priors(nodes, node, board, trial, urgency)
    return select_rave(nodes, node)


_descend = compile_descent(compile_rules(RULES), _select_child)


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
    back_up_zero_sum(nodes, workspace.path, workspace.seats, length, for_black)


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
    """Runs up to `count` simulations, and returns how many: fewer if the tree is out of room.

    `boards` holds the root's position, followed by two boards of working space. All simulations go
    through the root's child `forced`, unless that is `NO_NODE`.
    """
    board, context = boards[1], (boards[2], workspace.urgency)
    for done in range(count):
        if not has_room(nodes, 2 * POINTS):
            return done
        copy_board(board, boards[0])
        length = _descend(nodes, root, forced, board, workspace.path, workspace.seats, context)
        moves = length - 1
        for move in range(moves):
            workspace.line[move] = point_of(board, as_int(nodes[workspace.path[move + 1]].action))
        limit_playout(board)
        while not is_over(board):
            point = urgent_move(board, random)
            if point == PASS:
                point = sensible_move(board, random)
            play(board, point)
            workspace.line[moves] = point
            moves += 1
        _back_up_playout(nodes, board, workspace, length, moves)
    return count
