"""Reads the paths of an import, and adds their new games to a tournament."""

from __future__ import annotations

import logging
import os
import sqlite3
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Final, TypeAlias

import numpy as np

from arena.display.words import counted
from arena.entrants.entrant import MAX_ENTRANTS, check_size
from arena.entrants.entry import Entry, Identity, as_text
from arena.entrants.submissions.names import split_suffix
from arena.errors import UsageError
from arena.matches.conditions import Conditions
from arena.matches.settings import Settings
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.leaderboards.reading import read_leaderboard
from arena.standings.ratings import Rating, check_rating
from arena.standings.ratings.arrays import Ints
from arena.store import Matches, StoredTournament, Tournaments, open_database
from arena.store.database import DatabaseName, transaction
from arena.store.imports import Imports
from arena.tournaments.importing.earlier import EarlierImports
from arena.tournaments.importing.files import GameFiles, suffixes
from arena.tournaments.importing.games import Games, Problems, check_count, clean_name

PathLike: TypeAlias = str | os.PathLike[str]

_SETTINGS: Final = Settings(repetitions=1, rounds=1, seed=0, move_time=0.0)

log = logging.getLogger("arena")


def import_results(
    paths: PathLike | Sequence[PathLike],
    *,
    game: str | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
    min_games: int = 1,
    replace: bool = False,
    rating: Rating = "trueskill",
    db: DatabaseName = None,
) -> Leaderboard:
    """Stores games that were played elsewhere as a tournament, and returns its standings.

    `paths` are CSV files, game records such as SGF, or folders and archives of them. Games that
    were imported before are not stored again, and new ones from the same source join them. With
    `replace`, whatever came from these paths before is deleted first.
    """
    check_rating(rating)
    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    given = [Path(os.path.expanduser(path)) for path in named]
    read = _among_regulars(_read(given, encoding, skip_bad), min_games)
    game = clean_name(as_text(game or "")) or None
    with open_database(db, "create") as connection:
        with transaction(connection):
            title = game or _default_title(given[0], read)
            holders = _store(connection, read, title, is_named=game is not None, replace=replace)
        return read_leaderboard(connection, holders, rating)


def _read(paths: Sequence[Path], encoding: str | None, skip_bad: bool) -> list[Games]:
    try:
        b" ".decode(encoding or "utf-8", "ignore")
    except LookupError:
        raise UsageError(f"there is no encoding '{encoding}'. Try cp1252 or utf-16") from None
    problems, read = Problems(), list[Games]()
    files = GameFiles(encoding, problems)
    for path in paths:
        read += files.read(path)
    problems.report(skip_bad=skip_bad)
    if not (read := [games for games in read if len(games.sizes)]):
        where = paths[0] if len(paths) == 1 else "those paths"
        raise UsageError(
            f"there is no finished game in {where}. arena reads {', '.join(suffixes())} files"
        )
    check_count(sum(len(games.sizes) for games in read))
    return read


def _among_regulars(read: Sequence[Games], min_games: int) -> list[Games]:
    """The games in which every player has at least this many. Raises if that leaves too many."""
    everything = Games.joined(read)
    counts = np.bincount(everything.players)
    kept = np.minimum.reduceat(counts[everything.players], everything.starts) >= min_games
    if not kept.any():
        raise UsageError(f"no game has only players with at least {min_games:,} games")
    if (size := np.count_nonzero(np.bincount(everything.where(kept).players))) > MAX_ENTRANTS:
        enough = np.sort(counts)[-MAX_ENTRANTS - 1] + 1
        raise UsageError(
            f"a tournament takes at most {MAX_ENTRANTS:,} entrants, not {size:,}: "
            f"--min-games {enough} keeps those who played most"
        )
    if left_out := len(kept) - np.count_nonzero(kept):
        games = counted(int(left_out), "game")
        log.warning("Left out %s with a player who has fewer than %d", games, min_games)
    masks = np.split(kept, np.cumsum([len(each.sizes) for each in read[:-1]], dtype=np.int64))
    return [each.where(mask) for each, mask in zip(read, masks, strict=True) if mask.any()]


def _default_title(path: Path, read: Sequence[Games]) -> str:
    """The game that the records name, or else the name of the first path."""
    if len(readers := {games.reader for games in read} - {""}) > 1:
        raise UsageError(f"those are games of {' and '.join(sorted(readers))}: import each alone")
    if not readers:
        return as_text(split_suffix(path.resolve().name.removesuffix(".gz"))[0]) or "imported"
    variants = {variant for games in read for variant in games.variants}
    return (min(variants) if len(variants) == 1 else "") or min(readers)


