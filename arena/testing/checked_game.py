"""Wraps a game, and checks every state that it reaches against the rules for `arena.State`."""

from __future__ import annotations

import copy
import math
import numbers
import pickle
from collections.abc import Callable, Hashable, Mapping, Sequence
from time import monotonic
from typing import Any, Final, NoReturn, TypeVar

import cloudpickle
import numpy as np

from arena.display.words import counted
from arena.game import Actions, Game, State
from arena.matches.answers import as_action
from arena.testing.objects import held_generator, share_memory, snapshot
from arena.testing.reports import FailedError, Failure, Limits, Place
from arena.testing.watchdog import Watchdog

T = TypeVar("T")

_FULLY_CHECKED_STEPS: Final = 300
_FULL_CHECK_INTERVAL: Final = 100
"""The costly checks run on each of a round's first steps, and afterwards at this interval."""
_MAX_ROUND_SECONDS: Final = 60.0
_TOLERANCE: Final = 1e-6


class CheckedGame(Game):
    """A game wrapped in checks, for one match.

    The first failure of each kind goes into `failures`. One that makes further play meaningless
    is raised as a `FailedError`. With `copies`, each step is also tried on a copy of the state.
    """

    def __init__(
        self,
        game: Game,
        watchdog: Watchdog,
        limits: Limits,
        failures: dict[str, Failure],
        *,
        copies: bool,
    ) -> None:
        self.game, self.spec, self.measures = game, game.spec, game.measures
        self.match_measures = game.match_measures
        self.watchdog, self.limits, self.failures, self.copies = watchdog, limits, failures, copies
        self.history: list[tuple[Place, int]] = []
        """For each call, where the method is defined and a hash of the position that it led to."""

    def measure_match(self, name: str, rewards: Any) -> Sequence[float]:
        return self.game.measure_match(name, rewards)

    def new_state(self, rng: np.random.Generator) -> State:
        state = self.watchdog.call(self.limits.startup_time or 0, self.game.new_state, rng)
        if not isinstance(state, State):
            self.fail(
                "state", f"it returned {state!r:.40}, not an arena.State", self.game.new_state
            )
        return _CheckedState(self, state)

    def opening(self, rng: np.random.Generator) -> Sequence[int]:
        opening = list(self.call(self.game.opening, rng))
        self.history.append((Place.of(self.game.opening), hash(snapshot(opening))))
        return opening

    def call(self, method: Callable[..., T], *arguments: Any) -> T:
        """Calls one of the game's methods under the time limit for a step."""
        return self.watchdog.call(self.limits.move_time, method, *arguments)

    def record(self, check: str, message: str, method: Any) -> None:
        """Records a failure in `method`, and lets play go on."""
        self.failures.setdefault(check, Failure(check, message, *Place.of(method)))

    def fail(self, check: str, message: str, method: Any) -> NoReturn:
        """Ends the match with a failure in `method`."""
        raise FailedError(Failure(check, message, *Place.of(method)))


