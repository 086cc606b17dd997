"""A game that plays as another does, and holds each of its states to the contract."""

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
from arena.matches.match import as_action
from arena.testing.objects import held_generator, share_memory, snapshot
from arena.testing.reports import FailedError, Failure, Limits, Place
from arena.testing.watchdog import Watchdog

T = TypeVar("T")

_CLOSELY_FOR: Final = 300
_THEN_EVERY: Final = 100
"""Costly checks are made on a round's first steps, and then now and again."""
_LONGEST_ROUND: Final = 60.0
_TOLERANCE: Final = 1e-6


class Audit(Game):
    """One match. `failures` takes the first breach of each kind; a grave one also ends play."""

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
        self.watchdog, self.limits, self.failures, self.copies = watchdog, limits, failures, copies
        self.history: list[tuple[Place, int]] = []
        """A hash of what each call led to, with the method that was called."""

    def new_state(self, rng: np.random.Generator) -> State:
        state = self.watchdog.call(self.limits.startup_time or 0, self.game.new_state, rng)
        if not isinstance(state, State):
            self.stop(
                "state", f"it returned {state!r:.40}, not an arena.State", self.game.new_state
            )
        return _AuditedState(self, state)

    def opening(self, rng: np.random.Generator) -> Sequence[int]:
        opening = list(self.call(self.game.opening, rng))
        self.history.append((Place.of(self.game.opening), hash(snapshot(opening))))
        return opening

    def call(self, method: Callable[..., T], *arguments: Any) -> T:
        return self.watchdog.call(self.limits.move_time, method, *arguments)

    def note(self, check: str, message: str, method: Any) -> None:
        self.failures.setdefault(check, Failure(check, message, *Place.of(method)))

    def stop(self, check: str, message: str, method: Any) -> NoReturn:
        raise FailedError(Failure(check, message, *Place.of(method)))


