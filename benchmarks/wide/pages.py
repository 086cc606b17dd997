"""Each kind of page, in milliseconds: rendered for the static site, and fetched from a ladder."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

import httpx

import arena
from arena.store import Matches, open_database
from arena.web.pages import Audience, Pages
from arena.web.replays import ReplayBuilder
from arena.web.site_data import SiteData
from benchmarks import serve
from benchmarks.shared.commands import ARENA
from benchmarks.shared.timing import command_seconds, seconds_of
from benchmarks.wide.rows import Request, Row, Timings, show_rows
from tests.arena.server.kills import server_process

COMMANDS = {"serve", "submit"}
"""The commands that are timed here, since they need a ladder."""
SCALES = (1, 10)
SITES: dict[str, Callable[..., object]] = {
    "round robin, 11 / 110 entrants": lambda scale, play: play(
        "prisoners-dilemma", ["random"] * 11 * scale, rounds=3, repetitions=1, self_play=True
    ),
    "knockout, 23 / 230 entrants": lambda scale, play: play(
        "hex:size=6", ["random"] * 23 * scale, schedule="knockout", groups=4, repetitions=1
    ),
    "sweep, 7 / 70 games": lambda scale, play: play(
        f"bandit:pulls=300,arms={{2..{7 * scale + 1}}}", ["ucb1", "moss"], repetitions=5
    ),
}
LADDER = "ladder, 17 / 170 people, 4,000 / 40,000 matches"
SERVED = (
    *("/", "/api/standings", "/tournament-1-matches.html", "/watch.html", "/match-1.html"),
    *("/bot.html", "/rules.html", "/rules.txt", "/starters/python", "/play.html"),
    "/organiser.html",
)


def static_pages(db: Path) -> Iterator[tuple[str, float]]:
    """The seconds for the first page of each kind that the site has."""
    with open_database(db) as connection:
        read, builder = partial(SiteData.read, connection, "trueskill"), ReplayBuilder()
        pages = Pages(data := read(), "Benchmark", Audience(), builder)
        match = Matches(connection).get(1)
        stored = data.tournaments[match.tournament].tournaments[0]

        def kinds() -> dict[str, Callable[[], bytes]]:
            routes = {each.func.__name__: each for each in reversed(pages.routes().values())}
            return routes | {
                "index": pages.index,
                "match": lambda: pages.match(builder.build(match, stored)),
            }

        for render in kinds().values():  # A site compiles each template only once.
            render()
        pages.show(read())
        yield from ((kind, seconds_of(render)) for kind, render in kinds().items())


def served_pages(original: Path, token: str) -> Iterator[tuple[str, float]]:
    """The seconds for the first request for each page. The standings are rendered in advance."""
    folder = original.with_name("served")
    shutil.rmtree(folder, ignore_errors=True)
    db = shutil.copytree(original, folder) / "arena.db"
    [organiser] = arena.invite("organiser", organiser=True, db=db)
    start = perf_counter()
    with server_process(db, "--max-matches", 20) as (_, url):
        with httpx.Client(base_url=url, timeout=600, follow_redirects=True) as client:

            def ask(path: str, form: dict | None = None) -> httpx.Response:
                bearer = organiser.token if "organiser" in path else token
                headers = {"Authorization": f"Bearer {bearer}"}
                method = "POST" if form else "GET"
                return client.request(method, path, data=form, headers=headers).raise_for_status()

            ask("/site.css")
            yield "arena serve, until it answers", perf_counter() - start
            yield from ((path, seconds_of(partial(ask, path))) for path in SERVED)
            with open_database(db) as connection:
                entrant = SiteData.read(connection, "trueskill").entrant_pages["person 1"]
            yield "an entrant's page", seconds_of(partial(ask, f"/{entrant}"))
            form = {"opponent": "person 1", "seat": 0}
            yield "/play/start, and its page", seconds_of(partial(ask, "/play/start", form))
        (bot := folder / "bot.py").write_text(serve.BOT.format("new"))
        yield "arena submit", command_seconds(ARENA, "submit", bot, "--to", url, "--token", token)


def run(request: Request) -> None:
    """Words choose whole sites, since making one takes longer than timing all its pages."""
    found = defaultdict(lambda: {scale: Timings() for scale in SCALES})

    def repeat(site: str, scale: int, timings: Callable[[], Iterator[tuple[str, float]]]) -> None:
        for _ in range(request.repeats):
            for page, seconds in timings():
                found[site, page][scale].ours.append(1000 * seconds)

    for scale in SCALES:
        for number, (site, fill) in enumerate(SITES.items()):
            if request.wants("static site", site):
                db = request.scratch / f"{number}-{scale}.db"
                fill(scale, partial(arena.tournament, seed=7, workers=1, db=db))
                repeat(site, scale, partial(static_pages, db))
        if request.wants(LADDER, *COMMANDS, *SERVED):
            (folder := request.scratch / f"ladder-{scale}").mkdir()
            token, *_ = serve.fill(folder / "arena.db", 17 * scale, 4_000 * scale)
            repeat(LADDER, scale, partial(served_pages, folder, token))
    rows = [
        Row({"Page": page, "Site, small / large": site}, *by_scale.values())
        for (site, page), by_scale in found.items()
    ]
    show_rows("Pages", rows, "Milliseconds")
