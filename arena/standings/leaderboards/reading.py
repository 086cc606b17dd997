"""Reads leaderboards from the database, by game or by tournament."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence

from arena.errors import ArenaError, UsageError, did_you_mean
from arena.standings import standings
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.leaderboards.suites import Suite
from arena.standings.ratings import Rating, check_rating
from arena.store import Matches, StoredTournament, Tournaments, open_database
from arena.store.database import DatabaseName


def leaderboard(
    game: str | None = None,
    *,
    tournament: int | None = None,
    rounds: int | None = None,
    move_time: float | None = None,
    rating: Rating = "trueskill",
    db: DatabaseName = None,
) -> Leaderboard | Suite:
    """A game's pooled standings, or a tournament's; with neither, the latest tournament's.

    If the game was played with several lengths or move times, those of its latest tournament
    are shown, unless `rounds` or `move_time` picks others. A suite's latest playing is shown.
    """
    check_rating(rating)
    with open_database(db) as connection:
        if game is None:
            return read_tournament(connection, tournament, rating)
        stored = Tournaments(connection)
        if suite := _latest_suite(stored.all(), game, tournament):
            return read_tournament(connection, suite, rating)
        played = _of_game(stored.all(), game)
        if tournament is not None:
            asked = stored.with_suite(stored.get(tournament))
            if not (played := [each for each in played if each in asked]):
                raise UsageError(f"tournament {tournament} is not of {game}")
        boards = by_conditions(played)
        fitting = [
            pooled
            for pooled in boards
            if rounds in (None, pooled[0].conditions.rounds)
            and move_time in (None, pooled[0].conditions.move_time)
        ]
        if not fitting:
            raise UsageError(f"{game} was played only with {_conditions(boards)}")
        others = [pooled for pooled in boards if pooled is not fitting[0]]
        remark = f"Not pooled here: {_conditions(others)}. `arena leaderboard` shows every board."
        return read_leaderboard(connection, fitting[0], rating, [remark] if others else [])


def all_leaderboards(*, rating: Rating = "trueskill", db: DatabaseName = None) -> list[Leaderboard]:
    """The pooled standings of every board, the latest played first."""
    check_rating(rating)
    with open_database(db) as connection:
        boards = by_conditions(Tournaments(connection).all())
        return [read_leaderboard(connection, pooled, rating) for pooled in boards]


def read_tournament(
    connection: sqlite3.Connection, number: int | None, rating: Rating
) -> Leaderboard | Suite:
    """A tournament's standings, or those of the suite that it is part of."""
    tournaments = Tournaments(connection)
    stored = tournaments.get(number)
    if stored.suite is None:
        return read_leaderboard(connection, [stored], rating)
    return Suite(
        [read_leaderboard(connection, [each], rating) for each in tournaments.with_suite(stored)]
    )


def read_leaderboard(
    connection: sqlite3.Connection,
    tournaments: Sequence[StoredTournament],
    rating: Rating = "trueskill",
    remarks: Sequence[str] = (),
) -> Leaderboard:
    """The standings of tournaments that share a board."""
    conditions = tournaments[0].conditions
    if conditions.ranking == "score" and conditions.players > 1:
        # A comparison's field never meets itself, so pooling it would leave no score comparable.
        tournaments = [t for t in tournaments if t.settings.schedule != "compare"] or tournaments
    results = Matches(connection).results(tournaments)
    return Leaderboard(tournaments, results, standings(results, rating), remarks)


def by_conditions(tournaments: Sequence[StoredTournament]) -> list[list[StoredTournament]]:
    """Tournaments grouped by board, the latest played first."""
    boards: dict[int, list[StoredTournament]] = {}
    for each in tournaments:
        boards.setdefault(each.conditions_id, []).append(each)
    return sorted(boards.values(), key=lambda pooled: -pooled[-1].id)


def _latest_suite(
    tournaments: Sequence[StoredTournament], game: str, number: int | None
) -> int | None:
    """If `game` names a suite, its latest playing, or the one that holds that tournament."""
    suites: dict[int, dict[str, int]] = {}
    for each in tournaments:
        if each.suite:
            suites.setdefault(each.suite, {})[each.conditions.title] = each.id
    if not suites or any(each.conditions.title == game for each in tournaments):
        return None
    from arena.entrants.games import suite_of

    try:
        titles = {member.title for member in suite_of(game)}
    except ArenaError:
        return None
    fitting = (
        n for n, of in suites.items() if set(of) == titles and number in (None, *of.values())
    )
    return max(fitting, default=None)


def _of_game(tournaments: Sequence[StoredTournament], game: str) -> list[StoredTournament]:
    titles = {each.conditions.title for each in tournaments}
    title = game
    if title not in titles:  # It may be another spelling; a known one needs no plugin.
        from arena.entrants.games import choose_game

        try:
            title = choose_game(game).title
        except ArenaError:
            if not titles:
                raise
    if title not in titles:
        hint = did_you_mean(title, titles) if titles else ""
        raise UsageError(f"the database has no tournament of {title}. {hint}".strip())
    return [each for each in tournaments if each.conditions.title == title]


def _conditions(boards: Sequence[Sequence[StoredTournament]]) -> str:
    versions = {pooled[0].conditions.version for pooled in boards}
    return "; ".join(
        f"--rounds {conditions.rounds} --move-time {conditions.move_time:g}"
        + f" (rules {conditions.version})" * (len(versions) > 1)
        for conditions in (pooled[0].conditions for pooled in boards)
    )
