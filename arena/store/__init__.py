"""The SQLite store. Only the view `results` is public; the tables under it may change."""

from arena.store.database import database_path, open_database
from arena.store.matches import Matches, StoredMatch
from arena.store.tournaments import StoredTournament, Tournaments

__all__ = [
    "Matches",
    "StoredMatch",
    "StoredTournament",
    "Tournaments",
    "database_path",
    "open_database",
]
