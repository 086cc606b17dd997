"""`arena.report`: writes the stored results as a static site."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from arena.errors import UsageError
from arena.game import Game
from arena.standings.ratings import Rating, check_rating
from arena.store import open_database
from arena.store.database import DatabaseName, database_path
from arena.web.folder import SiteFolder
from arena.web.site import Site
from arena.web.site_data import SiteData

log = logging.getLogger("arena")


def report(
    out: str | os.PathLike[str] = "leaderboards",
    *,
    title: str = "Leaderboards",
    replays: int | None = None,
    agent_output: bool = False,
    games: Sequence[type[Game]] = (),
    rating: Rating = "trueskill",
    db: DatabaseName = None,
) -> Path:
    """Writes the site into the folder `out`, and returns the path of its `index.html`.

    `replays` is how many matches get a replay: by default up to 300, as size and time allow.
    What agents printed, and their errors, stay private unless `agent_output` is true.
    Classes from a script are not stored: pass them as `games` for their matches to replay.
    """
    if replays is not None and replays < 0:
        raise UsageError(f"replays must be at least 0, not {replays}")
    check_rating(rating)
    folder = SiteFolder(Path(out).expanduser())
    with open_database(db) as connection:
        connection.execute("BEGIN")  # Read one snapshot, even while a tournament adds to it.
        data = SiteData.read(connection, rating)
        if folder.has_results and not data.tournaments:
            raise UsageError(
                f"there is no tournament in {database_path(db)}, so the report in {out} was left "
                "as it is: name its database with --db"
            )
        files = Site(data, title, agent_output, games).files(replays)
    folder.replace(files)

    home = os.fsencode(os.path.expanduser("~/"))
    if len(home) > 1 and (page := next((n for n, text in files.items() if home in text), None)):
        log.warning("%s names your home folder, because a label or path in its command does", page)
    return folder.index
