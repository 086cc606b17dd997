"""Plays a bot in any language, through lines of words on its standard input and output.

docs/reference/bots.md defines the protocol.
"""

from __future__ import annotations

import json
import math
import numbers
import re
from functools import lru_cache
from typing import Any, Final

import numpy as np

from arena.agent import RESIGN, Seat, Step, View
from arena.clock import MAX_SECONDS, Timer
from arena.game import Game
from arena.matches.record import NobodysFaultError
from arena.runtime.bots.bot_process import BotError, BotProcess
from arena.runtime.bots.programs import Program, located_error
from arena.runtime.bots.remote_agent import RemoteAgent

_SEED_LIMIT: Final = 2**31
"""Seeds are below this, so that an `int` holds one in any language."""
_SECONDS_TO_STOP: Final = 0.5
_USE_STANDARD_ERROR: Final = "Print anything else on standard error"


class LineBot(RemoteAgent):
    """A program that speaks the line protocol."""

    def __init__(self, process: BotProcess, program: Program, seat: Seat, move_time: float) -> None:
        super().__init__(process, seat, move_time)
        self._program = program
        self._unsent: list[str] = []
        self._is_ready = False
        self._legal: tuple[Any, str] = (None, "")
        """The last legal actions with their words, since many games never change them."""
        self._seconds = (math.nan, "")
        """Likewise the last time limit, rounded down to a millisecond, with its word."""

    def start(self, timer: Timer) -> None:
        seat, game = self.seat, self.seat.game
        words = (seat.index, game.players, game.actions, seat.rounds, seat.seed % _SEED_LIMIT)
        end_chance = f" {seat.end_chance}" if seat.end_chance else ""
        line = f"start {' '.join(map(str, words))}{end_chance}\n".encode()
        self._ask(self.process.program_launch(self._program.run) + line, timer, timer.allowed)

    def act(self, view: View) -> int:
        if (legal := view.legal_actions) is not self._legal[0]:
            self._legal = legal, f"{len(legal)} {' '.join(map(str, legal))}"
        if type(observation := view.observation) is int:
            seen = f"1 {observation}"
        else:
            try:
                words = as_words(observation)
            except TypeError as error:
                raise NobodysFaultError(f"an observation cannot be sent: {error}") from None
            seen = " ".join([str(len(words)), *words])
        timer, unsent = view.timer, self._unsent
        seconds = timer.seconds_left
        if not 0 <= seconds - self._seconds[0] < 0.001:
            seconds = math.floor(min(max(seconds, 0), MAX_SECONDS) * 1000) / 1000
            self._seconds = seconds, f"{seconds:.3f}"
        unsent.append(f"act {self._seconds[1]} {self._legal[1]} {seen}\n")
        message = "".join(unsent).encode()
        unsent.clear()
        return self._ask(message, timer)

    def observe(self, step: Step) -> None:
        is_over = step.terminated or step.truncated
        self._unsent.append(_step_line(tuple(step.actions), tuple(step.rewards), is_over))

    def close(self) -> None:
        if self.process.is_open:
            self.process.idle_since[self.process.slot] = 0.0  # Or the fork server would freeze it.
            self.process.tree.thaw()
            self.process.finish("".join(self._unsent).encode(), Timer(_SECONDS_TO_STOP).is_late)

    def _exchange(self, message: bytes, timer: Timer) -> int:
        try:
            line = self.process.ask_line(message, timer.is_late)
        except BotError as error:
            raise self._explained(error) from None
        if self._is_ready and line[:-1].isdigit() and len(line) < 20:
            return int(line)
        return self._parsed(line.decode("utf-8-sig", errors="replace").strip())

    def _parsed(self, answer: str) -> int:
        """Reads `ready`, or an answer to `act` that is not simply digits."""
        if not self._is_ready:
            if answer.lower() != "ready":
                said = f"it answered `start` with {answer!r:.60}, not `ready`"
                raise BotError("crash", f"{said}. {_USE_STANDARD_ERROR}")
            self._is_ready = True
            return 0
        if answer.lower() == "resign":
            return RESIGN
        if re.fullmatch("-?[0-9]{1,19}", answer) and int(answer) != RESIGN:
            return int(answer)
        said = f"an answer is one action or `resign`, not {answer!r:.60}"
        raise BotError("illegal", f"{said}. {_USE_STANDARD_ERROR}")

    def _explained(self, error: BotError) -> BotError:
        """The error, with what the program itself said of its cause."""
        if error.reason != "crash" or not str(error).startswith("its process"):
            return error
        if located := located_error(self._program, self.process):
            return BotError("crash", located)
        last_line = self.process.output.strip().rpartition("\n")[2]
        return (
            BotError("crash", f"{error}, after printing {last_line!r:.200}") if last_line else error
        )


@lru_cache(maxsize=4096)
def _step_line(actions: tuple[int | None, ...], rewards: tuple[float, ...], is_over: bool) -> str:
    moves = [-1 if action is None or action == RESIGN else action for action in actions]
    return f"step {' '.join(as_words((moves, rewards, is_over)))}\n"


def refusal(game: Game) -> str:
    """Why a program cannot play a game, or an empty string if it can."""
    state = game.new_state(np.random.default_rng(0))
    try:
        for seat in range(game.spec.players):
            as_words(state.observe(seat))
    except TypeError as error:
        return f"only a Python bot can, since its observations are not numbers ({error})"
    return ""


def as_words(value: Any) -> list[str]:
    """The numbers in an observation, in row-major order. Whole numbers have no decimal point."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        flat = value.ravel()
        if flat.dtype.kind == "f" and not (
            (abs(flat) < np.float32(2**63)).all() and (flat == flat.round()).all()
        ):
            return [word for number in flat.tolist() for word in as_words(number)]
        return list(map(str, (flat if flat.dtype.kind == "u" else flat.astype(np.int64)).tolist()))
    if isinstance(value, numbers.Real | np.bool_):
        number = float(value)
        if not math.isfinite(number):  # As C, Java and JavaScript all read them.
            return [json.dumps(number)]
        return [str(int(value)) if number.is_integer() else str(number)]  # type: ignore[arg-type]
    if isinstance(value, tuple | list | range) or (isinstance(value, np.ndarray) and value.ndim):
        return [word for item in value for word in as_words(item)]
    raise TypeError(f"one holds a value of type {type(value).__name__}")
