"""Checks a game by playing it in a child process."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from time import monotonic
from typing import Final

import numpy as np

from arena import specs
from arena.agent import Agent, Seat, Step, View
from arena.display.words import counted
from arena.entrants.games import choose_game
from arena.entrants.sources import Source, source_of
from arena.errors import describe
from arena.game import Game
from arena.runtime.bots.source import BotSource
from arena.testing.checked_game import CheckedGame
from arena.testing.objects import first_difference
from arena.testing.reports import FailedError, Failure, Limits, Place, Report
from arena.testing.subprocess_runner import SubprocessRunner
from arena.testing.uncompiled import check_uncompiled
from arena.testing.watchdog import Watchdog, unseeded_line
from arena.tournaments.single_match import play

_MAX_SEEDS: Final = 30
_MAX_TOTAL_SECONDS: Final = 1800.0
"""The time limit for all of a game's checks, in case the game cancels the watchdog's timer."""

_FIXED_CHOICES: Final = {"first": 0, "last": -1}
"""Indexes into the legal actions. Always playing one finds endless rounds that chance misses."""


def examine_game(
    label: str,
    game: str | type[Game],
    file: BotSource | None,
    limits: Limits,
    runner: SubprocessRunner,
) -> Report:
    """Checks a game, given as a class or as a spec such as `go9:komi=7`.

    If the game is in a `file` that is confined, it is checked inside the sandbox.
    """
    limits = replace(limits, startup_time=limits.startup_seconds(is_file=file is not None))
    timeout_message = (
        f"it was at this line when time ran out. A step may take {limits.move_time:g} s"
        f" (--move-time), and loading or starting a round {limits.startup_time:g} s"
        " (--startup-time)"
    )
    named = game if isinstance(game, str) else source_of(game)
    confined = file if file and file.confined else None
    job = partial(_examine, named, confined.class_name if confined else "", Path.cwd(), limits)
    seconds = limits.seconds + _MAX_TOTAL_SECONDS
    try:
        failures, summary = runner.run(job, confined, seconds, timeout_message)
    except FailedError as error:
        failure = error.failure
        return Report(
            label, failures=[failure._replace(file=failure.file or str(file.path if file else ""))]
        )
    return Report(label, failures=[Failure(*failure) for failure in failures], summary=summary)


def _examine(
    named: str | Source,
    class_in_copy: str,
    folder: Path,
    limits: Limits,
    copy: Path,
    watchdog: Watchdog,
) -> tuple[list[Failure], str]:
    """Runs in the child. A confined game is loaded from the `copy` of its file."""
    if class_in_copy and isinstance(named, str):
        named = specs.format_spec(f"{copy}::{class_in_copy}", specs.parse(named)[1])
    plugin = named if isinstance(named, str) else named.load()
    game = watchdog.call(limits.startup_time or 0, lambda: choose_game(plugin, folder).build())
    checks = _GameChecks(game, watchdog, limits)
    try:
        summary = checks.run()
    except FailedError as error:
        return [*checks.failures.values(), error.failure], ""
    except Exception as error:
        crash = Failure.described("crash", describe(error), Place.of(game.new_state))
        return [*checks.failures.values(), crash], ""
    return list(checks.failures.values()), "" if checks.failures else summary


class _GameChecks:
    """The matches that check one game, and the failures that they find."""

    def __init__(self, game: Game, watchdog: Watchdog, limits: Limits) -> None:
        self._game, self._watchdog, self._limits = game, watchdog, limits
        self._rounds = limits.rounds_of(game)
        self._matches = 0
        self.failures: dict[str, Failure] = {}

    def run(self) -> str:
        """Plays each seed twice, and a third time while copying states, until time is up."""
        if uncompiled := self._game.uncompiled():
            check_uncompiled(self._game, uncompiled, self._watchdog, self._limits)
        end = monotonic() + self._limits.seconds
        for seed in count(self._limits.seed):
            first = self._play(seed)
            if difference := first_difference(first, self._play(seed)):
                _, (place, _), _ = difference
                message = (
                    "the same seed and actions gave two different rounds. Draw only from the rng"
                    " that is passed in, and keep a round's data in its State, not in the Game"
                )
                raise FailedError(Failure("seed", message, *unseeded_line(place)))
            if "generator" not in self.failures and first_difference(
                first, self._play(seed, copies=True)
            ):
                state = self._game.new_state(np.random.default_rng(seed))
                message = "steps in copies changed how the original went on"
                raise FailedError(Failure("copy", message, *Place.of(state.copy)))
            if monotonic() > end or seed + 1 == self._limits.seed + _MAX_SEEDS:
                break
        for which, pick in _FIXED_CHOICES.items():
            try:
                self._play(seed, pick)
            except FailedError as error:
                message = (
                    f"when each seat always plays its {which} legal action, {error.failure.message}"
                )
                raise FailedError(error.failure._replace(message=message)) from None
        return f"{counted(self._matches, 'match')} of {counted(self._rounds, 'round')}"

    def _play(
        self, seed: int, pick: int | None = None, *, copies: bool = False
    ) -> list[tuple[Place, int]]:
        spec = self._game.spec
        checked = CheckedGame(
            self._game, self._watchdog, self._limits, self.failures, copies=copies
        )
        seats = [Seat(i, spec, self._rounds, seed * spec.players + i) for i in range(spec.players)]
        play(checked, [_SimpleAgent(seat, pick) for seat in seats], self._rounds, seed)
        self._matches += 1
        return checked.history


class _SimpleAgent(Agent):
    """Plays the legal action at index `pick`, or a random one if `pick` is None."""

    def __init__(self, seat: Seat, pick: int | None) -> None:
        super().__init__(seat)
        self._pick = pick

    def act(self, view: View) -> int:
        legal = view.legal_actions
        return legal[int(self.seat.rng.integers(len(legal))) if self._pick is None else self._pick]

    def observe(self, step: Step) -> None:
        """Does nothing. Overriding it makes the match loop call the state's `heard`."""
