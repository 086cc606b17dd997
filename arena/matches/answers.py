"""Judges what an agent's call came back with: an action, a wrong answer or an exception."""

from __future__ import annotations

import errno
import signal
import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np

from arena.agent import RESIGN
from arena.errors import ArenaError, describe
from arena.game import Game, State
from arena.matches.record import ForfeitError, NobodysFaultError


def checked_action(game: Game, state: State, seat: int, answer: Any, legal: Sequence[int]) -> int:
    """The action that an answer stands for. Raises the forfeit if it is not a legal one."""
    action, spec = as_action(answer), game.spec
    if action is None:
        raise ForfeitError(seat, "illegal", not_an_action(answer))
    if action in legal:
        return action
    if action == RESIGN:
        if spec.ranking == "score":
            raise ForfeitError(seat, "illegal", "a game ranked by score cannot be resigned")
        if spec.players > 2:  # Ending the round would make all the others joint winners.
            raise ForfeitError(seat, "illegal", "it resigned a game of more than two players")
        return action
    if not 0 <= action < spec.actions:
        shown = action if abs(action) < 2**63 else "so large"
        raise ForfeitError(seat, "illegal", f"there is no action {shown}")
    rule = state.why_illegal(seat, action) or "it is not among the legal actions"
    raise ForfeitError(seat, "illegal", f"{game.action_name(action)} is illegal: {rule}")


def as_action(answer: Any) -> int | None:
    """An answer as a plain int, if it is a Python or NumPy integer."""
    is_integer = isinstance(answer, int | np.integer) and not isinstance(answer, bool)
    return int(answer) if is_integer else None


def not_an_action(answer: Any) -> str:
    """Why an answer of the wrong type is refused."""
    shown = f" {answer!r:.80}" if type(answer) in (str, float, bool, tuple, list) else ""
    return f"an action is an integer, not {type(answer).__name__}{shown}"


def is_from_outside(error: BaseException) -> bool:
    """Whether an exception that came out of an agent's call was not the agent's doing."""
    if isinstance(error, KeyboardInterrupt):
        # Where SIGINT simply ends the process, as in a worker, only the agent can have raised it.
        return signal.getsignal(signal.SIGINT) != signal.SIG_DFL
    return isinstance(error, NobodysFaultError)


def as_forfeit(seat: int, error: BaseException) -> ForfeitError:
    """The forfeit for an exception in an agent's call. Raises if the fault was not the agent's."""
    if isinstance(error, ForfeitError):
        return error
    if is_from_outside(error):
        raise error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        raise NobodysFaultError(describe(error)) from None
    if not isinstance(error, ArenaError):  # Its traceback adds nothing to its message.
        traceback.print_exception(error)
    return ForfeitError(seat, "crash", describe(error))
