"""Counts that need a pass over the board: each side's area, and a chain's distinct liberties."""

from arena_plugins.go.board import (
    BLACK,
    EDGE,
    EMPTY,
    FIRST_SIDE,
    NEIGHBOURS,
    POINTS,
    WHITE,
    BoardRecord,
    sides_with,
)
from arena_plugins.jit import as_int, inner, kernel


@kernel
def score(board: BoardRecord) -> float:
    """Black's area minus White's area and the komi, by Tromp-Taylor scoring.

    It also sets `board.owner[point]` to the colours that each point reaches, as bits.
    """
    for point in range(POINTS):
        board.owner[point] = EMPTY if board.colour[point] == EDGE else board.colour[point]
    spreading = True
    lead = 0
    while spreading:
        spreading = False
        lead = board.lead
        for slot in range(board.empty_count):
            point = board.empties[slot]
            reached = board.owner[point]
            for side in range(4):
                reached |= board.owner[point + NEIGHBOURS[side]]
            spreading |= reached != board.owner[point]
            board.owner[point] = reached
            lead += (reached == BLACK) - (reached == WHITE)
    return float(lead - board.komi)


@inner
def list_liberties(board: BoardRecord, stone: int, enough: int) -> int:
    """Lists up to `enough` distinct liberties of a chain in `board.scratch`; returns how many."""
    count = 0
    for _ in range(board.chain_size[board.chain[stone]]):
        sides = sides_with(board.pattern[stone], EMPTY)
        while sides:
            liberty = stone + FIRST_SIDE[sides]
            is_new = True
            for earlier in range(count):
                is_new &= board.scratch[earlier] != liberty
            board.scratch[count] = liberty
            count += is_new
            if count == enough:
                return count
            sides &= sides - 1
        stone = as_int(board.next[stone])
    return count
