"""The base class of the tabular learners: their options, exploration schedule and table.

A game can tell these learners three things through `GameSpec.facts`. `single_round_steps` says that
it is played as one long round, and gives that round's steps. `rewards_redrawn` says that the game
draws new rewards for each match, so that a trained table would be of no use.
`observation_bound` is described in `dense`.
"""

import math
import random
import sys
from abc import abstractmethod
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Final, Generic

from numpy import ndarray

import arena
from arena_plugins.tabular.table import EntryT, table_from_arrays, table_to_arrays, to_hashable
from arena_plugins.tabular.training import TabularTrainer

STEP_SIZE_DECAY: Final = 0.6
"""The default step size at a value's n-th update is n to the minus this power. Any power above 1/2
and at most 1 meets the conditions of Robbins and Monro (1951) for convergence."""
MAX_MEGABYTES: Final = 500
"""The limit on the estimated size of one learner's table."""


class TabularLearner(arena.Agent, Generic[EntryT]):
    """Learns a table of values from its rewards while it plays.

    The table has an entry for each state, where a state is an observation, the legal actions, and
    the rounds that the learner remembers.
    """

    def __init__(
        self,
        seat: arena.Seat,
        learning_rate: Annotated[
            float | None,
            arena.Option(
                "A constant learning rate. By default the rate is n^-0.6 at a value's n-th update.",
                0,
                1,
            ),
        ] = None,
        discount: Annotated[
            float,
            arena.Option(
                "The factor by which future rewards are discounted for each step, or for each"
                " round if the agent has a memory",
                0,
                1,
            ),
        ] = 0.9,
        exploration: Annotated[
            float | None,
            arena.Option(
                "A constant probability of playing a random action. By default it falls from 1"
                " to 0, or is 0 if weights are given.",
                0,
                1,
            ),
        ] = None,
        annealing: Annotated[
            float,
            arena.Option(
                "The fraction of the match, or of training, over which the default exploration"
                " falls from 1 to 0",
                0.001,
                1,
            ),
        ] = 0.5,
        memory: Annotated[
            int | bool | None,
            arena.Option(
                "The number of past rounds that the agent remembers. The default is 0, or the"
                " number that its weights were trained with.",
                0,
                100,
            ),
        ] = None,
        weights: Annotated[
            Path | None,
            arena.Option("A weights file from `arena train`, with the table to start from"),
        ] = None,
    ) -> None:
        super().__init__(seat)
        # A value's n-th update has the learning rate step_size * n**step_size_exponent.
        self.step_size = 1.0 if learning_rate is None else float(learning_rate)
        self.step_size_exponent = -STEP_SIZE_DECAY if learning_rate is None else 0.0
        self.discount = float(discount)
        self.exploration = float(exploration or 0)
        self.anneals = exploration is None and weights is None
        self.annealing = annealing
        self.memory = int(memory or 0)
        self.table: dict[Any, EntryT] = {}
        self.steps = 0
        if weights is not None:
            self.load(weights)
        # A match is scored per round. A learner with a memory therefore discounts once for each
        # round, since discounting each step would make it favour short rounds.
        self.next_discount = self.step_discount = 1.0 if self.memory else self.discount
        self.uniform = random.Random(seat.seed).random
        self._entry_cache: dict[Any, EntryT] = {}
        self._recent_rounds: tuple[Any, ...] = ()
        self._capacity = self.capacity(seat.game, self.memory)
        self._is_full = False
        # Exploration normally falls after each round. In a game of one long round, it falls after
        # each step.
        self.anneals_each_step = "single_round_steps" in seat.game.facts
        steps = seat.game.facts.get("single_round_steps", 1)
        self.progress_increment = 1 / (seat.expected_rounds * steps)
        self.set_progress(0.0)

    @abstractmethod
    def new_entry(self, key: Any) -> EntryT:
        """Makes the entry for a state that has not been seen before."""

    @classmethod
    @abstractmethod
    def entry_bytes(cls, game: arena.GameSpec) -> int:
        """Estimates the most memory that one entry takes, in bytes."""

    @classmethod
    def capacity(cls, game: arena.GameSpec, memory: int) -> int:
        """The number of states that fit in a table of MAX_MEGABYTES."""
        key_bytes = 500 + 40 * math.prod(game.observation_shape) * (1 + memory)
        return MAX_MEGABYTES * 10**6 // (key_bytes + cls.entry_bytes(game))

    def key(self, view: arena.View) -> tuple[Any, ...]:
        """The table's key: the observation, the legal actions and the remembered rounds."""
        legal_actions = tuple(map(int, view.legal_actions))
        return (
            to_hashable(view.observation),
            legal_actions,
            self._recent_rounds and to_hashable(self._recent_rounds),
        )

    def entry(self, view: arena.View) -> EntryT:
        """Finds or makes the table's entry for this view and the remembered rounds."""
        observation = view.observation
        # `key` is slow, so entries are cached under a cheaper key made of the unconverted view.
        cache_key = (
            observation.tobytes() if type(observation) is ndarray else observation,
            view.legal_actions,
            self._recent_rounds,
        )
        try:
            return self._entry_cache[cache_key]
        except KeyError:
            entry = self._find_or_add(view)
            if not self._is_full:
                self._entry_cache[cache_key] = entry
            return entry
        # The view holds a list or a dict, which cannot be hashed, so the cache is of no use.
        except TypeError:
            return self._find_or_add(view)

    def _find_or_add(self, view: arena.View) -> EntryT:
        """Looks a view up in the table. Once the table is full, new entries are not kept."""
        key = self.key(view)
        if entry := self.table.get(key):
            return entry
        if len(self.table) < self._capacity:
            return self.table.setdefault(key, self.new_entry(key))
        if not self._is_full:
            self._is_full = True
            print(
                f"{self.name} has filled its {MAX_MEGABYTES} MB with {len(self.table):,}"
                " states, and will learn nothing in new ones",
                file=sys.stderr,
            )
        return self.new_entry(key)

    def set_progress(self, progress: float) -> None:
        """Sets the exploration rate, given the fraction of the match or training that is done."""
        self.progress = progress
        if self.anneals:
            self.exploration = 1 - progress / self.annealing if progress < self.annealing else 0.0

    def remember(self, last: arena.Step) -> None:
        """Adds a finished round to the memory. Learning then continues into the next round."""
        self.add_recent_round(last)
        self.next_discount = self.discount

    def add_recent_round(self, last: arena.Step) -> None:
        """Notes the last step of a round, and forgets the oldest round if there are too many."""
        self._recent_rounds = (
            (last.actions, last.view.observation),
            *self._recent_rounds[: self.memory - 1],
        )

    def save(self, path: Path, recipe: Mapping[str, str] | None = None) -> None:
        arena.save_weights(
            path,
            table_to_arrays(self.table),
            agent=self.name,
            game=self.seat.game,
            settings={"memory": self.memory},
            recipe=recipe,
        )

    def load(self, path: Path) -> None:
        """Loads a table that `save` wrote, and adopts the `memory` that it was learnt with."""
        saved = arena.load_weights(path, agent=self.name, game=self.seat.game)
        self.table = table_from_arrays(saved.arrays, self.new_entry)
        self.memory = saved.settings["memory"]

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if not game.discrete:
            return "the game's observations rarely repeat, so a table cannot learn their values"
        if options.get("memory") and "single_round_steps" in game.facts:
            return (
                "the memory option remembers past rounds, but this game is played as one long round"
            )
        if weights := options.get("weights"):
            memory = arena.load_weights(weights, agent=cls.name, game=game).settings["memory"]
            if options.get("memory") not in (None, memory):
                return f"{weights.name} was trained with memory={memory}"
        return None

    @classmethod
    def trainer(cls, training: arena.Training, options: Mapping[str, Any]) -> arena.Trainer:
        spec = training.game.spec
        reason = cls.refusal(spec, options)
        if not reason and spec.facts.get("rewards_redrawn"):
            reason = (
                "the game's rewards are drawn anew for each match, so a trained table would be"
                f" useless. Set the option that fixes them (see `arena games {spec.name}`)"
            )
        if reason:
            raise arena.UsageError(f"{cls.name} cannot learn {training.game_name}: {reason}")
        return TabularTrainer(partial(cls, **options), training)
