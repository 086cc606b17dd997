"""Learners of their own actions' values, to whom the other players are part of the world."""

from collections.abc import Sequence
from typing import Any

import arena
from arena_plugins.tabular.learner import Learner
from arena_plugins.tabular.table import Entry, frozen


class QLearning(Learner[Entry]):
    """Q-learning (Watkins 1989): learns the value of acting greedily, however it explores."""

    name = "q-learning"
    on_policy = False

    def __init__(self, seat: arena.Seat, **options: Any) -> None:
        super().__init__(seat, **options)
        # A transition runs from one of its own moves to the next.
        self._entry: Entry | None = None
        self._choice = 0
        self._reward = 0.0

    def key(self, situation: tuple[Any, Sequence[int], Any]) -> Any:
        return frozen((*situation, self.seat.index))

    def new_entry(self, key: Any) -> Entry:
        legal_actions = key[1]
        return Entry([0.0] * len(legal_actions), [0] * len(legal_actions))

    def act(self, view: arena.View) -> int:
        entry = self.entry(view)
        values = entry.values
        if (last := self._entry) is not None and not self.on_policy:
            self._update(last, max(values))
        if self.exploration and self.draw() < self.exploration:
            choice = int(self.draw() * len(values))
        elif values.count(best := max(values)) == 1:
            choice = values.index(best)
        else:
            tied = [choice for choice, value in enumerate(values) if value == best]
            choice = tied[int(self.draw() * len(tied))]
        if last is not None and self.on_policy:
            self._update(last, values[choice])
        self._entry, self._choice, self._reward = entry, choice, 0.0
        self.next_discount = self.step_discount
        return view.legal_actions[choice]

    def observe(self, step: arena.Step) -> None:
        self.steps += 1
        self._reward += step.rewards[self.seat.index]
        if step.terminated or step.truncated:
            if self._entry is not None and not self.memory:
                if step.terminated:
                    self._update(self._entry, 0.0)
                elif step.view.legal_actions:
                    self.act(step.view)  # Bootstraps through a truncation, as if play went on.
                self._entry = None
            self.end_round(step)
        elif self.ticks_each_step:
            self.tick()

    def _update(self, entry: Entry, future: float) -> None:
        """Moves the last action's value toward its rewards plus the discounted `future`."""
        choice, values = self._choice, entry.values
        count = entry.counts[choice] = entry.counts[choice] + 1
        target = self._reward + self.next_discount * future
        values[choice] += self.rate * count**self.decay * (target - values[choice])


class Sarsa(QLearning):
    """Sarsa (Rummery and Niranjan 1994): learns the value of how it acts, exploration and all."""

    name = "sarsa"
    on_policy = True
