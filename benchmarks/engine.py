"""The engine's own costs: start-up, short matches, a class of bots, a large store, more workers."""

import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.shared.commands import ARENA, BOT, tournament
from benchmarks.shared.timing import command_seconds


def with_peak_memory(memory_of, *command):
    """A command's time, and the most megabytes that `memory_of` finds in its process."""
    peak, start = 0, time.perf_counter()
    run = psutil.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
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
    return time.perf_counter() - start, peak / 2**20


def start_up():
    ours = command_seconds(ARENA, "--help", runs=11)
    numpy = command_seconds(sys.executable, "-c", "import numpy", runs=11)
    print(f"arena --help: {ours:.3f} s, {ours / numpy:.2f}x import numpy (target: at most 3x)")


def a_million_matches(folder):
    db, entrants, repetitions = folder / "million.db", 200, 26
    matches = entrants * (entrants - 1) * repetitions
    flags = ("--rounds", 1, "--repetitions", repetitions)
    command = tournament(db, "rock-paper-scissors", ["random"] * entrants, *flags)
    took, parent = with_peak_memory(lambda run: run.memory_info().rss, *command)
    print(f"{matches:,} one-move matches: {matches / took:,.0f} a second (target: 10,000)")
    print(f"  the parent's peak memory: {parent:.0f} MB (target: under 500)")
    print(f"  the database: {db.stat().st_size / matches:.0f} bytes a match")
    took = command_seconds(ARENA, "leaderboard", "--db", db, runs=5)
    print(f"  arena leaderboard: {took:.2f} s (target: under 1)")


def a_class_of_bots(folder):
    def shared_once(run):
        family = [run, *run.children(recursive=True)]
        memory = [process.memory_full_info() for process in family]
        return sum(getattr(each, "pss", each.rss) for each in memory)

    (bots := folder / "class").mkdir()
    for number in range(50):
        (bots / f"student{number}.py").write_text(BOT.format(slips=number / 100))
    flags = ("--rounds", 200, "--repetitions", 1)
    command = tournament(folder / "class.db", "prisoners-dilemma", [bots], *flags)
    took, memory = with_peak_memory(shared_once, *command)
    print(f"50 bots, 2,450 matches of 200 rounds: {took:.0f} s (target: 90)")
    print(f"  all processes' peak memory: {memory:.0f} MB (target: under 2,048)")


def two_workers(folder):
    field = ["mcts:simulations=2000"] * 2
    command = tournament(folder / "go.db", "go9", field, "--seed", 1, "--repetitions")
    command_seconds(*command, 1)  # Fills the cache of compiled code.
    one, two = (command_seconds(*command, 12, "--workers", workers) for workers in (1, 2))
    print(f"go9, 24 games: {one:.1f} s on one worker, {one / two:.2f}x on two (target: 1.8x)")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        start_up()
        for measure in (a_million_matches, a_class_of_bots, two_workers):
            measure(Path(folder))


if __name__ == "__main__":
    main()
