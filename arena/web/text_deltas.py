"""Stores a replay's pictures and texts compactly: each is a few edits of the one before."""

from __future__ import annotations

from typing import Any


class TextDeltas:
    """A series of similar texts. A text that recurs is stored once, and so is each line."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.edits: list[list[Any]] = []
        """For each text, its lines: indexes into `lines`, and [start, end] of the text before."""
        self.size = 0
        """About how many bytes the lines and edits take as JSON."""
        self._known: dict[str, int] = {}
        self._before: list[str] = []

    def add(self, text: str) -> int:
        """Returns the text's index in `edits`."""
        if text not in self._known:
            self._known[text] = len(self.edits)
            self.edits.append(self._edits_for(text.splitlines()))
        return self._known[text]

    def _edits_for(self, lines: list[str]) -> list[Any]:
        before = self._before
        places = dict(zip(before, range(len(before)), strict=True))
        edits: list[Any] = []
        end = len(before)
        for line in lines:
            if end < len(before) and before[end] == line:
                edits[-1][1] = end = end + 1
            elif line in places:
                edits.append([places[line], end := places[line] + 1])
            else:
                if line not in self.lines:
                    self.size += len(line)
                edits.append(self.lines.setdefault(line, len(self.lines)))
                end = len(before)
        self._before = lines
        self.size += 6 * len(edits)
        return edits
