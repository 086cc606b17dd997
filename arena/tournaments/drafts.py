"""A new tournament, checked in full before anything is stored."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from arena.entrants.entrant import EntrantLike, check_size
from arena.entrants.entry import Entry, with_unique_labels
from arena.entrants.games import GameChoice
from arena.entrants.submissions.roster import Person, absentees
from arena.errors import UsageError
from arena.matches.conditions import Conditions
from arena.matches.settings import Settings, settings_for
from arena.store import StoredTournament, Tournaments
from arena.store.database import DatabaseName
from arena.tournaments.entrant_loader import EntrantLoader


@dataclass(frozen=True)
class Draft:
    """A tournament that has been checked, but not yet stored."""

    game: GameChoice
    conditions: Conditions
    entries: Sequence[Entry]
    settings: Settings
    not_playing: Sequence[Entry] = ()
    """Those whose bot is missing or does not load. They are stored, to be shown with a status."""

    def store(self, connection: sqlite3.Connection) -> StoredTournament:
        """Stores the tournament and its entries, inside the caller's transaction."""
        tournaments = Tournaments(connection)
        number = tournaments.add(self.conditions, self.game.spec_string, self.settings)
        for entry in (*self.entries, *self.not_playing):
            tournaments.enter(number, entry)
        return tournaments.get(number)


def draft(
    choice: GameChoice,
    agents: Sequence[EntrantLike] | None,
    given: Mapping[str, Any],
    db: DatabaseName = None,
    people: Sequence[Person] = (),
    *,
    trust: bool = False,
) -> Draft:
    """Checks the settings and loads the agents. With no agents, it loads the game's defaults."""
    game = choice.build()
    settings = settings_for(game, given)
    with closing(EntrantLoader(choice, settings, db, trust=trust)) as loader:
        named = as_list(agents) or game.default_agents
        loaded = loader.load_all(named, optional=not agents, people=people)
    if settings.schedule == "gauntlet" and agents and loaded[0].dropped:
        raise UsageError("a gauntlet cannot be played without its first entrant")
    # Those that play are labelled first, so that a broken namesake changes nobody's label or seed.
    labelled = with_unique_labels(sorted(loaded, key=lambda entry: bool(entry.dropped)))
    entries = [entry for entry in labelled if not entry.dropped]
    check_size(len(entries))
    conditions = choice.conditions(game, settings)
    not_playing = [*labelled[len(entries) :], *absentees(people, labelled)]
    return Draft(choice, conditions, entries, settings, not_playing)


def as_list(names: Sequence[Any] | None) -> list[Any]:
    """Copies names to a list. A lone string is refused, since it would be read as its letters."""
    if isinstance(names, str):
        raise UsageError(f"expected a list, such as [{names!r}]")
    return list(names or ())
