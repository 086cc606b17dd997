"""How playouts choose their moves: uniformly, or by local tactics and 3x3 patterns.

The local replies are in the style of MoGo's (Gelly, Wang, Munos and Teytaud 2006). The `_list_`
functions put candidate moves in `board.scratch`, and return the index at which their list ends.
"""

from arena_plugins.go.board import (
    EMPTY,
    FIRST_SIDE,
    NEIGHBOURS,
    PASS,
    BoardRecord,
    at_most_one_liberty,
    can_play,
    sides_with,
)
from arena_plugins.go.counting import list_liberties
from arena_plugins.go.shapes import is_good_shape, is_own_eye
from arena_plugins.go.tactics import (
    counter_capture,
    empty_sides,
    gains_liberties,
    is_blunder,
    only_liberty,
    self_atari,
    vital_point,
)
from arena_plugins.jit import Random, as_int, inlined, inner, random_below, random_bits

# How often, out of 256, each kind of reply is tried. Playouts that always made these replies would
# be too alike, and would repeat the same mistakes.
VITAL_RATE, ATARI_RATE, TWO_LIBERTY_RATE, SHAPE_RATE = 210, 230, 150, 230

PLAYOUT_MOVES = 3
"""A playout's limit, in moves for each point. Playouts ignore superko, so they could cycle."""

_FIRST_CANDIDATE = 8
"""Candidate moves start at this index of `board.scratch`, after what `list_liberties` writes."""


@inner
def limit_playout(board: BoardRecord) -> None:
    """Brings the game's end forward, so that a playout from this position has a limited length."""
    board.limit = min(board.limit, board.moves + PLAYOUT_MOVES * board.size**2)


@inner
def draw_empty(board: BoardRecord, left: int, random: Random) -> int:
    """Draws one of the first `left` empty points, and swaps it to the end so it is not redrawn."""
    slot = random_below(random, left)
    point, last = board.empties[slot], board.empties[left - 1]
    board.empties[slot], board.empties[left - 1] = last, point
    board.slot[last], board.slot[point] = slot, left - 1
    return as_int(point)


@inlined
def uniform_move(board: BoardRecord, random: Random) -> int:
    """A uniformly random legal move that fills no own eye, or `PASS` if there is none."""
    for left in range(board.empty_count, 0, -1):
        point = draw_empty(board, left, random)
        # This means "legal and not an eye", but compiles to one branch instead of two.
        if can_play(board, point) > is_own_eye(board, point):
            return point
    return PASS


@inner
def is_sensible(board: BoardRecord, point: int) -> bool:
    """Whether a move is legal, fills no own eye, and is not a pointless self-atari."""
    return bool(
        board.colour[point] == EMPTY
        and (
            empty_sides(board, point) >= 2
            or (
                not is_own_eye(board, point)
                and can_play(board, point)
                and not is_blunder(board, point)
            )
        )
    )


@inner
def _pick(board: BoardRecord, end: int, random: Random) -> int:
    """A random listed candidate that is legal and is not a self-atari, or `PASS` if none is."""
    while end > _FIRST_CANDIDATE:
        place = _FIRST_CANDIDATE + random_below(random, end - _FIRST_CANDIDATE)
        point = as_int(board.scratch[place])
        if can_play(board, point) and self_atari(board, point, board.turn)[0] == 0:
            return point
        end -= 1
        board.scratch[place] = board.scratch[end]
    return PASS


@inner
def _vital_point_move(board: BoardRecord) -> int:
    """The vital point of an eye space that the last move made (nakade), or `PASS`."""
    if 3 <= board.captured <= 6:
        # The captured points are the last in the list of empty ones.
        for slot in range(board.empty_count - board.captured, board.empty_count):
            point = as_int(board.empties[slot])
            if empty_sides(board, point) >= min(board.captured - 1, 3):
                return point
    sides = sides_with(board.pattern[board.last], EMPTY)
    while sides:
        point = vital_point(board, board.last + FIRST_SIDE[sides])
        if point != PASS:
            return point
        sides &= sides - 1
    return PASS


@inner
def _list_atari_moves(board: BoardRecord) -> int:
    """Lists moves that capture the last stone played, or that save a chain that it put in atari."""
    end = _FIRST_CANDIDATE
    liberties = board.liberties[board.chain[board.last]]
    if at_most_one_liberty(liberties):
        board.scratch[end] = only_liberty(liberties)
        end += 1
    sides = sides_with(board.pattern[board.last], board.turn)
    while sides:
        stone = board.last + FIRST_SIDE[sides]
        liberties = board.liberties[board.chain[stone]]
        if at_most_one_liberty(liberties):
            capture = counter_capture(board, stone)
            board.scratch[end] = only_liberty(liberties) if capture == PASS else capture
            end += 1
        sides &= sides - 1
    return end


@inner
def _list_two_liberty_moves(board: BoardRecord) -> int:
    """Lists the points where a two-liberty chain at or next to the last move would gain more."""
    end = _FIRST_CANDIDATE
    sides = sides_with(board.pattern[board.last], board.turn)
    stone = board.last
    while True:
        is_short = board.liberties[board.chain[stone]] >> 48 <= 4
        if is_short and list_liberties(board, stone, 3) == 2:
            for which in range(2):
                liberty = as_int(board.scratch[which])
                board.scratch[end] = liberty
                end += gains_liberties(board, stone, liberty, as_int(board.scratch[1 - which]))
        if not sides:
            return end
        stone = board.last + FIRST_SIDE[sides]
        sides &= sides - 1


@inner
def _list_shape_moves(board: BoardRecord) -> int:
    """Lists the empty points around the last move that match a good 3x3 pattern."""
    end = _FIRST_CANDIDATE
    for direction in range(8):
        point = board.last + NEIGHBOURS[direction]
        board.scratch[end] = point
        end += (board.colour[point] == EMPTY) & is_good_shape(as_int(board.pattern[point]))
    return end


@inner
def urgent_move(board: BoardRecord, random: Random) -> int:
    """A local reply to the opponent's last move, or `PASS` if none is found."""
    if board.colour[board.last] != board.turn ^ 3:
        return PASS
    bits = as_int(random_bits(random))
    point = PASS
    if bits & 255 < ATARI_RATE:
        point = _pick(board, _list_atari_moves(board), random)
    if point == PASS and bits >> 8 & 255 < VITAL_RATE:
        point = _vital_point_move(board)
    if point == PASS and bits >> 16 & 255 < TWO_LIBERTY_RATE:
        point = _pick(board, _list_two_liberty_moves(board), random)
    if point == PASS and bits >> 24 & 255 < SHAPE_RATE:
        point = _pick(board, _list_shape_moves(board), random)
    return point


@inner
def sensible_move(board: BoardRecord, random: Random) -> int:
    """A uniformly random move that passes `is_sensible`, or `PASS` if there is none."""
    for left in range(board.empty_count, 0, -1):
        point = draw_empty(board, left, random)
        if is_sensible(board, point):
            return point
    return PASS
