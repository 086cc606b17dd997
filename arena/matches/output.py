"""A match's printed output is one text, in which each bot's part has a heading of its own."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final

_HEADING: Final = re.compile(r"^--- (.*) ---$\n?", re.MULTILINE)


def joined_output(outputs: Iterable[tuple[str, str]]) -> str:
    """Joins what bots printed, given as (label, text) pairs.

    A printed line that looks like a heading is indented, so no text passes for another bot's.
    """
    return "\n".join(
        f"--- {_one_line(label)} ---\n" + _HEADING.sub(r" \g<0>", text)
        for label, text in outputs
        if text
    )


def output_of(label: str, output: str) -> str:
    """What one bot printed. Text before the first heading is the worker's, and nobody's own."""
    _, *parts = _HEADING.split(output)
    sections = zip(parts[::2], parts[1::2], strict=True)
    return "\n".join(text.rstrip("\n") for name, text in sections if name == _one_line(label))


def _one_line(label: str) -> str:
    return label.replace("\n", "\\n")
