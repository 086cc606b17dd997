"""`arena.tournament` and `arena.resume`, which play a tournament and return its standings."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from arena.entrants.entrant import EntrantLike
from arena.entrants.entry import Entry
from arena.entrants.games import (
    GameChoice,
    GameLike,
    choose_game,
    find_stored_game,
    games_of,
    suite_of,
)
from arena.errors import ArenaError, ClusterError, UsageError
from arena.matches.settings import Settings, extended
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.leaderboards.reading import read_tournament
from arena.standings.leaderboards.suites import Suite
from arena.standings.ratings import Rating, check_rating
from arena.store import StoredTournament, Tournaments, open_database
from arena.store.database import DatabaseName, resume_command, transaction
from arena.store.locks import lock_tournament
from arena.tournaments.drafts import Draft, as_list, draft
from arena.tournaments.entrant_loader import EntrantLoader
from arena.tournaments.execution import ExecutionOptions
from arena.tournaments.roster_update import RosterUpdate
from arena.tournaments.runner import Runner, plan_for

log = logging.getLogger("arena")


class UnfinishedError(ArenaError):
    """Some matches could not be played, and no agent was to blame. The others are stored."""

    def __init__(
        self, faults: Mapping[str, int], result: Leaderboard | Suite, command: str
    ) -> None:
        cause = max(faults, key=faults.__getitem__)
        super().__init__(
            f"some matches could not be played, and count as nobody's loss: {cause}. "
            f"`{command}` tries them again"
        )
        self.result = result
        """The standings so far."""


def tournament(
    game: GameLike | Sequence[GameLike],
    agents: Sequence[EntrantLike] | None = None,
    *,
    rating: Rating = "trueskill",
    db: DatabaseName = None,
    progress: bool = False,
    **settings: Any,
) -> Leaderboard | Suite:
    """Plays a tournament, stores it and returns its standings.

    The keywords are the flags of `arena tournament`, such as `repetitions`, `seed` and `workers`.
    Those left out take the game's defaults. A list of games, or a suite, gives a `Suite`.
    """
    execution = ExecutionOptions.pop_from(settings)
    check_rating(rating)
    if str(settings.get("schedule")).lower() == "compare":
        raise UsageError("to compare two agents, use `arena compare`")
    members = suite_of(game)
    drafts = [draft(member, agents, settings) for member in members or games_of(game)]
    shared_seed = drafts[0].settings.seed
    drafts = [replace(d, settings=replace(d.settings, seed=shared_seed)) for d in drafts]
    return play_drafts(drafts, execution, rating, db, progress, is_suite=bool(members))


def play_drafts(
    drafts: Sequence[Draft],
    execution: ExecutionOptions,
    rating: Rating,
    db: DatabaseName,
    progress: bool,
    *,
    is_suite: bool,
) -> Leaderboard | Suite:
    """Stores and plays a new tournament, or the games of a suite."""
    for each in drafts:
        plan_for(each.conditions, len(each.entries), each.settings)
    with open_database(db, "create") as connection, ExitStack() as locks:
        with transaction(connection):
            stored = [each.store(connection) for each in drafts]
            if is_suite:
                Tournaments(connection).link_suite([each.id for each in stored])
            # Lock before the commit, or another process could see it unlocked and resume it.
            locks.enter_context(lock_tournament(connection, stored[0]))
        runs = [(t, d.game, d.entries) for t, d in zip(stored, drafts, strict=True)]
        return _play_stored(connection, runs, execution, rating, progress)


def resume(
    tournament: int | None = None,
    agents: Sequence[EntrantLike] = (),
    *,
    drop: Sequence[str] = (),
    repetitions: int | None = None,
    budget: int | None = None,
    game: GameLike | Sequence[GameLike] | None = None,
    rating: Rating = "trueskill",
    db: DatabaseName = None,
    progress: bool = False,
    **execution_options: Any,
) -> Leaderboard | Suite:
    """Plays the missing matches of a tournament, by default the latest, and returns its standings.

    `agents` are added and the labels in `drop` are taken out. `repetitions` and `budget` make the
    tournament longer. Classes from a script are not stored: pass them again as `agents` and `game`.
    """
    execution = ExecutionOptions(**execution_options)
    check_rating(rating)
    with (
        open_database(db, "resume") as connection,
        lock_tournament(connection, asked := Tournaments(connection).get(tournament)),
    ):
        tournaments = Tournaments(connection)
        changes = []
        # Read the tournament again: another run may have changed it before we got the lock.
        for stored in tournaments.with_suite(tournaments.get(asked.id)):
            choice = find_stored_game(_game_for(stored, game), stored.conditions)
            settings = extended(stored.settings, repetitions=repetitions, budget=budget)
            entrants = tournaments.entrants(stored.id, dropped_too=True)
            with closing(EntrantLoader(choice.build().spec, settings)) as loader:
                update = RosterUpdate(
                    loader, entrants, loader.load_all(as_list(agents)), as_list(drop)
                )
            if update.adds_matches or settings != stored.settings or not stored.finished:
                update.require_everyone()
            _check_roles(settings, entrants, update)
            plan_for(stored.conditions, update.size, settings)
            changes.append((replace(stored, settings=settings), choice, update))
        with transaction(connection):
            for stored, _, update in changes:
                _store_changes(tournaments, stored, update)
        runs = [(stored, choice, update.entries) for stored, choice, update in changes]
        return _play_stored(connection, runs, execution, rating, progress)


def _game_for(stored: StoredTournament, given: GameLike | Sequence[GameLike] | None) -> GameLike:
    """The game of a stored tournament: the one that the caller passed again, or the stored spec."""
    if given is None:
        return stored.game
    if isinstance(given, str | type):
        if not stored.suite:
            return given
        given = [given]
    fitting = (game for game in given if choose_game(game).title == stored.conditions.title)
    return next(fitting, stored.game)


def _check_roles(settings: Settings, entrants: Sequence[Entry], update: RosterUpdate) -> None:
    """Refuses a change that would replace a gauntlet's challenger or a comparison's agents."""
    leaving = [*update.withdrawn, *update.broken]
    if settings.schedule == "compare" and (update.adds_matches or leaving):
        raise UsageError("a comparison's agents cannot change: start another one")
    first = next(entrant for entrant in entrants if not entrant.dropped)
    if settings.schedule == "gauntlet" and first in leaving:
        raise UsageError(f"this gauntlet cannot go on without {first.identity.label}")


def _store_changes(
    tournaments: Tournaments, stored: StoredTournament, update: RosterUpdate
) -> None:
    tournaments.set_settings(stored.id, stored.settings)
    tournaments.set_finished(stored.id, False)
    for entrant in update.withdrawn:
        tournaments.drop(stored.id, entrant.id, "withdrawn")
    for entrant in update.broken:
        tournaments.drop(stored.id, entrant.id, "broken")
    for number, entry in update.reloaded.items():
        tournaments.enter(stored.id, entry, in_place_of=number)
    for entry in update.newcomers:
        tournaments.enter(stored.id, entry)


def _play_stored(
    connection: sqlite3.Connection,
    runs: Sequence[tuple[StoredTournament, GameChoice, Sequence[Entry]]],
    execution: ExecutionOptions,
    rating: Rating,
    progress: bool,
) -> Leaderboard | Suite:
    """Plays the missing matches of one stored tournament, or of each game of a suite."""
    faults: dict[str, int] = {}
    number = runs[0][0].id
    command = resume_command(connection, number)
    for stored, game, entries in runs:
        log.info(
            "Tournament %d: %s, seed %d", stored.id, stored.conditions.title, stored.settings.seed
        )
        try:
            faults |= Runner(connection, stored, game, entries).run(execution, progress)
        except (KeyboardInterrupt, sqlite3.OperationalError, ClusterError) as stop:
            stop.add_note(f"Finished matches are stored: `{command}` goes on.")
            raise
    result = read_tournament(connection, number, rating)
    if faults:
        raise UnfinishedError(faults, result, command)
    return result
