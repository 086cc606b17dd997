"""The SQLite database. Users can rely on the view `results`; the tables under it are private."""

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
