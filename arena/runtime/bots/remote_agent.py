"""Represents a bot in the match loop, and keeps it frozen while it is not being asked anything."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from math import inf
from time import monotonic
from typing import Any, Final

import cloudpickle

from arena.agent import Agent, Seat, Step, View
from arena.clock import Timer
from arena.errors import describe
from arena.matches.record import ForfeitError, NobodysFaultError, timeout_detail
from arena.runtime.bots.bot_process import BotError, BotProcess
from arena.runtime.bots.host import SentStep, SentView, StartRequest
from arena.runtime.bots.idle_bots import SHORT_WAIT
from arena.runtime.bots.messages import HAS_CLOSE, HAS_OBSERVE
from arena.runtime.channel import pickled

_MAX_UNSENT_STEPS: Final = 64
_SECONDS_TO_CLOSE: Final = 5.0

_SHORT_WAITS: Final = 8
"""After this many short waits for its turn, a bot is left for `IdleBots` to freeze if need be."""


class RemoteAgent(Agent):
    """A bot in a process of its own. Every wait for it goes through `_ask`.

    A subclass holds steps back until the bot's next move, which halves the messages.
    """

    def __init__(self, process: BotProcess, seat: Seat, move_time: float) -> None:
        super().__init__(seat)
        self.process = process
        self._move_time = move_time
        self._is_frozen = False
        self._answered_at = -inf
        self._short_waits_left = _SHORT_WAITS

    def process_ids(self) -> Iterable[int]:
        return self.process.pids

    @abstractmethod
    def start(self, timer: Timer) -> None:
        """Loads the bot, and waits until it is ready."""

    @abstractmethod
    def _exchange(self, message: bytes, timer: Timer) -> int:
        """Sends a message and returns the number in the answer, or raises `BotError`."""

    def _ask(self, message: bytes, timer: Timer, allowed: float = 0.0) -> int:
        """Lets the bot run until it has answered. `allowed` is for the message of a timeout."""
        process = self.process
        process.idle_since[process.slot] = 0.0
        if monotonic() - self._answered_at > SHORT_WAIT:
            self._short_waits_left, self._is_frozen = _SHORT_WAITS, True
        elif self._short_waits_left:
            self._short_waits_left -= 1
        if self._is_frozen:
            process.tree.thaw()
        try:
            answer = self._exchange(message, timer)
        except BotError as error:
            is_late = error.reason == "timeout"
            detail = timeout_detail(allowed or self._move_time) if is_late else str(error)
            raise ForfeitError(self.seat.index, error.reason, detail) from None
        self._is_frozen = bool(self._short_waits_left) or process.has_children
        self._answered_at = monotonic()
        if self._is_frozen:
            process.tree.freeze()
        else:
            process.idle_since[process.slot] = self._answered_at
        return answer


class PythonBot(RemoteAgent):
    """A subclass of `arena.Agent` from a file. It is sent views and steps as pickles."""

    def __init__(
        self, process: BotProcess, request: StartRequest, move_time: float, rounds: int
    ) -> None:
        """`rounds` is the match's true length, which is never sent to the bot."""
        super().__init__(process, request.seat, move_time)
        self._request = request
        self._listens = self._closes = False
        self._unsent_steps: list[SentStep] = []
        self._steps_sent = 0
        self._rounds_left = rounds
        self._is_searchable = request.seat.game.searchable
        self._last_view: tuple[View, SentView] | None = None

    def start(self, timer: Timer) -> None:
        launch = self.process.python_launch(self._request)
        methods = self._ask(launch, timer, timer.allowed)
        self._listens, self._closes = bool(methods & HAS_OBSERVE), bool(methods & HAS_CLOSE)

    def act(self, view: View) -> int:
        return self._send_steps(self._sendable(view), view.timer)

    def observe(self, step: Step) -> None:
        if self._listens:
            steps, view = self._unsent_steps, self._sendable(step.view)
            steps.append((step.actions, step.rewards, view, step.terminated, step.truncated))
            self._rounds_left -= (is_over := step.terminated or step.truncated)
            # A round's steps are heard on that round's clock.
            is_due = is_over and (not self._rounds_left or step.view.timer.clock)
            if is_due or len(steps) >= _MAX_UNSENT_STEPS:
                self._send_steps("wait", step.view.timer)

    def close(self) -> None:
        if self.process.is_open and (self._closes or self._unsent_steps):
            with suppress(ForfeitError, NobodysFaultError):  # The result already stands.
                self._send_steps("close", Timer(_SECONDS_TO_CLOSE))

    def _exchange(self, message: bytes, timer: Timer) -> int:
        return self.process.ask(message, timer, self._steps_sent)[0]

    def _send_steps(self, then: SentView | str, timer: Timer) -> int:
        """Sends the steps that were held back, and then a view to move in, "wait" or "close"."""
        steps, self._unsent_steps = self._unsent_steps, []
        self._steps_sent = len(steps)
        clock: Any = timer.clock and tuple(timer.clock)
        try:
            message = pickled((steps, then, timer.seconds_left, clock))
        except Exception as error:
            raise _unsendable(error) from error
        return self._ask(message, timer)

    def _sendable(self, view: View) -> SentView:
        legal: Any = view.legal_actions
        if type(legal) is range and legal.start == 0 and legal.step == 1:
            legal = legal.stop  # A range takes longer to pickle than all the rest of a message.
        if not self._is_searchable:
            return view.observation, legal, None
        if self._last_view is None or self._last_view[0] is not view:
            try:
                state = cloudpickle.dumps(view.state)
            except Exception as error:
                raise _unsendable(error) from error
            self._last_view = view, (view.observation, legal, state)
        return self._last_view[1]


def _unsendable(error: Exception) -> NobodysFaultError:
    return NobodysFaultError(f"a view cannot be sent to a bot's process: {describe(error)}")
