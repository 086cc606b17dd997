"""What an SGF game says: its players, result, set-up stones and moves."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from string import ascii_lowercase
from typing import Final

from arena_plugins.go import notation, sgf_syntax

_SETUP: Final = {"AB": 1, "AW": -1, "AE": 0}
_INFORMATION: Final = frozenset(("GM", "SZ", "PB", "PW", "RE", "KM", "HA", "RU", "DT", "AP", "PL"))
_SEATS: Final = {"B": 0, "W": 1}
_RESULTS: Final = (
    (re.compile(r"(0|draw|jigo|tie|[bw]\+0(\.0*)?)($|[ (])|和|持碁|ジゴ|무승부"), (0.0, 0.0)),
    (re.compile(r"(b|black) ?(\+|$|w[io]n)|[黑黒흑][^负負败敗패]*[胜勝승]"), (1.0, -1.0)),
    (re.compile(r"(w|white) ?(\+|$|w[io]n)|[白백][^负負败敗패]*[胜勝승]"), (-1.0, 1.0)),
)


@dataclass
class Record:
    """One line of play in a game."""

    text: str
    information: dict[str, str] = field(default_factory=dict)
    """Properties such as `PB` and `KM`, as plain text."""
    seats: list[int] = field(default_factory=list)
    """Who made each move. In a free handicap, Black makes several in a row."""
    points: list[str] = field(default_factory=list)
    setup: dict[int, list[tuple[int, str]]] = field(default_factory=dict)
    """By the number of moves before them, each stone's colour (0 removes one) and its points."""

    @classmethod
    def parse(cls, text: str) -> Record:
        """A game's main line."""
        return cls.of_line(text, sgf_syntax.main_line(text))

    @classmethod
    def of_line(cls, text: str, properties: Iterable[tuple[str, str, str]]) -> Record:
        record = cls(text)
        seats, points = record.seats, record.points
        for name, value, further in properties:
            if not name.isupper():
                name = sgf_syntax.short_name(name)
            if name in _SEATS:
                seats.append(_SEATS[name])
                points.append(value)
            elif name in _INFORMATION:
                record.information.setdefault(name, sgf_syntax.simple_text(value))
            elif name in _SETUP:
                stones = [(_SETUP[name], each) for each in sgf_syntax.values(value, further)]
                record.setup.setdefault(len(seats), []).extend(stones)
        return record

    @property
    def size(self) -> int:
        """The board's side, or 0 if it is oblong or too large to draw."""
        sides = {side.strip() for side in (self.information.get("SZ") or "19").split(":")}
        side = sides.pop()
        is_drawn = not sides and side.isdecimal() and 2 <= int(side) <= len(notation.COLUMNS)
        return int(side) if is_drawn else 0

    @property
    def scores(self) -> tuple[float, float] | None:
        """Black's and White's. None for a game that was void or unfinished."""
        result = self.information.get("RE", "").lower()
        return next((scores for pattern, scores in _RESULTS if pattern.match(result)), None)

    def moves(self) -> list[int]:
        """The moves as actions, up to the first that is off the board."""
        actions = point_actions(self.size)
        moves = [actions.get(point, -1) for point in self.points] if self.size else []
        return moves[: moves.index(-1)] if -1 in moves else moves

    @property
    def komi(self) -> str:
        """The komi in points, which is empty if it is not recorded."""
        komi = self.information.get("KM", "")
        if (
            komi.isdecimal()
            and 100 < float(komi) < 10**6
            and self.information.get("AP", "")[:3] == "fox"
        ):
            # Fox writes hundredths: of a stone, which is two points, under Chinese rules.
            return f"{int(komi) / (50 if int(komi) < 400 else 100):g}"
        return komi

    @property
    def handicap(self) -> int:
        """The number of handicap stones that the record claims."""
        stones = self.information.get("HA", "")
        return int(stones) if stones.isdecimal() else 0

    def check_is_go(self) -> None:
        """Raises ValueError for a record of one of the other games that SGF can hold."""
        if (game := self.information.get("GM", "1")) not in ("1", ""):
            raise ValueError(f"it is not a game of Go, since it has GM[{game:.20}]")

    def summary(self) -> str:
        known = self.information
        komi, handicap = self.komi, known.get("HA", "")
        parts = (
            known.get("RE"),
            komi and f"komi {komi}",
            handicap not in ("", "0") and f"handicap {handicap}",
            known.get("RU") and f"{known['RU']} rules",
            known.get("DT"),
        )
        return ", ".join(part[:60] for part in parts if part)


@cache
def point_actions(size: int) -> dict[str, int]:
    """The action for each point as SGF writes it, by column and then by row from the top."""
    letters = list(enumerate(ascii_lowercase[:size]))
    points = {
        x + y: (size - 1 - row) * size + column for column, x in letters for row, y in letters
    }
    return dict.fromkeys(("", "tt", "pass"), size * size) | points