class _CheckedState(State):
    to_move: Sequence[int]
    truncated: bool

    def __init__(self, checker: CheckedGame, state: State) -> None:
        self._checker, self._state, self._spec = checker, state, checker.spec
        self._seats = range(checker.spec.players)
        self._steps, self._started = 0, monotonic()
        self._totals = [0.0] * checker.spec.players
        self._check_position(checker.game.new_state, ())

    def legal_actions(self, seat: int) -> Sequence[int]:
        method = self._state.legal_actions
        legal = self._checker.call(method, seat)
        problem = ""
        if not isinstance(legal, Sequence | np.ndarray):
            problem = f"it returned a {type(legal).__name__}, not a list, a tuple or a range"
        elif stray := [a for a in legal if not _is_below(a, self._spec.actions)]:
            problem = f"{stray[0]!r:.40} is not an integer in range({self._spec.actions})"
        elif len(set(legal)) < len(legal):
            problem = "it lists an action twice"
        elif not len(legal) and seat in self.to_move:
            problem = f"seat {seat} is to move but has no legal action"
        if problem:
            self._checker.fail("actions", problem, method)
        return legal

    def observe(self, seat: int) -> None:
        """Returns nothing, since the check's agents ignore it. `_check_position` checks it."""

    def heard(self, seat: int, actions: Actions) -> Actions:
        heard = self._checker.call(self._state.heard, seat, actions)
        if len(heard) != len(actions):
            self._checker.record(
                "heard", "heard must return an entry for each seat", self._state.heard
            )
        return heard

    def measure(self, name: str, seat: int) -> float:
        return self._checker.call(self._state.measure, name, seat)

    def curves(self, seat: int) -> Mapping[str, Sequence[float]]:
        return self._checker.call(self._state.curves, seat)

    def step(self, actions: Actions, rng: np.random.Generator) -> Sequence[float]:
        checker, state = self._checker, self._state
        if self._steps < _FULLY_CHECKED_STEPS:
            for seat in self.to_move:
                checker.call(checker.game.action_name, actions[seat])
                if actions[seat] not in self.legal_actions(seat):
                    checker.fail("opening", f"{actions[seat]} is illegal", checker.game.opening)
        from_copy = (
            self._step_a_copy(actions, rng) if checker.copies and self._is_fully_checked else None
        )
        rewards = self._checked_rewards(checker.call(state.step, actions, rng))
        if from_copy and from_copy != (rewards, self._visible(state)):
            checker.fail("copy", "a copy played on differently from its original", state.copy)
        if any(snapshot(seen) != before for seen, before in self._observations):
            message = "an observation changed when the game moved on: return a copy"
            checker.record("observation", message, state.observe)
        self._steps += 1
        self._check_position(state.step, rewards)
        seconds = monotonic() - self._started
        if self.to_move and (self._steps >= checker.limits.steps or seconds > _MAX_ROUND_SECONDS):
            message = (
                f"a round had not ended after {counted(self._steps, 'step')} ({seconds:.0f} s)."
                " Empty `to_move` at the end, and cap play that can go on for ever"
            )
            checker.fail("endless", message, state.step)
        return rewards

    @property
    def _is_fully_checked(self) -> bool:
        return self._steps < _FULLY_CHECKED_STEPS or self._steps % _FULL_CHECK_INTERVAL == 0

    def _check_position(self, caused_by: Any, rewards: Sequence[float]) -> None:
        """Checks the position that `new_state` or `step` has just led to."""
        checker, state = self._checker, self._state
        to_move = getattr(state, "to_move", None)
        seats: list[Any] = list(to_move) if isinstance(to_move, Sequence) else [None]
        if not all(_is_below(s, len(self._seats)) for s in seats) or len(set(seats)) < len(seats):
            message = f"to_move must be a tuple of seats, such as (0,) or (), not {to_move!r:.40}"
            checker.fail("to_move", message, caused_by)
        self.to_move, self.truncated = seats, state.truncated
        self._observations: list[tuple[Any, Hashable]] = []
        visible = None
        if self._is_fully_checked or not seats:
            self._observations = [self._checked_observation(seat) for seat in self._seats]
            visible = self._visible(state)
            if self._spec.searchable and checker.copies:
                self._check_pickling(visible)
            if held := held_generator(state, deep=self._spec.searchable and self._steps < 2):
                message = f"the state holds a generator in {held}: draw from the rng given to step"
                checker.record("generator", message, caused_by)
        checker.history.append((Place.of(caused_by), hash((snapshot([rewards, seats]), visible))))
        if not seats or not self._steps:
            checker.call(state.picture)
        if not seats:
            self._check_totals()
            checker.call(state.summary)

    def _visible(self, state: State) -> Hashable:
        """A snapshot of all that a state shows: who moves, observations, legal actions and text."""
        call = self._checker.call
        observations = [call(state.observe, seat) for seat in self._seats]
        legal = [call(state.legal_actions, seat) for seat in state.to_move]
        return snapshot([state.to_move, observations, legal, call(state.text)])

    def _checked_observation(self, seat: int) -> tuple[Any, Hashable]:
        checker, observe, declared = (
            self._checker,
            self._state.observe,
            self._spec.observation_shape,
        )
        seen = checker.call(observe, seat)
        if share_memory(seen, checker.call(observe, seat)):
            message = "an agent could change the game through its observation: return a copy"
            checker.record("observation", message, observe)
        if declared or isinstance(seen, np.ndarray):
            shape = np.shape(seen if isinstance(seen, np.ndarray) else np.array(seen, object))
            if shape != tuple(declared):
                message = f"an observation's shape is {shape}, but observation_shape is {declared}"
                checker.record("shape", message, observe)
        try:
            pickle.dumps(seen)
        except Exception as error:
            checker.record("pickle", f"an observation cannot be sent to a bot: {error}", observe)
        return seen, snapshot(seen)

    def _check_pickling(self, visible: Hashable) -> None:
        state = self._state
        try:
            same = self._visible(pickle.loads(cloudpickle.dumps(state))) == visible
            problem = "" if same else "it is different after unpickling"
        except Exception as error:
            problem = str(error)
        if problem:
            message = f"a searchable state must pickle, to be sent to a bot: {problem}"
            self._checker.record("pickle", message, _constructor_of(state, self._checker.game))

    def _step_a_copy(self, actions: Actions, rng: np.random.Generator) -> Hashable:
        """Plays the next step on a copy, checks that the original is unchanged, and returns the
        copy's rewards and snapshot.
        """
        checker, state = self._checker, self._state
        if not self._spec.searchable and type(state).copy is State.copy:
            return None
        method = (
            _constructor_of(state, checker.game) if type(state).copy is State.copy else state.copy
        )
        before = self._visible(state)
        try:
            duplicate = checker.call(state.copy)
        except TypeError as error:
            if type(state).copy is not State.copy:
                raise
            checker.fail("copy", f"the state cannot be copied or pickled: {error}", method)
        if not isinstance(duplicate, State) or self._visible(duplicate) != before:
            checker.fail("copy", "a copy differs from its original", method)
        rewards = _plain_rewards(checker.call(duplicate.step, actions, copy.deepcopy(rng)))
        if self._visible(state) != before:
            message = "a step in a copy changed the original: copy each list and array too"
            checker.fail("copy", message, method)
        return rewards, self._visible(duplicate)

    def _checked_rewards(self, returned: Any) -> Sequence[float]:
        rewards = _plain_rewards(returned)
        if len(rewards) != len(self._seats) or not all(map(math.isfinite, rewards)):
            message = f"step must return a finite number for each seat, not {returned!r:.60}"
            self._checker.fail("rewards", message, self._state.step)
        self._totals = [sum(pair) for pair in zip(self._totals, rewards, strict=True)]
        return rewards

    def _check_totals(self) -> None:
        totals, step = self._totals, self._state.step
        low, high = self._spec.score_range or (-math.inf, math.inf)
        slack = _TOLERANCE * max(1.0, *map(abs, totals))
        paid = f"a round paid the seats {', '.join(f'{total:g}' for total in totals)}"
        if not all(low - slack <= total <= high + slack for total in totals):
            self._checker.record("range", f"{paid}, but score_range is {low:g} to {high:g}", step)
        if self._spec.zero_sum and abs(sum(totals)) > slack:
            self._checker.record("zero_sum", f"{paid}, but the game says that it is zero-sum", step)


def _is_below(value: Any, limit: int) -> bool:
    number = as_action(value)
    return number is not None and 0 <= number < limit


def _plain_rewards(returned: Any) -> tuple[float, ...]:
    """The rewards as floats, or an empty tuple if they are not a sequence of numbers."""
    items = returned.tolist() if isinstance(returned, np.ndarray) else returned
    fits = isinstance(items, Sequence) and all(isinstance(r, numbers.Real) for r in items)
    return tuple(map(float, items)) if fits else ()


def _constructor_of(state: State, game: Game) -> Any:
    """The code to blame for a state's attributes: its constructor, or else `new_state`."""
    return type(state) if Place.of(type(state)).line else game.new_state
