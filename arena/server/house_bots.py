"""Enters the organiser's own agents in a ladder, each time that it is served."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from arena.entrants.entrant import EntrantLike
from arena.entrants.entry import Entry, with_unique_labels
from arena.errors import ArenaError, UsageError
from arena.server.contest import Contest
from arena.store import Tournaments
from arena.store.participants import Participants
from arena.store.uploads import UPLOADED
from arena.tournaments.entrant_loader import EntrantLoader


def enter_house_bots(
    contest: Contest, connection: sqlite3.Connection, agents: Sequence[EntrantLike], *, trust: bool
) -> None:
    """Adds the agents, and loads those of earlier runs again. A ladder with none gets the game's.

    A bot that has changed replaces its old version, and one that was removed stays out. The caller
    holds a transaction.
    """
    stored = {label: e for label, e in contest.entries().items() if e.submitter != UPLOADED}
    settings = contest.tournament.settings
    with closing(EntrantLoader(contest.game, settings, contest.database, trust=trust)) as loader:
        asked = agents if agents or stored else contest.rules.default_agents
        named = {
            e.label: e for e in with_unique_labels(loader.load_all(asked, optional=not agents))
        }
        kept = [_reloaded(loader, old) for label, old in stored.items() if label not in named]
    people = {person.name for person in Participants(connection).all()}
    for entry in (*kept, *named.values()):
        if entry.label in people:
            raise UsageError(f"a participant is called {entry.label}: give the bot a label")
        if not entry.dropped:
            contest.load(entry)
        old = stored.get(entry.label)
        if old and old.dropped == "withdrawn":
            entry = replace(entry, dropped="withdrawn")
        Tournaments(connection).enter(
            contest.tournament.id, entry, in_place_of=old.id if old else None
        )


def _reloaded(loader: EntrantLoader, old: Entry) -> Entry:
    try:
        return loader.reload(old).relabelled(old.label)
    except ArenaError as error:
        return replace(old, dropped="broken", detail=str(error))
