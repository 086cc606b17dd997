"""Stores the people who are invited to a ladder, and the hashes of their tokens."""

from __future__ import annotations

import hashlib
import secrets
import sqlite3
from typing import NamedTuple


class Participant(NamedTuple):
    """Somebody who can sign in. Their bot is labelled with their name."""

    id: int
    name: str
    roster_id: str
    is_organiser: bool


class Participants:
    """Reads and writes participants. The caller holds a transaction around writes."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection.execute

    def invite(self, name: str, roster_id: str, is_organiser: bool) -> str:
        """Adds a person if they are new, and returns a new token. Their earlier ones still work."""
        [(participant,)] = self._sql(
            """INSERT INTO participants VALUES (NULL, ?, ?, ?) ON CONFLICT DO UPDATE SET
                roster_id = iif(excluded.roster_id = '', roster_id, excluded.roster_id),
                is_organiser = is_organiser OR excluded.is_organiser
            RETURNING id""",
            (name, roster_id, is_organiser),
        )
        token = new_token()
        self._sql("INSERT INTO tokens VALUES (?, ?)", (token_hash(token), participant))
        return token

    def revoke(self, participant: Participant) -> None:
        """Ends all of a person's tokens, and any right to organise."""
        self._sql("DELETE FROM tokens WHERE participant = ?", (participant.id,))
        self._sql("UPDATE participants SET is_organiser = 0 WHERE id = ?", (participant.id,))

    def with_token(self, token: str) -> Participant | None:
        clause = "WHERE id = (SELECT participant FROM tokens WHERE hash = ?)"
        return next(iter(self._select(clause, token_hash(token))), None)

    def all(self) -> list[Participant]:
        """Everyone who has ever been invited, by name."""
        return self._select("ORDER BY name")

    def by_folded_name(self) -> dict[str, Participant]:
        """Everyone who has ever been invited, by their name without regard to case."""
        return {each.name.casefold(): each for each in self.all()}

    def invited(self) -> list[Participant]:
        """Those whose invitation has not been revoked, by name."""
        return self._select("WHERE id IN (SELECT participant FROM tokens) ORDER BY name")

    def _select(self, clause: str, *values: object) -> list[Participant]:
        query = f"SELECT {', '.join(Participant._fields)} FROM participants {clause}"
        return [Participant(*row) for row in self._sql(query, values)]


def new_token() -> str:
    """160 random bits, in characters that no shell, link or spreadsheet treats specially."""
    return secrets.token_hex(20)


def token_hash(token: str) -> bytes:
    """A token is too long to guess, so its hash needs no salt and need not be slow."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
