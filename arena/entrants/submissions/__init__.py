"""Finds the bots in a folder of submissions, without running any of their code."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path


def bot_files(folder: Path) -> dict[Path, str]:
    """The files in a folder that may hold a bot, each labelled by its name or its folder's."""
    found: dict[Path, str] = {}
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith((".", "__")):
            continue
        if entry.is_dir():
            found |= {
                file: entry.name for file in entry.iterdir() if file.name.lower() == "agent.py"
            }
        elif entry.name == "agent.py":
            found[entry] = folder.name
        elif entry.suffix.lower() == ".py" and _may_define_agent(entry):
            found[entry] = entry.stem
    return found


def passed_over(folder: Path, used: Iterable[Path]) -> Iterator[str]:
    """The code in a folder that is no part of any bot, each with the likely reason."""
    within = {place for file in used for place in (file, *file.parents)}
    for entry in sorted(folder.iterdir()):
        if entry in within or entry.name.startswith((".", "__")):
            continue
        if entry.is_dir() and next(entry.rglob("*.py"), None):
            yield f"{entry} has no agent.py"
        elif entry.suffix.lower() == ".py":
            yield f"{entry} defines no subclass of arena.Agent"


def _may_define_agent(path: Path) -> bool:
    """False for a script with no subclass in it, which is then never run."""
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, OSError):
        return True  # Loading it will name the fault.
    return any(isinstance(node, ast.ClassDef) and node.bases for node in ast.walk(tree))
