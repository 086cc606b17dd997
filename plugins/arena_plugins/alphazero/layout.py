"""Describes a game to the network: its planes, symmetries and scale of rewards.

All of this is inferred by playing random games, so no game needs code of its own.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from math import sqrt, tanh
from typing import Any, Final, NamedTuple, Protocol, Self, cast, runtime_checkable

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.search.guided import GuidedSearch, guided_search

_SAMPLE_GAMES: Final = 12
_SAMPLE_MOVES: Final = 300
_STORED_FIELDS: Final = {
    "turns": "symmetry_ids",
    "binary": "binary",
    "territory": "territory",
    "margin": "margin_weight",
    "stakes": "reward_scale",
    "reference": "reference",
}
"""Maps each key in a weights file to the field of `GameLayout` that it fills."""


@runtime_checkable
class Territory(Protocol):
    """Optional methods of a `State`, which give training more targets than the winner alone."""

    def owners(self) -> NDArray[np.int8]:
        """Each cell's owner as `[row, column]`: 1 for seat 0, -1 for seat 1, 0 for neither."""

    def score(self) -> float:
        """Seat 0's lead over seat 1, counted in cells."""


class Reference(NamedTuple):
    """The board and komi from which a network is told how far each position's own differ."""

    cells: int
    komi: float


class Symmetry(NamedTuple):
    """A reflection or rotation of the board, as two permutations.

    Cell i of the transformed position is cell `cells[i]` of the original, and its action i is the
    original's `actions[i]`.
    """

    cells: NDArray[np.intp]
    actions: NDArray[np.intp]


@dataclass(frozen=True)
class GameLayout:
    """What the network needs to know of a game. All fields but `game` are stored with weights."""

    game: arena.GameSpec
    symmetry_ids: Sequence[int] = (0,)
    """Which of the square's eight symmetries the game has, numbered as in `symmetry`."""
    binary: bool = False
    """Whether the planes hold only 0 and 1, so that they can be stored as bytes."""
    territory: bool = False
    """Whether the game's states have the methods of `Territory`."""
    margin_weight: float = 0.0
    """The share of a finished game's value that comes from the margin of victory."""
    reward_scale: float = 1.0
    """The game score that corresponds to a value of 1."""
    reference: Reference | None = None
    """With None, the network has learnt one board and komi, and is told of no others."""

    @property
    def compiled(self) -> bool:
        """Whether the game offers a compiled search."""
        return bool(self.game.kernels)

    @property
    def shape(self) -> tuple[int, int, int]:
        """The network's input as (planes, rows, columns).

        Unless the game has a compiled search, `NetworkState` adds a plane for the seat to move.
        """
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
        """Whether the actions are one for each cell, and at most one more, such as a pass."""
        return self.game.actions - self.cells in (0, 1)

    def fits(self, game: arena.GameSpec) -> bool:
        """Whether the same network can play a variant of the game, perhaps on another board."""
        ours, theirs = (
            {key: fact for key, fact in each.facts.items() if isinstance(fact, str)}
            for each in (self.game, game)
        )
        other = replace(self, game=game)
        return (
            ours == theirs
            and (other.shape == self.shape or (self.spatial and other.shape[0] == self.shape[0]))
            and game.actions - other.cells == self.game.actions - self.cells
            and all(other.symmetries)
        )

    def komi(self, state: arena.State) -> float:
        """The points that the score gives seat 1 beyond the cells that it owns."""
        if not self.territory:
            return 0.0
        return float(cast(Territory, state).owners().sum() - cast(Territory, state).score())

    def head_start(self, state: arena.State) -> float:
        """The points by which the komi is better for seat 0 than the reference is."""
        return self.reference.komi - self.komi(state) if self.reference else 0.0

    def margin(self, lead: float) -> float:
        """The value of a lead of this many cells, from -1 to 1."""
        return tanh(lead / (2 * sqrt(self.cells)))

    @cached_property
    def symmetries(self) -> list[Symmetry]:
        return [cast(Symmetry, self.symmetry(symmetry_id)) for symmetry_id in self.symmetry_ids]

    def symmetry(self, symmetry_id: int) -> Symmetry | None:
        """One of the square's eight symmetries, or None if the board or actions do not allow it.

        Bit 0 of the id mirrors the columns, bit 1 flips the rows, and bit 2 transposes.
        """
        grid = np.arange(self.cells).reshape(self.shape[1:])
        image = grid[:: -1 if symmetry_id & 2 else 1, :: -1 if symmetry_id & 1 else 1]
        image = image.T if symmetry_id & 4 else image
        actions = np.arange(self.game.actions)
        if image.shape != grid.shape:
            return None
        if self.spatial:
            actions[: self.cells] = image.ravel()
        elif symmetry_id == 1 and actions.size == grid.shape[1]:
            actions = image[0]
        elif symmetry_id:
            return None
        return Symmetry(image.ravel(), actions)

    def search(self, rng: np.random.Generator, **settings: Any) -> GuidedSearch:
        """Makes a guided search for this game. Set its roots to `NetworkState.root`."""
        game = replace(self.game, observation_shape=self.shape)
        return guided_search(game, rng, margin_weight=self.margin_weight, **settings)

    def settings(self) -> dict[str, Any]:
        """The fields that a weights file stores, under the file's keys."""
        stored = {key: getattr(self, name) for key, name in _STORED_FIELDS.items()}
        return {key: value for key, value in stored.items() if value is not None}

    @classmethod
    def from_settings(cls, game: arena.GameSpec, stored: Mapping[str, Any]) -> Self:
        """The inverse of `settings`."""
        fields = {_STORED_FIELDS[key]: value for key, value in stored.items()}
        if "reference" in fields:
            cells, komi = fields["reference"]
            fields["reference"] = Reference(int(cells), float(komi))
        return cls(game, **fields)


