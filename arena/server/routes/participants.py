"""Taking part: signing in, the rules and starters, uploads, and the page of one's own bot."""

from __future__ import annotations

import asyncio
import inspect
import io
import zipfile
from concurrent.futures import Future
from http import HTTPStatus
from typing import Final

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from arena.entrants.scaffold import SUFFIXES, starter_agent
from arena.entrants.sources import InFile
from arena.runtime.bots.launcher import game_modules
from arena.server.access import CONSOLE
from arena.server.documents import download
from arena.server.own_bot import own_bot
from arena.server.refusals import RefusedError
from arena.server.routes.forms import Form, form_route
from arena.server.site import Site, redirect
from arena.store.participants import Participant
from arena.store.uploads import StoredUpload

_FORM_OVERHEAD: Final = 10_000
"""The bytes that a request may have besides its file."""


class ParticipantRoutes:
    """A participant sees their own code's faults and output, and never another's."""

    def __init__(self, site: Site) -> None:
        self._site = site
        game = site.contest.game
        self._description = inspect.cleandoc(type(site.contest.rules).__doc__ or "")
        self._game_files = game_modules(game) if isinstance(game.source, InFile) else []
        """The modules of a game from the organiser's own file, which bots may read in any case."""

    def routes(self) -> list[Route]:
        return [
            Route("/join/{token}", self.join),
            form_route("/sign-out", self._site.access.signed_in, self.sign_out),
            Route("/bot.html", self.own_page),
            Route("/rules.html", self.rules),
            Route("/rules.txt", self.rules_as_text),
            Route("/game.zip", self.game_source),
            Route("/starters/{language}", self.starter),
            Route("/upload", self.upload_from_browser, methods=["POST"]),
            Route("/api/uploads", self.upload_and_wait, methods=["POST"]),
        ]

    def join(self, request: Request) -> Response:
        response = redirect("bot.html")
        self._site.access.sign_in(request, request.path_params["token"], response)
        return response

    def sign_out(self, person: Participant, form: Form) -> Response:
        self._site.access.sign_out(response := redirect(""))
        return response

    def own_page(self, request: Request) -> Response:
        site = self._site
        if (person := site.access.signed_in(request)) is CONSOLE:
            return redirect("organiser.html")
        return site.page(
            "bot",
            person=person,
            token=site.access.token(request),
            refusal=site.uploads.refusal(person),
            bot=own_bot(site.contest, site.snapshots.latest.ladder, person),
        )

    def rules(self, request: Request) -> Response:
        has_source = bool(self._game_files)
        return self._site.page("rules", description=self._description, has_source=has_source)

    def rules_as_text(self, request: Request) -> Response:
        return download(f"{self._site.contest.game.title}\n\n{self._description}\n", "rules.txt")

    def game_source(self, request: Request) -> Response:
        self._site.access.signed_in(request)
        if not self._game_files:
            raise RefusedError(HTTPStatus.NOT_FOUND, "this game is installed with arena")
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
            for file in self._game_files:
                archive.write(file, file.name)
        return download(packed.getvalue(), "game.zip")

    def starter(self, request: Request) -> Response:
        if (language := request.path_params["language"]) not in SUFFIXES:
            raise RefusedError(HTTPStatus.NOT_FOUND, f"the starters are {', '.join(SUFFIXES)}")
        text = starter_agent("mybot", self._site.contest.game.spec_string, language)
        return download(text, f"mybot{SUFFIXES[language]}")

    async def upload_from_browser(self, request: Request) -> Response:
        await self._receive(request)
        return redirect("bot.html")

    async def upload_and_wait(self, request: Request) -> Response:
        upload = await asyncio.wrap_future(await self._receive(request))
        if (verdict := upload.verdict) is None:
            reason = "the server is stopping, and will check the upload when it is back"
            raise RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, reason)
        receipt = {"name": upload.label, "upload": upload.number, "entered": bool(verdict.bot)}
        found = {key: value for key, value in verdict._asdict().items() if key != "bot"}
        return JSONResponse(receipt | found)

    async def _receive(self, request: Request) -> Future[StoredUpload]:
        """Stores the request's file. Nothing is read from one that is sure to be refused."""
        person, options = await run_in_threadpool(self._uploader, request), self._site.options
        too_large = RefusedError(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            f"the file is larger than the limit of {options.max_upload} MB",
        )
        if "content-length" not in request.headers or "transfer-encoding" in request.headers:
            raise RefusedError(HTTPStatus.LENGTH_REQUIRED, "an upload must state its length")
        if int(request.headers["content-length"]) > options.max_upload_bytes + _FORM_OVERHEAD:
            raise too_large
        async with request.form(max_files=1, max_fields=10) as form:
            if not isinstance(file := form.get("file"), UploadFile) or not file.filename:
                raise RefusedError(HTTPStatus.BAD_REQUEST, "choose a file to upload")
            name, contents = file.filename, await file.read()
        if len(contents) > options.max_upload_bytes:
            raise too_large
        return await run_in_threadpool(self._site.uploads.add, person, name, contents)

    def _uploader(self, request: Request) -> Participant:
        if (person := self._site.access.signed_in(request)) is CONSOLE:
            raise RefusedError(HTTPStatus.FORBIDDEN, "to upload a bot, invite yourself by name")
        if refusal := self._site.uploads.refusal(person):
            raise refusal
        return person
