"""Sends SIGKILL at random moments, and compares what is left with an unbroken run's work.

python -m benchmarks.kills [tournament] [commands] [--kills N]

`tournament` kills the runner or one of its processes, and resumes after each. `commands` kills
each command that reads or writes files of its own, and runs it again.
"""

import argparse
import os
import random
import shutil
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.shared.commands import ARENA, BOT, tournament
from benchmarks.shared.parts import chosen
from benchmarks.shared.processes import start
from tests.arena import toys

OLD_DATABASE = Path(toys.__file__).parents[1] / "fixtures/0.1.0/format-2.db"
RESULTS = "SELECT tournament, repetition, seat, agent, score, forfeit FROM results"
COMMANDS = {
    "an archive of bots": "tournament --game prisoners-dilemma --agent ../class.zip --seed 1 "
    "--repetitions 1 --rounds 5 --workers 1",
    "an import": "import ../games.csv",
    "a migration": "history",
    "a report": "report",
    "feedback": "feedback",
}


def play(db, pause, repetitions):
    field = [f"{toys.__file__}::Dawdler:move={pause},label=bot", "random", "constant"]
    return tournament(db, f"{toys.__file__}::Nim", field, "--seed", 1, "--repetitions", repetitions)


def kill_a_tournament(kills=100):
    rng, repetitions = random.Random(1), 10 * kills
    with tempfile.TemporaryDirectory() as folder:
        broken, whole = Path(folder, "broken.db"), Path(folder, "whole.db")
        run, seen, runners = start(*play(broken, 0.002, repetitions)), [], 0
        toys.wait_for(lambda: toys.stored(broken))
        for _ in range(kills):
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
        print(f"{runners} kills of the runner and {kills - runners} of its processes")
        print(
            f"  the last resume's status: {status}; {len(results):,} of {6 * repetitions:,} matches"
        )
        print(f"  equal to an unbroken run's: {results == toys.outcomes(whole)}")
        print(f"  processes left: {len(toys.running(seen))}")


def write_inputs(folder):
    with zipfile.ZipFile(folder / "class.zip", "w", zipfile.ZIP_DEFLATED) as export:
        for number in range(3):
            export.writestr(f"person{number}/bot.py", BOT.format(slips=number / 3))
            for page in range(200):  # So that many kills fall while it is being unpacked.
                export.writestr(f"person{number}/book/{page}.dat", bytes(10_000))
    rows = (f"p{number % 7},q{number % 5},{number % 2}\n" for number in range(30_000))
    (folder / "games.csv").write_text("a,b,result\n" + "".join(rows))


def start_in(folder, command):
    """Starts a command on a copy of a database from 0.1.0, with its own temporary folder."""
    if not folder.exists():
        (folder / "tmp").mkdir(parents=True)
        shutil.copy(OLD_DATABASE, folder / "arena.db")
    environment = os.environ | {"TMPDIR": str(folder / "tmp"), "ARENA_DB": "arena.db"}
    return start(ARENA, *command.split(), cwd=folder, env=environment)


def work_in(folder):
    """The stored results, and the names of all the files."""
    files = {path.relative_to(folder) for path in folder.rglob("*")}
    return sorted(toys.sql(folder / "arena.db", RESULTS), key=repr), files


def kill_commands(kills=10):
    rng = random.Random(1)
    for title, command in COMMANDS.items():
        with tempfile.TemporaryDirectory() as name:
            write_inputs(root := Path(name))
            began = time.monotonic()
            start_in(root / "whole", command).wait()
            seconds, wanted = time.monotonic() - began, work_in(root / "whole")
            seen, struck, equal = [], 0, 0
            for attempt in range(kills):
                run = start_in(folder := root / str(attempt), command)
                time.sleep(rng.uniform(0.2, 0.9) * seconds)
                seen += run.children(recursive=True)
                run.kill()
                struck += run.wait() != 0
                is_begun = toys.sql(folder / "arena.db", "SELECT id FROM tournaments WHERE id = 4")
                again = "resume 4" if is_begun and command.startswith("tournament") else command
                equal += start_in(folder, again).wait() == 0 and work_in(folder) == wanted
            print(
                f"{title}: {struck} of {kills} runs killed in time, {equal} equal to an unbroken "
                f"run once run again, {len(toys.running(seen))} processes left"
            )


def main() -> None:
    parts = {"tournament": kill_a_tournament, "commands": kill_commands}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--kills", type=int, nargs=1, default=[])
    arguments = parser.parse_args()
    for name in chosen(parts, arguments.parts):
        parts[name](*arguments.kills)


if __name__ == "__main__":
    main()
