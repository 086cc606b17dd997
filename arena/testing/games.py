"""Plays a game under audit, in a process of its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from time import monotonic
from typing import Any, Final

import numpy as np

from arena.agent import Agent, Seat, Step, View
from arena.display.words import counted
from arena.entrants.games import make_game
from arena.entrants.sources import Source, source_of
from arena.errors import describe
from arena.game import Game
from arena.testing.audit import Audit
from arena.testing.reports import FailedError, Failure, Limits, Place, Report
from arena.testing.subprocess_runner import SubprocessRunner
from arena.testing.watchdog import Watchdog, unseeded_line
from arena.tournaments.single_match import play

_MOST_SEEDS: Final = 30
_BACKSTOP: Final = 1800.0
"""Seconds for a whole examination, in case the game disarms its watchdog."""

_STUBBORN: Final = {"first": 0, "last": -1}
"""Random play seldom finds a way to stall, where keeping to one of the legal actions does."""


def examine_game(
    label: str, game: str | type[Game], file: Path | None, limits: Limits, apart: SubprocessRunner
) -> Report:
    """The report on a game, which is a spelling or a class."""
    limits = replace(limits, startup_time=limits.to_load(is_file=file is not None))
    late = (
        f"it was still here after {limits.move_time:g} s (--move-time), or after"
        f" {limits.startup_time:g} s of loading or starting a round (--startup-time)"
    )
    job = partial(_examine, game if isinstance(game, str) else source_of(game), limits)
    seconds = limits.seconds + _BACKSTOP
    try:
        failures, summary = apart.run(job, Path(), seconds, late, Place(str(file or "")))
    except FailedError as error:
        return Report(label, failures=[error.failure])
    return Report(label, failures=[Failure(*failure) for failure in failures], summary=summary)


def _examine(named: str | Source, limits: Limits, watchdog: Watchdog) -> tuple[list[Failure], str]:
    game = watchdog.call(
        limits.startup_time or 0, make_game, named if isinstance(named, str) else named.load()
    )
    examination = _Examination(game, watchdog, limits)
    try:
        summary = examination.run()
    except FailedError as error:
        return [*examination.failures.values(), error.failure], ""
    except Exception as error:
        crash = Failure.described("crash", describe(error), Place.of(game.new_state))
        return [*examination.failures.values(), crash], ""
    return list(examination.failures.values()), "" if examination.failures else summary


class _Examination:
    def __init__(self, game: Game, watchdog: Watchdog, limits: Limits) -> None:
        self._game, self._watchdog, self._limits = game, watchdog, limits
        self._rounds = limits.rounds_of(game)
        self._matches = 0
        self.failures: dict[str, Failure] = {}

    def run(self) -> str:
        """Plays each seed twice, and then again while copying, until the time is spent."""
        end = monotonic() + self._limits.seconds
        for seed in count(self._limits.seed):
            first = self._play(seed)
            if place := _parting(first, self._play(seed)):
                message = (
                    "one seed and the same actions gave two different rounds. Draw only from the"
                    " rng that is passed in, and keep nothing of a round in the game"
                )
                raise FailedError(Failure("seed", message, *unseeded_line(place)))
            if "generator" not in self.failures and _parting(first, self._play(seed, copies=True)):
                state = self._game.new_state(np.random.default_rng(seed))
                message = "steps in copies changed how the original went on"
                raise FailedError(Failure("copy", message, *Place.of(state.copy)))
            if monotonic() > end or seed + 1 == self._limits.seed + _MOST_SEEDS:
                break
        for which, pick in _STUBBORN.items():
            try:
                self._play(seed, pick)
            except FailedError as error:
                message = f"with each seat on its {which} legal action, {error.failure.message}"
                raise FailedError(error.failure._replace(message=message)) from None
        return f"{counted(self._matches, 'match')} of {counted(self._rounds, 'round')}"

    def _play(
        self, seed: int, pick: int | None = None, *, copies: bool = False
    ) -> list[tuple[Place, int]]:
        spec = self._game.spec
        audit = Audit(self._game, self._watchdog, self._limits, self.failures, copies=copies)
        seats = [Seat(i, spec, self._rounds, seed * spec.players + i) for i in range(spec.players)]
        play(audit, [_Player(seat, pick) for seat in seats], self._rounds, seed)
        self._matches += 1
        return audit.history


class _Player(Agent):
    def __init__(self, seat: Seat, pick: int | None) -> None:
        super().__init__(seat)
        self._pick = pick

    def act(self, view: View) -> int:
        legal = view.legal_actions
        return legal[int(self.seat.rng.integers(len(legal))) if self._pick is None else self._pick]

    def observe(self, step: Step) -> None:
        """Listens, so that the game is asked what each seat heard."""


def _parting(first: Sequence[tuple[Place, Any]], second: Sequence[Any]) -> Place | None:
    """The method whose result first differed between two matches."""
    return next((a[0] for a, b in zip(first, second, strict=False) if a != b), None)
