"""`arena.tournament` and `arena.resume`: from names to a leaderboard."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from arena.errors import ArenaError, UsageError
from arena.field.entrant import AgentName
from arena.field.entry import Entry
from arena.field.reentry import Reentry
from arena.field.registrar import Registrar, check_size, distinct
from arena.game import Game
from arena.identity import Board
from arena.leaderboards.leaderboard import Leaderboard, check_rating, read_tournament
from arena.loading.games import GameChoice, choose_game, find_stored_game
from arena.ratings import Rating
from arena.settings import Settings, extended, settings_for
from arena.store import StoredEntrant, StoredTournament, Tournaments, open_database
from arena.store.database import DatabaseName, resume_command, transaction
from arena.tournaments.runner import Runner, Venue, plan_for

if TYPE_CHECKING:
    from arena.leaderboards.suites import Suite

log = logging.getLogger("arena")


class UnfinishedError(ArenaError):
    """Some matches stayed unplayed through no agent's fault. The rest are stored."""

    def __init__(
        self, faults: Mapping[str, int], result: Leaderboard | Suite, command: str
    ) -> None:
        cause = max(faults, key=faults.__getitem__)
        super().__init__(
            f"matches were left unplayed, as nobody's loss: {cause}. `{command}` tries them again"
        )
        self.result = result
        """The standings so far."""


@dataclass(frozen=True)
class Draft:
    """A tournament that has been checked, but not yet stored."""

    game: GameChoice
    board: Board
    entries: Sequence[Entry]
    settings: Settings

    def store(self, connection: sqlite3.Connection) -> StoredTournament:
        """Stores it, inside the caller's transaction."""
        tournaments = Tournaments(connection)
        number = tournaments.add(self.board, self.game.spelling, self.settings)
        for entry in self.entries:
            tournaments.enter(number, entry)
        return tournaments.get(number)


def draft(
    choice: GameChoice,
    agents: Sequence[AgentName] | None,
    given: Mapping[str, Any],
) -> Draft:
    """Checks a game's settings and entrants; with no agents, the game's default field."""
    game = choice.build()
    settings = settings_for(game, given)
    with closing(Registrar(game.spec, settings)) as registrar:
        entries = registrar.admit(_listed(agents) or game.default_agents, optional=not agents)
    check_size(len(entries))
    if settings.schedule == "gauntlet" and agents and not registrar.admitted_first:
        raise UsageError("a gauntlet cannot be played without its first entrant")
    board = choice.board(game, settings.rounds, settings.move_time)
    return Draft(choice, board, distinct(entries), settings)


def tournament(
    game: str | type[Game],
    agents: Sequence[AgentName] | None = None,
    *,
    repetitions: int | None = None,
    rounds: int | None = None,
    seed: int | None = None,
    move_time: float | None = None,
    startup_time: float | None = None,
    memory: int | None = None,
    self_play: bool | None = None,
    schedule: str | None = None,
    budget: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    rating: Rating = "trueskill",
    db: DatabaseName = None,
    progress: bool = False,
) -> Leaderboard | Suite:
    """Plays a tournament, stores it and returns its standings.

    The arguments are the flags of `arena tournament`; those left out are the game's defaults.
    A suite of games gives a `Suite`.
    """
    venue = Venue(workers, cluster, progress)
    check_rating(rating)
    if str(schedule).lower() == "compare":
        raise UsageError("to compare two agents, use `arena compare`")
    given = {
        "repetitions": repetitions,
        "rounds": rounds,
        "seed": seed,
        "move_time": move_time,
        "startup_time": startup_time,
        "memory": memory,
        "self_play": self_play,
        "schedule": schedule,
        "budget": budget,
    }
    choice = choose_game(game)
    members = [choose_game(game, overrides=options) for options in choice.build().suite()]
    drafts = [draft(member, agents, given) for member in members or [choice]]
    shared_seed = drafts[0].settings.seed
    drafts = [replace(d, settings=replace(d.settings, seed=shared_seed)) for d in drafts]
    for each in drafts:
        plan_for(each.board, len(each.entries), each.settings)

    with open_database(db, create=True) as connection:
        with transaction(connection):
            stored = [each.store(connection) for each in drafts]
            if members:
                Tournaments(connection).link_suite([each.id for each in stored])
        runs = [(t, d.game, d.entries) for t, d in zip(stored, drafts, strict=True)]
        return run_stored(connection, runs, venue, rating)


