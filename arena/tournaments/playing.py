"""`arena.tournament` and `arena.resume`: from names to a leaderboard."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING

from arena.errors import ArenaError, ClusterError, UsageError
from arena.field.entrant import AgentName
from arena.field.entry import Entry
from arena.field.reentry import Reentry
from arena.field.registrar import Registrar
from arena.game import Game
from arena.leaderboards.leaderboard import Leaderboard, read_tournament
from arena.loading.games import GameChoice, choose_game, find_stored_game, suite_of
from arena.ratings import Rating, check_rating
from arena.settings import Settings, extended
from arena.store import StoredEntrant, StoredTournament, Tournaments, open_database
from arena.store.claims import claim
from arena.store.database import DatabaseName, resume_command, transaction
from arena.tournaments.drafts import Draft, as_list, draft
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
    members = suite_of(game)
    drafts = [draft(member, agents, given) for member in members or [choose_game(game)]]
    shared_seed = drafts[0].settings.seed
    drafts = [replace(d, settings=replace(d.settings, seed=shared_seed)) for d in drafts]
    return play_drafts(drafts, venue, rating, db, is_suite=bool(members))


def play_drafts(
    drafts: Sequence[Draft], venue: Venue, rating: Rating, db: DatabaseName, *, is_suite: bool
) -> Leaderboard | Suite:
    """Stores and plays a new tournament, or the games of a suite."""
    for each in drafts:
        plan_for(each.board, len(each.entries), each.settings)
    with open_database(db, "create") as connection, ExitStack() as claimed:
        with transaction(connection):
            stored = [each.store(connection) for each in drafts]
            if is_suite:
                Tournaments(connection).link_suite([each.id for each in stored])
            # Before the commit, so that nobody takes it for a run that has stopped.
            claimed.enter_context(claim(connection, stored[0]))
        runs = [(t, d.game, d.entries) for t, d in zip(stored, drafts, strict=True)]
        return _play_stored(connection, runs, venue, rating)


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
    with (
        open_database(db, "resume") as connection,
        claim(connection, asked := Tournaments(connection).get(tournament)),
    ):
        tournaments = Tournaments(connection)
        changes = []
        # Read again, since a run that we waited for may have changed it.
        for stored in tournaments.with_suite(tournaments.get(asked.id)):
            choice = find_stored_game(game or stored.game, stored.board)
            settings = extended(stored.settings, repetitions=repetitions, budget=budget)
            entrants = tournaments.entrants(stored.id, dropped_too=True)
            with closing(Registrar(choice.build().spec, settings)) as registrar:
                reentry = Reentry(
                    registrar, entrants, registrar.admit(as_list(agents)), as_list(drop)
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
        return _play_stored(connection, runs, venue, rating)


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


def _play_stored(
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
        except (KeyboardInterrupt, sqlite3.OperationalError, ClusterError) as stop:
            stop.add_note(f"Finished matches are stored: `{command}` goes on.")
            raise
    result = read_tournament(connection, number, rating)
    if faults:
        raise UnfinishedError(faults, result, command)
    return result
