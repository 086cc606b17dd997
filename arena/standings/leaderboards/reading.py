"""Reads leaderboards from the database, by game or by tournament."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace

from arena.clock import Clock
from arena.entrants.entry import current_entries
from arena.errors import ArenaError, UsageError, did_you_mean
from arena.matches.conditions import Conditions
from arena.standings import standings
from arena.standings.anchors import Anchor, AnchorLike
from arena.standings.bracket import BracketSchedule
from arena.standings.installed_schedules import stored_schedule
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.leaderboards.suites import Suite
from arena.standings.leaderboards.variants import (
    Pooled,
    describe_pace,
    differences,
    listing,
    without_opening,
)
from arena.standings.ratings import Rating, check_rating
from arena.store import Matches, StoredTournament, Tournaments, open_database
from arena.store.database import DatabaseName, file_of


def leaderboard(
    game: str | None = None,
    *,
    tournament: int | None = None,
    rounds: int | None = None,
    end_chance: float | None = None,
    move_time: float | None = None,
    clock: str | None = None,
    like: int | None = None,
    rating: Rating = "trueskill",
    anchor: AnchorLike | None = None,
    db: DatabaseName = None,
) -> Leaderboard | Suite:
    """Reads the pooled standings of a game, or those of one tournament (by default the latest).

    Only tournaments with the same rounds, time limits, opening and version of the rules are pooled.
    Those of the game's latest tournament are used, unless `rounds`, `end_chance`, `move_time` or
    `clock` (which may be "none") picks others, or `like` gives the ID of a tournament whose
    conditions to use. If `game` names a suite, the result is the latest run of that suite.
    An `anchor`, such as "gnugo=1800", shifts the ratings so that this entrant has that one.
    """
    found = _choose(game, tournament, rounds, end_chance, move_time, clock, like, rating, db)
    if isinstance(found, Suite):
        return replace(found, games=_anchored(found.games, anchor))
    return _anchored([found], anchor)[0]


def _choose(
    game: str | None,
    tournament: int | None,
    rounds: int | None,
    end_chance: float | None,
    move_time: float | None,
    clock: str | None,
    like: int | None,
    rating: Rating,
    db: DatabaseName,
) -> Leaderboard | Suite:
    check_rating(rating)
    if like is not None and tournament is not None:
        raise UsageError("--tournament shows one tournament and --like pools several: give one")
    clocks = [] if clock is None else [None if clock.lower() == "none" else str(Clock.parse(clock))]
    with open_database(db) as connection:
        if game is None and like is None:
            return read_tournament(connection, tournament, rating)
        stored = Tournaments(connection)
        everything = stored.all()
        if game is None:
            title = stored.get(like).conditions.title
        elif like is None and (suite := _latest_suite(everything, game, tournament)):
            return read_tournament(connection, suite, rating)
        else:
            title = _stored_title(everything, game)
        if tournament is not None:
            asked = stored.with_suite(stored.get(tournament))
            if not (everything := [each for each in asked if each.conditions.title == title]):
                raise UsageError(f"tournament {tournament} is not of {game}")
        variants = _by_game(everything)[without_opening(title)]
        if like is None:
            candidates = [pooled for pooled in variants if pooled[0].conditions.title == title]
        elif not (candidates := [pooled for pooled in variants if stored.get(like) in pooled]):
            raise UsageError(f"tournament {like} is not of {game}")
        for pooled in candidates:
            conditions = pooled[0].conditions
            if (
                rounds in (None, conditions.rounds)
                and end_chance in (None, conditions.end_chance)
                and move_time in (None, conditions.move_time)
                and all(each == conditions.clock for each in clocks)
            ):
                return read_leaderboard(connection, pooled, rating, _remarks(pooled, variants))
        played = listing(variants) if variants[1:] else describe_pace(conditions)
        raise UsageError(f"{title} was played only with {played}")


def all_leaderboards(
    *, rating: Rating = "trueskill", anchor: AnchorLike | None = None, db: DatabaseName = None
) -> list[Leaderboard]:
    """The pooled standings for each game and set of conditions, most recently played first."""
    check_rating(rating)
    with open_database(db) as connection:
        found: list[tuple[Pooled, list[str]]] = []
        for variants in _by_game(Tournaments(connection).all()).values():
            remarks: list[list[str]] = [[]]
            if len(variants) > 1:
                remarks = [[f"Played with {words}."] for words in differences(variants)]
            found += zip(variants, remarks, strict=True)
        found.sort(key=lambda pair: -pair[0][-1].id)
        read = [read_leaderboard(connection, pooled, rating, own) for pooled, own in found]
    return _anchored(read, anchor)


def _anchored(leaderboards: Sequence[Leaderboard], anchor: AnchorLike | None) -> list[Leaderboard]:
    """Anchors those in which that entrant has a rating. There must be one."""
    if anchor is None or not leaderboards:
        return list(leaderboards)
    agent = Anchor.parse(anchor).agent
    rated = [any(r.agent == agent and r.group for r in each.standings) for each in leaderboards]
    if not any(rated):
        rated[0] = True  # Anchoring it raises an error that says why.
    pairs = zip(leaderboards, rated, strict=True)
    return [each.anchored(anchor) if is_rated else each for each, is_rated in pairs]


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
        tournaments = _with_comparable_scores(tournaments, rivals)
    sampled = frozenset(each.id for each in tournaments if rivals[each.id] == "sample")
    ladders = frozenset(each.id for each in tournaments if rivals[each.id] == "uneven")
    results = replace(Matches(connection).results(tournaments), sampled=sampled, ladders=ladders)
    is_comparison = [each.settings.schedule for each in tournaments] == ["compare"]
    if len(tournaments) == 1 and tournaments[0].suite is not None:
        results = Matches(connection).with_stand_in_scores(results)
    table = standings(results, rating, contenders=2 if is_comparison else None)
    if len(tournaments) > 1:
        return Leaderboard(tournaments, results, table, remarks, database=file_of(connection))
    stored, bracket = tournaments[0], None
    entries = current_entries(Tournaments(connection).entrants(stored.id, dropped_too=True))
    if (schedule := schedules[stored.id]) and issubclass(schedule, BracketSchedule):
        bracket = schedule(conditions, len(results.entrants), stored.settings).bracket(results)
        table = bracket.reorder(table)
    return Leaderboard(tournaments, results, table, remarks, entries, bracket, file_of(connection))


def _with_comparable_scores(
    tournaments: Sequence[StoredTournament], rivals: Mapping[int, str]
) -> Sequence[StoredTournament]:
    """Leaves out the tournaments that, if pooled, would keep mean scores from being compared.

    In a comparison or a knockout, entrants meet different fields. A ladder's field keeps changing,
    so it stands alone, and only until a tournament such as its finals has finished.
    """
    even = [each for each in tournaments if rivals[each.id] not in ("chosen", "uneven")]
    ladders = [each for each in tournaments if rivals[each.id] == "uneven"]
    return even if any(each.finished for each in even) else ladders or even or tournaments


def by_conditions(tournaments: Sequence[StoredTournament]) -> list[list[StoredTournament]]:
    """Groups tournaments by their conditions. The most recently played group comes first."""
    groups: dict[Conditions, list[StoredTournament]] = {}
    for each in tournaments:
        # A game that has gained a measure is still the same game.
        groups.setdefault(replace(each.conditions, measures=()), []).append(each)
    return sorted(groups.values(), key=lambda pooled: -pooled[-1].id)


def _by_game(tournaments: Sequence[StoredTournament]) -> dict[str, list[Pooled]]:
    """The groups that `by_conditions` makes, by the title of their game without its opening."""
    games: dict[str, list[Pooled]] = {}
    for pooled in by_conditions(tournaments):
        games.setdefault(without_opening(pooled[0].conditions.title), []).append(pooled)
    return games


def _remarks(shown: Pooled, variants: Sequence[Pooled]) -> list[str]:
    """Says which of a game's leaderboards is shown and how to pick another, if it has several."""
    if len(variants) == 1:
        return []
    return [
        f"Played with {differences(variants)[variants.index(shown)]}.",
        f"Not pooled here: the tournaments with {listing(variants, shown)}.",
    ]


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
    from arena.entrants.suites import suite_of

    try:
        titles = {member.title for member in suite_of(game)}
    except ArenaError:
        return None
    fitting = (
        n for n, of in suites.items() if set(of) == titles and number in (None, *of.values())
    )
    return max(fitting, default=None)


def _stored_title(tournaments: Sequence[StoredTournament], game: str) -> str:
    """The title of the game that a spec names. Raises `UsageError` if it was never played."""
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
    return title
