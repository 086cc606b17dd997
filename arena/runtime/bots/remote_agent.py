"""Stands in for a bot in the match loop."""

from __future__ import annotations

from contextlib import suppress
from time import monotonic
from typing import Final

import cloudpickle

from arena.agent import Agent, Step, View
from arena.errors import describe
from arena.matches.record import ForfeitError, NobodysFaultError, timeout_detail
from arena.runtime.bots.bot_process import BotError, BotProcess
from arena.runtime.bots.host import SentStep, SentView, StartRequest

_MAX_UNSENT_STEPS: Final = 64
_SECONDS_TO_CLOSE: Final = 5.0


class RemoteAgent(Agent):
    """Passes views to a bot's process. Steps wait for the next move, to halve the messages."""

    def __init__(
        self, process: BotProcess, request: StartRequest, *, move_time: float, startup_time: float
    ) -> None:
        super().__init__(request.seat)
        self._process = process
        self._move_time = move_time
        self._unsent_steps: list[SentStep] = []
        self._rounds_left = request.seat.rounds
        self._last_view: tuple[View, SentView] | None = None
        try:
            self._listens, _ = process.start(request, monotonic() + startup_time)
        except BotError as error:
            raise self._forfeit(error, startup_time) from None

    def act(self, view: View) -> int:
        return self._ask(self._sendable(view), monotonic() + view.seconds_left)

    def observe(self, step: Step) -> None:
        if self._listens:
            view = self._sendable(step.view)
            self._unsent_steps.append(
                (step.actions, step.rewards, view, step.terminated, step.truncated)
            )
            self._rounds_left -= step.terminated or step.truncated
            if not self._rounds_left or len(self._unsent_steps) >= _MAX_UNSENT_STEPS:
                self._ask("wait", monotonic() + step.view.seconds_left)

    def close(self) -> None:
        if self._process.is_open:
            with suppress(ForfeitError):  # The result already stands.
                self._ask("close", monotonic() + _SECONDS_TO_CLOSE)

    def _ask(self, then: SentView | str, deadline: float) -> int:
        steps, self._unsent_steps = self._unsent_steps, []
        try:
            return self._process.ask((steps, then, deadline), deadline)[0]
        except BotError as error:
            raise self._forfeit(error, self._move_time) from None
        except NobodysFaultError:
            raise
        except Exception as error:
            raise _unsendable(error) from error

    def _sendable(self, view: View) -> SentView:
        if self._last_view is None or self._last_view[0] is not view:
            try:
                state = cloudpickle.dumps(view.state) if self.seat.game.searchable else None
            except Exception as error:
                raise _unsendable(error) from error
            self._last_view = view, (view.observation, view.legal_actions, state)
        return self._last_view[1]

    def _forfeit(self, error: BotError, allowed: float) -> ForfeitError:
        detail = timeout_detail(allowed) if error.reason == "timeout" else str(error)
        return ForfeitError(self.seat.index, error.reason, detail)


def _unsendable(error: Exception) -> NobodysFaultError:
    return NobodysFaultError(f"a view cannot be sent to a bot's process: {describe(error)}")
