"""The rules of Go, as compiled kernels that work on one flat record.

A point is an index into a grid with a border, which is the same for every board size, so a point's
neighbours are at constant offsets. `colour ^ 3` is the opposing colour. Each chain of stones is
represented by one of them, called its head.

A chain counts a liberty once for each of its stones that touches it (a pseudo-liberty). The count,
sum and sum of squares of those points are packed into one integer, from which capture and atari can
be read without visiting the stones.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena_plugins.jit import as_int, copy_bytes, inlined, inner

EMPTY, BLACK, WHITE, EDGE = range(4)
LEGAL, OCCUPIED, SUICIDE, KO, SUPERKO = range(5)

STRIDE = 20
POINTS = 424
PASS = 0
"""The point that stands for a pass, and also for "no point". It lies on the border."""
HISTORY = 2048
"""The number of past positions that a board has room for."""

NEIGHBOURS = np.array([STRIDE, 1, -STRIDE, -1, STRIDE + 1, 1 - STRIDE, -1 - STRIDE, STRIDE - 1])
"""Offsets to the four sides, then the four diagonals. Direction `d ^ 2` is opposite to `d`."""
_OFFSETS = [
    [NEIGHBOURS[side] for side in range(4) if sides >> 2 * side & 1] for sides in range(0x56)
]
# These tables are indexed by a set of sides from `sides_with`. They give the first side's offset,
# the number of sides, and the sums of the offsets and of their squares.
FIRST_SIDE = np.array([offsets[0] if offsets else 0 for offsets in _OFFSETS])
SIDE_COUNT = np.array([len(offsets) for offsets in _OFFSETS], np.uint8)
_OFFSET_SUMS = np.array([sum(offsets) for offsets in _OFFSETS])
_SQUARE_SUMS = np.array([sum(offset**2 for offset in offsets) for offsets in _OFFSETS])
LIBERTY = np.array([1 << 48 | point << 28 | point * point for point in range(POINTS)])
"""Each point as a packed pseudo-liberty: a count from bit 48, a sum from bit 28, and a square."""
ZOBRIST = np.random.default_rng(19).integers(2**63, size=(WHITE + 1, POINTS))
"""`[colour, point]`: random keys whose XOR is a position's hash (Zobrist 1970)."""

BOARD = np.dtype(
    [
        ("size", "i8"),
        ("komi", "f8"),
        ("suicide", "?"),
        ("limit", "i8"),  # The game ends after this many moves.
        ("moves", "i8"),
        ("turn", "i8"),
        ("passes", "i8"),  # The number of consecutive passes just played.
        ("last", "i8"),
        ("before_last", "i8"),
        ("ko", "i8"),
        ("captured", "i8"),  # The number of stones that the last move captured.
        ("lead", "i8"),  # Black's stones less White's.
        ("hash", "i8"),
        ("empty_count", "i8"),
        ("liberties", "i8", POINTS),  # At a chain's head: the sum of its `LIBERTY` values.
        ("chain_size", "u2", POINTS),  # At a chain's head: its number of stones.
        ("chain", "u2", POINTS),  # The head of a stone's chain, or 0 for no stone.
        ("next", "u2", POINTS),  # The next stone of the same chain, in a circular list.
        ("pattern", "u2", POINTS),  # The colours of the eight `NEIGHBOURS`, two bits each.
        ("empties", "u2", POINTS),  # The empty points, in no order.
        ("slot", "u2", POINTS),  # An empty point's place in `empties`.
        ("colour", "u1", POINTS),
        ("captured_colours", "u1", POINTS),  # The colours ever captured on a point, as bits.
        ("history", "i8", HISTORY),  # The hash before each move.
        ("owner", "u1", POINTS),  # The colours that a point reaches, filled in by `score`.
        ("scratch", "u2", POINTS),  # Working space in which kernels list points.
    ],
    align=True,
)
HISTORY_OFFSET = int(BOARD.fields["history"][1])  # type: ignore[index]

BoardRecord: TypeAlias = Any
"""One record of the dtype `BOARD`. Kernels read its fields as attributes."""


