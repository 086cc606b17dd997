"""Kills a real server at random moments, while it takes uploads and plays matches."""

import os
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import count

import httpx
import psutil

import arena
from arena.store.packed_results import row_dtype
from tests.arena import toys
from tests.arena.server.ladders import TIMID, nim

MATCHES = """SELECT id, repetition, seating, actions, (
    SELECT group_concat(score) FROM seats WHERE match = id
) FROM matches"""
UPLOADS = """SELECT contents, verdict FROM uploads JOIN uploaded_files ON upload = id ORDER BY id"""


@contextmanager
def server_process(db, *flags):
    """Yields `arena serve` and its address, and kills it afterwards."""
    command = [sys.executable, "-m", "arena", "serve", "--db", db, "--port", 0, *flags]
    (temporary := db.with_name("tmp")).mkdir(exist_ok=True)
    options = {"stdout": subprocess.PIPE, "env": os.environ | {"TMPDIR": str(temporary)}}
    with psutil.Popen([*map(str, command)], text=True, **options) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def kill_repeatedly(folder, kills, wait, max_matches=10**6):
    """Counts what was acknowledged or seen, and what is wrong with it after a last restart.

    `wait(acknowledged)` returns at the moment for the next kill.
    """
    db, serial = folder / "arena.db", count()
    flags = ["--game", nim(folder), "--agent", "random", "--workers", 1]
    flags += ["--uploads-per-hour", 10**6, "--max-matches", max_matches]
    amy, bo = arena.invite("amy", "bo", db=db)
    acknowledged, seen, children = [], set(), []

    def keep_uploading(url, token, path):
        """The browser's form is answered before the check, and `arena submit` after it."""
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(headers=headers, timeout=120) as client, suppress(httpx.HTTPError):
            while True:
                text = TIMID.format(secret=next(serial)).encode()
                if client.post(url + path, files={"file": ("bot.py", text)}).is_error:
                    time.sleep(0.1)
                else:
                    acknowledged.append(text)

    for _ in range(kills):
        with server_process(db, *flags) as (process, url):
            senders = [
                threading.Thread(target=keep_uploading, args=(url, person.token, path))
                for person, path in ((amy, "/upload"), (bo, "/api/uploads"))
            ]
            for sender in senders:
                sender.start()
            wait(acknowledged)
            seen |= set(toys.sql(db, MATCHES))
            children += process.children(recursive=True)
        for sender in senders:
            sender.join()

    with server_process(db, *flags) as (process, url):
        toys.wait_for(lambda: all(verdict for _, verdict in toys.sql(db, UPLOADS)))
        children += process.children(recursive=True)
        process.terminate()
        process.wait(120)
    is_log_left = db.with_name(f"{db.name}-wal").exists()
    with suppress(AssertionError):
        toys.wait_for(lambda: not toys.running(children))
    uploads, matches = toys.sql(db, UPLOADS), toys.sql(db, MATCHES)
    copies = Counter(contents for contents, _ in uploads)
    lineups = Counter(repetition for _, repetition, *_ in matches)
    [(ledger_bytes,)] = toys.sql(db, "SELECT total(length(lines)) FROM ledger")
    board = arena.leaderboard(tournament=1, db=db)
    counts = {"uploads acknowledged": len(acknowledged), "matches seen": len(seen)}
    faults = {
        "uploads lost or doubled": sum(copies[text] != 1 for text in acknowledged),
        "uploads that failed their check": sum('"bot": null' in verdict for _, verdict in uploads),
        "matches lost or changed": len(seen - set(matches)),
        "seeds without exactly two matches": sum(played != 2 for played in lineups.values()),
        "packed results missing or doubled": abs(
            ledger_bytes / row_dtype(board.conditions).itemsize - len(matches)
        ),
        "people without exactly one bot": abs(len(board.standings) - 3),
        "processes left": len(toys.running(children)),
        "scratch folders left": len([*folder.glob("tmp/*"), *folder.glob("*/.arena-scratch-*")]),
        "write-ahead logs left by SIGTERM": int(is_log_left),
    }
    return counts, faults
