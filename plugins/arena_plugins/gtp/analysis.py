"""Leela Zero's analysis commands: what a controller asks for, and the lines that it is sent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import inf
from time import monotonic
from typing import Final, Self

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.go.notation import rectangle, vertex
from arena_plugins.gtp.arguments import SEATS, SYNTAX_ERROR, read_action, read_count, read_seat
from arena_plugins.search.analysis import Candidate, Margin, candidates, keep_only
from arena_plugins.search.tree import Tree

_DEFAULT_CENTISECONDS: Final = 100
_WHOLE: Final = 10_000
"""Rates are sent as whole numbers out of this."""


@dataclass
class AnalysisRequest:
    """The arguments of `lz-analyze` or `lz-genmove_analyze`."""

    size: int
    seat: int
    centiseconds: int = 0
    fewest_moves: int = 0
    avoided: list[set[int]] = field(default_factory=lambda: [set(), set()])
    """For each seat, the actions that it is not to play first."""
    wanted: list[set[int]] = field(default_factory=lambda: [set(), set()])
    """For each seat, the only actions that it may play first. If empty, it may play any."""

    @classmethod
    def parse(cls, arguments: Sequence[str], size: int, seat_to_move: int) -> Self:
        request, words = cls(size, seat_to_move), map(str.lower, arguments)
        for word in words:
            if word in SEATS:
                request.seat = SEATS[word]
            elif word == "minmoves":
                request.fewest_moves = read_count(*_take(words, 1))
            elif word in ("avoid", "allow"):
                colour, vertices, until_move = _take(words, 3)
                if read_count(until_move):
                    listed = request.avoided if word == "avoid" else request.wanted
                    listed[read_seat(colour)].update(_actions(vertices, size))
            else:
                number = _take(words, 1)[0] if word == "interval" else word
                request.centiseconds = read_count(number)
        return request

    def allowed(self) -> NDArray[np.bool_]:
        """`[action]`: whether the seat may start with it."""
        allowed = np.full(self.size**2 + 1, not self.wanted[self.seat])
        allowed[list(self.wanted[self.seat])] = True
        allowed[list(self.avoided[self.seat])] = False
        return allowed


class Reporter:
    """Watches one search, and sends its candidates at the interval that was asked for."""

    def __init__(
        self,
        request: AnalysisRequest,
        send: Callable[[str], None],
        is_interrupted: Callable[[], bool] = lambda: False,
    ) -> None:
        self._request, self._send, self._is_interrupted = request, send, is_interrupted
        self._allowed = request.allowed()
        self.is_restricted = not self._allowed.all()
        """Whether it removes moves from the search's tree, which is then of no further use."""
        self.has_reported = False
        self._tree: Tree | None = None
        self._margin = Margin()
        self._due = inf

    def watch(self, tree: Tree, margin: Margin) -> bool:
        """Is called between simulations. Returns whether the search should go on."""
        if self._tree is None:
            self._tree, self._margin = tree, margin
            self._wait()
        if self.is_restricted:
            keep_only(tree, self._allowed)
        if monotonic() >= self._due:
            self.report()
            self._wait()
        return not self._is_interrupted()

    def report(self) -> None:
        """Sends the candidates now, if there has been a search."""
        request, tree = self._request, self._tree
        if tree and (found := candidates(tree, self._margin, self._allowed, request.fewest_moves)):
            self._send(" ".join(_info(*each, request.size) for each in enumerate(found)))
            self.has_reported = True

    def _wait(self) -> None:
        self._due = monotonic() + (self._request.centiseconds or _DEFAULT_CENTISECONDS) / 100


def _info(order: int, move: Candidate, size: int) -> str:
    line = [vertex(action, size) for action in move.variation]
    win_rate, prior, lower_bound = (
        round(_WHOLE * rate) for rate in (move.win_rate, move.prior, move.lower_bound)
    )
    return (
        f"info move {line[0]} visits {move.visits} winrate {win_rate} prior {prior} "
        f"lcb {lower_bound} order {order} pv {' '.join(line)}"
    )


def _take(words: Iterator[str], count: int) -> list[str]:
    if len(taken := list(islice(words, count))) < count:
        raise arena.UsageError(SYNTAX_ERROR)
    return taken


def _actions(vertices: str, size: int) -> Iterator[int]:
    """Reads a list such as `pass,D4,A1:C3`, in which two corners stand for a rectangle."""
    for item in vertices.split(","):
        if item and item != "resign":
            corners = [read_action(corner, size) for corner in item.split(":")]
            if len(corners) > 1 and size**2 in corners:  # A pass is no corner.
                raise arena.UsageError(SYNTAX_ERROR)
            yield from rectangle(corners, size)