def resume(
    tournament: int | None = None,
    agents: Sequence[AgentName] = (),
    *,
    drop: Sequence[str] = (),
    repetitions: int | None = None,
    budget: int | None = None,
    game: str | type[Game] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    rating: Rating = "trueskill",
    db: DatabaseName = None,
    progress: bool = False,
) -> Leaderboard | Suite:
    """Finishes a tournament, by default the latest, with entrants added or dropped, or lengthened.

    Classes from a script are not stored: pass them again as `agents` and `game`.
    """
    venue = Venue(workers, cluster, progress)
    check_rating(rating)
    with open_database(db) as connection:
        tournaments = Tournaments(connection)
        changes = []
        for stored in tournaments.with_suite(tournaments.get(tournament)):
            choice = find_stored_game(game or stored.game, stored.board)
            settings = extended(stored.settings, repetitions=repetitions, budget=budget)
            entrants = tournaments.entrants(stored.id, dropped_too=True)
            with closing(Registrar(choice.build().spec, settings)) as registrar:
                reentry = Reentry(
                    registrar, entrants, registrar.admit(_listed(agents)), _listed(drop)
                )
            if reentry.adds_matches or settings != stored.settings or not stored.finished:
                reentry.require_everyone()
            _check_roles(settings, entrants, reentry)
            plan_for(stored.board, reentry.size, settings)
            changes.append((replace(stored, settings=settings), choice, reentry))
        with transaction(connection):
            for stored, _, reentry in changes:
                _store_changes(tournaments, stored, reentry)
        runs = [(stored, choice, reentry.entries) for stored, choice, reentry in changes]
        return run_stored(connection, runs, venue, rating)


def _check_roles(settings: Settings, entrants: Sequence[StoredEntrant], reentry: Reentry) -> None:
    """Some schedules give the first entrants a role, which must not pass to others."""
    leaving = [*reentry.withdrawn, *reentry.broken]
    if settings.schedule == "compare" and (reentry.adds_matches or leaving):
        raise UsageError("a comparison's agents cannot change: start another one")
    first = next(entrant for entrant in entrants if not entrant.dropped)
    if settings.schedule == "gauntlet" and first in leaving:
        raise UsageError(f"this gauntlet cannot go on without {first.identity.label}")


def _store_changes(tournaments: Tournaments, stored: StoredTournament, reentry: Reentry) -> None:
    tournaments.set_settings(stored.id, stored.settings)
    tournaments.set_finished(stored.id, False)
    for entrant in reentry.withdrawn:
        tournaments.drop(stored.id, entrant.id, "withdrawn")
    for entrant in reentry.broken:
        tournaments.drop(stored.id, entrant.id, "broken")
    for number, entry in reentry.successors.items():
        tournaments.enter(stored.id, entry, in_place_of=number)
    for entry in reentry.newcomers:
        tournaments.enter(stored.id, entry)


def run_stored(
    connection: sqlite3.Connection,
    runs: Sequence[tuple[StoredTournament, GameChoice, Sequence[Entry]]],
    venue: Venue,
    rating: Rating,
) -> Leaderboard | Suite:
    """Plays what some stored tournaments lack: one, or the games of a suite."""
    faults: dict[str, int] = {}
    number = runs[0][0].id
    command = resume_command(connection, number)
    for stored, game, entries in runs:
        log.info("Tournament %d: %s, seed %d", stored.id, stored.board.title, stored.settings.seed)
        try:
            faults |= Runner(connection, stored, game, entries).run(venue)
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(f"Finished matches are stored: `{command}` goes on.")
            raise
    result = read_tournament(connection, number, rating)
    if faults:
        raise UnfinishedError(faults, result, command)
    return result


def _listed(names: Sequence[Any] | None) -> list[Any]:
    if isinstance(names, str):
        raise UsageError(f"expected a list, such as [{names!r}]")
    return list(names or ())
