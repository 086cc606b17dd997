"""The time to check, and to enter, 200 submissions from a zip as Canvas exports it."""

import io
import json
import tempfile
import zipfile
from pathlib import Path

from benchmarks.shared.commands import ARENA, BOT, tournament
from benchmarks.shared.timing import command_seconds, show

STUDENTS = 200
GAME = "prisoners-dilemma"


def files_of_student(number: int) -> dict[str, str | bytes]:
    """A bot, packed in one of five ways."""
    bot = BOT.format(slips=number / 1000)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("homework/main.py", bot)
    ways: list[dict[str, str | bytes]] = [
        {"bot.py": bot},
        {"bot.py": "unfinished(", "bot-1.py": bot},
        {"bot.py": "import utils\n" + bot, "utils.py": "import numpy"},
        {"homework.zip": packed.getvalue()},
        {"bot.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": bot}]})},
    ]
    return ways[number % len(ways)]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch, "submissions.zip")
        with zipfile.ZipFile(export, "w", zipfile.ZIP_DEFLATED) as archive:
            for number in range(STUDENTS):
                for name, contents in files_of_student(number).items():
                    archive.writestr(f"student{number}_{10_000 + number}_{name}", contents)
        checking = command_seconds(ARENA, "check", export, "--game", GAME)
        gauntlet = ("--schedule", "gauntlet", "--repetitions", 1, "--rounds", 1)
        entering = command_seconds(
            *tournament(Path(scratch, "arena.db"), GAME, ["grim", export], *gauntlet)
        )
    rows = [
        {"Work": "arena check", "Seconds": checking, "Target": 60},
        {"Work": "Enter them, and play each once in each seat", "Seconds": entering},
    ]
    show(f"{STUDENTS} submissions from a zip", rows)


if __name__ == "__main__":
    main()
