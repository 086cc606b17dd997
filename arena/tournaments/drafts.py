"""A new tournament, checked in full before anything is stored."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from arena.entrants.entrant import EntrantLike
from arena.entrants.entry import Entry
from arena.entrants.games import GameChoice
from arena.errors import UsageError
from arena.matches.conditions import Conditions
from arena.matches.settings import Settings, settings_for
from arena.store import StoredTournament, Tournaments
from arena.tournaments.entrant_loader import EntrantLoader, check_size, with_unique_labels


@dataclass(frozen=True)
class Draft:
    """A tournament that has been checked, but not yet stored."""

    game: GameChoice
    conditions: Conditions
    entries: Sequence[Entry]
    settings: Settings

    def store(self, connection: sqlite3.Connection) -> StoredTournament:
        """Stores the tournament and its entries, inside the caller's transaction."""
        tournaments = Tournaments(connection)
        number = tournaments.add(self.conditions, self.game.spec_string, self.settings)
        for entry in self.entries:
            tournaments.enter(number, entry)
        return tournaments.get(number)


def draft(
    choice: GameChoice, agents: Sequence[EntrantLike] | None, given: Mapping[str, Any]
) -> Draft:
    """Checks the settings and loads the agents. With no agents, it loads the game's defaults."""
    game = choice.build()
    settings = settings_for(game, given)
    with closing(EntrantLoader(game.spec, settings)) as loader:
        entries = loader.load_all(as_list(agents) or game.default_agents, optional=not agents)
    check_size(len(entries))
    if settings.schedule == "gauntlet" and agents and not loader.first_was_entered:
        raise UsageError("a gauntlet cannot be played without its first entrant")
    conditions = choice.conditions(game, settings)
    return Draft(choice, conditions, with_unique_labels(entries), settings)


def as_list(names: Sequence[Any] | None) -> list[Any]:
    """Copies names to a list. A lone string is refused, since it would be read as its letters."""
    if isinstance(names, str):
        raise UsageError(f"expected a list, such as [{names!r}]")
    return list(names or ())
