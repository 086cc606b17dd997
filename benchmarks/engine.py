"""The engine's own costs: start-up, short matches, a class of bots, a large store, more workers."""

import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.shared.commands import ARENA, class_tournament, tournament
from benchmarks.shared.processes import start, total_bytes
from benchmarks.shared.timing import command_seconds, show

HEADERS = ("Work", "Result", "Target")


def with_peak_memory(memory_of, *command):
    """A command's time, and the most megabytes that `memory_of` finds in its process."""
    peak, began = 0, time.perf_counter()
    run = start(*command)
    done = threading.Event()

    def watch():
        nonlocal peak
        while not done.wait(0.25):
            with suppress(psutil.Error):
                peak = max(peak, memory_of(run))

    threading.Thread(target=watch, daemon=True).start()
    status = run.wait()
    done.set()
    assert status == 0
    return time.perf_counter() - began, peak / 2**20


def start_up(folder):
    ours = command_seconds(ARENA, "--help", runs=11)
    numpy = command_seconds(sys.executable, "-c", "import numpy", runs=11)
    yield "arena --help", f"{ours:.2f} s, which is {ours / numpy:.2f}x import numpy", "3x"


def a_million_matches(folder):
    db, entrants, repetitions = folder / "million.db", 200, 26
    matches = entrants * (entrants - 1) * repetitions
    flags = ("--rounds", 1, "--repetitions", repetitions)
    command = tournament(db, "rock-paper-scissors", ["random"] * entrants, *flags)
    took, parent = with_peak_memory(lambda run: run.memory_info().rss, *command)
    work = f"{matches:,} one-move matches among {entrants} entrants, played, stored and rated"
    yield work, f"{round(matches / took, -2):,.0f} a second", "10,000"
    yield "The parent's peak memory in that run", f"{parent:.0f} MB", "500 MB"
    yield "That database", f"{db.stat().st_size / matches:.0f} bytes a match", ""
    took = command_seconds(ARENA, "leaderboard", "--db", db, runs=5)
    yield "arena leaderboard on it", f"{took:.2f} s", "1 s"


def a_class_of_bots(folder):
    """`bots` times the same tournament, without the cost of watching its memory."""
    _, memory = with_peak_memory(total_bytes, *class_tournament(folder))
    yield "Peak memory of a class of 50 bots, shared pages once", f"{memory:.0f} MB", "2 GB"


def two_workers(folder):
    field = ["mcts:simulations=2000"] * 2
    command = tournament(folder / "go.db", "go9", field, "--seed", 1, "--repetitions")
    command_seconds(*command, 1)  # Fills the cache of compiled code.
    one, two = (command_seconds(*command, 12, "--workers", workers) for workers in (1, 2))
    yield "Two workers over one, on 24 games of go9", f"{one / two:.2f}x", "1.8x"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        parts = (a_million_matches, a_class_of_bots, two_workers, start_up)
        rows = [row for part in parts for row in part(Path(folder))]
    show("Whole commands", [dict(zip(HEADERS, row, strict=True)) for row in rows])


if __name__ == "__main__":
    main()
