"""The time to check 200 submissions from a zip as Canvas exports it."""

import io
import json
import tempfile
import zipfile
from pathlib import Path

from benchmarks.shared.commands import ARENA, BOT
from benchmarks.shared.timing import command_seconds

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


def write_export(path: Path, students: int) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(students):
            for name, contents in files_of_student(number).items():
                archive.writestr(f"student{number}_{10_000 + number}_{name}", contents)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_export(export := Path(scratch, "submissions.zip"), STUDENTS)
        seconds = command_seconds(ARENA, "check", export, "--game", GAME)
    print(f"arena check: {STUDENTS} submissions from a zip in {seconds:.1f} s (target under 60)")


if __name__ == "__main__":
    main()
