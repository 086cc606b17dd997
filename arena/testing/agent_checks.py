"""Checks agents by playing them in a worker process, against an opponent that plays at random."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from math import ceil, inf
from pathlib import Path
from time import monotonic
from typing import Final

from arena.display.words import counted
from arena.entrants.agents import agent_parameters
from arena.entrants.entrant import Entrant
from arena.entrants.entry import Entry
from arena.entrants.games import GameChoice
from arena.entrants.sources import InFile, Installed
from arena.game import Game
from arena.matches.record import Forfeit, MatchRecord
from arena.matches.settings import Settings
from arena.options import Command
from arena.runtime.bots.source import BotSource, is_program
from arena.runtime.processes import usable_cores
from arena.runtime.workers.messages import Job, WorkerSetup
from arena.runtime.workers.supervisor import Supervisor
from arena.testing import traced_agent
from arena.testing.objects import first_difference
from arena.testing.reports import FailedError, Failure, Limits, Place, Report
from arena.testing.traced_agent import TraceFiles
from arena.testing.watchdog import last_place, unseeded_line
from arena.tournaments.entrant_loader import EntrantLoader

OPPONENT: Final = 0
"""The entrant number of the random opponent. The agents under check are numbered from 1."""
MAX_MATCHES: Final = 12
_MATCHES_FOR_A_CLASS: Final = 500
"""The agents of a large class share this many matches, though each still plays in every seat."""
_AGENTS_PER_WORKER: Final = 8
"""Another worker is started for each this many agents, up to one for each core."""


class AgentChecks:
    """Checks several agents on one game. They share workers, as they would in a tournament."""

    def __init__(self, choice: GameChoice, limits: Limits, scratch: Path) -> None:
        self._choice = choice
        self._game = choice.build()
        self._limits = limits
        self._scratch = scratch
        self._entries: dict[str, Entry] = {}
        self._commands: set[int] = set()
        """The numbers of the agents that run a user's command, such as a GTP engine."""
        self._loader = EntrantLoader(choice, self._settings(is_file=True), trust=limits.trust)

    def close(self) -> None:
        self._loader.close()

    def add(self, label: str, entrant: Entrant) -> None:
        [self._entries[label]] = self._loader.entries(entrant)

    def reports(self) -> Iterator[Report]:
        if not self._entries:
            return
        opponent = self._random_opponent()
        count = min(usable_cores(), ceil(len(self._entries) / _AGENTS_PER_WORKER))
        numbered = list(enumerate(self._entries.items(), 1))
        self._commands = {number for number, (_, entry) in numbered if _runs_a_command(entry)}
        pending = {}
        with ExitStack() as cleanup:
            for index in range(count):
                share = numbered[index::count]
                files = TraceFiles(self._scratch / f"worker-{index}")
                files.folder.mkdir(exist_ok=True)
                entries = {number: self._traced(entry, files) for number, (_, entry) in share}
                supervisor = Supervisor(self._setup(entries | {OPPONENT: opponent}))
                cleanup.callback(supervisor.close)
                thread = ThreadPoolExecutor(1)
                cleanup.callback(thread.shutdown, cancel_futures=True)
                cleanup.callback(supervisor.interrupt)
                for number, (label, _) in share:
                    pending[number] = thread.submit(self._report, supervisor, files, number, label)
            yield from (pending[number].result() for number in sorted(pending))

    def _random_opponent(self) -> Entry:
        return self._loader.entries(Entrant(Game.default_agents[0]))[0]

    def _setup(self, entries: Mapping[int, Entry]) -> WorkerSetup:
        is_file = any(isinstance(entry.source, InFile) for entry in entries.values())
        return WorkerSetup(self._choice, entries, self._settings(is_file=is_file), stand_ins=False)

    def _report(self, supervisor: Supervisor, files: TraceFiles, number: int, label: str) -> Report:
        source = self._entries[label].source
        agent_file = Place(str(source.path) if isinstance(source, InFile) else "")
        try:
            summary = self._check(supervisor, files, number, agent_file)
        except FailedError as error:
            return Report(label, self._choice.title, [error.failure])
        return Report(label, self._choice.title, summary=summary)

    def _settings(self, *, is_file: bool) -> Settings:
        limits = self._limits
        return Settings(
            repetitions=MAX_MATCHES,
            rounds=limits.rounds_of(self._game),
            seed=limits.seed,
            move_time=limits.move_time,
            startup_time=limits.startup_seconds(is_file=is_file),
            memory=limits.memory,
        )

    def _traced(self, entry: Entry, files: TraceFiles) -> Entry:
        traced = traced_agent.TracedSource(entry.source, entry.agent_options, self._limits, files)
        source: object = traced
        if isinstance(entry.source, BotSource):
            if is_program(entry.source.path):
                return entry
            source = traced_agent.TracedFile.of(entry.source, traced)
        libraries = (*entry.libraries, traced_agent.__name__)
        return replace(entry, source=source, options={}, libraries=libraries)  # type: ignore[arg-type]

    def _check(
        self, supervisor: Supervisor, files: TraceFiles, number: int, agent_file: Place
    ) -> str:
        """Plays each match twice, to see that a seed repeats its moves, and returns a summary."""
        max_matches = min(MAX_MATCHES, _MATCHES_FOR_A_CLASS // len(self._entries))
        files.move_times.write_text("")
        matches, actions, remark = 0, 0, ""
        for job in self._jobs(number, max_matches):
            first, again = (self._play(supervisor, files, job, agent_file) for _ in range(2))
            if difference := first_difference(first.actions, again.actions):
                raise FailedError(self._seed_failure(difference, files, agent_file))
            matches, actions = matches + 1, actions + len(first.actions)
            remark = ", cut short by --seconds" if first.forfeit else remark
        times = re.findall(rb"^\d+(?:\.\d+)?(?:e-\d+)?$", files.move_times.read_bytes(), re.M)
        played = f"{counted(matches, 'match')} with {counted(actions, 'action')}"
        if times:  # A program's moves are not timed one by one.
            remark += f"; its slowest move took {max(map(float, times)) * 1000:,.1f} ms"
        return played + remark

    def _jobs(self, number: int, max_matches: int) -> Iterator[Job]:
        """Puts an agent in each seat in turn: once in any case, and then until time is up."""
        players, matches, end = self._game.spec.players, 0, inf
        while matches < players or (matches < max_matches and monotonic() < end):
            seat = matches % players
            yield Job(matches, tuple(number if n == seat else OPPONENT for n in range(players)))
            end = min(end, monotonic() + self._limits.seconds)  # The first start-up is free.
            matches += 1

    def _play(
        self, supervisor: Supervisor, files: TraceFiles, job: Job, agent_file: Place
    ) -> MatchRecord:
        files.stack.write_text("")
        result = supervisor.play([job])
        while result.unplayed:
            result = supervisor.play(result.unplayed)
        for _, cause in result.faults:
            raise FailedError(Failure.described("game", cause, Place()))
        [(_, record)] = result.finished
        if (forfeit := record.forfeit) and forfeit.detail != traced_agent.CUT_SHORT:
            if job.seating[forfeit.seat] == OPPONENT:
                raise FailedError(Failure.described("game", forfeit.detail, Place()))
            if job.seating[forfeit.seat] in self._commands:
                raise FailedError(_failure_of_command(forfeit, record))
            place = last_place(files.stack, agent_file)
            raise FailedError(_failure_for(forfeit, record, place))
        return record

    def _seed_failure(
        self, difference: tuple[int, int, int], files: TraceFiles, agent_file: Place
    ) -> Failure:
        played, *actions = difference
        first, second = map(self._game.action_name, actions)
        generator = "self.seat.rng"
        if is_program(Path(agent_file.file)):
            generator = "the seed in the `start` line"
        message = (
            f"with the same seed, action {played + 1:,} of a match was {first} once and {second}"
            f" the next time. Draw random numbers from {generator}, and do not depend on the"
            " clock or on earlier matches"
        )
        return Failure("seed", message, *unseeded_line(last_place(files.stack, agent_file)))


def _runs_a_command(entry: Entry) -> bool:
    if not isinstance(entry.source, Installed):
        return False
    return any(each.kind is Command for each in agent_parameters(entry.source.load()).values())


def _what_and_when(forfeit: Forfeit, record: MatchRecord) -> str:
    played = counted(len(record.actions), "action")
    return f"{forfeit.detail} (in seat {forfeit.seat}, after {played} of a match)"


def _failure_of_command(forfeit: Forfeit, record: MatchRecord) -> Failure:
    """Quotes the program's output, since no line of the agent that ran it is at fault."""
    message = _what_and_when(forfeit, record)
    if last_line := record.output.strip().rpartition("\n")[2]:
        message += f". The last line that it printed was: {last_line:.200}"
    return Failure(forfeit.reason, message)


def _failure_for(forfeit: Forfeit, record: MatchRecord, place: Place) -> Failure:
    advice = {
        "illegal": ". Return one of view.legal_actions",
        "timeout": ". It was at this line; --move-time and --startup-time set the limits",
        "crash": "",
    }[forfeit.reason]
    if is_program(Path(place.file)):
        advice = ". Flush standard output after each answer" if forfeit.reason == "timeout" else ""
    return Failure.described(forfeit.reason, _what_and_when(forfeit, record) + advice, place)
