"""What anybody may see: the standings, entrants, replays and matches in play."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from functools import lru_cache
from http import HTTPStatus
from typing import Any, Final, TypeVar

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.errors import UsageError
from arena.server.documents import Document, download
from arena.server.refusals import RefusedError
from arena.server.site import Site
from arena.server.watching import Watcher
from arena.store import Matches
from arena.web import listings
from arena.web.pages import Audience, assets
from arena.web.replays import MatchReplay
from arena.web.site_data import INDEX, page_of

T = TypeVar("T")

_REPLAYS_KEPT: Final = 16
_LATEST_MATCHES: Final = 12


class SpectatorRoutes:
    """Slow pages wait for a thread of their own kind, so a crowd of readers holds up no upload."""

    def __init__(self, site: Site, page_thread: Executor, replay_thread: Executor) -> None:
        self._site = site
        self._page_thread, self._replay_thread = page_thread, replay_thread
        files = assets() | assets("static/server")
        self._assets = {name: Document.of(body, name) for name, body in files.items()}
        self._watcher = Watcher(site.contest, site.runner)
        self._replay = lru_cache(_REPLAYS_KEPT)(self._build_replay)

    def routes(self) -> list[Route]:
        return [
            Route("/api/standings", self.standings),
            Route("/watch.html", self.watch),
            Route("/match-{number:int}.{suffix}", self.match),
            Route("/{name:path}", self.page),
        ]

    async def standings(self, request: Request) -> Response:
        return self._site.snapshots.latest.as_json.response_to(request)

    async def page(self, request: Request) -> Response:
        snapshots, name = self._site.snapshots, request.path_params["name"]
        if name in ("", INDEX):
            name = page_of(snapshots.latest.ladder)
        document = self._assets.get(name) or snapshots.latest.pages.get(name)
        if document is None and name.endswith(".html"):
            document = await _run_in(self._page_thread, snapshots.page, name)
        if document is None:
            raise RefusedError(HTTPStatus.NOT_FOUND, "there is no such page")
        return document.response_to(request)

    async def match(self, request: Request) -> Response:
        return await _run_in(self._replay_thread, self._match, request)

    def watch(self, request: Request) -> Response:
        matches, key, board = self._watcher.look(request.query_params.get("match", ""))
        snapshot = self._site.snapshots.latest
        finals = snapshot.finals
        shown = finals if finals and not finals.tournaments[0].finished else snapshot.ladder
        latest = listings.latest(shown, _LATEST_MATCHES)
        return self._site.page("watch", matches=matches, key=key, board=board, latest=latest)

    def _match(self, request: Request) -> Response:
        number, suffix = request.path_params["number"], request.path_params["suffix"]
        shown = self._replay(number, self._site.contest.state.finals)
        if suffix in shown.exports:
            return download(shown.exports[suffix], f"match-{number}.{suffix}")
        if suffix != "html":
            raise RefusedError(HTTPStatus.NOT_FOUND, "the match has no such file")
        audience = Audience()
        if person := self._site.access.visitor(request):
            audience = (
                Audience(agent_output=True)
                if person.is_organiser
                else Audience(entrant=person.name)
            )
        page = self._site.snapshots.pages.match(shown, audience)
        return Document.of(page, "match.html").response_to(request)

    def _build_replay(self, number: int, _finals: int | None) -> MatchReplay:
        """Only the ladder's and the latest finals' matches are served, of all in the database."""
        contest, snapshot = self._site.contest, self._site.snapshots.latest
        missing = RefusedError(HTTPStatus.NOT_FOUND, "there is no such match")
        try:
            with contest.reading() as connection:
                match = Matches(connection).get(number)
        except UsageError:
            raise missing from None
        served = {each.tournament: each for each in (snapshot.ladder, snapshot.finals) if each}
        if match.tournament not in served:
            raise missing
        tournament = served[match.tournament].tournaments[0]
        if tournament.id != contest.tournament.id and not (
            tournament.finished or contest.hides_nothing
        ):
            reason = "other matches of the finals share its seed, so its replay waits for their end"
            raise RefusedError(HTTPStatus.FORBIDDEN, reason)
        return self._site.snapshots.replays.build(match, tournament)


async def _run_in(thread: Executor, function: Callable[..., T], *arguments: Any) -> T:
    return await asyncio.wrap_future(thread.submit(function, *arguments))
