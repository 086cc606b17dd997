"""Plays many games at once with one network, and turns the finished ones into examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.alphazero import roots
from arena_plugins.alphazero.evaluator import Evaluator, Predictor
from arena_plugins.alphazero.layout import Layout, Position, Territory, play
from arena_plugins.alphazero.network import Network
from arena_plugins.alphazero.recipes import Recipe
from arena_plugins.alphazero.replay import Examples, example_type, pack
from arena_plugins.alphazero.server import Client

DECIDED: Final = 0.8
"""A game is decided once three searches in a row value it beyond this, for the same seat."""
_SEARCHED_WHEN_DECIDED: Final = 0.2
_RESULT_SHARE: Final = 0.25
"""The least part of a value's target that is the game's result, which corrects stale beliefs."""
_OPENING_SHARE: Final = 0.7
"""How many games begin with the game's own opening, as tournament games do."""
_FIRST_MOVES: Final = 30 / 361
"""For each cell, the moves at the start that are drawn at random: the paper's 30 on 19x19."""


class Harvest(NamedTuple):
    """What a spell of self-play gave."""

    packet: bytes
    """The examples, from `pack`."""
    steps: int
    games: int


class Move(NamedTuple):
    """Rewards and values are seat 0's. A move made without a search has only the first three."""

    seat: int
    action: int
    reward: float
    value: float | None = None
    planes: Any = None
    policy: Any = None


@dataclass
class _Game:
    position: Position
    drawn_moves: int
    moves: list[Move] = field(default_factory=list)
    values: list[float] = field(default_factory=list)

    @property
    def decided(self) -> bool:
        last = self.values[-3:]
        is_late = len(last) == 3 and 3 * len(self.moves) >= self.position.layout.cells
        return is_late and (min(last) > DECIDED or max(last) < -DECIDED)


def most_leaves(recipe: Recipe) -> int:
    """The largest batch that self-play asks a network about."""
    return recipe.games * roots.MOST_CANDIDATES


class SelfPlay:
    """Games go on from one `play` to the next, under new weights: those given, or a server's."""

    def __init__(
        self,
        game: arena.Game,
        layout: Layout,
        recipe: Recipe,
        seed: Sequence[int],
        client: Client | None = None,
    ) -> None:
        self._game, self._layout, self._recipe = game, layout, recipe
        self._rng = np.random.default_rng(seed)
        self._predict = client or Predictor(Network(layout, recipe.blocks, recipe.channels))
        self.evaluate = Evaluator(layout, self._predict, self._rng)
        self._search = layout.search(
            self._rng,
            trees=recipe.games,
            batch=most_leaves(recipe),
            reduction=recipe.reduction,
        )
        self._games = [self._new_game(tree) for tree in range(recipe.games)]

    def play(self, weights: Mapping[str, NDArray[Any]], steps: int) -> Harvest:
        """Makes exactly `steps` moves, spread over the games."""
        if isinstance(self._predict, Predictor):
            self._predict.load(weights)
        finished = []
        for made in range(0, steps, len(self._games)):
            games = self._games[: steps - made]
            self._move(games)
            for tree, game in enumerate(games):
                if game.position.to_move:
                    self._search.set_root(tree, game.position.root, reuse=True)
                else:
                    finished.append(examples_of(game.moves, game.position, self._recipe.trace))
                    self._games[tree] = self._new_game(tree)
        examples = np.concatenate([np.zeros(0, example_type(self._layout)), *finished])
        return Harvest(pack(examples), steps, len(finished))

    def _new_game(self, tree: int) -> _Game:
        rng = self._rng
        position = Position(self._layout, self._game.new_state(rng))
        for action in self._game.opening(rng) if rng.random() < _OPENING_SHARE else ():
            play(position, action, rng)
        self._search.set_root(tree, position.root)
        drawn_moves = max(2, round(_FIRST_MOVES * self._layout.cells))
        if self._recipe.hurry:
            drawn_moves = int(rng.exponential(drawn_moves / 2))
        return _Game(position, drawn_moves)

    def _move(self, games: Sequence[_Game]) -> None:
        search, evaluate, rng, recipe = self._search, self.evaluate, self._rng, self._recipe
        unseen = [tree for tree in range(len(games)) if not search.is_open(tree)]
        roots.simulate(search, evaluate, np.array(unseen, np.int64))
        exploring = np.array([len(game.moves) < game.drawn_moves for game in games])
        hurried = np.array([game.decided for game in games])
        hurried &= rng.random(len(games)) > _SEARCHED_WHEN_DECIDED
        hurried = (hurried | exploring) & recipe.hurry

        hunches = roots.choose(search.root_table().priors[: len(games)], exploring, rng)
        for tree in hurried.nonzero()[0]:
            position, action = games[tree].position, int(hunches[tree])
            seat = position.to_move[0]
            games[tree].moves.append(Move(seat, action, play(position, action, rng)[0]))

        trees = (~hurried).nonzero()[0]
        if recipe.root == "gumbel":
            verdicts = roots.gumbel(search, evaluate, trees, recipe.simulations, rng)
        else:
            verdicts = roots.puct(
                search, evaluate, trees, recipe.simulations, rng, exploring[trees]
            )
        actions, values = verdicts.actions.tolist(), verdicts.values.tolist()
        for tree, action, policy, value in zip(
            trees, actions, verdicts.policies, values, strict=True
        ):
            game = games[tree]
            seat = game.position.to_move[0]
            planes = game.position.observe(seat)
            game.values.append(-value if seat else value)
            reward = play(game.position, action, rng)[0]
            game.moves.append(Move(seat, action, reward, game.values[-1], planes, policy))


def examples_of(moves: Sequence[Move], end: Position, trace: float) -> Examples:
    """An example for each searched move of a finished game.

    The value's target is the result, drawn towards the values that searches found on the way.
    """
    layout = end.layout
    returns, result, later = np.zeros(len(moves)), 0.0, 0.0
    for index, move in reversed(list(enumerate(moves))):
        result, later = result + move.reward, later + move.reward
        if move.value is not None:
            later += (1 - trace) * (move.value - later)
        returns[index] = later + _RESULT_SHARE * (result - later)
    searched = [index for index, move in enumerate(moves) if move.value is not None]
    examples = np.zeros(len(searched), example_type(layout))
    if searched:
        signs = np.array([1 - 2 * moves[index].seat for index in searched])
        planes = np.array([moves[index].planes for index in searched])
        examples["planes"] = planes.reshape(examples["planes"].shape)
        examples["policy"] = [moves[index].policy for index in searched]
        examples["value"] = (signs * returns[searched]).clip(-1, 1)
        examples["reply"] = np.array([move.action for move in moves[1:]] + [-1])[searched]
        if layout.territory:
            examples["owners"] = signs[:, None] * cast(Territory, end.state).owners().ravel()
    return examples
