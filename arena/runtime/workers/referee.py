"""Makes the agents for a job inside a worker, and plays their match."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Final

from arena.agent import Agent, Seat
from arena.entrants.digests import file_digest
from arena.entrants.entry import Entry
from arena.entrants.sources import InFile, Source
from arena.errors import ArenaError
from arena.game import Game
from arena.matches import seeds
from arena.matches.match import Match
from arena.matches.output import joined_output
from arena.matches.record import Forfeit, ForfeitError, MatchRecord, NobodysFaultError
from arena.matches.shared_state import PLACE, SharedMatchState
from arena.matches.timing import Stopwatch
from arena.runtime.workers.interrupted import decided_record, recorded_agents
from arena.runtime.workers.messages import (
    EarlyForfeit,
    EarlyResult,
    Job,
    WorkerSetup,
)

if TYPE_CHECKING:
    from arena.runtime.bots.bot_process import BotProcess, ForkServer
    from arena.runtime.bots.host import StartRequest

_MAX_FORK_SERVERS: Final = 6
_LATE_STARTS_FORGIVEN: Final = 2
"""After this many start-up timeouts in a row, a bot gets a twentieth of the start-up time."""


class Referee:
    """Plays one tournament's jobs, one at a time."""

    def __init__(
        self,
        setup: WorkerSetup,
        shared: SharedMatchState,
        send: Callable[[EarlyResult | EarlyForfeit], None],
    ) -> None:
        self._setup = setup
        self._shared = shared
        self._send = send
        self._stopwatch = Stopwatch(os.getpid(), shared)
        self._limits = {entry_id: setup.limits(entry_id) for entry_id in setup.entries}
        self._fork_servers: dict[tuple[str, ...], ForkServer] = {}
        self._late_starts = Counter[str]()
        self._links: list[tuple[str, BotProcess]] = []

    @cached_property
    def _game(self) -> Game:
        return self._setup.game.build()

    def play(self, job: Job) -> MatchRecord:
        """The record of a job. It raises if the fault is not an agent's."""
        settings, game = self._setup.settings, self._game
        interrupted, game_seed = job.interrupted, seeds.game_seed(settings.seed, job.repetition)
        if interrupted and (game.spec.forfeit_ends_match or not self._setup.stand_ins):
            return decided_record(game.spec, interrupted)
        match = Match(
            game,
            settings.rounds,
            game_seed,
            limits=[self._limits[entry_id] for entry_id in job.seating],
            shared=self._shared,
            stopwatch=self._stopwatch,
            forfeits=interrupted.forfeits if interrupted else (),
            on_forfeit=self._send_forfeit,
            stand_ins=self._setup.stand_ins,
        )
        recorded = recorded_agents(game, game_seed, settings.rounds, interrupted)
        entries = [self._setup.entries[entrant] for entrant in job.seating]
        labels = [entry.label for entry in entries]
        seat_seeds = seeds.seat_seeds(settings.seed, job.repetition, labels)
        # The bots take the first seeds and this process the next, so that one agent draws the
        # same numbers from the global generators in either place.
        global_seeds = map(seeds.global_seed, seat_seeds)
        self._links = []
        try:
            makers = [
                recorded.get(index)
                or self._maker(entry, Seat(index, game.spec, settings.rounds, seed), global_seeds)
                for index, (entry, seed) in enumerate(zip(entries, seat_seeds, strict=True))
            ]
            seeds.seed_globals(next(global_seeds, 0))
            record = match.play(makers, partial(self._send_ahead, job))
        finally:
            with ExitStack() as links:  # Every one, even if closing another fails.
                for _, link in self._links:
                    links.callback(link.close)
        return self._completed(job, record)

    def _send_forfeit(self, forfeit: Forfeit) -> None:
        self._send(EarlyForfeit(self._shared.counters[PLACE], forfeit))

    def _send_ahead(self, job: Job, record: MatchRecord) -> None:
        self._send(EarlyResult(self._shared.counters[PLACE], self._completed(job, record)))

    def _completed(self, job: Job, record: MatchRecord) -> MatchRecord:
        """The record with what the bots printed, unless one was killed from outside."""
        killed = any(link.was_killed for _, link in self._links)
        if killed and record.forfeit and not job.is_last_attempt:
            raise NobodysFaultError
        if interrupted := job.interrupted:
            seconds = list(record.seconds)
            for forfeit in interrupted.forfeits:
                seconds[forfeit.seat] = interrupted.seconds[forfeit.seat]
            record = record._replace(seconds=seconds, output=interrupted.output)
        printed = joined_output((label, link.output) for label, link in self._links)
        return record._replace(output=f"{record.output}\n{printed}".strip("\n"))

    def _maker(self, entry: Entry, seat: Seat, global_seeds: Iterator[int]) -> Callable[[], Agent]:
        for file in entry.fixed_files:
            if file_digest(file) != entry.files[file]:
                raise ArenaError(f"{file} changed while {entry.label} was playing")
        if not isinstance(entry.source, InFile):
            return lambda: _agent_class(entry.source)(seat, **entry.agent_options)

        from arena.runtime.bots.bot_process import BotProcess
        from arena.runtime.bots.host import StartRequest

        link = BotProcess(self._fork_server(entry.libraries), self._setup.settings.memory)
        self._links.append((entry.label, link))
        sit = StartRequest(entry.source, entry.agent_options, seat, next(global_seeds))
        return partial(self._start_bot, entry.label, link, sit)

    def _start_bot(self, label: str, link: BotProcess, sit: StartRequest) -> Agent:
        from arena.runtime.bots.remote_agent import RemoteAgent

        settings = self._setup.settings
        patience = 1 if self._late_starts[label] < _LATE_STARTS_FORGIVEN else 0.05
        allowed = patience * settings.startup_time
        try:
            bot = RemoteAgent(link, sit, move_time=settings.move_time, startup_time=allowed)
        except ForfeitError as error:
            self._late_starts[label] += error.forfeit.reason == "timeout"
            raise
        self._late_starts[label] = 0
        return bot

    def _fork_server(self, libraries: tuple[str, ...]) -> ForkServer:
        from arena.runtime.bots.bot_process import ForkServer

        fork_server = self._fork_servers.pop(libraries, None)
        if fork_server is None or not fork_server.is_alive:
            if len(self._fork_servers) >= max(_MAX_FORK_SERVERS, self._game.spec.players):
                self._fork_servers.pop(
                    next(iter(self._fork_servers))
                ).close()  # The least recently used.
            # Only a searchable game is all public, and only its states are sent to bots.
            fork_server = ForkServer(
                libraries, self._setup.game if self._game.spec.searchable else None
            )
        self._fork_servers[libraries] = fork_server
        return fork_server


@cache
def _agent_class(source: Source) -> type[Agent]:
    agent: type[Agent] = source.load()
    return agent
