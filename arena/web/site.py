"""Renders the templates into the files of the site."""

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
from arena.web import listings, local_paths
from arena.web.charts import figure
from arena.web.commands import rerun_command
from arena.web.curves import match_curves
from arena.web.folder import INDEX, PAGES
from arena.web.overview import overview, percent, verdict
from arena.web.replays import ReplayBuilder
from arena.web.selection import WEIGHT_OF_A_STEP, select
from arena.web.site_data import SiteData, page_of

_ACTIONS_WITHOUT_A_GAME: Final = 1000


class Site:
    """Renders every page of one report."""

    def __init__(
        self, data: SiteData, title: str, agent_output: bool, games: Sequence[type[Game]]
    ) -> None:
        self._data = data
        self._agent_output = agent_output
        self._templates = _environment(data, title)
        self._replay_builder = ReplayBuilder(games)
        self._files: dict[str, bytes] = {}
        self._replayed: set[int] = set()

    def files(self, replays: int | None) -> dict[str, bytes]:
        """The contents of every file. The index comes last, so that its links are never dead."""
        data = self._data
        for asset in files("arena.web").joinpath("static").iterdir():
            self._files[f"{PAGES}/{asset.name}"] = asset.read_bytes()
        select(data, replays, self._add_match)
        pooled = [
            leaderboard for leaderboard in data.leaderboards if leaderboard.tournament is None
        ]
        leaderboards = [*data.tournaments.values(), *pooled]
        for leaderboard in leaderboards:
            self._add_standings(leaderboard, listings.rows_for_each(len(leaderboards)))
        for number, suite in data.suites.items():
            stored = [game.tournaments[0] for game in suite.games]
            command = rerun_command(stored, data.entrants[number])
            self._add(f"suite-{number}.html", "suite", number=number, suite=suite, command=command)
        for label, history in listings.entrant_histories(data, self._replayed).items():
            self._add(data.entrant_pages[label], "entrant", label=label, history=history)
        self._files[INDEX] = self._render("index", folder=f"{PAGES}/", replays=len(self._replayed))
        return self._files

    def _add_standings(self, leaderboard: Leaderboard, most_matches: int) -> None:
        entrants = self._data.entrants.get(leaderboard.tournament or 0, ())
        self._add(
            page_of(leaderboard),
            "standings",
            leaderboard=leaderboard,
            command=entrants and rerun_command(leaderboard.tournaments, entrants),
            dropped=[entrant.identity for entrant in entrants if entrant.dropped],
            matches=listings.match_rows(leaderboard, self._replayed, most_matches),
            **overview(self._data, leaderboard),
        )

    def _add_match(self, tournament: int, number: int) -> int:
        """Adds a match's page, and returns what it costs against the replays' size budget."""
        leaderboard = self._data.tournaments[tournament]
        match = Matches(self._data.connection).get(number)
        shown = self._replay_builder.build(match, leaderboard.tournaments[0])
        for file_format, contents in shown.exports.items():
            self._files[f"{PAGES}/match-{number}.{file_format}"] = contents
        size = self._add(
            f"match-{number}.html",
            "match",
            leaderboard=leaderboard,
            match=match,
            shown=shown,
            actions=[] if shown.sampled.frames else match.record.actions[:_ACTIONS_WITHOUT_A_GAME],
            curves=match_curves(match, leaderboard.conditions),
            agent_output=self._agent_output,
        )
        self._replayed.add(number)
        size += sum(map(len, shown.exports.values()))
        return size + WEIGHT_OF_A_STEP * len(shown.sampled.steps)

    def _add(self, name: str, template: str, **values: Any) -> int:
        page = self._files[f"{PAGES}/{name}"] = self._render(template, folder="", **values)
        return len(page)

    def _render(self, template: str, **values: Any) -> bytes:
        return self._templates.get_template(f"{template}.html").render(values).encode()


def _environment(data: SiteData, title: str) -> Environment:
    shortened = local_paths.publishable_paths()

    def publishable(value: Any) -> Any:
        """Hides local paths and control characters in every string that a template prints."""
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
    environment.globals |= {"data": data, "site_title": title}
    environment.tests["finite"] = math.isfinite
    environment.filters |= {
        "page": page_of,
        "entrant_page": data.entrant_pages.get,
        "count": counted,
        "figure": figure,
        "percent": percent,
        "verdict": verdict,
        "options": listings.format_options,
        "thousands": partial(Markup("{:,}").format),
        "lines": lambda text: escape(printable_lines(shortened(text))),
        "exactly": escape,
    }
    return environment
