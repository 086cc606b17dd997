"""Learners of their own actions' values, to whom the other players are part of the world."""

from math import inf
from typing import Any

import arena
from arena_plugins.tabular.learner import Learner
from arena_plugins.tabular.table import Entry


class Choices(Entry):
    """One's own actions in a situation. The best is known without looking at them all."""

    __slots__ = ("ceiling", "leader")

    def __init__(self, count: int) -> None:
        super().__init__([0.0] * count, [0] * count)
        self.leader = 0
        self.ceiling = inf
        """No choice but the leader is worth more than this."""

    def best_value(self) -> float:
        """Afterwards the leader is worth this, and so is the ceiling if there is a tie."""
        if (best := self.values[self.leader]) <= self.ceiling:
            others = [*self.values]
            self.leader = others.index(best := max(others))
            others[self.leader] = -inf
            self.ceiling = max(others)
        return best

    def tied_for_best(self) -> list[int]:
        return [choice for choice, value in enumerate(self.values) if value == self.ceiling]


class QLearning(Learner[Choices]):
    """Q-learning (Watkins 1989): learns the value of acting greedily, however it explores."""

    name = "q-learning"
    on_policy = False

    def __init__(self, seat: arena.Seat, **options: Any) -> None:
        super().__init__(seat, **options)
        # A transition runs from one of its own moves to the next.
        self._entry: Choices | None = None
        self._choice = 0
        self._reward = 0.0

    def key(self, view: arena.View) -> tuple[Any, ...]:
        return *super().key(view), self.seat.index

    def new_entry(self, key: Any) -> Choices:
        legal_actions = key[1]
        return Choices(len(legal_actions))

    @classmethod
    def entry_bytes(cls, game: arena.GameSpec) -> int:
        return 250 + 50 * game.actions

    def act(self, view: arena.View) -> int:
        entry, last = self.entry(view), self._entry
        values = entry.values
        if last is not None and not self.on_policy:
            self._update(last, entry.best_value())
        if self.exploration and self.draw() < self.exploration:
            choice = int(self.draw() * len(values))
        elif values[entry.leader] > entry.ceiling or entry.best_value() > entry.ceiling:
            choice = entry.leader
        else:
            tied = entry.tied_for_best()
            choice = tied[int(self.draw() * len(tied))]
        if last is not None and self.on_policy:
            self._update(last, values[choice])
        self._entry, self._choice, self._reward = entry, choice, 0.0
        self.next_discount = self.step_discount
        return view.legal_actions[choice]

    def observe(self, step: arena.Step) -> None:
        self.steps += 1
        self._reward += step.rewards[self.seat.index]
        if not (step.terminated or step.truncated):
            if not self.ticks_each_step:
                return
        elif self.memory:
            self.remember(step)
        elif self._entry is not None:
            if step.terminated:
                self._update(self._entry, 0.0)
            elif step.view.legal_actions:
                self.act(step.view)  # Bootstraps through a truncation, as if play went on.
            self._entry = None
        if self.exploration:
            self.set_progress(self.done + self.pace)

    def _update(self, entry: Choices, future: float) -> None:
        """Moves the last action's value toward its rewards plus the discounted `future`."""
        choice, values = self._choice, entry.values
        count = entry.counts[choice] = entry.counts[choice] + 1
        value, target = values[choice], self._reward + self.next_discount * future
        values[choice] = value = value + self.rate * count**self.decay * (target - value)
        if value > entry.ceiling and choice != entry.leader:
            if value > values[entry.leader]:
                entry.leader, value = choice, max(values[entry.leader], entry.ceiling)
            entry.ceiling = value


class Sarsa(QLearning):
    """Sarsa (Rummery and Niranjan 1994): learns the value of how it acts, exploration and all."""

    name = "sarsa"
    on_policy = True
