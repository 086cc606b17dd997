"""The curves of many matches at once, without their actions."""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence

from arena.matches.record import Curves


def read_curves(connection: sqlite3.Connection, matches: Sequence[int]) -> Iterator[Curves]:
    """Each match's curves, in the order asked for."""
    rows = connection.execute(
        """SELECT details FROM json_each(?) AS asked JOIN matches ON matches.id = asked.value
        ORDER BY asked.key""",
        (json.dumps(matches),),
    )
    for (packed,) in rows:
        yield json.loads(zlib.decompress(packed)).get("curves", {}) if packed else {}
