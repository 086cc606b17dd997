"""`arena.invite`, which gives people the links that sign them in to a ladder."""

from __future__ import annotations

import logging
import os
import sqlite3
import unicodedata
from collections.abc import Sequence
from typing import Final, NamedTuple

from arena.display.escaping import printable
from arena.entrants.entrant import check_size
from arena.entrants.submissions.roster import Person, read_roster
from arena.errors import UsageError, did_you_mean
from arena.server.server_options import DEFAULT_URL, site_address
from arena.store import Tournaments, open_database
from arena.store.database import DatabaseName, database_path, transaction
from arena.store.ladder import LadderStore
from arena.store.participants import Participants

_MAX_NAME: Final = 100

log = logging.getLogger("arena")


class Invitation(NamedTuple):
    """A person's token, and the link that signs them in with it."""

    name: str
    token: str
    link: str


def invite(
    *names: str,
    roster: str | os.PathLike[str] | None = None,
    organiser: bool = False,
    url: str | None = None,
    db: DatabaseName = None,
) -> list[Invitation]:
    """Invites people to a database's ladder, whether or not it is being served.

    Only a token's hash is stored, so somebody who is invited again gets another. Links use `url`,
    or else the address at which the ladder was last served.
    """
    people = _people(names, roster)
    with open_database(db, "create") as connection, transaction(connection):
        invitations = add_invitations(connection, people, organiser, url and site_address(url))
        if LadderStore(connection).state() is None:
            log.warning(
                "%s has no ladder yet. These links work only if `arena serve` has the same --db",
                database_path(db),
            )
        return invitations


def revoke(
    *names: str, roster: str | os.PathLike[str] | None = None, db: DatabaseName = None
) -> list[str]:
    """Ends every token of some people, and returns their names. Their bots play on."""
    people = _people(names, roster)
    with open_database(db, "resume") as connection, transaction(connection):
        participants = Participants(connection)
        known = participants.by_folded_name()
        for name, _ in people:
            if name.casefold() not in known:
                hint = did_you_mean(name, (each.name for each in known.values()))
                raise UsageError(f"nobody called '{name}' has been invited. {hint}")
            participants.revoke(known[name.casefold()])
    return [known[name.casefold()].name for name, _ in people]


def add_invitations(
    connection: sqlite3.Connection, people: Sequence[Person], organiser: bool, url: str | None
) -> list[Invitation]:
    """Stores a new token for each person, inside the caller's transaction."""
    participants, state = Participants(connection), LadderStore(connection).state()
    known = participants.by_folded_name()
    entries = Tournaments(connection).entrants(state.tournament, dropped_too=True) if state else []
    house_bots = {entry.label.casefold() for entry in entries} - known.keys()
    check_size(len(known.keys() | {person.name.casefold() for person in people}))
    address = url or (state and state.url) or DEFAULT_URL
    invitations = []
    for name, roster_id in people:
        if name.casefold() in house_bots:
            raise UsageError(f"a house bot is called {name}: invite them under another name")
        if earlier := known.get(name.casefold()):
            if roster_id and earlier.roster_id not in ("", roster_id):
                raise UsageError(f"{name} has already been invited, with another id")
            name = earlier.name
        token = participants.invite(name, roster_id, organiser)
        invitations.append(Invitation(name, token, join_link(address, token)))
    return invitations


def join_link(address: str, token: str) -> str:
    """The link that signs a browser in to the ladder at an address."""
    return f"{address}/join/{token}"


def checked_person(name: str, roster_id: str = "") -> Person:
    """A person whose name can label a bot."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= _MAX_NAME or printable(name) != name:
        raise UsageError(f"a name is 1 to {_MAX_NAME} printable characters, not {name!r:.60}")
    return Person(name, roster_id)


def _people(names: Sequence[str], roster: str | os.PathLike[str] | None) -> list[Person]:
    listed = [] if roster is None else read_roster(roster)
    people = [*map(checked_person, names), *(checked_person(*person) for person in listed)]
    if not people:
        raise UsageError("name somebody, or give a --roster")
    return list({person.name.casefold(): person for person in people}.values())
