"""Renders the site's pages, one at a time and in memory. Nothing here touches a file."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.resources import files
from typing import Any, Final
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from arena.display.escaping import printable, printable_lines
from arena.display.words import counted, duration
from arena.matches.commentary import describe_forfeit, with_names
from arena.matches.output import output_of
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.store import StoredMatch
from arena.web import explanations, listings, local_paths
from arena.web.charts import figure
from arena.web.commands import rerun_command
from arena.web.curves import match_curves
from arena.web.entrant_history import EntrantHistories
from arena.web.overview import overview, percent
from arena.web.population import population_section
from arena.web.replays import GameDescription, MatchReplay, ReplayBuilder
from arena.web.site_data import PAGES, SiteData, page_of, search_page_of
from arena.web.sweep_charts import sweep_charts

_MATCHES_UNDER_STANDINGS: Final = 12
_ACTIONS_WITHOUT_A_GAME: Final = 1000


@dataclass(frozen=True)
class Audience:
    """What the readers of some pages may see. By default, only what is safe to publish."""

    seeds: bool = False
    agent_output: bool = False
    """Whether they see what every agent printed, and the message of every forfeit."""
    entrant: str | None = None
    """For one entrant's private feedback, its label. It sees its own output and messages."""

    def sees_faults_of(self, label: str) -> bool:
        return self.agent_output or label == self.entrant

    def output(self, match: StoredMatch) -> str:
        """The part of what was printed during a match that these readers may see."""
        if self.agent_output:
            return match.record.output
        return "" if self.entrant is None else output_of(self.entrant, match.record.output)


def assets(folder: str = "static") -> dict[str, bytes]:
    """The stylesheets and scripts, by their names in the folder of pages."""
    static = files("arena.web").joinpath(folder)
    return {asset.name: asset.read_bytes() for asset in static.iterdir() if asset.is_file()}


class _CurrentData:
    """The templates' `data`. Jinja binds a macro to its globals once, so this one forwards."""

    def __init__(self, data: SiteData) -> None:
        self.current = data

    def __getattr__(self, name: str) -> Any:
        return getattr(self.current, name)


