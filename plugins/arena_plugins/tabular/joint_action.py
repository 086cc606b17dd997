"""Nash-Q and MARMQ, which both learn the values of joint actions, and differ in their solver."""

from abc import abstractmethod
from array import array
from collections.abc import Callable, Mapping, Sequence
from math import isnan, nan
from pathlib import Path
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.tabular.learner import MAX_MEGABYTES, TabularLearner
from arena_plugins.tabular.table import TableEntry

JOINT_ACTIONS_PER_VISIT: Final = 2048
"""Limits the time spent solving: a state with n times this many joint actions is solved at most
once in every n visits."""

Solver: TypeAlias = Callable[[NDArray[np.float64]], NDArray[np.float64]]
"""Maps `tables[player, action_0, action_1, ...]` to `probabilities[player, action]`."""


class StageGame(TableEntry):
    """The stage game of one state: every player's estimated value for every joint action.

    `tables` has shape [player, action_0, action_1, ...], and `values` is the same memory, flat.
    `counts` has shape [joint action]. A joint action that has not been seen is NaN. Each action
    axis has one extra place at its end, which stands for a player who does not move.
    """

    __slots__ = (
        "next_solve_at",
        "solved",
        "state_values",
        "strategies",
        "tables",
        "updated_at",
        "visits",
    )

    def __init__(self, players: int, axis_length: int) -> None:
        values = array("d", [nan]) * (players * axis_length**players)
        super().__init__(values, array("q", [0]) * axis_length**players)
        self.tables = np.frombuffer(values).reshape((players,) + (axis_length,) * players)
        self.updated_at = 0
        """The step of the match that gave the latest update."""
        self.visits = 0
        """The number of times that the tables have been updated."""
        self.solved = False
        self.next_solve_at = 1
        """The number of visits from which the game may be solved again."""
        self.strategies: Sequence[Sequence[tuple[int, float]]] = [()] * players
        """For each player, the (action, probability) pairs of its strategy in the solution."""
        self.state_values: Sequence[float] = [0.0] * players
        """Each player's expected value when all follow those strategies."""

    def solve(self, solver: Solver) -> None:
        """Updates the strategies and the state's values, unless it is too soon to solve again."""
        if self.visits < self.next_solve_at:
            return
        self.solved = True
        self.next_solve_at = self.visits + len(self.counts) // JOINT_ACTIONS_PER_VISIT
        self.strategies = [
            [(action, probability) for action, probability in enumerate(strategy) if probability]
            for strategy in solver(self.tables).tolist()
        ]
        axis_length, outcomes = self.tables.shape[1], [(0, 1.0)]
        for strategy in self.strategies:
            outcomes = [
                (cell * axis_length + a, p * q) for cell, p in outcomes for a, q in strategy
            ]
        self.state_values = state_values = [0.0] * len(self.strategies)
        for cell, probability in outcomes:
            if self.counts[cell]:
                for player, value in enumerate(self.values[cell :: len(self.counts)]):
                    state_values[player] += probability * value


