"""Classifies the 3x3 pattern around a point: eyes, and the good shapes of MoGo's playouts."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from arena_plugins.go.board import BLACK, EDGE, EMPTY, WHITE, BoardRecord
from arena_plugins.jit import inner

# As listed in Petr Baudis's michi. Rows read from the top; the move is in the middle.
# X and O are either colour and its opponent, x is not X, o is not O, ? is anything, # the edge.
_SHAPES = (
    "XOX ... ???",  # Hane that encloses.
    "XO. ... ?.?",  # Hane that cannot be cut.
    "XO? X.. ?.?",  # Bend.
    ".O. X.. ...",  # Diagonal attachment.
    "XO? O.o ?o?",  # Cuts.
    "XO? O.X ???",
    "?X? O.O ooo",
    "OX? o.O ###",  # On the first line: block, descend, cut and chase.
    "?OX X.O ###",
    "?XO x.x ###",
    "X.? O.? ###",
    "OX? X.O ###",
)
_CELLS = (1, 5, 7, 3, 2, 8, 6, 0)
"""For each direction in `NEIGHBOURS`, its index among a shape's nine cells."""


def _shape_bits() -> NDArray[np.uint8]:
    """A bit for each of the 4**8 patterns, set if it is a shape in any orientation or colour."""
    matches = np.zeros(4**8, bool)
    for own, other in ((BLACK, WHITE), (WHITE, BLACK)):
        colours = {"X": [own], "O": [other], ".": [EMPTY], "#": [EDGE]}
        colours |= {"x": [EMPTY, other, EDGE], "o": [EMPTY, own, EDGE], "?": [*range(4)]}
        for shape in _SHAPES:
            grid = np.array([list(row) for row in shape.split()])
            for turned in (np.rot90(side, turns) for side in (grid, grid.T) for turns in range(4)):
                cells = turned.ravel()[list(_CELLS)]
                codes = [np.array(colours[cell]) << 2 * place for place, cell in enumerate(cells)]
                matches[reduce(np.add.outer, codes)] = True
    return np.packbits(matches, bitorder="little")


def _spoils_eye(colour: int, diagonals: int) -> bool:
    """Whether the colours on a point's four diagonals make it a false eye."""
    corners = [diagonals >> shift & 3 for shift in range(0, 8, 2)]
    return corners.count(colour ^ 3) + (EDGE in corners) > 1


_SHAPE_BITS = _shape_bits()
_FALSE_EYES = np.array([[_spoils_eye(colour, code) for code in range(256)] for colour in range(3)])


@inner
def is_good_shape(pattern: int) -> bool:
    return bool(_SHAPE_BITS[pattern >> 3] >> (pattern & 7) & 1)


@inner
def is_own_eye(board: BoardRecord, point: int) -> bool:
    """Whether the mover encloses a point, with at most one enemy diagonal (none on the edge)."""
    pattern = board.pattern[point]
    own_or_edge = board.turn * 0x55
    is_enclosed = pattern & own_or_edge == own_or_edge
    return bool(is_enclosed & ~_FALSE_EYES[board.turn & 3, pattern >> 8])
