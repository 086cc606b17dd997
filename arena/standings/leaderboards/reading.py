"""Reads leaderboards from the database, by game or by tournament."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from arena.entrants.entry import current_entries
from arena.errors import ArenaError, UsageError, did_you_mean
from arena.standings import standings
from arena.standings.bracket import BracketSchedule
from arena.standings.installed_schedules import stored_schedule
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
    """Reads the pooled standings of a game, or those of one tournament (by default the latest).

    Only tournaments with the same number of rounds and the same move time are pooled. Those of the
    game's latest tournament are used, unless `rounds` or `move_time` picks others. If `game` names
    a suite, the result is the latest run of that suite.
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
        groups = by_conditions(played)
        fitting = [
            pooled
            for pooled in groups
            if rounds in (None, pooled[0].conditions.rounds)
            and move_time in (None, pooled[0].conditions.move_time)
        ]
        if not fitting:
            raise UsageError(f"{game} was played only with {_describe_groups(groups)}")
        others = [pooled for pooled in groups if pooled is not fitting[0]]
        remark = (
            f"Not pooled here: the tournaments with {_describe_groups(others)}. "
            "`arena leaderboard` shows them too."
        )
        return read_leaderboard(connection, fitting[0], rating, [remark] if others else [])


def all_leaderboards(*, rating: Rating = "trueskill", db: DatabaseName = None) -> list[Leaderboard]:
    """The pooled standings for each game and set of conditions, most recently played first."""
    check_rating(rating)
    with open_database(db) as connection:
        groups = by_conditions(Tournaments(connection).all())
        return [read_leaderboard(connection, pooled, rating) for pooled in groups]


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
    """The pooled standings of tournaments that were played under the same conditions."""
    conditions = tournaments[0].conditions
    schedules = {each.id: stored_schedule(each) for each in tournaments}
    rivals = {number: each.rivals if each else "chosen" for number, each in schedules.items()}
    if conditions.ranking == "score" and conditions.players > 1:
        # In a comparison or a knockout, entrants meet different fields. If it were pooled, their
        # mean scores could no longer be compared.
        tournaments = [t for t in tournaments if rivals[t.id] != "chosen"] or tournaments
    sampled = frozenset(each.id for each in tournaments if rivals[each.id] == "sample")
    results = replace(Matches(connection).results(tournaments), sampled=sampled)
    is_comparison = [each.settings.schedule for each in tournaments] == ["compare"]
    table = standings(results, rating, contenders=2 if is_comparison else None)
    if len(tournaments) > 1:
        return Leaderboard(tournaments, results, table, remarks)
    stored, bracket = tournaments[0], None
    entries = current_entries(Tournaments(connection).entrants(stored.id, dropped_too=True))
    if (schedule := schedules[stored.id]) and issubclass(schedule, BracketSchedule):
        bracket = schedule(conditions, len(results.entrants), stored.settings).bracket(results)
        table = bracket.reorder(table)
    return Leaderboard(tournaments, results, table, remarks, entries, bracket)


def by_conditions(tournaments: Sequence[StoredTournament]) -> list[list[StoredTournament]]:
    """Groups tournaments by their conditions. The most recently played group comes first."""
    groups: dict[int, list[StoredTournament]] = {}
    for each in tournaments:
        groups.setdefault(each.conditions_id, []).append(each)
    return sorted(groups.values(), key=lambda pooled: -pooled[-1].id)


def _latest_suite(
    tournaments: Sequence[StoredTournament], game: str, number: int | None
) -> int | None:
    """The ID of the latest run of the suite that `game` names, or None if it names no suite.

    With `number`, only the run that includes that tournament is considered.
    """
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
    """The tournaments of the game that a spec names. Raises `UsageError` if there are none."""
    titles = {each.conditions.title for each in tournaments}
    title = game
    # Another spec can name the same game. Only then must the game's plugin be loaded.
    if title not in titles:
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


def _describe_groups(groups: Sequence[Sequence[StoredTournament]]) -> str:
    """Describes each group of tournaments by the flags that select it."""
    versions = {pooled[0].conditions.version for pooled in groups}
    return "; ".join(
        f"--rounds {conditions.rounds} --move-time {conditions.move_time:g}"
        + (f" (rules {conditions.version})" if len(versions) > 1 else "")
        for conditions in (pooled[0].conditions for pooled in groups)
    )
