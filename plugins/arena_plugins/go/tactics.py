"""Fast local tactics for playouts and priors: self-atari, rescues, vital points and ladders."""

from arena_plugins.go.board import (
    EMPTY,
    FIRST_SIDE,
    LIBERTY,
    NEIGHBOURS,
    PASS,
    SIDE_COUNT,
    BoardRecord,
    at_most_one_liberty,
    can_play,
    copy_board,
    in_atari,
    play,
    sides_with,
)
from arena_plugins.go.counting import list_liberties
from arena_plugins.jit import as_int, inner


@inner
def empty_sides(board: BoardRecord, point: int) -> int:
    return as_int(SIDE_COUNT[sides_with(board.pattern[point], EMPTY)])


@inner
def only_liberty(liberties: int) -> int:
    """The one liberty of a chain in atari, from its packed pseudo-liberties, or `PASS` for none."""
    return (liberties >> 28 & 0xFFFFF) // max(liberties >> 48, 1)


@inner
def self_atari(board: BoardRecord, point: int, colour: int) -> tuple[int, int]:
    """The size and last liberty of the chain that a move leaves in atari, or else (0, `PASS`)."""
    if empty_sides(board, point) >= 2:
        return 0, PASS
    liberties, stones, captures = 0, 1, 0
    previous = (0, 0, 0)
    for side in range(4):
        other = point + NEIGHBOURS[side]
        head = as_int(board.chain[other])
        if board.colour[other] == EMPTY:
            liberties += LIBERTY[other]
        elif board.colour[other] == colour:
            liberties -= LIBERTY[point]
            if head != previous[0] and head != previous[1] and head != previous[2]:
                liberties += board.liberties[head]
                stones += board.chain_size[head]
                previous = (head, previous[0], previous[1])
        elif head and in_atari(board, other):
            liberties += LIBERTY[other]
            captures += board.chain_size[head]
    if captures >= min(stones, 2) or not at_most_one_liberty(liberties):
        return 0, PASS
    return stones, only_liberty(liberties)


@inner
def is_blunder(board: BoardRecord, point: int) -> bool:
    """Whether a move is a pointless self-atari. Throw-ins and sacrifices that kill eyes are not."""
    turn = board.turn
    stones, liberty = self_atari(board, point, turn)
    if stones <= 1:
        return False
    if stones > 6 or liberty == PASS or self_atari(board, liberty, turn)[0] == 0:
        return True
    if stones <= 3:
        return False
    # A sacrifice leaves only one eye if it is compact: a square of four, or a shape in which one
    # stone touches at least three of the others, and misses at most one.
    friends = sides_with(board.pattern[point], turn)
    fewest = most = as_int(SIDE_COUNT[friends])
    while friends:
        stone = point + FIRST_SIDE[friends]
        for _ in range(board.chain_size[board.chain[stone]]):
            contacts = as_int(SIDE_COUNT[sides_with(board.pattern[stone], turn)])
            for side in range(4):
                contacts += stone + NEIGHBOURS[side] == point
            fewest, most = min(fewest, contacts), max(most, contacts)
            stone = as_int(board.next[stone])
        friends &= friends - 1
    return not (most >= max(3, stones - 2) or (stones == 4 and fewest == 2))


@inner
def gains_liberties(board: BoardRecord, stone: int, liberty: int, other_liberty: int) -> bool:
    """Whether a chain with two liberties would have more after extending to one of them."""
    gained = 0
    for side in range(4):
        other = liberty + NEIGHBOURS[side]
        if board.colour[other] == EMPTY:
            gained += other != other_liberty
        elif (
            board.colour[other] == board.colour[stone] and board.chain[other] != board.chain[stone]
        ):
            gained += 2 * (board.liberties[board.chain[other]] >> 48 >= 3)
    return gained >= 2


@inner
def counter_capture(board: BoardRecord, stone: int) -> int:
    """The move that captures the largest enemy in atari beside a chain, or `PASS`."""
    enemy = board.colour[stone] ^ 3
    move, largest = PASS, 0
    for _ in range(board.chain_size[board.chain[stone]]):
        sides = sides_with(board.pattern[stone], enemy)
        while sides:
            head = board.chain[stone + FIRST_SIDE[sides]]
            if at_most_one_liberty(board.liberties[head]) and board.chain_size[head] > largest:
                liberty = only_liberty(board.liberties[head])
                if liberty != board.ko:
                    move, largest = liberty, board.chain_size[head]
            sides &= sides - 1
        stone = as_int(board.next[stone])
    return move


@inner
def vital_point(board: BoardRecord, point: int) -> int:
    """The centre of the opponent's three- or four-point eye space around `point`, or `PASS`."""
    sides = sides_with(board.pattern[point], EMPTY)
    centre = point + FIRST_SIDE[sides] if SIDE_COUNT[sides] == 1 else point
    sides = sides_with(board.pattern[centre], EMPTY)
    if SIDE_COUNT[sides] < 2 or sides_with(board.pattern[centre], board.turn):
        return PASS
    while sides:
        tip = centre + FIRST_SIDE[sides]
        if empty_sides(board, tip) != 1 or sides_with(board.pattern[tip], board.turn):
            return PASS
        sides &= sides - 1
    return as_int(centre)


@inner
def dies_in_ladder(board: BoardRecord, trial: BoardRecord, move: int, stone: int) -> bool:
    """Whether the chain at `stone` is captured in a ladder that starts with `move`.

    Either side may be the one to move. The ladder is read on `trial` along a single line, in which
    each atari blocks the liberty that has more room.
    """
    copy_board(trial, board)
    hunted_colour = board.colour[stone]
    for _ in range(8 * board.size):
        if not can_play(trial, move):
            return bool(trial.turn == hunted_colour)
        play(trial, move)
        liberties = list_liberties(trial, stone, 3) if trial.colour[stone] == hunted_colour else 0
        move = as_int(trial.scratch[0])
        if trial.turn == hunted_colour and liberties:
            if liberties > 1 or counter_capture(trial, stone) != PASS:
                return False
        elif liberties != 2:
            return liberties < 2
        else:
            other = as_int(trial.scratch[1])
            if empty_sides(trial, other) > empty_sides(trial, move):
                move, other = other, move
            if self_atari(trial, move, hunted_colour ^ 3)[0]:
                move = other
    return False
