"""Standings from the store: of one tournament, or of all that were played on one board."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from arena.display.tables import Table, Tabulated
from arena.display.words import counted
from arena.errors import ArenaError, UsageError, did_you_mean
from arena.identity import Board
from arena.leaderboards.wording import standings_tables
from arena.ratings import Rating, check_rating
from arena.results import Results
from arena.standings import Standing, Standings, standings
from arena.store import Matches, StoredTournament, Tournaments, open_database
from arena.store.database import DatabaseName

if TYPE_CHECKING:
    from arena.leaderboards.suites import Suite


@dataclass(frozen=True, repr=False)
class Leaderboard(Tabulated):
    """The standings of one or more tournaments on one board."""

    tournaments: Sequence[StoredTournament]
    results: Results
    table: Standings
    remarks: Sequence[str] = ()

    @property
    def standings(self) -> list[Standing]:
        """A row for each entrant, best first."""
        return self.table.rows

    @property
    def board(self) -> Board:
        return self.results.board

    @property
    def game(self) -> str:
        return self.board.title

    @property
    def tournament(self) -> int | None:
        """The tournament's number; None if several are pooled."""
        return self.tournaments[0].id if len(self.tournaments) == 1 else None

    @property
    def seed(self) -> int | None:
        return self.tournaments[0].settings.seed if len(self.tournaments) == 1 else None

    @property
    def matches(self) -> int:
        return self.table.matches

    @property
    def notes(self) -> list[str]:
        """What a reader of the table should know."""
        unfinished = [
            f"Tournament {each.id} is unfinished; if it has stopped, it can be resumed."
            for each in self.tournaments
            if not each.finished
        ]
        return [*self.table.notes, *unfinished, *self.remarks]

    @property
    def title(self) -> str:
        source = f"tournament {self.tournament}, seed {self.seed}"
        if self.tournament is None:
            source = f"{len(self.tournaments)} tournaments"
        length = f" of {self.board.rounds:,} rounds" if self.board.rounds > 1 else ""
        return f"{self.game}: {counted(self.matches, 'match')}{length} ({source})"

    def to_json(self) -> dict[str, Any]:
        """The JSON standings."""
        return {
            "tournament": self.tournament,
            "game": self.game,
            "seed": self.seed,
            "matches": self.matches,
            "rounds": self.board.rounds,
            "move_time": self.board.move_time,
            "standings": [row.to_json() for row in self.standings],
            "self_play": self.table.self_play,
            "notes": self.notes,
        }

    def tables(self) -> list[Table]:
        """The standings as people read them."""
        return standings_tables(self.table, self.board, self.title, self.notes)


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
        boards = by_board(played)
        fitting = [
            pooled
            for pooled in boards
            if rounds in (None, pooled[0].board.rounds)
            and move_time in (None, pooled[0].board.move_time)
        ]
        if not fitting:
            raise UsageError(f"{game} was played only with {_conditions(boards)}")
        others = [pooled for pooled in boards if pooled is not fitting[0]]
        remark = f"Not pooled here: {_conditions(others)}. `arena leaderboard` shows every board."
        return read_board(connection, fitting[0], rating, [remark] if others else [])


def all_leaderboards(*, rating: Rating = "trueskill", db: DatabaseName = None) -> list[Leaderboard]:
    """The pooled standings of every board, the latest played first."""
    check_rating(rating)
    with open_database(db) as connection:
        boards = by_board(Tournaments(connection).all())
        return [read_board(connection, pooled, rating) for pooled in boards]


def read_tournament(
    connection: sqlite3.Connection, number: int | None, rating: Rating
) -> Leaderboard | Suite:
    """A tournament's standings, or those of the suite that it is part of."""
    tournaments = Tournaments(connection)
    stored = tournaments.get(number)
    if stored.suite is None:
        return read_board(connection, [stored], rating)
    from arena.leaderboards.suites import Suite

    return Suite(
        [read_board(connection, [each], rating) for each in tournaments.with_suite(stored)]
    )


def read_board(
    connection: sqlite3.Connection,
    tournaments: Sequence[StoredTournament],
    rating: Rating = "trueskill",
    remarks: Sequence[str] = (),
) -> Leaderboard:
    """The standings of tournaments that share a board."""
    board = tournaments[0].board
    if board.ranking == "score" and board.players > 1:
        # A comparison's field never meets itself, so pooling it would leave no score comparable.
        tournaments = [t for t in tournaments if t.settings.schedule != "compare"] or tournaments
    results = Matches(connection).results(tournaments)
    return Leaderboard(tournaments, results, standings(results, rating), remarks)


def by_board(tournaments: Sequence[StoredTournament]) -> list[list[StoredTournament]]:
    """Tournaments grouped by board, the latest played first."""
    boards: dict[int, list[StoredTournament]] = {}
    for each in tournaments:
        boards.setdefault(each.board_id, []).append(each)
    return sorted(boards.values(), key=lambda pooled: -pooled[-1].id)


def _latest_suite(
    tournaments: Sequence[StoredTournament], game: str, number: int | None
) -> int | None:
    """If `game` names a suite, its latest playing, or the one that holds that tournament."""
    suites: dict[int, dict[str, int]] = {}
    for each in tournaments:
        if each.suite:
            suites.setdefault(each.suite, {})[each.board.title] = each.id
    if not suites or any(each.board.title == game for each in tournaments):
        return None
    from arena.loading.games import suite_of

    try:
        titles = {member.title for member in suite_of(game)}
    except ArenaError:
        return None
    fitting = (
        n for n, of in suites.items() if set(of) == titles and number in (None, *of.values())
    )
    return max(fitting, default=None)


def _of_game(tournaments: Sequence[StoredTournament], game: str) -> list[StoredTournament]:
    titles = {each.board.title for each in tournaments}
    title = game
    if title not in titles:  # It may be another spelling; a known one needs no plugin.
        from arena.loading.games import choose_game

        try:
            title = choose_game(game).title
        except ArenaError:
            if not titles:
                raise
    if title not in titles:
        hint = did_you_mean(title, titles) if titles else ""
        raise UsageError(f"the database has no tournament of {title}. {hint}".strip())
    return [each for each in tournaments if each.board.title == title]


def _conditions(boards: Sequence[Sequence[StoredTournament]]) -> str:
    versions = {pooled[0].board.version for pooled in boards}
    return "; ".join(
        f"--rounds {board.rounds} --move-time {board.move_time:g}"
        + f" (rules {board.version})" * (len(versions) > 1)
        for board in (pooled[0].board for pooled in boards)
    )
