"""What the tabular learners share: options, schedules, memory, and finding a table's entry."""

import math
import random
import sys
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Final, Generic

from numpy import ndarray

import arena
from arena_plugins.tabular.table import E, frozen, pack, unpack

RATE_DECAY: Final = 0.6
"""Above 1/2 and at most 1, so that the steps sum to infinity and their squares do not."""
MOST_MEGABYTES: Final = 500
"""For one table, by estimate."""


class Learner(arena.Agent, Generic[E]):
    """Learns a table of values from its rewards, while it plays."""

    def __init__(
        self,
        seat: arena.Seat,
        learning_rate: Annotated[
            float | None, arena.Option("Constant; by default n^-0.6 at a value's n-th update", 0, 1)
        ] = None,
        discount: Annotated[
            float, arena.Option("For each step ahead; with a memory, for each round", 0, 1)
        ] = 0.9,
        exploration: Annotated[
            float | None,
            arena.Option(
                "A constant chance of a random action; by default falling from 1 to 0,"
                " or 0 with weights",
                0,
                1,
            ),
        ] = None,
        annealing: Annotated[
            float, arena.Option("The part of the match over which exploration falls", 0.001, 1)
        ] = 0.5,
        memory: Annotated[
            int | bool | None,
            arena.Option("How many past rounds it sees; by default 0, or as in weights", 0, 100),
        ] = None,
        weights: Annotated[Path | None, arena.Option("A table from `arena train`")] = None,
    ) -> None:
        super().__init__(seat)
        # The step size at a value's n-th update is rate * n**decay.
        self.rate = 1.0 if learning_rate is None else learning_rate
        self.decay = -RATE_DECAY if learning_rate is None else 0.0
        self.discount = discount
        self.exploration = exploration or 0.0
        self.scheduled = exploration is None and weights is None
        self.annealing = annealing
        self.memory = int(memory or 0)
        self.table: dict[Any, E] = {}
        self.steps = 0
        if weights is not None:
            self.load(weights)
        # Scores are per round, so one that looks across rounds must not favour short ones.
        self.next_discount = self.step_discount = 1.0 if self.memory else discount
        self.draw = random.Random(seat.seed).random
        self._entries: dict[Any, E] = {}
        self._past: tuple[Any, ...] = ()
        self._capacity = self.capacity(seat.game, self.memory)
        self._is_full = False
        # A bandit is one long round, so there the schedule counts pulls.
        self.ticks_each_step = "pulls" in seat.game.facts
        self.pace = 1 / (seat.rounds * seat.game.facts.get("pulls", 1))
        self.set_progress(0.0)

    @abstractmethod
    def new_entry(self, key: Any) -> E:
        """An entry for a situation not met before."""

    @classmethod
    @abstractmethod
    def entry_bytes(cls, game: arena.GameSpec) -> int:
        """About the most memory that an entry takes."""

    @classmethod
    def capacity(cls, game: arena.GameSpec, memory: int) -> int:
        """How many situations a table may hold."""
        key_bytes = 500 + 40 * math.prod(game.observation_shape) * (1 + memory)
        return MOST_MEGABYTES * 10**6 // (key_bytes + cls.entry_bytes(game))

    def key(self, view: arena.View) -> tuple[Any, ...]:
        """The table's key: the observation, the legal actions and the remembered rounds."""
        legal_actions = tuple(map(int, view.legal_actions))
        return frozen(view.observation), legal_actions, self._past and frozen(self._past)

    def entry(self, view: arena.View) -> E:
        """The table's entry for what the learner sees and remembers."""
        seen = view.observation
        # Making the table's own key is slow, so entries are also filed under the view as it comes.
        raw = (seen.tobytes() if type(seen) is ndarray else seen, view.legal_actions, self._past)
        try:
            return self._entries[raw]
        except KeyError:
            entry = self._find(view)
            if not self._is_full:
                self._entries[raw] = entry
            return entry
        except TypeError:  # A list or a dict cannot be a key as it stands.
            return self._find(view)

    def _find(self, view: arena.View) -> E:
        key = self.key(view)
        if entry := self.table.get(key):
            return entry
        if len(self.table) < self._capacity:
            return self.table.setdefault(key, self.new_entry(key))
        if not self._is_full:
            self._is_full = True
            print(
                f"{self.name} has filled its {MOST_MEGABYTES} MB with {len(self.table):,}"
                " situations, and will learn nothing in new ones",
                file=sys.stderr,
            )
        return self.new_entry(key)

    def set_progress(self, done: float) -> None:
        """Sets the exploration for when a part of the match, or of training, has passed."""
        self.done = done
        if self.scheduled:
            self.exploration = 1 - done / self.annealing if done < self.annealing else 0.0

    def remember(self, last: arena.Step) -> None:
        """Adds a finished round to the memory, with which learning carries on into the next."""
        self._past = ((last.actions, last.view.observation), *self._past[: self.memory - 1])
        self.next_discount = self.discount

    def save(self, path: Path, recipe: Mapping[str, str] | None = None) -> None:
        arena.save_weights(
            path,
            pack(self.table),
            agent=self.name,
            game=self.seat.game,
            settings={"memory": self.memory},
            recipe=recipe,
        )

    def load(self, path: Path) -> None:
        """Takes the table that `save` wrote, and the memory that it was learnt with."""
        saved = arena.load_weights(path, agent=self.name, game=self.seat.game)
        self.table = unpack(saved.arrays, self.new_entry)
        self.memory = saved.settings["memory"]

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if not game.discrete:
            return "its observations seldom recur, so no table can hold them"
        if options.get("memory") and "pulls" in game.facts:
            return "a memory holds past rounds, and a bandit's pulls are all one round"
        if weights := options.get("weights"):
            memory = arena.load_weights(weights, agent=cls.name, game=game).settings["memory"]
            if options.get("memory") not in (None, memory):
                return f"{weights.name} was trained with memory={memory}"
        return None

    @classmethod
    def trainer(cls, training: arena.Training, options: Mapping[str, Any]) -> arena.Trainer:
        from arena_plugins.tabular.training import SelfPlay

        return SelfPlay(cls, training, options)