class JointActionLearner(TabularLearner[StageGame]):
    """Learns every player's values of joint actions, from the actions and rewards that it is told.

    A solver turns a state's tables into a strategy for each player. Those strategies choose the
    agent's move, and give the state's value. The solver runs again only after the tables change.
    """

    def __init__(self, seat: arena.Seat, **options: Any) -> None:
        super().__init__(seat, **options)
        self._solver = self.solver()
        # Solving a trivial game compiles the solver before the clock starts.
        self._solver(np.zeros((seat.game.players,) + (1,) * seat.game.players))
        self._axis_length = seat.game.actions + 1
        self._stage: StageGame | None = None
        # The transition that awaits its update: the state, the flat index of the joint action, the
        # rewards, and the step's number.
        self._transition: tuple[StageGame, int, Sequence[float], int] | None = None
        self._terminal_values = [0.0] * seat.game.players

    @staticmethod
    @abstractmethod
    def solver() -> Solver:
        """Imports and returns the solver. The import is slow, so it waits until it is needed."""

    def new_entry(self, key: Any) -> StageGame:
        return StageGame(self.seat.game.players, self.seat.game.actions + 1)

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
            if self.anneals and (action := self._next_in_sweep(stage, legal)) is not None:
                return legal[action % len(legal)]
            if self.uniform() < self.exploration:
                return legal[int(self.uniform() * len(legal))]
        if not stage.solved:
            stage.solve(self._solver)
        remaining = self.uniform()
        for action, probability in stage.strategies[self.seat.index]:
            remaining -= probability
            if remaining < 0 and action in legal:
                return action
        return legal[int(self.uniform() * len(legal))]

    def _next_in_sweep(self, stage: StageGame, legal: Sequence[int]) -> int | None:
        """This seat's action in a sweep that tries every joint action of a state once.

        Returns None once the sweep is over. If all players follow it, they cover n joint actions in
        n visits, whereas random play takes about n ln n.
        """
        # Skip the actions below the first legal one, since trying them would waste visits.
        actions, index = max(self.seat.game.actions - legal[0], len(legal)), self.seat.index
        if (visit := stage.visits) >= actions**self.seat.game.players or not self.step_size:
            return None
        return (visit + visit // actions**index if index else visit) % actions

    def observe(self, step: arena.Step) -> None:
        self.steps += 1
        if (stage := self._stage) is not None:
            cell, axis_length = 0, self._axis_length
            for action in step.actions:
                cell = cell * axis_length + (
                    axis_length - 1 if action is None or action < 0 else action
                )
            self._transition = (stage, cell, step.rewards, self.steps)
        elif self._transition is not None:
            # If another seat opens the round, this agent has not yet seen the round's first state.
            # That step's rewards are added to the previous transition.
            stage, cell, earlier, step_number = self._transition
            rewards = [old + new for old, new in zip(earlier, step.rewards, strict=True)]
            self._transition = (stage, cell, rewards, step_number)
        if not (step.terminated or step.truncated):
            self._enter(step.view)
            if not self.anneals_each_step:
                return
        else:
            if self.memory:
                self.remember(step)
            elif step.truncated:
                self._enter(step.view)
            else:
                self._update(self._terminal_values)
            self._stage = None
        if self.exploration:
            self.set_progress(self.progress + self.progress_increment)

    def _enter(self, view: arena.View) -> StageGame:
        """Makes this view the current state, and completes the transition that led to it."""
        self._stage = stage = self.entry(view)
        if self._transition is not None:
            if not stage.solved:
                stage.solve(self._solver)
            self._update(stage.state_values)
        self.next_discount = self.step_discount
        return stage

    def _update(self, next_values: Sequence[float]) -> None:
        """Applies the temporal-difference update to every player's value (Han 2022, eq. 6).

        `next_values` has each player's value of the state that followed.
        """
        if self._transition is None:
            return
        (stage, cell, rewards, step_number), self._transition = self._transition, None
        # When seats share one table, another seat may have made this update already.
        if stage.updated_at == step_number or not self.step_size:
            return
        stage.updated_at = step_number
        stage.visits += 1
        count = stage.counts[cell] = stage.counts[cell] + 1
        values, step_size = stage.values, self.step_size * count**self.step_size_exponent
        for player, reward in enumerate(rewards):
            old = 0.0 if isnan(values[cell]) else values[cell]
            new = old + step_size * (reward + self.next_discount * next_values[player] - old)
            if new != values[cell]:
                values[cell], stage.solved = new, False
            cell += len(stage.counts)

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        memory = int(options.get("memory") or 0)
        states = game.actions**game.players if memory else 1
        if game.discrete and states > cls.capacity(game, memory):
            return f"its tables would pass the limit of {MAX_MEGABYTES} MB"
        return super().refusal(game, options)


class NashQ(JointActionLearner):
    """Learns every player's values, and plays their Nash equilibrium (Nash-Q).

    It finds the equilibrium by the Lemke-Howson algorithm. See Hu and Wellman (2003).
    """

    name = "nash-q"
    version = "e36bb7027444"  # As stored by 0.1.0. Change it when the moves change.

    @staticmethod
    def solver() -> Solver:
        from arena_plugins.normal_form.lemke_howson import equilibrium

        return equilibrium

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if game.players != 2:
            return (
                "it needs a game of two players, since the Lemke-Howson algorithm solves no others"
            )
        return super().refusal(game, options)


class Marmq(JointActionLearner):
    """Learns every player's values, and plays by iterated regret minimisation (MARMQ).

    MARMQ is the multi-agent regret minimisation Q-learning of Han (2022).
    """

    name = "marmq"
    version = "e36bb7027444"  # As stored by 0.1.0. Change it when the moves change.

    @staticmethod
    def solver() -> Solver:
        from arena_plugins.normal_form.iterated_regret import solve

        return solve
