"""`arena.serve`, which starts a ladder's parts and its web server."""

from __future__ import annotations

import ipaddress
import logging
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, Final, NamedTuple
from urllib.parse import urlsplit

import uvicorn

from arena.entrants.entrant import EntrantLike
from arena.errors import ArenaError
from arena.server.access import Access
from arena.server.app import HEADERS, make_app
from arena.server.contest import Contest
from arena.server.house_bots import enter_house_bots
from arena.server.human_games import HumanGames
from arena.server.invitations import join_link
from arena.server.ladder_runner import LadderRunner
from arena.server.ladder_setup import find_or_add_ladder, ladder_game
from arena.server.server_options import ServerOptions, format_time, parse_deadline, site_address
from arena.server.site import Site
from arena.server.snapshots import Snapshots
from arena.server.upload_queue import UploadQueue
from arena.standings.ratings import Rating, check_rating
from arena.store import open_database
from arena.store.database import DatabaseName, database_path, transaction
from arena.store.locks import is_locked, lock_tournament
from arena.tournaments.drafts import as_list
from arena.tournaments.execution import ExecutionOptions

_SWITCH_INTERVAL: Final = 0.0005
"""By default, a thread that renders a page holds up each read and write of a socket for 5 ms."""

log = logging.getLogger("arena")


class OpenLadder(NamedTuple):
    """A ladder whose matches are being played, and whose site waits for `serve_requests`."""

    site: Site
    server: uvicorn.Server
    listener: socket.socket
    address: str

    @property
    def organiser_link(self) -> str:
        return join_link(self.site.contest.state.url, self.site.access.console_token)

    def serve_requests(self) -> None:
        """Returns once `server.should_exit` is set, or on Ctrl-C."""
        with suppress(KeyboardInterrupt):
            self.server.run([self.listener])


def serve(
    game: str | None = None,
    agents: Sequence[EntrantLike] | None = None,
    *,
    rating: Rating = "trueskill",
    db: DatabaseName = None,
    **keywords: Any,
) -> None:
    """Serves a database's ladder until Ctrl-C, and starts one with `game` if it has none.

    `agents` are the house bots. The keywords are the flags of `arena serve`.
    """
    with open_ladder(game, agents, rating=rating, db=db, **keywords) as ladder:
        print(f"Serving {ladder.site.contest.game.title} at {ladder.address}")
        print(f"The organiser's link, until the server stops: {ladder.organiser_link}", flush=True)
        sys.setswitchinterval(_SWITCH_INTERVAL)
        ladder.serve_requests()


@contextmanager
def open_ladder(
    game: str | None,
    agents: Sequence[EntrantLike] | None,
    *,
    rating: Rating = "trueskill",
    db: DatabaseName = None,
    **keywords: Any,
) -> Iterator[OpenLadder]:
    """Starts all of a server but its answering of requests, and stops it afterwards."""
    options, execution = ServerOptions.pop_from(keywords), ExecutionOptions.pop_from(keywords)
    check_rating(rating)
    public = options.url and site_address(options.url)
    deadline = parse_deadline(options.deadline) if options.deadline else None
    choice = ladder_game(game) if game else None
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(options.host, options.port))
        address, hosts = _address_and_hosts(listener, options.host, public)
        connection = stack.enter_context(open_database(db, "create" if choice else "resume"))
        connection.execute("PRAGMA synchronous = FULL")  # Not even a power cut loses an upload.
        with transaction(connection):
            tournament, choice = find_or_add_ladder(connection, choice, keywords)
            if is_locked(connection, tournament):
                raise ArenaError(f"the ladder in {database_path(db)} is being served already")
            stack.enter_context(lock_tournament(connection, tournament))
            contest = Contest(connection, tournament, choice)
            enter_house_bots(contest, connection, as_list(agents), trust=bool(execution.trust))
        contest.set("url", public or address)
        if deadline is not None:
            if (before := contest.state.deadline) is not None and before != deadline:
                log.warning("The deadline was %s, and --deadline changes it", format_time(before))
            contest.set("deadline", deadline)
        site = _start_parts(stack, contest, options, execution, rating)
        page_thread, replay_thread = (stack.enter_context(ThreadPoolExecutor(1)) for _ in range(2))
        config = uvicorn.Config(
            make_app(site, hosts, page_thread, replay_thread),
            headers=HEADERS,
            lifespan="off",
            ws="none",
            log_level="critical",  # The application reports its own failures, each in a line.
            access_log=False,  # Invitations' links hold tokens.
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        yield OpenLadder(site, uvicorn.Server(config), listener, address)


def _start_parts(
    stack: ExitStack,
    contest: Contest,
    options: ServerOptions,
    execution: ExecutionOptions,
    rating: Rating,
) -> Site:
    reading, writing = (stack.enter_context(open_database(contest.database)) for _ in range(2))
    snapshots = Snapshots(contest, reading, options.title, rating)
    runner = LadderRunner(contest, snapshots, writing, execution, options.max_matches)

    def run_in_a_thread(part: Snapshots | LadderRunner) -> None:
        (thread := threading.Thread(target=part.run, daemon=True)).start()
        stack.callback(thread.join)
        stack.callback(part.close)

    run_in_a_thread(snapshots)
    uploads = stack.enter_context(closing(UploadQueue(contest, snapshots, options)))
    uploads.start()
    run_in_a_thread(runner)
    human_games = stack.enter_context(closing(HumanGames(contest, options.human_games)))
    return Site(options, contest, Access(contest), snapshots, runner, uploads, human_games)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise ArenaError(f"cannot listen on {host}, port {port}: {cause}") from None
    # Connections inherit this. Without it, a short response can wait 40 ms to be sent.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address_and_hosts(
    listener: socket.socket, host: str, public: str | None
) -> tuple[str, set[str] | None]:
    """Where the server can be reached, and on loopback, the only names that it answers to."""
    bound, port = listener.getsockname()[:2]
    number = ipaddress.ip_address(bound)
    name = socket.gethostname() if number.is_unspecified else host.lower()
    address = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
    if number.is_loopback:
        return address, {"localhost", bound, name, urlsplit(public or address).hostname or name}
    if not (public or "").startswith("https:"):
        log.warning("Tokens and uploads will cross the network unencrypted: use a TLS proxy")
    return address, None
