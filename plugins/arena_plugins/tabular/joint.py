"""Nash-Q and MARMQ: one learner of joint actions' values, with two solvers."""

from abc import abstractmethod
from array import array
from collections.abc import Callable, Mapping, Sequence
from math import isnan, nan
from pathlib import Path
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.tabular.learner import MOST_MEGABYTES, Learner
from arena_plugins.tabular.table import Entry

CELLS_PER_VISIT: Final = 2048
"""A table of n times as many joint actions is solved at most once in n visits."""

Solver: TypeAlias = Callable[[NDArray[np.float64]], NDArray[np.float64]]
"""From `tables[player, action_0, action_1, ...]` to `strategies[player, action]`."""


class Stage(Entry):
    """The game that one situation poses: every player's value of every joint action.

    A joint action not yet seen is NaN. Each player has one extra action, for not moving.
    """

    __slots__ = ("due", "solved", "strategies", "tables", "updated_at", "visits", "worth")

    def __init__(self, players: int, side: int) -> None:
        values = array("d", [nan]) * (players * side**players)
        super().__init__(values, array("q", [0]) * side**players)
        self.tables = np.frombuffer(values).reshape((players,) + (side,) * players)
        self.updated_at = 0
        self.visits = 0
        """How often the tables have been updated."""
        self.solved = False
        self.due = 1
        """The visits after which they may next be solved."""
        self.strategies: Sequence[Sequence[tuple[int, float]]] = [()] * players
        """Each player's actions with their probabilities."""
        self.worth: Sequence[float] = [0.0] * players

    def solve(self, solver: Solver) -> None:
        """Sets the strategies, and what each player expects from them, if that is due."""
        if self.visits < self.due:
            return
        self.solved, self.due = True, self.visits + len(self.counts) // CELLS_PER_VISIT
        self.strategies = [
            [(action, chance) for action, chance in enumerate(strategy) if chance]
            for strategy in solver(self.tables).tolist()
        ]
        side, outcomes = self.tables.shape[1], [(0, 1.0)]
        for strategy in self.strategies:
            outcomes = [(cell * side + a, p * q) for cell, p in outcomes for a, q in strategy]
        self.worth = worth = [0.0] * len(self.strategies)
        for cell, chance in outcomes:
            if self.counts[cell]:
                for player, value in enumerate(self.values[cell :: len(self.counts)]):
                    worth[player] += chance * value


class JointLearner(Learner[Stage]):
    """Learns every player's table from the actions and rewards that it hears.

    A solver turns a situation's tables into strategies, which choose the move and value the
    situation. It runs again only after those tables change.
    """

    def __init__(self, seat: arena.Seat, **options: Any) -> None:
        super().__init__(seat, **options)
        self._solver = self.solver()
        self._solver(np.zeros((seat.game.players,) + (1,) * seat.game.players))
        self._side = seat.game.actions + 1
        self._stage: Stage | None = None
        self._pending: tuple[Stage, int, Sequence[float], int] | None = None
        self._nothing = [0.0] * seat.game.players

    @staticmethod
    @abstractmethod
    def solver() -> Solver:
        """Imports the solver."""

    def new_entry(self, key: Any) -> Stage:
        return Stage(self.seat.game.players, self.seat.game.actions + 1)

    @classmethod
    def entry_bytes(cls, game: arena.GameSpec) -> int:
        cells: int = (game.actions + 1) ** game.players
        return 1200 + 8 * (game.players + 1) * cells

    def load(self, path: Path) -> None:
        super().load(path)
        for stage in self.table.values():
            stage.visits = sum(stage.counts)

    def act(self, view: arena.View) -> int:
        stage, legal = self._stage or self._enter(view), view.legal_actions
        if self.exploration:
            if self.scheduled and (action := self._sweep(stage, legal)) is not None:
                return legal[action % len(legal)]
            if self.draw() < self.exploration:
                return legal[int(self.draw() * len(legal))]
        if not stage.solved:
            stage.solve(self._solver)
        luck = self.draw()
        for action, chance in stage.strategies[self.seat.index]:
            luck -= chance
            if luck < 0 and action in legal:
                return action
        return legal[int(self.draw() * len(legal))]

    def _sweep(self, stage: Stage, legal: Sequence[int]) -> int | None:
        """This seat's part in trying each joint action once, on a situation's first visits.

        Players who all do so cover n cells in n visits, where random play takes about n ln n.
        """
        # Actions below the first legal one, such as claims under `low`, would only waste visits.
        actions, index = max(self.seat.game.actions - legal[0], len(legal)), self.seat.index
        if (visit := stage.visits) >= actions**self.seat.game.players or not self.rate:
            return None
        return (visit + visit // actions**index if index else visit) % actions

    def observe(self, step: arena.Step) -> None:
        self.steps += 1
        if (stage := self._stage) is not None:
            cell, side = 0, self._side
            for action in step.actions:
                cell = cell * side + (side - 1 if action is None or action < 0 else action)
            self._pending = (stage, cell, step.rewards, self.steps)
        elif self._pending is not None:
            # A round that another seat opens gives no view until that step is over.
            stage, cell, earlier, when = self._pending
            rewards = [old + new for old, new in zip(earlier, step.rewards, strict=True)]
            self._pending = (stage, cell, rewards, when)
        if not (step.terminated or step.truncated):
            self._enter(step.view)
            if not self.ticks_each_step:
                return
        else:
            if self.memory:
                self.remember(step)
            elif step.truncated:
                self._enter(step.view)
            else:
                self._update(self._nothing)
            self._stage = None
        if self.exploration:
            self.set_progress(self.done + self.pace)

    def _enter(self, view: arena.View) -> Stage:
        self._stage = stage = self.entry(view)
        if self._pending is not None:
            if not stage.solved:
                stage.solve(self._solver)
            self._update(stage.worth)
        self.next_discount = self.step_discount
        return stage

    def _update(self, futures: Sequence[float]) -> None:
        """Han's equation 6, for every player."""
        if self._pending is None:
            return
        (stage, cell, rewards, when), self._pending = self._pending, None
        # Another seat that shares the table may have done it already.
        if stage.updated_at == when or not self.rate:
            return
        stage.updated_at = when
        stage.visits += 1
        count = stage.counts[cell] = stage.counts[cell] + 1
        values, rate = stage.values, self.rate * count**self.decay
        for player, reward in enumerate(rewards):
            old = 0.0 if isnan(values[cell]) else values[cell]
            new = old + rate * (reward + self.next_discount * futures[player] - old)
            if new != values[cell]:
                values[cell], stage.solved = new, False
            cell += len(stage.counts)

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        memory = int(options.get("memory") or 0)
        situations = game.actions**game.players if memory else 1
        if game.discrete and situations > cls.capacity(game, memory):
            return f"its tables would pass the limit of {MOST_MEGABYTES} MB"
        return super().refusal(game, options)


class NashQ(JointLearner):
    """Nash-Q (Hu and Wellman 2003): plays the equilibrium of its learnt tables, by Lemke-Howson."""

    name = "nash-q"

    @staticmethod
    def solver() -> Solver:
        from arena_plugins.tabular.lemke_howson import equilibrium

        return equilibrium

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if game.players != 2:
            return "Lemke-Howson solves only games of two players"
        return super().refusal(game, options)


class Marmq(JointLearner):
    """MARMQ (Han 2022): plays what iterated regret minimisation leaves of its learnt tables."""

    name = "marmq"

    @staticmethod
    def solver() -> Solver:
        from arena_plugins.tabular.iterated_regret import solve

        return solve