class Pages:
    """The pages that show one snapshot of the store.

    `replayed` holds the numbers of the matches that have a page, or is None if all have. Only the
    pages that list matches read it. Without `games`, no game's code is run, and no rules are shown.
    With `server`, which holds what its templates read, the pages are those of a live ladder.
    """

    def __init__(
        self,
        data: SiteData,
        title: str,
        audience: Audience,
        games: ReplayBuilder | None,
        replayed: Collection[int] | None = None,
        *,
        server: Mapping[str, Any] | None = None,
    ) -> None:
        self._data = data
        self._current = _CurrentData(data)
        self._is_live = server is not None
        self._audience = audience
        self._games = games
        self._replayed = replayed
        self._shorten = local_paths.publishable_paths()
        self._templates = _environment(self._shorten)
        self._templates.globals |= {"data": self._current, "site_title": title, "server": server}

    def show(self, data: SiteData) -> None:
        """Moves on to a later snapshot, and keeps the templates, which are slow to compile."""
        self._data = self._current.current = data
        vars(self).pop("_histories", None)

    def routes(self) -> dict[str, Callable[[], bytes]]:
        """For each page but the index and the matches', its name and what renders it."""
        routes: dict[str, Callable[[], bytes]] = {}
        for leaderboard in self._data.with_pages():
            routes[page_of(leaderboard)] = partial(self.standings, leaderboard)
            routes[search_page_of(leaderboard)] = partial(self.search, leaderboard)
        for number in self._data.suites:
            routes[f"suite-{number}.html"] = partial(self.suite, number)
        for label, name in self._data.entrant_pages.items():
            routes[name] = partial(self.entrant, label)
        return routes

    def index(self) -> bytes:
        replays = self._data.matches if self._replayed is None else len(self._replayed)
        return self.render("index", folder=f"{PAGES}/", replays=replays)

    def standings(self, leaderboard: Leaderboard) -> bytes:
        entries = self._data.entrants.get(leaderboard.tournament or 0, ())
        values, about = overview(self._data, leaderboard), self._about(leaderboard)
        has_replay = listings.replay_mask(leaderboard.results, self._replayed)
        if self._is_live:
            matches = listings.latest(leaderboard, _MATCHES_UNDER_STANDINGS)
        else:
            matches = listings.leaders_first(leaderboard, has_replay, _MATCHES_UNDER_STANDINGS)
        return self.render(
            "standings",
            leaderboard=leaderboard,
            rules=about.rules,
            meanings=explanations.column_meanings(leaderboard, values["standings"], about.measures),
            population=None if self._is_live else population_section(leaderboard),
            command=entries
            and not leaderboard.conditions.imported
            and not self._is_live
            and rerun_command(leaderboard.tournaments, entries, with_seed=self._audience.seeds),
            entries=entries,
            matches=matches,
            **values,
        )

    def search(self, leaderboard: Leaderboard) -> bytes:
        has_replay = listings.replay_mask(leaderboard.results, self._replayed)
        matches = listings.search_data(leaderboard, has_replay, self._shorten)
        return self.render("search", leaderboard=leaderboard, matches=matches)

    def suite(self, number: int) -> bytes:
        suite = self._data.suites[number]
        stored, entries = [game.tournaments[0] for game in suite.games], self._data.entrants[number]
        command = rerun_command(stored, entries, with_seed=self._audience.seeds)
        sweeps = sweep_charts(suite)
        return self.render("suite", number=number, suite=suite, command=command, sweeps=sweeps)

    def entrant(self, label: str) -> bytes:
        return self.render("entrant", history=self._histories.of(label))

    def feedback(self, label: str, **values: Any) -> bytes:
        """The first page of one entrant's private feedback. `values` describe its folder."""
        values |= {"audience": Audience(entrant=label), "history": self._histories.of(label)}
        return self.render("feedback", folder=f"{PAGES}/", **values)

    def match(self, shown: MatchReplay, audience: Audience | None = None) -> bytes:
        """A match's page, for the site's audience unless another is given."""
        match, leaderboard = shown.match, self._data.tournaments[shown.match.tournament]
        return self.render(
            "match",
            audience=audience or self._audience,
            leaderboard=leaderboard,
            match=match,
            shown=shown,
            rules=self._about(leaderboard).rules,
            actions=[] if shown.sampled.frames else match.record.actions[:_ACTIONS_WITHOUT_A_GAME],
            curves=match_curves(match, leaderboard),
        )

    def render(self, template: str, **values: Any) -> bytes:
        """Fills in any template."""
        values = {"folder": "", "audience": self._audience} | values
        return self._templates.get_template(f"{template}.html").render(values).encode()

    @cached_property
    def _histories(self) -> EntrantHistories:
        return EntrantHistories(self._data, self._replayed)

    def _about(self, leaderboard: Leaderboard) -> GameDescription:
        if self._games is None:
            return GameDescription()
        return self._games.description(leaderboard.tournaments[0])


def _environment(shorten: local_paths.PathRewriter) -> Environment:
    def publishable(value: Any) -> Any:
        """Hides local paths and control characters in every string that a template prints."""
        return printable(shorten(value)) if type(value) is str else value

    def search_link(leaderboard: Leaderboard, **query: str) -> str:
        shown = {key: publishable(value) for key, value in query.items()}
        return f"{search_page_of(leaderboard)}?{urlencode(shown)}".removesuffix("?")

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
    environment.globals |= {"explain": explanations}
    environment.tests["finite"] = math.isfinite
    environment.filters |= {
        "page": page_of,
        "search_link": search_link,
        "publishable": publishable,
        "extract": lambda key, mapping: mapping.get(key),
        "count": counted,
        "duration": duration,
        "figure": figure,
        "percent": percent,
        "describe_forfeit": describe_forfeit,
        "with_names": with_names,
        "date": lambda moment: moment[:16].replace("T", " "),
        "thousands": partial(Markup("{:,}").format),
        "lines": lambda text: escape(printable_lines(shorten(text))),
        "exactly": escape,
    }
    return environment
