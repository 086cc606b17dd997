"""Plays each tournament file in leaderboards/ afresh, and writes its standings beside it.

Name some to play only those: python -m benchmarks.leaderboards go9 bandit
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.shared.parts import chosen

FOLDER = Path(__file__).parent.parent / "leaderboards"


def regenerate(file: Path) -> bool:
    """Whether the tournament finished. If it did not, the old standings stay."""
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["--db", f"{scratch}/arena.db", "--format", "markdown"]
        command = [sys.executable, "-m", "arena", "tournament", str(file), *flags]
        played = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")
    if played.returncode == 0:
        source = f"Played from [{file.name}]({file.name}) by `make leaderboards`."
        file.with_suffix(".md").write_text(f"{played.stdout}\n{source}\n", encoding="utf-8")
    return played.returncode == 0


def main() -> None:
    known = {file.stem: file for file in sorted(FOLDER.glob("*.toml"))}
    files = [known[name] for name in chosen(known) or known]
    if failed := [file.name for file in files if not regenerate(file)]:
        sys.exit(f"Not regenerated: {', '.join(failed)}")


if __name__ == "__main__":
    main()