class _AuditedState(State):
    to_move: Sequence[int]
    truncated: bool

    def __init__(self, audit: Audit, state: State) -> None:
        self._audit, self._state, self._spec = audit, state, audit.spec
        self._seats = range(audit.spec.players)
        self._steps, self._started = 0, monotonic()
        self._totals = [0.0] * audit.spec.players
        self._arrive(audit.game.new_state, ())

    def legal_actions(self, seat: int) -> Sequence[int]:
        method = self._state.legal_actions
        legal = self._audit.call(method, seat)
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
            self._audit.stop("actions", problem, method)
        return legal

    def observe(self, seat: int) -> None:
        """The audit's agents never look. Observations are checked as a step arrives."""

    def heard(self, seat: int, actions: Actions) -> Actions:
        heard = self._audit.call(self._state.heard, seat, actions)
        if len(heard) != len(actions):
            self._audit.note("heard", "it must give an entry for each seat", self._state.heard)
        return heard

    def measure(self, name: str, seat: int) -> float:
        return self._audit.call(self._state.measure, name, seat)

    def curves(self, seat: int) -> Mapping[str, Sequence[float]]:
        return self._audit.call(self._state.curves, seat)

    def step(self, actions: Actions, rng: np.random.Generator) -> Sequence[float]:
        audit, state = self._audit, self._state
        if self._steps < _CLOSELY_FOR:
            for seat in self.to_move:
                audit.call(audit.game.action_name, actions[seat])
                if actions[seat] not in self.legal_actions(seat):
                    audit.stop("opening", f"{actions[seat]} is illegal", audit.game.opening)
        foretold = self._step_a_copy(actions, rng) if audit.copies and self._is_close else None
        rewards = self._checked_rewards(audit.call(state.step, actions, rng))
        if foretold and foretold != (rewards, self._looks(state)):
            audit.stop("copy", "a copy played on differently from its original", state.copy)
        if any(snapshot(seen) != before for seen, before in self._seen):
            message = "an observation changed when the game moved on: return a copy"
            audit.note("observation", message, state.observe)
        self._steps += 1
        self._arrive(state.step, rewards)
        seconds = monotonic() - self._started
        if self.to_move and (self._steps >= audit.limits.steps or seconds > _LONGEST_ROUND):
            message = (
                f"a round had not ended after {counted(self._steps, 'step')} ({seconds:.0f} s)."
                " Empty `to_move` at the end, and cap play that can go on for ever"
            )
            audit.stop("endless", message, state.step)
        return rewards

    @property
    def _is_close(self) -> bool:
        return self._steps < _CLOSELY_FOR or self._steps % _THEN_EVERY == 0

    def _arrive(self, by: Any, rewards: Sequence[float]) -> None:
        """Checks the position that `new_state` or `step` has just led to."""
        audit, state = self._audit, self._state
        to_move = getattr(state, "to_move", None)
        seats: list[Any] = list(to_move) if isinstance(to_move, Sequence) else [None]
        if not all(_is_below(s, len(self._seats)) for s in seats) or len(set(seats)) < len(seats):
            message = f"to_move must be a tuple of seats, such as (0,) or (), not {to_move!r:.40}"
            audit.stop("to_move", message, by)
        self.to_move, self.truncated = seats, state.truncated
        self._seen: list[tuple[Any, Hashable]] = []
        looks = None
        if self._is_close or not seats:
            self._seen = [self._checked_observation(seat) for seat in self._seats]
            looks = self._looks(state)
            if self._spec.searchable and audit.copies:
                self._check_pickling(looks)
            if held := held_generator(state, deep=self._spec.searchable and self._steps < 2):
                message = f"the state holds a generator in {held}: draw from the rng given to step"
                audit.note("generator", message, by)
        audit.history.append((Place.of(by), hash((snapshot([rewards, seats]), looks))))
        if not seats:
            self._check_totals()
            audit.call(state.summary)

    def _looks(self, state: State) -> Hashable:
        """All that can be seen of a state from outside."""
        call = self._audit.call
        observations = [call(state.observe, seat) for seat in self._seats]
        legal = [call(state.legal_actions, seat) for seat in state.to_move]
        return snapshot([state.to_move, observations, legal, call(state.text)])

    def _checked_observation(self, seat: int) -> tuple[Any, Hashable]:
        audit, observe, declared = self._audit, self._state.observe, self._spec.observation_shape
        seen = audit.call(observe, seat)
        if share_memory(seen, audit.call(observe, seat)):
            message = "an agent could change the game through its observation: return a copy"
            audit.note("observation", message, observe)
        if declared or isinstance(seen, np.ndarray):
            shape = np.shape(seen if isinstance(seen, np.ndarray) else np.array(seen, object))
            if shape != tuple(declared):
                message = f"an observation's shape is {shape}, but observation_shape is {declared}"
                audit.note("shape", message, observe)
        try:
            pickle.dumps(seen)
        except Exception as error:
            audit.note("pickle", f"an observation cannot be sent to a bot: {error}", observe)
        return seen, snapshot(seen)

    def _check_pickling(self, looks: Hashable) -> None:
        state = self._state
        try:
            same = self._looks(pickle.loads(cloudpickle.dumps(state))) == looks
            problem = "" if same else "it comes back changed"
        except Exception as error:
            problem = str(error)
        if problem:
            message = f"a searchable state must pickle, to be sent to a bot: {problem}"
            self._audit.note("pickle", message, _maker_of(state, self._audit.game))

    def _step_a_copy(self, actions: Actions, rng: np.random.Generator) -> Hashable:
        """What the coming step leads to in a copy, which must leave the original alone."""
        audit, state = self._audit, self._state
        if not self._spec.searchable and type(state).copy is State.copy:
            return None
        method = _maker_of(state, audit.game) if type(state).copy is State.copy else state.copy
        before = self._looks(state)
        try:
            twin = audit.call(state.copy)
        except TypeError as error:
            if type(state).copy is not State.copy:
                raise
            audit.stop("copy", f"the state cannot be copied or pickled: {error}", method)
        if not isinstance(twin, State) or self._looks(twin) != before:
            audit.stop("copy", "a copy differs from its original", method)
        rewards = _plain_rewards(audit.call(twin.step, actions, copy.deepcopy(rng)))
        if self._looks(state) != before:
            message = "a step in a copy changed the original: copy each list and array too"
            audit.stop("copy", message, method)
        return rewards, self._looks(twin)

    def _checked_rewards(self, returned: Any) -> Sequence[float]:
        rewards = _plain_rewards(returned)
        if len(rewards) != len(self._seats) or not all(map(math.isfinite, rewards)):
            message = f"step must return a finite number for each seat, not {returned!r:.60}"
            self._audit.stop("rewards", message, self._state.step)
        self._totals = [sum(pair) for pair in zip(self._totals, rewards, strict=True)]
        return rewards

    def _check_totals(self) -> None:
        totals, step = self._totals, self._state.step
        low, high = self._spec.score_range or (-math.inf, math.inf)
        slack = _TOLERANCE * max(1.0, *map(abs, totals))
        paid = f"a round paid the seats {', '.join(f'{total:g}' for total in totals)}"
        if not all(low - slack <= total <= high + slack for total in totals):
            self._audit.note("range", f"{paid}, but score_range is {low:g} to {high:g}", step)
        if self._spec.zero_sum and abs(sum(totals)) > slack:
            self._audit.note("zero_sum", f"{paid}, but the game says that it is zero-sum", step)


def _is_below(value: Any, limit: int) -> bool:
    number = as_action(value)
    return number is not None and 0 <= number < limit


def _plain_rewards(returned: Any) -> tuple[float, ...]:
    """The rewards as floats; none if they are not a sequence of numbers."""
    items = returned.tolist() if isinstance(returned, np.ndarray) else returned
    fits = isinstance(items, Sequence) and all(isinstance(r, numbers.Real) for r in items)
    return tuple(map(float, items)) if fits else ()


def _maker_of(state: State, game: Game) -> Any:
    """The method that gave a state its attributes."""
    return type(state) if Place.of(type(state)).line else game.new_state
