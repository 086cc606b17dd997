"""`arena.tournament` and `arena.resume`, which play a tournament and return its standings."""

from __future__ import annotations

import logging
import os
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from arena.entrants.entrant import EntrantLike
from arena.entrants.entry import Entry
from arena.entrants.games import GameChoice, GameLike, choose_game, find_stored_game
from arena.entrants.sources import Installed
from arena.entrants.submissions.roster import read_roster
from arena.entrants.suites import expand_games, games_of, suite_of
from arena.errors import ArenaError, ClusterError, UsageError
from arena.matches.settings import Settings, extended, fresh_seed
from arena.schedule import Change
from arena.standings.installed_schedules import find_schedule
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.leaderboards.reading import read_tournament
from arena.standings.leaderboards.suites import Suite
from arena.standings.ratings import Rating, check_rating
from arena.store import StoredTournament, Tournaments, open_database
from arena.store.database import DatabaseName, resume_command, transaction
from arena.store.locks import lock_tournament
from arena.store.published_seeds import is_published
from arena.store.uploads import UPLOADED
from arena.tournaments.drafts import Draft, as_list, draft
from arena.tournaments.entrant_changes import EntrantChanges
from arena.tournaments.entrant_loader import EntrantLoader
from arena.tournaments.execution import ExecutionOptions
from arena.tournaments.runner import Runner, plan_for
from arena.tournaments.script_entrants import remember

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
    roster: str | os.PathLike[str] | None = None,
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
    people = read_roster(roster) if roster is not None else []
    drafts = [
        draft(member, agents, settings, db, people, trust=execution.trust)
        for member in members or games_of(game)
    ]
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
    roster: str | os.PathLike[str] | None = None,
    repetitions: int | None = None,
    budget: int | None = None,
    self_play: bool = False,
    game: GameLike | Sequence[GameLike] | None = None,
    rating: Rating = "trueskill",
    db: DatabaseName = None,
    progress: bool = False,
    **execution_options: Any,
) -> Leaderboard | Suite:
    """Plays the missing matches of a tournament, by default the latest, and returns its standings.

    `agents` are added and the labels in `drop` are taken out. `repetitions` and `budget` make the
    tournament longer. Classes from a script are not stored: pass the `game` again, and in a new
    process the `agents` too.
    """
    execution = ExecutionOptions(**execution_options)
    check_rating(rating)
    people = read_roster(roster) if roster is not None else None
    with (
        open_database(db, "resume") as connection,
        lock_tournament(connection, asked := _resumable(connection, tournament)),
    ):
        tournaments = Tournaments(connection)
        changes = []
        # Read the tournament again: another run may have changed it before we got the lock.
        for stored in tournaments.with_suite(tournaments.get(asked.id)):
            choice = find_stored_game(_game_for(stored, game), stored.conditions)
            settings = extended(stored.settings, repetitions=repetitions, budget=budget)
            settings = replace(settings, self_play=settings.self_play or self_play)
            entrants = tournaments.entrants(stored.id, dropped_too=True)
            with closing(EntrantLoader(choice, settings, db, trust=execution.trust)) as loader:
                update = EntrantChanges(loader, entrants, as_list(agents), as_list(drop), people)
            if update.adds_matches or settings != stored.settings or not stored.finished:
                update.require_everyone()
            size, change = len(update.playing), _change(stored.settings, update)
            find_schedule(settings.schedule)(stored.conditions, size, settings).check_change(change)
            plan_for(stored.conditions, size, settings)
            changes.append((replace(stored, settings=settings), choice, update))
        updates = [update for _, _, update in changes]
        seed = _unpublished_seed(connection, changes[0][0], updates)
        with transaction(connection):
            for index, (stored, choice, update) in enumerate(changes):
                if seed is not None:
                    tournaments.set_matches_aside(stored.id)
                    stored = replace(stored, settings=replace(stored.settings, seed=seed))
                    changes[index] = stored, choice, update
                _store_changes(tournaments, stored, update)
        runs = [(stored, choice, update.playing) for stored, choice, update in changes]
        return _play_stored(connection, runs, execution, rating, progress)


def _unpublished_seed(
    connection: sqlite3.Connection, stored: StoredTournament, updates: Sequence[EntrantChanges]
) -> int | None:
    """A new seed, if a bot's author may have seen what the tournament's own seed deals.

    Everyone then plays again, since scores are compared on the same seed.
    """
    new = [entry.label for update in updates for entry in update.new_bots]
    if not new or not is_published(connection, stored.settings.seed):
        return None
    for update in updates:
        update.require_everyone()
    log.warning(
        "%s is newer than the replays of tournament %d, which show what chance did. "
        "So every match is played again, on a new seed",
        new[0],
        stored.id,
    )
    return fresh_seed()


def _resumable(connection: sqlite3.Connection, number: int | None) -> StoredTournament:
    """Refuses a ladder or its finals before uploads are loaded, as `trust` would unconfined."""
    tournaments = Tournaments(connection)
    if (stored := tournaments.get(number)).settings.schedule == "ladder":
        raise UsageError(f"tournament {stored.id} is a ladder: `arena serve` goes on with it")
    if any(e.submitter == UPLOADED for e in tournaments.entrants(stored.id, dropped_too=True)):
        raise UsageError(
            f"tournament {stored.id} is a ladder's finals, which only `arena serve` plays. "
            "To change them, start new ones from the organiser's page"
        )
    return stored


def _game_for(stored: StoredTournament, given: GameLike | Sequence[GameLike] | None) -> GameLike:
    """The game of a stored tournament: the one that the caller passed again, or the stored spec."""
    if given is None:
        return stored.game
    if isinstance(given, str | type) and not stored.suite:
        return given
    games = expand_games(given)
    fitting = (game for game in games if choose_game(game).title == stored.conditions.title)
    return next(fitting, stored.game)


def _change(settings: Settings, update: EntrantChanges) -> Change:
    """Describes the changes to a tournament that was stored with these settings."""
    pairs = list(zip(update.before, update.after, strict=True))
    were_in = [(old, new) for old, new in pairs if not old.dropped]
    were_out = [*(new for old, new in pairs if old.dropped), *update.newcomers]
    return Change(
        settings,
        entrants=[old.label for old, _ in were_in],
        joined=[entry.label for entry in were_out if not entry.dropped],
        left=[old.label for old, new in were_in if new.dropped],
        # An upgrade of arena may give an installed agent a new version, and must end no tournament.
        replaced=[
            o.label for o, new in were_in if new.identity != o.identity and not _is_plugin(new)
        ],
    )


def _is_plugin(entry: Entry) -> bool:
    return isinstance(entry.source, Installed) and bool(entry.target)


def _store_changes(
    tournaments: Tournaments, stored: StoredTournament, update: EntrantChanges
) -> None:
    tournaments.set_settings(stored.id, stored.settings)
    tournaments.set_finished(stored.id, False)
    tournaments.forget_absentees(stored.id)
    for old, new in zip(update.before, update.after, strict=True):
        tournaments.enter(stored.id, new, in_place_of=old.id)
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
    remember(entry for _, _, entries in runs for entry in entries)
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
