"""The `State` of a compiled game, which is a thin wrapper around one record."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from operator import index
from time import monotonic
from typing import Any, Final, NamedTuple, NoReturn, Self

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import NDArray

import arena
from arena_plugins.compiled.compiler import RuleKernels, compile_rules, python_rules
from arena_plugins.compiled.loading import load_rules
from arena_plugins.compiled.mistakes import (
    PLAYOUT_REQUIREMENT,
    answer_error,
    is_number,
    place_of,
    running_error,
)
from arena_plugins.compiled.rules import Position, Rules
from arena_plugins.compiled.uncompiled import PythonPosition
from arena_plugins.jit import kernel, new_random

_NO_ACTION: Final = -1
_ILLEGAL, _GOES_ON, _OVER = range(3)
_SECONDS_TO_FIND_MISTAKE: Final = 2.0


class _StateFunctions(NamedTuple):
    """The functions through which Python calls the rules."""

    list_legal: Callable[[Position, NDArray[np.int64]], int]
    advance: Callable[[Position, int], tuple[int, int, float, int]]
    observe: Callable[[Position, int, NDArray[np.float32]], None]


def _state_functions(rules: RuleKernels) -> _StateFunctions:
    is_legal, play, is_over, value = rules.is_legal, rules.play, rules.is_over, rules.value
    to_move, used_bytes, planes = rules.to_move, rules.used_bytes, rules.planes

    def list_legal(position: Position, actions: NDArray[np.int64]) -> int:
        """Writes the legal actions at the start of `actions`, and returns their number."""
        count = 0
        for action in range(actions.size):
            if is_legal(position, action):
                actions[count] = action
                count += 1
        return count

    def advance(position: Position, action: int) -> tuple[int, int, float, int]:
        """Plays an action, if any. Returns the status, seat to move, result and bytes in use."""
        if action != _NO_ACTION:
            if not is_legal(position, action):
                return _ILLEGAL, 0, 0.0, 0
            play(position, action)
        if is_over(position):
            return _OVER, 0, value(position), used_bytes(position)
        return _GOES_ON, to_move(position), 0.0, used_bytes(position)

    def observe(position: Position, seat: int, out: NDArray[np.float32]) -> None:
        planes(position, seat, out)

    return _StateFunctions(list_legal, advance, observe)


@cache
def _compiled_functions(rules: Rules) -> _StateFunctions:
    return _StateFunctions._make(map(kernel, _state_functions(compile_rules(rules))))


class CompiledState(arena.State):
    """A round of a compiled game. `position` is its record, whose fields are attributes."""

    __slots__ = ("_bytes", "_functions", "_loaded", "_packed", "_record", "_used", "to_move")

    to_move: tuple[int, ...]

    def __init__(self, packed: bytes, record: bytes | bytearray, to_move: tuple[int, ...]) -> None:
        """`packed` is the spec's `compiled_rules`, and `record` has the position's used bytes."""
        self._packed, self.to_move, self._used = packed, to_move, len(record)
        self._loaded = load_rules(packed)
        rules = self._loaded.rules
        self._bytes = bytearray(record).ljust(rules.record.itemsize, b"\0")
        self._functions, self._record = self._bind(rules, np.frombuffer(self._bytes, rules.record))

    def _bind(self, rules: Rules, records: NDArray[Any]) -> tuple[_StateFunctions, Position]:
        return _compiled_functions(rules), records[0]

    @classmethod
    def first(cls, packed: bytes, record: bytes) -> Self:
        """A round's first state, from its position's bytes."""
        state = cls(packed, record, ())
        state._advance(_NO_ACTION)
        if not state.to_move:
            raise arena.ArenaError(
                f"{place_of(state._loaded.rules.result)}: the game is over before its first move. "
                "`result` must return None while the game goes on"
            )
        # These calls compile the other functions before any agent's clock runs.
        state.legal_actions(state.to_move[0])
        state.observe(0)
        return state

    @property
    def position(self) -> Position:
        return PythonPosition(np.frombuffer(self._bytes, self._loaded.rules.record))

    def copy_into(self, records: NDArray[Any], place: int) -> None:
        """Copies the position to an entry of an array of records."""
        records[place : place + 1].view(np.uint8).data[:] = self._bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._packed, self._bytes[: self._used], self.to_move)

    def copy(self) -> Self:
        return type(self)(self._packed, self._bytes[: self._used], self.to_move)

    def legal_actions(self, seat: int) -> list[int]:
        actions = np.empty(self._loaded.actions, np.int64)
        try:
            count = self._functions.list_legal(self._record, actions)
        except Exception as error:
            self._explain(error, self._bytes, lambda state: state.legal_actions(seat))
        if not count and self.to_move:
            raise arena.ArenaError(
                f"{place_of(self._loaded.rules.is_legal)}: no action is legal, but `result` "
                "returns None. End the game there, or add an action that passes"
            )
        legal: list[int] = actions[:count].tolist()
        return legal

    def observe(self, seat: int) -> NDArray[Any]:
        rules, _, shape = self._loaded
        if not rules.planes:
            records = np.frombuffer(self._bytes, rules.record)
            numbers: NDArray[Any] = structured_to_unstructured(records, copy=True)[0]
            return numbers
        planes = np.zeros(shape, np.float32)
        try:
            self._functions.observe(self._record, index(seat), planes)
        except Exception as error:
            self._explain(error, self._bytes, lambda state: state.observe(seat))
        return planes

    def step(
        self, actions: arena.Actions, rng: np.random.Generator | None = None
    ) -> tuple[float, float]:
        if not self.to_move:
            raise arena.ArenaError("the game is over")
        seat = self.to_move[0]
        action = index(actions[seat])
        if not 0 <= action < self._loaded.actions or (reward := self._advance(action)) is None:
            raise arena.ArenaError(f"illegal move: {self.why_illegal(seat, action) or action}")
        return reward, 0.0 - reward

    def _advance(self, action: int) -> float | None:
        """Plays an action, and returns seat 0's reward, or None if the action is illegal."""
        before = self._bytes[: self._used]
        try:
            status, seat, reward, used = self._functions.advance(self._record, action)
        except Exception as error:
            self._explain(error, before, lambda state: state._advance(action))
        if status == _ILLEGAL:
            return None
        rules = self._loaded.rules
        if seat not in (0, 1):
            raise arena.ArenaError(f"{place_of(rules.play)}: `turn` must be 0 or 1, not {seat}")
        if not -1 <= reward <= 1:
            raise arena.ArenaError(
                f"{place_of(rules.result)}: a result must be from -1 to 1, not {reward:g}"
            )
        self.to_move, self._used = () if status == _OVER else (seat,), used
        return reward

    def text(self) -> str:
        return self._drawn(self._loaded.rules.text)

    def picture(self) -> str:
        return self._drawn(self._loaded.rules.picture)

    def _drawn(self, draw: Callable[[Position], str] | None) -> str:
        try:
            return draw(self.position) if draw else ""
        except Exception as error:
            raise running_error(error) from None

    def explain_search_error(self, error: Exception) -> NoReturn:
        """Raises an error that names the line behind an exception from a search of this state."""
        self._explain(error, self._bytes, UncompiledState.play_at_random)

    def _explain(
        self, error: Exception, record: bytearray, repeat: Callable[[UncompiledState], object]
    ) -> NoReturn:
        """Raises a clear error. Compiled code names no line, so the work is repeated as Python."""
        if not isinstance(error, arena.ArenaError):
            repeat(UncompiledState(self._packed, record, self.to_move))
        raise running_error(error) from None


