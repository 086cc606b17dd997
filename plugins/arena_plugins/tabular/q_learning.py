"""Learners of their own actions' values, to whom the other players are part of the world."""

from collections.abc import Sequence
from typing import Any

import arena
from arena_plugins.tabular.learner import Learner
from arena_plugins.tabular.table import Entry, frozen


class ActionLearner(Learner[Entry]):
    """Keeps a value for each legal action. A transition runs from one own move to the next."""

    def __init__(self, seat: arena.Seat, **options: Any) -> None:
        super().__init__(seat, **options)
        self._entry: Entry | None = None
        self._choice = 0
        self._reward = 0.0

    def key(self, situation: tuple[Any, Sequence[int], Any]) -> Any:
        return frozen((*situation, self.seat.index))

    def new_entry(self, key: Any) -> Entry:
        legal_actions = key[1]
        return Entry([0.0] * len(legal_actions), [0] * len(legal_actions))

    def choose(self, entry: Entry) -> int:
        """An epsilon-greedy place among the legal actions. Ties fall at random."""
        values = entry.values
        if self.draw() < self.exploration:
            return int(self.draw() * len(values))
        best = max(values)
        if values.count(best) == 1:
            return values.index(best)
        tied = [choice for choice, value in enumerate(values) if value == best]
        return tied[int(self.draw() * len(tied))]

    def update(self, future: float) -> None:
        """Moves the last action's value toward its rewards plus the discounted `future`."""
        if (entry := self._entry) is not None:
            choice, values = self._choice, entry.values
            count = entry.counts[choice] = entry.counts[choice] + 1
            target = self._reward + self.discount * future
            values[choice] += self.rate(count) * (target - values[choice])
        self._reward = 0.0

    def learn(self, step: arena.Step, ends_episode: bool) -> None:
        self._reward += step.rewards[self.seat.index]
        if ends_episode:
            if step.terminated:
                self.update(0.0)
            elif step.view.legal_actions:
                self.act(step.view)  # Bootstraps through a truncation, as if play went on.
            self._entry = None


class QLearning(ActionLearner):
    """Q-learning (Watkins 1989): learns the value of acting greedily, however it explores."""

    name = "q-learning"

    def act(self, view: arena.View) -> int:
        entry = self.entry(view)
        self.update(0.0 if self._entry is None else max(entry.values))
        self._entry, self._choice = entry, self.choose(entry)
        return view.legal_actions[self._choice]


class Sarsa(ActionLearner):
    """Sarsa (Rummery and Niranjan 1994): learns the value of how it acts, exploration and all."""

    name = "sarsa"

    def act(self, view: arena.View) -> int:
        entry = self.entry(view)
        choice = self.choose(entry)
        self.update(entry.values[choice])
        self._entry, self._choice = entry, choice
        return view.legal_actions[choice]
