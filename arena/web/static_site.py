"""`arena.report`: writes every page, and as many replays as fit, as a static site."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from arena.errors import UsageError
from arena.game import Game
from arena.standings.ratings import Rating, check_rating
from arena.store import Matches, open_database
from arena.store.database import DatabaseName, database_path, snapshot
from arena.store.published_seeds import mark_published
from arena.web.folder import SiteFolder
from arena.web.pages import Audience, Pages, assets
from arena.web.replays import ReplayBuilder
from arena.web.selection import check_replays, select_replays
from arena.web.site_data import INDEX, PAGES, SiteData

log = logging.getLogger("arena")


def report(
    out: str | os.PathLike[str] = "site",
    *,
    title: str = "Leaderboards",
    replays: int | None = None,
    agent_output: bool = False,
    show_seeds: bool = False,
    games: Sequence[type[Game]] = (),
    rating: Rating = "trueskill",
    db: DatabaseName = None,
) -> Path:
    """Writes the site into the folder `out`, and returns the path of its `index.html`.

    `replays` is how many matches get a replay: by default all, as far as they fit in 35 MB.
    What agents printed, and their errors, stay private unless `agent_output` is true, and the
    tournaments' seeds unless `show_seeds` is. Classes from a script are not stored: pass them as
    `games` for their matches to replay.
    """
    check_replays(replays)
    check_rating(rating)
    path = Path(os.path.expanduser(out))
    folder = SiteFolder(path)
    with open_database(db) as connection:
        with snapshot(connection):
            data = SiteData.read(connection, rating)
            if folder.has_results and not data.tournaments:
                raise UsageError(
                    f"there is no tournament in {database_path(db)}, so the report in {out} was "
                    "left as it is: name its database with --db"
                )
            files = site_files(data, title, Audience(show_seeds, agent_output), games, replays)
        if replays != 0 or show_seeds:
            mark_published(connection, [each.tournaments[0] for each in data.tournaments.values()])
    folder.replace(files)

    if data.tournaments and database_path(db).resolve().is_relative_to(path.resolve()):
        log.warning(
            "%s also holds the database, with the seeds and all that the bots printed: publish "
            "only its index.html and pages/, or choose another folder with --out",
            path,
        )
    home = os.fsencode(os.path.expanduser("~/"))
    if len(home) > 1 and (page := next((n for n, text in files.items() if home in text), None)):
        log.warning("%s names your home folder, because a label or path in its command does", page)
    return folder.index


def site_files(
    data: SiteData, title: str, audience: Audience, games: Sequence[type[Game]], replays: int | None
) -> dict[str, bytes]:
    """The contents of every file. The index comes last, so that its links are never dead."""
    builder, contents = ReplayBuilder(games), assets()
    replayed: set[int] = set()
    pages = Pages(data, title, audience, None if replays == 0 else builder, replayed)

    def add_replay(number: int) -> int:
        match = Matches(data.connection).get(number)
        shown = builder.build(match, data.tournament_of(match))
        added = shown.files(pages.match(shown))
        contents.update(added)
        replayed.add(number)
        return sum(map(len, added.values()))

    select_replays(data, replays, add_replay)
    contents |= {name: render() for name, render in pages.routes().items()}
    return {f"{PAGES}/{name}": page for name, page in contents.items()} | {INDEX: pages.index()}
