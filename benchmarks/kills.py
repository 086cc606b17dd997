"""Kills the runner or one of its processes at 100 random moments, resuming after each.

At the end the results must equal an unbroken run's, and no process may be left.
"""

import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.shared.commands import ARENA, tournament
from tests.arena import toys

KILLS = 100


def play(db, pause, repetitions):
    field = [f"{toys.__file__}::Dawdler:move={pause},label=bot", "random", "constant"]
    return tournament(db, f"{toys.__file__}::Nim", field, "--seed", 1, "--repetitions", repetitions)


def start(*command):
    return psutil.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def main() -> None:
    rng, repetitions = random.Random(1), 10 * KILLS
    with tempfile.TemporaryDirectory() as folder:
        broken, whole = Path(folder, "broken.db"), Path(folder, "whole.db")
        run, seen, runners = start(*play(broken, 0.002, repetitions)), [], 0
        toys.wait_for(lambda: toys.stored(broken))
        for _ in range(KILLS):
            time.sleep(rng.uniform(0, 1))
            if run.poll() is not None:
                sys.exit(f"the run ended early, with status {run.returncode}")
            family = run.children(recursive=True)
            seen += family
            if family and rng.random() < 0.5:
                with suppress(psutil.NoSuchProcess):
                    rng.choice(family).kill()
            else:
                run.kill()
                run.wait()
                run, runners = start(ARENA, "resume", "--db", broken), runners + 1
        status = run.wait()
        start(*play(whole, 0, repetitions)).wait()
        results = toys.outcomes(broken)
        print(f"{runners} kills of the runner and {KILLS - runners} of its processes")
        print(
            f"  the last resume's status: {status}; {len(results):,} of {6 * repetitions:,} matches"
        )
        print(f"  equal to an unbroken run's: {results == toys.outcomes(whole)}")
        print(f"  processes left: {len(toys.running(seen))}")


if __name__ == "__main__":
    main()