class UncompiledState(CompiledState):
    """The same round, with its rules run as Python."""

    __slots__ = ()

    def _bind(self, rules: Rules, records: NDArray[Any]) -> tuple[_StateFunctions, Position]:
        return _state_functions(python_rules(rules)), PythonPosition(records)

    def play_out(self, rng: np.random.Generator) -> tuple[float, float] | None:
        """Runs the rules' own playout, if they have one, so that a check covers it."""
        if not (playout := python_rules(self._loaded.rules).playout):
            return None
        try:
            with np.errstate(over="ignore"):  # The random generator relies on overflow.
                reward = playout(self._record, new_random(rng))
        except Exception as error:
            raise running_error(error) from None
        if not (is_number(reward) and -1 <= reward <= 1):
            raise answer_error(self._loaded.rules.playout, PLAYOUT_REQUIREMENT)
        return float(reward), 0.0 - float(reward)

    def play_at_random(self) -> None:
        """Plays random games from here for a moment, to meet a mistake that a search met."""
        rng, end = np.random.default_rng(0), monotonic() + _SECONDS_TO_FIND_MISTAKE
        state = self.copy()
        while monotonic() < end:
            state.copy().play_out(rng)
            state.observe(seat := state.to_move[0])
            state.step([rng.choice(state.legal_actions(seat))] * 2)
            if not state.to_move:
                state = self.copy()

    def _explain(
        self, error: Exception, record: bytearray, repeat: Callable[[UncompiledState], object]
    ) -> NoReturn:
        raise running_error(error) from None
