"""Tree reuse: keeps a search's subtree when the game reaches a position that is in the tree."""

from arena_plugins.go.board import (
    HISTORY,
    BoardRecord,
    action_of,
    copy_board,
    play,
)
from arena_plugins.jit import kernel
from arena_plugins.search.tree import NO_NODE, Nodes, find_child


@kernel
def advance_root(nodes: Nodes, root: int, board: BoardRecord, now: BoardRecord) -> int:
    """The node for the position `now`, or `NO_NODE` if it is not within two moves of the root.

    `board` holds the root's position on entry, and is a copy of `now` on return.
    """
    behind = now.moves - board.moves
    node = root if 0 <= behind <= 2 else NO_NODE
    while node != NO_NODE and board.moves < now.moves:
        point = now.last if board.moves + 1 == now.moves else now.before_last
        node = find_child(nodes, node, action_of(board, point))
        if node != NO_NODE:
            play(board, point)
    is_same = board.hash == now.hash and board.turn == now.turn and board.passes == now.passes
    is_same &= board.komi == now.komi and board.ko == now.ko
    for move in range(min(now.moves, HISTORY)):
        is_same &= board.history[move] == now.history[move]
    copy_board(board, now)
    return node if is_same else NO_NODE
