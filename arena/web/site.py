"""Fills the templates: every file of the site, by its path."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from typing import Any, Final

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from arena.display.tables import printable, printable_lines
from arena.display.words import counted
from arena.game import Game
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.store import Matches
from arena.web import listings, paths
from arena.web.charts import figure
from arena.web.commands import reproducing
from arena.web.curves import match_curves
from arena.web.folder import INDEX, PAGES
from arena.web.match_page import Projector
from arena.web.overview import overview, percent, verdict
from arena.web.selection import WEIGHT_OF_A_STEP, select
from arena.web.site_data import Archive, page_of

_ACTIONS_WITHOUT_A_GAME: Final = 1000


class Site:
    """One writing of the site."""

    def __init__(
        self, archive: Archive, title: str, agent_output: bool, games: Sequence[type[Game]]
    ) -> None:
        self._archive = archive
        self._agent_output = agent_output
        self._templates = _environment(archive, title)
        self._projector = Projector(games)
        self._files: dict[str, bytes] = {}
        self._replayed: set[int] = set()

    def files(self, replays: int | None) -> dict[str, bytes]:
        """The contents of every file. The index comes last, so that its links are never dead."""
        archive = self._archive
        for asset in files("arena.web").joinpath("static").iterdir():
            self._files[f"{PAGES}/{asset.name}"] = asset.read_bytes()
        select(archive, replays, self._add_match)
        pooled = [board for board in archive.boards if board.tournament is None]
        leaderboards = [*archive.tournaments.values(), *pooled]
        for leaderboard in leaderboards:
            self._add_standings(leaderboard, listings.rows_for_each(len(leaderboards)))
        for number, suite in archive.suites.items():
            stored = [game.tournaments[0] for game in suite.games]
            command = reproducing(stored, archive.entrants[number])
            self._add(f"suite-{number}.html", "suite", number=number, suite=suite, command=command)
        for label, career in listings.careers(archive, self._replayed).items():
            self._add(archive.entrant_pages[label], "entrant", label=label, career=career)
        self._files[INDEX] = self._render("index", folder=f"{PAGES}/", replays=len(self._replayed))
        return self._files

    def _add_standings(self, leaderboard: Leaderboard, most_matches: int) -> None:
        entrants = self._archive.entrants.get(leaderboard.tournament or 0, ())
        self._add(
            page_of(leaderboard),
            "standings",
            leaderboard=leaderboard,
            command=entrants and reproducing(leaderboard.tournaments, entrants),
            dropped=[entrant.identity for entrant in entrants if entrant.dropped],
            matches=listings.listed(leaderboard, self._replayed, most_matches),
            **overview(self._archive, leaderboard),
        )

    def _add_match(self, tournament: int, number: int) -> int:
        """Returns the weight of its replay."""
        leaderboard = self._archive.tournaments[tournament]
        match = Matches(self._archive.connection).get(number)
        showing = self._projector.show(match, leaderboard.tournaments[0])
        for file_format, data in showing.exports.items():
            self._files[f"{PAGES}/match-{number}.{file_format}"] = data
        size = self._add(
            f"match-{number}.html",
            "match",
            leaderboard=leaderboard,
            match=match,
            showing=showing,
            actions=[] if showing.film.frames else match.record.actions[:_ACTIONS_WITHOUT_A_GAME],
            curves=match_curves(match, leaderboard.conditions),
            agent_output=self._agent_output,
        )
        self._replayed.add(number)
        size += sum(map(len, showing.exports.values()))
        return size + WEIGHT_OF_A_STEP * len(showing.film.steps)

    def _add(self, name: str, template: str, **values: Any) -> int:
        page = self._files[f"{PAGES}/{name}"] = self._render(template, folder="", **values)
        return len(page)

    def _render(self, template: str, **values: Any) -> bytes:
        return self._templates.get_template(f"{template}.html").render(values).encode()


def _environment(archive: Archive, title: str) -> Environment:
    shortened = paths.for_readers()

    def publishable(value: Any) -> Any:
        """Every text in a page passes here, and is then escaped."""
        return printable(shortened(value)) if type(value) is str else value

    environment = Environment(
        loader=PackageLoader("arena.web"),
        autoescape=True,
        finalize=publishable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {"archive": archive, "site_title": title}
    environment.tests["finite"] = math.isfinite
    environment.filters |= {
        "page": page_of,
        "entrant_page": archive.entrant_pages.get,
        "count": counted,
        "figure": figure,
        "percent": percent,
        "verdict": verdict,
        "options": listings.spelt_options,
        "thousands": partial(Markup("{:,}").format),
        "lines": lambda text: escape(printable_lines(shortened(text))),
        "exactly": escape,
    }
    return environment
