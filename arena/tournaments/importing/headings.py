"""Finds a table's row of headings, its separator and what its columns mean."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Final

from arena.errors import UsageError

_LINES_SEARCHED: Final = 50
_CHARACTERS_SEARCHED: Final = 100_000
_MAX_HEADING: Final = 200
_MAX_COLUMNS: Final = 2_000

# Headings in lower case and without punctuation, the preferred ones first.
_SIDES: Final[Sequence[Sequence[str]]] = (
    ("a", "b"),
    ("white", "black"),
    ("home", "away"),
    ("1", "2"),
    ("first", "second"),
)
_AROUND_A_PLAYER: Final = (
    *("{}", "{}name", "{}player", "player{}", "agent{}", "{}agent", "p{}", "{}team", "team{}"),
    *("name{}", "model{}", "bot{}", "engine{}", "{}engine", "{}username", "{}id", "player{}id"),
)
_AROUND_A_SCORE: Final = ("{}score", "score{}", "{}points", "points{}", "{}goals", "goals{}")
_RESULT: Final = ("result", "winner", "outcome", "re", "score")
_MATCH: Final = ("match", "matchid", "gameid", "game", "race", "table")
_AGENT: Final = ("agent", "player", "name", "entrant", "bot", "team")
_SCORE: Final = ("score", "points", "reward")
_RANK: Final = ("rank", "place", "position")


@dataclass(frozen=True)
class TableLayout:
    """Where a table's figures are, as column numbers."""

    delimiter: str
    line: int
    """The line on which the headings end."""
    headings: Sequence[str]
    players: Sequence[int]
    """Two columns if a row is a game. One if a row is one player's part in a match."""
    results: Sequence[int]
    """A result, a score for each player, or nothing if the players are winner and loser."""
    match: int | None = None
    sides: Sequence[str] = ()
    """What the two players' columns are called, such as `white` and `black`."""

    @property
    def used(self) -> list[int]:
        return [*self.players, *self.results, *([] if self.match is None else [self.match])]

    @property
    def result_heading(self) -> str:
        return self.headings[self.results[0]] if self.results else ""

    @property
    def is_ranks(self) -> bool:
        """Whether the lowest figure wins."""
        return self.result_heading in _RANK


def plain(heading: str) -> str:
    """A heading as it is compared: in lower case, without punctuation or a note in brackets."""
    return re.sub(r"(?<=\w)\s*\(.*\)|[\W_]", "", heading[:_MAX_HEADING].casefold())


def find_layout(file: str, text: str) -> TableLayout:
    """The layout that the first row of known headings gives. Titles may come before that row."""
    found = []
    for delimiter in ",;\t| ":
        start = io.StringIO(text[:_CHARACTERS_SEARCHED], newline="")
        reader = csv.reader(start, delimiter=delimiter, skipinitialspace=True)
        for cells in islice(reader, _LINES_SEARCHED):
            headings = list(map(plain, cells))
            if len(cells) > 1 and (layout := _layout(delimiter, reader.line_num, headings)):
                found.append(layout)
                break
        # Spaces come last, since they would also find headings in a title.
        if found and (found[-1].line == 1 or delimiter == "|"):
            break
    if not found:
        raise UsageError(
            f"{file}, line 1: a table needs the headings a, b and result, or match, agent and score"
        )
    layout = min(found, key=lambda layout: layout.line)
    if len(layout.headings) > _MAX_COLUMNS:
        raise UsageError(f"{file} has more than the limit of {_MAX_COLUMNS:,} columns")
    return layout


def _layout(delimiter: str, line: int, headings: list[str]) -> TableLayout | None:
    def column(wanted: Sequence[str]) -> list[int]:
        return [headings.index(each) for each in wanted if each in headings][:1]

    def pair(patterns: Sequence[str], sides: Sequence[str]) -> list[int]:
        for pattern in patterns:
            if len(columns := [i for side in sides for i in column([pattern.format(side)])]) == 2:
                return columns
        return []

    for sides in _SIDES:
        players = pair(_AROUND_A_PLAYER, sides)
        if sides[0] == "white":
            players = players or pair(["p{}"], "wb")
            if players != sorted(players):  # Black comes first in Go, and White in chess.
                players, sides = players[::-1], sides[::-1]
        results = column(_RESULT[:-1]) or pair(_AROUND_A_SCORE, sides) or column(_RESULT)
        if players and results:
            return TableLayout(delimiter, line, headings, players, results, sides=sides)
    if players := pair(_AROUND_A_PLAYER, ("winner", "loser")):
        return TableLayout(delimiter, line, headings, players, [])
    match, agent, score = column(_MATCH), column(_AGENT), column((*_SCORE, *_RANK))
    if match and agent and score:
        return TableLayout(delimiter, line, headings, agent, score, match[0])
    return None
