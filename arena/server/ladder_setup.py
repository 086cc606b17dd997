"""Finds a database's ladder, or starts one with the game and settings that were asked for."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from arena.entrants.games import GameChoice, choose_game, find_stored_game
from arena.entrants.suites import suite_of
from arena.errors import UsageError
from arena.matches.settings import settings_for
from arena.server.contest import private_seed
from arena.store import StoredTournament, Tournaments
from arena.store.ladder import LadderStore
from arena.store.published_seeds import mark_published


def find_or_add_ladder(
    connection: sqlite3.Connection, choice: GameChoice | None, given: Mapping[str, Any]
) -> tuple[StoredTournament, GameChoice]:
    """The database's ladder and its game. If it has none, one is stored with these settings."""
    stated = {name: value for name, value in given.items() if value is not None}
    stated["schedule"] = "ladder"
    tournaments, ladder = Tournaments(connection), LadderStore(connection)
    if state := ladder.state():
        stored = tournaments.get(state.tournament)
        return stored, _same_game(stored, choice, stated)
    if choice is None:
        raise UsageError(
            "name a game with --game or in a tournament file; `arena games` lists them"
        )
    game = choice.build()
    settings = settings_for(game, {"seed": private_seed()} | stated)
    number = tournaments.add(choice.conditions(game, settings), choice.spec_string, settings)
    ladder.add(number)
    mark_published(connection, [stored := tournaments.get(number)])
    return stored, choice


def ladder_game(game: str) -> GameChoice:
    """Finds a game that a ladder can be played on."""
    if suite_of(game):
        raise UsageError(f"a ladder has one game, and {game} names several")
    if not (choice := choose_game(game)).spec_string:
        raise UsageError("a ladder outlasts a script, so save its game in a file and name that")
    return choice


def _same_game(
    stored: StoredTournament, choice: GameChoice | None, stated: Mapping[str, Any]
) -> GameChoice:
    """A stored ladder's game. Raises if another game or other settings were asked for."""
    advice = "For a new ladder, name another database with --db"
    if choice and choice.title != stored.conditions.title:
        raise UsageError(f"this database's ladder plays {stored.conditions.title}. {advice}")
    choice = find_stored_game(choice.spec_string if choice else stored.game, stored.conditions)
    before = asdict(stored.settings)
    for name, value in asdict(settings_for(choice.build(), {**before, **stated})).items():
        if value != before[name]:
            flag = name.replace("_", "-")
            raise UsageError(f"this database's ladder was started with another --{flag}. {advice}")
    return choice