def new_boards(count: int, size: int, komi: float, suicide: bool, limit: int) -> NDArray[Any]:
    """Makes an array of `count` empty boards, on which a game ends after `limit` moves."""
    boards = np.zeros(count, BOARD)
    points = points_of(size)
    colour = np.full(POINTS, EDGE)
    colour[points] = EMPTY
    boards["size"], boards["komi"], boards["suicide"], boards["limit"] = size, komi, suicide, limit
    boards["turn"], boards["colour"], boards["empty_count"] = BLACK, colour, points.size
    boards["empties"][:, : points.size] = points
    boards["slot"][:, points] = np.arange(points.size)
    boards["pattern"][:, points] = colour[points[:, None] + NEIGHBOURS] @ 4 ** np.arange(8)
    return boards


def points_of(size: int) -> NDArray[np.int64]:
    """`[action]`: the grid point of each action except the pass."""
    lines = np.arange(1, size + 1)
    return (lines[:, None] * STRIDE + lines).ravel()


@inner
def point_of(board: BoardRecord, action: int) -> int:
    size: int = board.size
    return PASS if action == size * size else action + (action // size) * (STRIDE - size) + 21


@inner
def action_of(board: BoardRecord, point: int) -> int:
    size: int = board.size
    return size * size if point == PASS else point - (point // STRIDE) * (STRIDE - size) - size - 1


@inner
def used_bytes(board: BoardRecord) -> int:
    """A position's size, without the unused part of its history and the working space."""
    return as_int(HISTORY_OFFSET + 8 * min(board.moves, HISTORY))


@inner
def copy_board(target: BoardRecord, source: BoardRecord) -> None:
    copy_bytes(target, source, used_bytes(source))


@inner
def _with_known_range(point: int) -> int:
    """Returns the same point, masked so that the compiler can omit checks for negative indices."""
    return (point - 21 & 511) + 21


@inner
def is_over(board: BoardRecord) -> bool:
    return bool(board.passes >= 2 or board.moves >= board.limit)


@inner
def sides_with(pattern: int, colour: int) -> int:
    """The set of sides of a 3x3 pattern that have the given colour, as bits 0, 2, 4 and 6."""
    differences = as_int(pattern) ^ colour * 0x55
    return ~(differences | differences >> 1) & 0x55


@inner
def at_most_one_liberty(liberties: int) -> bool:
    """Whether packed pseudo-liberties are all one point, or none. If so, their variance is zero."""
    total = liberties >> 28 & 0xFFFFF
    return (liberties >> 48) * (liberties & 0xFFFFFFF) == total * total


@inner
def in_atari(board: BoardRecord, stone: int) -> bool:
    return at_most_one_liberty(board.liberties[board.chain[stone]])


@inlined
def can_play(board: BoardRecord, point: int) -> bool:
    """Whether the side to move may play on an empty point, ignoring the superko rule."""
    point = _with_known_range(point)
    if sides_with(board.pattern[point], EMPTY):
        return True
    turn = board.turn
    has_liberty = False
    for side in range(4):
        other = point + NEIGHBOURS[side]
        # The stone lives if it joins a chain that is not in atari, or captures one that is.
        has_liberty |= board.colour[other] == turn ^ 3 * in_atari(board, other)
    if board.suicide and not has_liberty:
        # The suicide of a lone stone would repeat the position.
        return sides_with(board.pattern[point], turn) != 0
    return bool(has_liberty & (point != board.ko))


@inner
def _hash_after(board: BoardRecord, point: int) -> int:
    """The Zobrist hash that the position would have after a move, with its captures."""
    turn = board.turn
    captured = friends = 0
    has_liberty = False
    for side in range(4):
        other = point + NEIGHBOURS[side]
        head = board.chain[other]
        board.scratch[side] = head
        if head == 0 or not in_atari(board, other):
            has_liberty |= board.colour[other] == EMPTY or board.colour[other] == turn
            continue
        is_new = True
        for earlier in range(side):
            is_new &= board.scratch[earlier] != head
        stone = head
        for _ in range(board.chain_size[head] if is_new else 0):
            if board.colour[head] == turn:
                friends ^= ZOBRIST[turn, stone]
            else:
                captured ^= ZOBRIST[turn ^ 3, stone]
                has_liberty = True
            stone = board.next[stone]
    return as_int(board.hash ^ (captured ^ ZOBRIST[turn, point] if has_liberty else friends))


@inner
def broken_rule(board: BoardRecord, point: int) -> int:
    """The rule that forbids the side to move from playing at a point, or `LEGAL` if none does."""
    if board.colour[point] != EMPTY:
        return LEGAL if point == PASS else OCCUPIED
    if not can_play(board, point):
        return KO if point == board.ko else SUPERKO if board.suicide else SUICIDE
    # Without suicide, a move can repeat a position only if a stone of its colour was once captured
    # on this point.
    if board.captured_colours[point] & board.turn or board.suicide:
        after = _hash_after(board, point)
        for move in range(min(board.moves, HISTORY)):
            if board.history[move] == after:
                return SUPERKO
    return LEGAL


@inlined
def _toggle_stone(board: BoardRecord, point: int, colour: int, sign: int) -> None:
    """Adds a stone (sign 1) or removes one (sign -1), updating everything but its own chain."""
    point = _with_known_range(point)
    board.colour[point] += sign * colour
    board.hash ^= ZOBRIST[colour, point]
    board.lead += sign * (3 - 2 * colour)
    for direction in range(8):
        board.pattern[point + NEIGHBOURS[direction]] += sign * colour << 2 * (direction ^ 2)
    for side in range(4):
        board.liberties[board.chain[point + NEIGHBOURS[side]]] -= sign * LIBERTY[point]


@inner
def _remove(board: BoardRecord, head: int) -> int:
    """Takes a chain off the board, and returns its number of stones."""
    colour, stone, chain_size = as_int(board.colour[head]), head, as_int(board.chain_size[head])
    for _ in range(chain_size):
        _toggle_stone(board, stone, colour, -1)
        board.chain[stone] = 0
        board.captured_colours[stone] |= colour
        board.empties[board.empty_count] = stone
        board.slot[stone] = board.empty_count
        board.empty_count += 1
        stone = as_int(board.next[stone])
    return chain_size


@inner
def _join(board: BoardRecord, head: int, other: int) -> int:
    """Merges the smaller of two chains into the larger, and returns the merged chain's head."""
    if board.chain_size[head] <= board.chain_size[other]:
        head, other = other, head
    stone = other
    for _ in range(board.chain_size[other]):
        board.chain[stone] = head
        stone = as_int(board.next[stone])
    board.next[head], board.next[other] = board.next[other], board.next[head]
    board.chain_size[head] += board.chain_size[other]
    board.liberties[head] += board.liberties[other]
    return head


@inlined
def _connect(board: BoardRecord, point: int, colour: int) -> int:
    """Joins a new stone to the neighbouring chains of its colour, and returns the chain's head.

    Mispredicted branches take most of a playout's time, so the common cases here have no branches.
    """
    board.chain[point] = board.next[point] = point
    board.chain_size[point] = board.liberties[point] = 0
    head = as_int(board.chain[point + FIRST_SIDE[sides_with(board.pattern[point], colour)]])
    board.chain[point] = head
    board.next[point], board.next[head] = board.next[head], point
    board.chain_size[head] += 1
    free = sides_with(board.pattern[point], EMPTY)
    shift = _OFFSET_SUMS[free] * ((1 << 28) + 2 * point) + _SQUARE_SUMS[free]
    board.liberties[head] += SIDE_COUNT[free] * LIBERTY[point] + shift
    apart = 0
    for side in range(4):
        apart |= (board.chain[point + NEIGHBOURS[side]] != head) << 2 * side
    apart &= sides_with(board.pattern[point], colour)
    while apart:
        other = as_int(board.chain[point + FIRST_SIDE[apart]])
        if other != head:
            head = _join(board, head, other)
        apart &= apart - 1
    return head


@inner
def play(board: BoardRecord, point: int) -> None:
    """Plays a legal move for the side to move."""
    turn = board.turn
    board.history[board.moves & HISTORY - 1] = board.hash
    board.moves += 1
    board.turn = turn ^ 3
    board.before_last, board.last = board.last, point
    board.ko = board.captured = 0
    if point == PASS:
        board.passes += 1
        return
    point = _with_known_range(point)
    board.passes = 0
    board.empty_count -= 1
    moved = board.empties[board.empty_count]
    board.empties[board.slot[point]] = moved
    board.slot[moved] = board.slot[point]
    _toggle_stone(board, point, turn, 1)

    head = _connect(board, point, turn)
    enclosed = sides_with(board.pattern[point], EMPTY) | sides_with(board.pattern[point], turn) == 0
    for side in range(4):
        other = point + NEIGHBOURS[side]
        if board.liberties[board.chain[other]] == 0 and board.colour[other] == turn ^ 3:
            board.captured += _remove(board, as_int(board.chain[other]))
            board.ko = other if enclosed and board.captured == 1 else 0
    if board.liberties[head] == 0:
        _remove(board, head)
