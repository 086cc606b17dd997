"""A ladder of Connect Four under load, on loopback: uploads, readers, memory, idling and kills.

python -m benchmarks.serve --memory-minutes 30 --kills 0
"""

import argparse
import asyncio
import random
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import numpy as np

import arena
from arena.entrants.digests import file_digest, short_digest
from arena.server.contest import Contest
from arena.server.ladder_setup import find_or_add_ladder, ladder_game
from arena.store import Matches, open_database
from arena.store.database import transaction
from arena.store.ladder import LadderStore
from arena.store.participants import Participants
from arena.store.uploads import UploadedBot, Uploads, Verdict
from benchmarks.shared.processes import total, total_bytes
from benchmarks.shared.timing import show
from tests.arena import toys
from tests.arena.server.kills import kill_repeatedly, server_process
from tests.arena.server.ladders import upload

GAME = "connect-four"
BOT = (
    "# Version {}\nimport random\n\ndef act(view):\n    return random.choice(view.legal_actions)\n"
)
MATCHES_IN_A_BATCH = 10
"""About as many as a ladder of such bots stores at a time."""
VERSIONS = count()


def fill(db: Path, participants: int, matches: int) -> list[str]:
    """Stores bots without checking them, and a few real games many times. Returns the tokens."""
    invitations = arena.invite(*(f"person {n}" for n in range(participants)), db=db)
    records = [arena.play(GAME, ["random", "random"], seed=seed) for seed in range(1000)]
    with open_database(db) as connection:
        with transaction(connection):
            contest = Contest(connection, *find_or_add_ladder(connection, ladder_game(GAME), {}))
        for person in Participants(connection).all():
            name, text = f"{person.id:012}/bot/bot.py", BOT.format(next(VERSIONS))
            (file := contest.unpacked / name).parent.mkdir(parents=True)
            file.write_text(text)
            stored = Uploads(connection).add(person.id, 0, file.name, text.encode())
            bot = UploadedBot(
                short_digest(text.encode()), name, "act", {name: file_digest(file)}, ()
            )
            contest.record_verdict(stored, Verdict("", bot))
        rng, ids = random.Random(1), [entry.id for entry in contest.entries().values()]
        with contest.writing():
            repetitions = LadderStore(connection).reserve_repetitions(matches // 2)
        pairs = ((repetition, rng.sample(ids, 2)) for repetition in repetitions)
        rows = [(n, (*pair[::way],), rng.choice(records)) for n, pair in pairs for way in (1, -1)]
        for start in range(0, len(rows), MATCHES_IN_A_BATCH):
            Matches(connection).add(contest.tournament, rows[start : start + MATCHES_IN_A_BATCH])
    return [invitation.token for invitation in invitations]


def standings(url: str) -> dict:
    return httpx.get(f"{url}/api/standings", timeout=600).json()


def time_upload(url: str, token: str) -> tuple[float, float]:
    """The seconds from sending a new version until it is checked, and until it has 20 matches."""
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=url, headers=headers, timeout=600) as client:
        start = time.perf_counter()
        receipt = upload(client, BOT.format(next(VERSIONS))).json()
        checked = time.perf_counter() - start
        assert receipt["entered"], receipt
        while True:
            rows = client.get("/api/standings").json()["standings"]
            if next(row for row in rows if row["agent"] == receipt["name"])["matches"] >= 20:
                return checked, time.perf_counter() - start
            time.sleep(0.2)


async def read(url: str, path: str, readers: int, seconds: float, pause: float = 0) -> list[float]:
    """The seconds that each request took, as every reader fetches the whole page over and over.

    The readers share the server's cores, so they use plain sockets: a library would be the slower.
    """
    address, end, times = urlsplit(url), time.perf_counter() + seconds, []
    request = f"GET {path} HTTP/1.1\r\nHost: {address.netloc}\r\nAccept-Encoding: gzip\r\n\r\n"

    async def reader() -> None:
        incoming, outgoing = await asyncio.open_connection(address.hostname, address.port)
        while (start := time.perf_counter()) < end:
            outgoing.write(request.encode())
            head = (await incoming.readuntil(b"\r\n\r\n")).lower()
            assert head.startswith(b"http/1.1 200"), head
            await incoming.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            times.append(time.perf_counter() - start)
            await asyncio.sleep(pause)
        outgoing.close()

    await asyncio.gather(*(reader() for _ in range(readers)))
    return times


