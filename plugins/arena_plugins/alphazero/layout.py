"""How a game looks to the network. All of it is found by playing: no game is known by name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from math import sqrt, tanh
from typing import Any, Final, NamedTuple, Protocol, Self, cast, runtime_checkable

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.search.guided import GuidedSearch, guided_search

_SURVEY_GAMES: Final = 12
_SURVEY_MOVES: Final = 300


@runtime_checkable
class Territory(Protocol):
    """What any game's State may offer, so that each game teaches more than who won."""

    def owners(self) -> NDArray[np.int8]:
        """`[row, column]`: 1 where a cell counts for seat 0, -1 for seat 1, else 0."""

    def score(self) -> float:
        """Seat 0's lead, in cells."""


class Symmetry(NamedTuple):
    """The image of a position has at cell i the original's `cells[i]`, and likewise for actions."""

    cells: NDArray[np.intp]
    actions: NDArray[np.intp]


@dataclass(frozen=True)
class Layout:
    """Everything but `game` is stored with the weights."""

    game: arena.GameSpec
    turns: Sequence[int] = (0,)
    """Which of the square's eight symmetries the game has."""
    binary: bool = False
    """Whether planes hold only 0 and 1."""
    territory: bool = False
    margin: float = 0.0
    stakes: float = 1.0
    """The score that a value of 1 stands for."""

    @property
    def compiled(self) -> bool:
        return bool(self.game.kernels)

    @property
    def shape(self) -> tuple[int, int, int]:
        """The network's input. `Position` adds a plane unless the game has a compiled search."""
        planes, rows, columns = self.game.observation_shape
        return planes + (not self.compiled), rows, columns

    @property
    def plane_type(self) -> type[np.generic]:
        return np.uint8 if self.binary else np.float32

    @property
    def cells(self) -> int:
        return self.shape[1] * self.shape[2]

    @property
    def spatial(self) -> bool:
        """Whether there is an action for each cell, and at most one more."""
        return self.game.actions - self.cells in (0, 1)

    @property
    def numbers(self) -> dict[str, float]:
        """The facts that vary a game without making its weights useless, such as komi."""
        return {key: fact for key, fact in self.game.facts.items() if isinstance(fact, int | float)}

    @cached_property
    def symmetries(self) -> list[Symmetry]:
        return [cast(Symmetry, self.symmetry(turn)) for turn in self.turns]

    def symmetry(self, turn: int) -> Symmetry | None:
        """Bits 0, 1 and 2 mirror, flip and transpose. None if the actions cannot follow."""
        grid = np.arange(self.cells).reshape(self.shape[1:])
        image = grid[:: -1 if turn & 2 else 1, :: -1 if turn & 1 else 1]
        image = image.T if turn & 4 else image
        actions = np.arange(self.game.actions)
        if image.shape != grid.shape:
            return None
        if self.spatial:
            actions[: self.cells] = image.ravel()
        elif turn == 1 and actions.size == grid.shape[1]:
            actions = image[0]
        elif turn:
            return None
        return Symmetry(image.ravel(), actions)

    def search(self, rng: np.random.Generator, **settings: Any) -> GuidedSearch:
        """A search whose roots are `Position.root`."""
        game = replace(self.game, observation_shape=self.shape)
        return guided_search(game, rng, margin=self.margin, **settings)

    def settings(self) -> dict[str, Any]:
        names = ("turns", "binary", "territory", "margin", "stakes")
        return {name: getattr(self, name) for name in names}


class Position(arena.State):
    """A state with the network's planes, and with rewards on the scale of its values."""

    __slots__ = ("layout", "state", "to_move")
    to_move: Sequence[int]

    def __init__(self, layout: Layout, state: arena.State) -> None:
        self.layout, self.state, self.to_move = layout, state, state.to_move

    @property
    def root(self) -> arena.State:
        return self.state if self.layout.compiled else self

    def copy(self) -> Self:
        return type(self)(self.layout, self.state.copy())

    def legal_actions(self, seat: int) -> Sequence[int]:
        return self.state.legal_actions(seat)

    def observe(self, seat: int) -> Any:
        if self.layout.compiled:
            return self.state.observe(seat)
        # Many games' planes do not say whose turn it is.
        planes = np.empty(self.layout.shape, np.float32)
        planes[:-1], planes[-1] = self.state.observe(seat), seat
        return planes

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        layout = self.layout
        worth = (1 - layout.margin) * self.state.step(actions, rng)[0] / layout.stakes
        self.to_move = self.state.to_move
        if layout.margin and not self.to_move:
            lead = cast(Territory, self.state).score()
            worth += layout.margin * tanh(lead / (2 * sqrt(layout.cells)))
        return worth, -worth


def play(state: arena.State, action: int, rng: np.random.Generator) -> Sequence[float]:
    """Makes the move of the one seat whose turn it is, and returns the rewards."""
    return state.step((None, action) if state.to_move[0] else (action, None), rng)


class _Move(NamedTuple):
    seat: int
    planes: NDArray[np.float32]
    legal: Sequence[int]
    action: int
    reward: float


def survey(game: arena.Game, margin: float) -> Layout:
    """Plays some random games, then their mirror images to see which the rules allow."""
    played = [list(islice(_random_moves(game, n), _SURVEY_MOVES)) for n in range(_SURVEY_GAMES)]
    territory = isinstance(game.new_state(np.random.default_rng(0)), Territory)
    scores = game.spec.score_range or [sum(move.reward for move in moves) for moves in played]
    layout = Layout(
        game.spec,
        binary=all(((m.planes == 0) | (m.planes == 1)).all() for moves in played for m in moves),
        territory=territory,
        margin=margin if territory else 0.0,
        stakes=float(np.abs(scores).max()) or 1.0,
    )
    turns = [0] + [
        turn
        for turn in range(1, 8)
        if (symmetry := layout.symmetry(turn))
        and all(_has_image(game, seed, moves, symmetry) for seed, moves in enumerate(played))
    ]
    return replace(layout, turns=turns)


def _random_moves(game: arena.Game, seed: int) -> Iterator[_Move]:
    luck, chooser = np.random.default_rng(seed), np.random.default_rng([seed, 1])
    state = game.new_state(luck)
    while state.to_move:
        if len(state.to_move) > 1:
            raise arena.UsageError("alphazero cannot learn a game in which seats move at once")
        seat = state.to_move[0]
        planes, legal = np.asarray(state.observe(seat)), sorted(state.legal_actions(seat))
        action = legal[chooser.integers(len(legal))]
        yield _Move(seat, planes, legal, action, play(state, action, luck)[0])


def _has_image(game: arena.Game, seed: int, moves: Sequence[_Move], symmetry: Symmetry) -> bool:
    luck, image_of = np.random.default_rng(seed), np.argsort(symmetry.actions)
    state = game.new_state(luck)
    for seat, planes, legal, action, reward in moves:
        image = planes.reshape(len(planes), -1)[:, symmetry.cells].reshape(planes.shape)
        if (
            tuple(state.to_move) != (seat,)
            or not np.array_equal(state.observe(seat), image)
            or set(state.legal_actions(seat)) != set(image_of[legal].tolist())
            or play(state, int(image_of[action]), luck)[0] != reward
        ):
            return False
    return True
