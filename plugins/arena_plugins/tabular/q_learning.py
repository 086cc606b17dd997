"""Q-learning and Sarsa, which learn their own actions' values and ignore other players'."""

from collections.abc import Mapping
from math import inf
from typing import Any

import arena
from arena_plugins.normal_form import actions_of_seat
from arena_plugins.tabular.dense import dense_table
from arena_plugins.tabular.learner import TabularLearner
from arena_plugins.tabular.table import TableEntry


class ActionValues(TableEntry):
    """The value of each legal action in one state, indexed by its place among the legal actions.

    It tracks the best action and a bound on the others, so that the best is usually known without a
    scan of all the values.
    """

    __slots__ = ("best_index", "runner_up_bound")

    def __init__(self, count: int) -> None:
        super().__init__([0.0] * count, [0] * count)
        self.best_index = 0
        self.runner_up_bound = inf
        """An upper bound on the value of every action other than the one at `best_index`."""

    def best_value(self) -> float:
        """Returns the highest value, and makes `best_index` point to it.

        Afterwards, `runner_up_bound` equals that value if and only if several actions tie for it.
        """
        best = self.values[self.best_index]
        if best <= self.runner_up_bound:
            best = runner_up = -inf
            for index, value in enumerate(self.values):
                if value > runner_up:
                    runner_up = value
                    if value > best:
                        self.best_index, best, runner_up = index, value, best
            self.runner_up_bound = runner_up
        return best

    def break_tie(self, uniform: float) -> int:
        """Picks among the best actions by a number in [0, 1), once `best_value` has found a tie."""
        best, ties = self.runner_up_bound, 0
        for value in self.values:
            if value == best:
                ties += 1
        choice, to_skip = self.best_index, int(uniform * ties)
        while to_skip:
            choice += 1
            if self.values[choice] == best:
                to_skip -= 1
        return choice


class QLearning(TabularLearner[ActionValues]):
    """Learns a table of action values by Q-learning (Watkins 1989).

    It is off-policy: it learns the values of greedy play, even while it explores.
    """

    name = "q-learning"
    version = "fc93fa50180f"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True
    on_policy = False

    def __init__(self, seat: arena.Seat, **options: Any) -> None:
        super().__init__(seat, **options)
        # The transition in progress, which runs from one of this agent's moves to its next: the
        # state, the action chosen there, and the rewards since.
        self._is_in_transition = False
        self._entry = ActionValues(0)
        self._choice = 0
        self._reward = 0.0

    def key(self, view: arena.View) -> tuple[Any, ...]:
        return *super().key(view), self.seat.index

    def new_entry(self, key: Any) -> ActionValues:
        legal_actions = key[1]
        return ActionValues(len(legal_actions))

    @classmethod
    def entry_bytes(cls, game: arena.GameSpec) -> int:
        return 250 + 50 * game.actions

    def compiled_attributes(self) -> Mapping[str, Any] | None:
        """Compiled code has no dict, so its table has an entry for every state from the start."""
        blank = ActionValues(len(actions_of_seat(self.seat.game, self.seat.index)))
        table = dense_table(self, blank)
        return table and {**table, "_entry": blank}

    def act(self, view: arena.View) -> int:
        entry, last = self.entry(view), self._entry
        values = entry.values
        if self._is_in_transition and not self.on_policy:
            self._update(last, entry.best_value())
        if self.exploration and self.uniform() < self.exploration:
            choice = int(self.uniform() * len(values))
        elif (
            values[entry.best_index] > entry.runner_up_bound
            or entry.best_value() > entry.runner_up_bound
        ):
            choice = entry.best_index
        else:
            choice = entry.break_tie(self.uniform())
        if self._is_in_transition and self.on_policy:
            self._update(last, values[choice])
        self._entry, self._choice, self._reward = entry, choice, 0.0
        self._is_in_transition, self.next_discount = True, self.step_discount
        return view.legal_actions[choice]

    def observe(self, step: arena.Step) -> None:
        self.steps += 1
        self._reward += step.rewards[self.seat.index]
        if not (step.terminated or step.truncated):
            if not self.anneals_each_step:
                return
        elif self.memory:
            self.remember(step)
        elif self._is_in_transition:
            if step.terminated:
                self._update(self._entry, 0.0)
            elif len(step.view.legal_actions):
                # A truncated round is not over for the learner, so it updates from the value of the
                # next state, as if play went on.
                self.act(step.view)
            self._is_in_transition = False
        if self.exploration:
            self.set_progress(self.progress + self.progress_increment)

    def _update(self, entry: ActionValues, next_value: float) -> None:
        """Moves the last action's value toward its rewards plus the discounted `next_value`."""
        choice, values = self._choice, entry.values
        count = entry.counts[choice] = entry.counts[choice] + 1
        value, target = values[choice], self._reward + self.next_discount * next_value
        step_size = self.step_size * count**self.step_size_exponent
        values[choice] = value = value + step_size * (target - value)
        if value > entry.runner_up_bound and choice != entry.best_index:
            if value > values[entry.best_index]:
                entry.runner_up_bound = max(values[entry.best_index], entry.runner_up_bound)
                entry.best_index = choice
            else:
                entry.runner_up_bound = value


class Sarsa(QLearning):
    """Learns a table of action values by Sarsa (Rummery and Niranjan 1994).

    It is on-policy: it learns the values of the way that it really plays, exploration included.
    """

    name = "sarsa"
    version = "e36bb7027444"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True
    on_policy = True