def under_load(db: Path, tokens: list[str], sizes: argparse.Namespace) -> None:
    flags = ("--agent", "mcts", "--max-matches", 10**7, "--uploads-per-hour", 10**6)
    with server_process(db, *flags) as (server, url):
        first = time_upload(url, tokens[0])
        times = np.array([time_upload(url, token) for token in tokens[1 : 1 + sizes.uploads]])
        print(f"The first upload, sent as the server starts, is checked in {first[0]:.1f} s")
        print(
            f"The slowest of {len(times)} more is checked in {times[:, 0].max():.1f} s (target 5)"
        )
        print(f"  and has 20 rated matches in {times[:, 1].max():.1f} s (target 60)")
        for path in ("/api/standings", "/"):
            before = standings(url)["matches"]
            took = 1000 * np.array(asyncio.run(read(url, path, sizes.readers, sizes.read_seconds)))
            print(
                f"{sizes.readers} readers of {path}: {np.percentile(took, 95):.0f} ms at the 95th "
                f"percentile (target 200) and {took.max():.0f} ms at worst, over {len(took):,} "
                f"requests, while the standings went from {before:,} to "
                f"{standings(url)['matches']:,} matches",
                flush=True,
            )
        rows, start = [], time.perf_counter()
        for sample in range(round(3 * sizes.memory_minutes)):  # An upload every 20 seconds.
            time_upload(url, random.choice(tokens))
            left = start + 20 * (sample + 1) - time.perf_counter()
            asyncio.run(read(url, "/", sizes.readers, left, pause=2))
            rows.append(
                {
                    "Minutes": (time.perf_counter() - start) / 60,
                    "Matches rated": standings(url)["matches"],
                    "Server, MB": server.memory_info().rss / 1e6,
                    "All processes, MB": total_bytes(server) / 1e6,
                }
            )
        show("Memory (target: flat)", rows[:: -max(1, len(rows) // 10)][::-1])


def idle(db: Path, token: str, seconds: float) -> None:
    """Measures a ladder that has nothing left to learn, with its checker and workers still warm."""
    with server_process(db, "--max-matches", 20) as (server, url):
        cpu_seconds = partial(total, server, lambda process: sum(process.cpu_times()[:4]))
        time_upload(url, token)
        time.sleep(5)
        before, start = cpu_seconds(), time.perf_counter()
        time.sleep(seconds)
        used = cpu_seconds() - before
        print(f"Idle: {used / (time.perf_counter() - start):.1%} of a core (target under 2%)")


def kills(number: int, seed: int) -> None:
    rng = random.Random(seed)

    def wait(acknowledged: list[bytes]) -> None:
        """Most kills wait until checks are under way. The others strike as the server starts."""
        if rng.random() < 0.7:
            before = len(acknowledged)
            toys.wait_for(lambda: len(acknowledged) > before + 1)
        time.sleep(rng.uniform(0, 1.5))

    with tempfile.TemporaryDirectory() as folder:
        counts, faults = kill_repeatedly(Path(folder), number, wait)
    print(f"After {number} kills:")
    for name, figure in (counts | faults).items():
        print(f"  {name}: {figure:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"participants": 200, "matches": 100_000, "uploads": 5, "readers": 50, "kills": 50}
    defaults |= {"read-seconds": 10.0, "idle-seconds": 10.0, "memory-minutes": 1.0, "seed": 1}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    sizes = parser.parse_args()
    if sizes.participants:
        with tempfile.TemporaryDirectory() as folder:
            tokens = fill(db := Path(folder, "arena.db"), sizes.participants, sizes.matches)
            under_load(db, tokens, sizes)
            idle(db, tokens[0], sizes.idle_seconds)
    if sizes.kills:
        kills(sizes.kills, sizes.seed)


if __name__ == "__main__":
    main()
