"""Seats the agents of a fixture, and plays it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Final

from arena import seeds, versions
from arena.agent import Agent, Seat
from arena.entry import Entry
from arena.errors import ArenaError
from arena.game import Game
from arena.journal import Journal
from arena.match import Match
from arena.record import MatchRecord, NobodysFaultError
from arena.sources import InFile, Source
from arena.workers.messages import Fixture, Setup

if TYPE_CHECKING:
    from arena.bots.link import Link, Nursery

_NOTES: Final = (".txt", ".csv", ".json", ".jsonl")
"""Files that a bot may well write itself."""


class Referee:
    """Plays one tournament's fixtures, one at a time."""

    def __init__(self, setup: Setup, journal: Journal) -> None:
        self._setup = setup
        self._journal = journal
        self._nurseries: dict[tuple[str, ...], Nursery] = {}
        self._links: list[tuple[str, Link]] = []

    @cached_property
    def _game(self) -> Game:
        return self._setup.game.build()

    def play(self, fixture: Fixture) -> MatchRecord:
        """The record of a fixture. It raises if the fault is not an agent's."""
        settings, game = self._setup.settings, self._game
        match = Match(
            game,
            settings.rounds,
            seeds.game_seed(settings.seed, fixture.repetition),
            move_time=settings.move_time,
            startup_time=settings.startup_time,
            journal=self._journal,
        )
        if verdict := fixture.verdict:
            return match.settle(verdict.forfeit, verdict.actions)._replace(output=verdict.output)

        entries = [self._setup.entries[entrant] for entrant in fixture.seating]
        labels = [entry.label for entry in entries]
        seat_seeds = seeds.seat_seeds(settings.seed, fixture.repetition, labels)
        seeds.seed_globals(seat_seeds[0] ^ seat_seeds[-1] >> 1)
        self._links = []
        try:
            makers = [
                self._maker(entry, Seat(index, game.spec, settings.rounds, seat_seeds[index]))
                for index, entry in enumerate(entries)
            ]
            record = match.play(makers)
        finally:
            with ExitStack() as links:  # Every one, even if closing another fails.
                for _, link in self._links:
                    links.callback(link.close)
        killed = any(link.was_killed for _, link in self._links)
        if killed and record.forfeit and not fixture.is_last_attempt:
            raise NobodysFaultError
        printed = [f"--- {label} ---\n{link.output}" for label, link in self._links if link.output]
        return record._replace(output="\n".join(printed)) if printed else record

    def _maker(self, entry: Entry, seat: Seat) -> Callable[[], Agent]:
        for file, digest in entry.files.items():
            if file.suffix not in _NOTES and versions.file_digest(file) != digest:
                raise ArenaError(f"{file} changed while {entry.label} was playing")
        if not isinstance(entry.source, InFile):
            return lambda: _agent_class(entry.source)(seat, **entry.options)

        from arena.bots.link import Link
        from arena.bots.remote import RemoteAgent

        settings = self._setup.settings
        link = Link(self._nursery(entry.libraries), settings.memory)
        self._links.append((entry.label, link))
        clocks = {"move_time": settings.move_time, "startup_time": settings.startup_time}
        return partial(RemoteAgent, seat, link, entry.source, entry.options, **clocks)

    def _nursery(self, libraries: tuple[str, ...]) -> Nursery:
        from arena.bots.link import Nursery

        if libraries not in self._nurseries or not self._nurseries[libraries].is_alive:
            # Only a searchable game is all public, and only its states are sent to bots.
            game = self._setup.game if self._game.spec.searchable else None
            self._nurseries[libraries] = Nursery(libraries, game)
        return self._nurseries[libraries]


@cache
def _agent_class(source: Source) -> type[Agent]:
    agent: type[Agent] = source.load()
    return agent