def _store(
    connection: sqlite3.Connection,
    read: Sequence[Games],
    title: str,
    *,
    is_named: bool,
    replace: bool,
) -> list[StoredTournament]:
    """Stores the new games. Returns the tournaments that hold the games that were read."""
    tournaments, imports = Tournaments(connection), Imports(connection)
    candidates = [
        each
        for each in tournaments.all()
        if each.conditions.imported and (not is_named or each.conditions.title == title)
    ]
    earlier = EarlierImports(imports, candidates)
    holders = earlier.remove(read) if replace else set()
    listed = earlier.find(read)
    holders.update(*(each["tournament"].tolist() for each in listed))
    holders.discard(0)

    sizes = np.unique(np.concatenate([games.sizes for games in read])).tolist()
    target = _target(connection, max(holders, default=None), title, sizes, read)
    new = [each["tournament"] == 0 for each in listed]
    first = following = imports.next_repetition(target.id)
    for own, rows in zip(listed, new, strict=True):
        own["tournament"][rows] = target.id
        own["repetition"][rows] = following + np.arange(rows.sum())
        following += int(rows.sum())
    if following > first:
        _add(connection, target, Games.joined(list(map(Games.where, read, new))), first)
    earlier.save(target.id, read, listed)
    if known := sum(map(len, listed)) - (following - first):
        log.info(
            "Added %s, and found %s imported already",
            counted(following - first, "game"),
            f"{known:,}",
        )
    held = [tournaments.get(number) for number in sorted(holders | {target.id})]
    return [each for each in held if each.conditions_id == target.conditions_id]


def _target(
    connection: sqlite3.Connection,
    number: int | None,
    title: str,
    sizes: Sequence[int],
    read: Sequence[Games],
) -> StoredTournament:
    """The tournament that takes the new games: the one with this number, or else a new one."""
    if sizes[0] == 1 and sizes[1:]:
        raise UsageError("games of one player cannot be rated together with games of several")
    tournaments, players = Tournaments(connection), 2 if sizes[1:] else sizes[0]
    if number is None:
        number = tournaments.add(_conditions(title, players), "", _SETTINGS)
        tournaments.set_finished(number, True)
        return tournaments.get(number)
    stored = tournaments.get(number).conditions
    # A tournament keeps its name, unless that is too narrow now, as go9 is once there is a 19x19.
    if not any(stored.title in games.variants for games in read):
        title = stored.title
    if Matches(connection).count(number):
        if stored.players != players and (stored.players != 2 or players == 1):
            raise UsageError(
                f"the games of tournament {number} all have {counted(stored.players, 'player')}, "
                "and these do not: add --replace to import them anew"
            )
        players = stored.players
    tournaments.set_conditions(number, _conditions(title, players))
    return tournaments.get(number)


def _conditions(title: str, players: int) -> Conditions:
    return Conditions(
        title=title,
        game=title,
        options="{}",
        version="imported",
        rounds=1,
        move_time=0.0,
        players=players,
        ranking="outcome" if players > 1 else "score",
        imported=True,
    )


def _add(
    connection: sqlite3.Connection, target: StoredTournament, games: Games, first: int
) -> None:
    """Stores games, numbered from the repetition `first`."""
    game, seats = _matches(games, target.conditions.players)
    entrants = _enter(Tournaments(connection), target, games.names)
    rows = game.tolist()
    Imports(connection).add(
        target,
        first + game,
        entrants[games.players[seats]],
        games.scores[seats],
        [games.summaries[row] for row in rows],
        [games.moves[row] for row in rows],
    )


def _matches(games: Games, players: int) -> tuple[Ints, Ints]:
    """Each match's game, and its places in `games.players`, of shape (matches, players).

    All matches of a tournament have as many seats. So where games vary in size, each becomes a
    match between every two of its players, and the standings weigh those as one ranking.
    """
    sizes = np.unique(games.sizes).tolist()
    choices = [np.array(list(combinations(range(size), players))) for size in sizes]
    rows = [np.flatnonzero(games.sizes == size) for size in sizes]
    check_count(sum(len(own) * len(each) for own, each in zip(rows, choices, strict=True)))
    game = np.concatenate([own.repeat(len(each)) for own, each in zip(rows, choices, strict=True)])
    seats = np.concatenate(
        [np.tile(each, (len(own), 1)) for own, each in zip(rows, choices, strict=True)]
    )
    order = np.argsort(game, kind="stable")
    return game[order], (games.starts[game, None] + seats)[order]


def _enter(tournaments: Tournaments, target: StoredTournament, names: Sequence[str]) -> Ints:
    """Each name's entrant ID. A player keeps the letter case with which it was first imported."""
    pooled = [each.id for each in tournaments.all() if each.conditions_id == target.conditions_id]
    labels = {
        who.label.casefold(): who.label
        for number in reversed(pooled)
        for who in tournaments.identities(number).values()
    }
    entered = {who.label.casefold() for who in tournaments.identities(target.id).values()}
    check_size(len(entered.union(map(str.casefold, names))))
    for name in names:
        if name.casefold() not in entered:
            identity = Identity(labels.get(name.casefold(), name), "imported", "{}", "imported")
            tournaments.enter(target.id, Entry(identity, "", {}))
    ids = {who.label.casefold(): each for each, who in tournaments.identities(target.id).items()}
    return np.array([ids[name.casefold()] for name in names], np.int64)
