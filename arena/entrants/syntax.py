"""Parses users' Python without running it."""

import ast
from pathlib import Path
from typing import Final

from arena.errors import UsageError

MAX_SOURCE_BYTES: Final = 10**7
"""Parsing Python can take hundreds of times the memory that its text does."""


def syntax_tree(source: str | bytes) -> ast.Module | None:
    """The syntax tree of some code, or None if it is not valid Python."""
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def parsed(script: Path) -> ast.Module | None:
    """A file's `syntax_tree`. Raises if the file is too large, or cannot be read."""
    check_source_size(script.name, script.stat().st_size)
    return syntax_tree(script.read_bytes())


def parsed_if_readable(script: Path) -> ast.Module | None:
    """As `parsed`, but None in place of an error, which is reported when the file is loaded."""
    try:
        return parsed(script)
    except (OSError, ValueError):
        return None


def check_source_size(name: str, size: int) -> None:
    if size > MAX_SOURCE_BYTES:
        raise UsageError(
            f"{name} has more than the limit of {MAX_SOURCE_BYTES // 10**6} MB of code: "
            "keep data in a file of its own"
        )
