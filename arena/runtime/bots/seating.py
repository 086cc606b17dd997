"""Gives a referee the bots for each of its matches, and ends them afterwards."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from math import inf
from pathlib import Path
from typing import Final

from arena.agent import Agent, Seat
from arena.clock import Timer
from arena.display.escaping import printable
from arena.entrants.entry import Entry
from arena.entrants.games import GameChoice
from arena.errors import ArenaError
from arena.matches.match import Match
from arena.matches.record import ForfeitError
from arena.matches.settings import Settings
from arena.matches.timing import SeatTimer
from arena.runtime.bots.bot_process import BotProcess
from arena.runtime.bots.host import StartRequest
from arena.runtime.bots.launcher import Launcher
from arena.runtime.bots.line_protocol import LineBot
from arena.runtime.bots.ownership import source_for
from arena.runtime.bots.programs import Program, built
from arena.runtime.bots.remote_agent import PythonBot, RemoteAgent
from arena.runtime.bots.source import BotSource, is_program

_LATE_STARTS_FORGIVEN: Final = 2
"""After this many start-up timeouts in a row, a bot gets a twentieth of the start-up time."""


class BotSeats:
    """The bots of the match that one worker is playing."""

    def __init__(self, game: GameChoice, settings: Settings) -> None:
        self._settings = settings
        self._launcher = Launcher(game, settings.memory)
        self._programs: dict[BotSource, Program] = {}
        self._late_starts = Counter[str]()
        self._processes: list[tuple[str, BotProcess]] = []

    @property
    def was_killed(self) -> bool:
        """Whether a bot of this match was killed from outside, which calls for another try."""
        return any(process.was_killed for _, process in self._processes)

    @property
    def outputs(self) -> list[tuple[str, str]]:
        """The label of each bot of this match, and the last that it printed."""
        return [(label, process.output) for label, process in self._processes]

    def begin_match(self) -> None:
        self._processes = []

    def maker(
        self, entry: Entry, source: BotSource, seat: Seat, global_seed: int, match: Match
    ) -> Callable[[], Agent]:
        """Starts a process for a bot, off its clock, and returns what loads the bot in it."""
        settings = self._settings
        bot: RemoteAgent
        if is_program(source.path):
            if source not in self._programs:  # A cluster's node may have to build it.
                program = built(source, self._launcher, settings.memory, settings.startup_time)
                self._programs[source] = program
            process = self._launcher.launch(source, files=self._programs[source].files)
            bot = LineBot(process, self._programs[source], seat, settings.move_time)
        else:
            process = self._launcher.launch(
                source, entry.libraries, sends_states=seat.game.searchable
            )
            request = StartRequest(
                source.in_folder(process.folder), entry.agent_options, seat, global_seed
            )
            bot = PythonBot(process, request, settings.move_time, match.rounds)
        self._processes.append((entry.label, process))
        return partial(self._start, entry.label, bot, match.timers[seat.index])

    def end_match(self) -> None:
        """Ends every bot, even if ending another fails."""
        with ExitStack() as ending:
            for _, process in self._processes:
                ending.callback(process.close)

    def _start(self, label: str, bot: RemoteAgent, timer: SeatTimer) -> Agent:
        timer.process_ids = bot.process_ids
        if self._late_starts[label] >= _LATE_STARTS_FORGIVEN:
            timer.shorten(0.05)
        try:
            bot.start(timer)
        except ForfeitError as error:
            self._late_starts[label] += error.forfeit.reason == "timeout"
            raise
        self._late_starts[label] = 0
        return bot


@contextmanager
def program_at(path: Path, seat: Seat) -> Iterator[Agent]:
    """A bot in another language for one match with no clock. Its output is printed afterwards."""
    megabytes, seconds = Settings.memory, Settings.startup_time
    source = source_for(path, {}, Path(), owns_folder=False, trust=False)
    with closing(Launcher(None, megabytes)) as launcher:
        program = built(source, launcher, megabytes, seconds)
        process = launcher.launch(source, files=program.files)
        try:
            bot = LineBot(process, program, seat, inf)
            try:
                bot.start(Timer(seconds))
            except ForfeitError as error:
                raise ArenaError(f"{path} did not start: {error.forfeit.detail}") from None
            with closing(bot):
                yield bot
        finally:
            process.close()
            for line in process.output.splitlines():
                print(printable(line), file=sys.stderr)
