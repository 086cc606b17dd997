"""Reads results as people write them: `1-0`, `½-½`, `B+Resign`, `draw`, `0,5` and so on."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from typing import Final

from arena.tournaments.importing.headings import TableLayout

NO_RESULT: Final = math.inf
UNREADABLE: Final = math.nan

_UNPLAYED: Final = frozenset(
    (
        *("", "*", "?", "-", "--", "-/-", "-:-", "---", "na", "n/a", "#n/a", "nan", "null", "none"),
        *("void", "noresult", "unknown", "unfinished", "aborted", "cancelled", "canceled"),
        *("postponed", "bye", "0f-0f"),
    )
)
_DRAWN: Final = frozenset(
    ("draw", "drawn", "drew", "d", "tie", "tied", "jigo", "remis", "=", "=-=", "x", "tie(bothbad)")
)
_FOR_THE_FIRST: Final = {
    **dict.fromkeys(("win", "won", "w", "+-", "+/-", "+:-", "+--"), 1.0),
    **dict.fromkeys(("loss", "lost", "lose", "l", "-+", "-/+", "-:+", "--+"), -1.0),
}
_NUMBER: Final = r"(\d+(?:[.,]\d+)?)"
_SCORE_LINE: Final = re.compile(rf"{_NUMBER}f?[-:]{_NUMBER}f?(\(.*\))?")
_GO_RESULT: Final = re.compile(r"(b|w|black|white)\+.*")
_TYPOGRAPHY: Final = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))


def normalised(cell: str) -> str:
    """A result without spaces, typography or the marks that make a spreadsheet keep it as text."""
    word = "".join(cell.casefold().translate(_TYPOGRAPHY).split())
    word = re.sub(r"""^="(.*)"$|^'""", r"\1", word)
    word = re.sub(r"(?<=\d)½", ".5", word)
    return re.sub(r"(?<![\d/])1/2(?![\d/])|½", "0.5", word)


def number(word: str, delimiter: str = "") -> float:
    """A normalised score, or else `NO_RESULT` or `UNREADABLE`. It may have a decimal comma."""
    if word in _UNPLAYED:
        return NO_RESULT
    if delimiter == "," and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", word):
        return UNREADABLE  # 1,234 may be a thousand times 1.234.
    try:
        value = float(word.replace(",", "."))
    except ValueError:
        return UNREADABLE
    return value if abs(value) < 1e100 else UNREADABLE


class ResultReader:
    """Reads the results of one table. What `0` or `2` means depends on the other results in it."""

    def __init__(self, layout: TableLayout, words: Collection[str]) -> None:
        self._sides = list(layout.sides)
        self._has_colours = "black" in self._sides
        self._headings = [layout.headings[column] for column in layout.players]
        numbers = set(map(number, words))
        self._numbers = {1.0: 1.0, 0.5: 0.0, 0.0: -1.0}
        if 2 in numbers:
            is_a_side = layout.result_heading == "winner" or "x" in words
            self._numbers = {1.0: 1.0, 2.0: -1.0, 0.0: 0.0} if is_a_side else {}
        elif layout.result_heading == "winner":
            self._numbers = {}  # The first player could be number 0 or number 1.
        elif -1 in numbers:
            self._numbers = {1.0: 1.0, 0.0: 0.0, -1.0: -1.0}
        elif 1 not in numbers and any(map(_GO_RESULT.fullmatch, words)):
            self._numbers = {0.0: 0.0, 0.5: 0.0}

    def sign(self, word: str) -> float:
        """1 if the first player won, -1 if the second did, and 0 for a draw."""
        if word in _UNPLAYED or (word == "0-0" and self._has_colours):
            return NO_RESULT
        if word in _DRAWN:
            return 0.0
        if (side := self._side(word)) is not None:
            return -1.0 if side else 1.0
        if found := _SCORE_LINE.fullmatch(word):
            lead = number(found[1]) - number(found[2])
            return UNREADABLE if lead and self._is_black_first else (lead > 0) - (lead < 0)
        if word in _FOR_THE_FIRST:
            return _FOR_THE_FIRST[word]
        return self._numbers.get(number(word), UNREADABLE)

    def why_unreadable(self, cell: str) -> str:
        """Explains a result for which `sign` gave `UNREADABLE`, and which names no player."""
        if self._is_black_first and _SCORE_LINE.fullmatch(normalised(cell)):
            return (
                f"{cell!r:.40} may be Black's score first, as the columns are, or White's, as in "
                "chess: head the player whose score comes first 'a', and the other 'b'"
            )
        return f"the result {cell!r:.40} is not like 1-0, 1/2-1/2 or B+R, and names neither player"

    @property
    def _is_black_first(self) -> bool:
        return self._sides == ["black", "white"]

    def _side(self, word: str) -> int | None:
        """Which player's column a result names, as `white`, `B+3.5` or `model_a` does."""
        if found := _GO_RESULT.fullmatch(word):
            is_black_second = self._sides == ["white", "black"]
            return int(found[1].startswith("b") == is_black_second)
        word = re.sub(r"[_-]|(wins?|won)$", "", word) if word[:1].isalpha() else ""
        for side, (name, heading) in enumerate(zip(self._sides, self._headings, strict=True)):
            if word in (name, heading) or (word == name[0] and name not in ("first", "second")):
                return side
        return None