class NetworkState(arena.State):
    """Wraps a game's state so that it observes the network's planes and pays values in [-1, 1]."""

    __slots__ = ("layout", "state", "to_move")
    to_move: Sequence[int]

    def __init__(self, layout: GameLayout, state: arena.State) -> None:
        self.layout, self.state, self.to_move = layout, state, state.to_move

    @property
    def root(self) -> arena.State:
        """The state to give a search. A compiled search needs the game's own state."""
        return self.state if self.layout.compiled else self

    def copy(self) -> Self:
        return type(self)(self.layout, self.state.copy())

    def legal_actions(self, seat: int) -> Sequence[int]:
        return self.state.legal_actions(seat)

    def observe(self, seat: int) -> Any:
        if self.layout.compiled:
            return self.state.observe(seat)
        # Many games' planes do not show whose turn it is, so the last plane holds the seat.
        planes = np.empty(self.layout.shape, np.float32)
        planes[:-1], planes[-1] = self.state.observe(seat), seat
        return planes

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        layout = self.layout
        value = (1 - layout.margin_weight) * self.state.step(actions, rng)[0] / layout.reward_scale
        self.to_move = self.state.to_move
        if layout.margin_weight and not self.to_move:
            value += layout.margin_weight * layout.margin(cast(Territory, self.state).score())
        return value, -value


def play(state: arena.State, action: int, rng: np.random.Generator) -> Sequence[float]:
    """Plays an action for the one seat whose turn it is, and returns both seats' rewards."""
    return state.step((None, action) if state.to_move[0] else (action, None), rng)


class _SampledMove(NamedTuple):
    seat: int
    planes: NDArray[np.float32]
    legal: Sequence[int]
    action: int
    reward: float


def infer_layout(game: arena.Game, margin_weight: float) -> GameLayout:
    """Plays some random games, and replays them under each symmetry to see which ones hold."""
    played = [list(islice(_random_moves(game, n), _SAMPLE_MOVES)) for n in range(_SAMPLE_GAMES)]
    territory = isinstance(game.new_state(np.random.default_rng(0)), Territory)
    scores = game.spec.score_range or [sum(move.reward for move in moves) for moves in played]
    layout = GameLayout(
        game.spec,
        binary=all(((m.planes == 0) | (m.planes == 1)).all() for moves in played for m in moves),
        territory=territory,
        margin_weight=margin_weight if territory else 0.0,
        reward_scale=float(np.abs(scores).max()) or 1.0,
    )
    symmetry_ids = [0] + [
        symmetry_id
        for symmetry_id in range(1, 8)
        if (symmetry := layout.symmetry(symmetry_id))
        and all(_is_symmetric(game, seed, moves, symmetry) for seed, moves in enumerate(played))
    ]
    return replace(layout, symmetry_ids=symmetry_ids)


def _random_moves(game: arena.Game, seed: int) -> Iterator[_SampledMove]:
    game_rng, chooser = np.random.default_rng(seed), np.random.default_rng([seed, 1])
    state = game.new_state(game_rng)
    while state.to_move:
        if len(state.to_move) > 1:
            raise arena.UsageError("alphazero cannot learn a game in which seats move at once")
        seat = state.to_move[0]
        planes, legal = np.asarray(state.observe(seat)), sorted(state.legal_actions(seat))
        action = legal[chooser.integers(len(legal))]
        yield _SampledMove(seat, planes, legal, action, play(state, action, game_rng)[0])


def _is_symmetric(
    game: arena.Game, seed: int, moves: Sequence[_SampledMove], symmetry: Symmetry
) -> bool:
    """Whether a transformed game has the same turns, planes, legal moves and rewards throughout."""
    game_rng, image_of = np.random.default_rng(seed), np.argsort(symmetry.actions)
    state = game.new_state(game_rng)
    for seat, planes, legal, action, reward in moves:
        image = planes.reshape(len(planes), -1)[:, symmetry.cells].reshape(planes.shape)
        if (
            tuple(state.to_move) != (seat,)
            or not np.array_equal(state.observe(seat), image)
            or set(state.legal_actions(seat)) != set(image_of[legal].tolist())
            or play(state, int(image_of[action]), game_rng)[0] != reward
        ):
            return False
    return True
