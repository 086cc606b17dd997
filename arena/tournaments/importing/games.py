"""The games that were read from one file, folder or archive, and the problems met on the way."""

from __future__ import annotations

import logging
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Final

import numpy as np

from arena.display.words import counted
from arena.errors import UsageError
from arena.matches.seeds import hashed
from arena.standings.ratings.arrays import Floats, Hashes, Ints, Mask, hash_rows
from arena.store.imports import Moves

MAX_GAMES: Final = 10_000_000
MAX_NAME: Final = 200
NAME_TOO_LONG: Final = f"a name has more than {MAX_NAME} characters"
_MAX_LISTED: Final = 10

log = logging.getLogger("arena")


@dataclass(frozen=True)
class Games:
    """Games in the order of their source. They need not all have as many players."""

    source: str
    """The path that they were read from, in full."""
    names: Sequence[str]
    sizes: Ints
    """How many players each game has."""
    players: Ints
    """For each seat of each game in turn, an index into `names`."""
    scores: Floats
    """For each seat of each game in turn."""
    summaries: Sequence[str]
    occasions: Hashes
    """For each game, a hash of what else its source says of it, such as its date or moves."""
    reader: str = ""
    """The name of the plugin's reader that gave them. It is empty for a table."""
    moves: Sequence[Moves | None] = ()
    """Each game's moves. A table has none."""
    variants: frozenset[str] = frozenset()
    """The reader's narrower names for the games, such as `go9`."""

    @classmethod
    def joined(cls, parts: Sequence[Games]) -> Games:
        """All the games, with only the names that play in them, each in one letter case."""
        names: dict[str, tuple[int, str]] = {}
        players = []
        for part in parts:
            numbers = np.zeros(len(part.names), np.int64)
            for index in np.flatnonzero(np.bincount(part.players)).tolist():
                name = part.names[index]
                numbers[index] = names.setdefault(name.casefold(), (len(names), name))[0]
            players.append(numbers[part.players])
        return cls(
            source="",
            names=[name for _, name in names.values()],
            sizes=np.concatenate([part.sizes for part in parts]),
            players=np.concatenate(players),
            scores=np.concatenate([part.scores for part in parts]),
            summaries=list(chain.from_iterable(part.summaries for part in parts)),
            occasions=np.concatenate([part.occasions for part in parts]),
            moves=list(chain.from_iterable(p.moves or [None] * len(p.sizes) for p in parts)),
        )

    def where(self, chosen: Mask) -> Games:
        """The games that a mask selects."""
        if chosen.all():
            return self
        seats, wanted = chosen.repeat(self.sizes), chosen.tolist()
        return replace(
            self,
            sizes=self.sizes[chosen],
            players=self.players[seats],
            scores=self.scores[seats],
            summaries=list(compress(self.summaries, wanted)),
            occasions=self.occasions[chosen],
            moves=list(compress(self.moves, wanted)),
        )

    @property
    def starts(self) -> Ints:
        """Where each game's seats start in `players` and `scores`."""
        return np.cumsum(self.sizes) - self.sizes

    def results(self) -> Hashes:
        """A hash of who scored what in each game. It is stored, so it must never change."""
        of_name = np.array([hashed(name.casefold().encode()) for name in self.names], np.uint64)
        seat = np.arange(len(self.players)) - np.repeat(self.starts, self.sizes)
        seats = hash_rows(of_name[self.players], seat, (self.scores + 0.0).view(np.uint64))
        return np.add.reduceat(seats, self.starts)


class Problems:
    """Gathers the bad rows and the games that are left out, to report them all together."""

    def __init__(self) -> None:
        self._bad: list[str] = []
        self._bad_count = 0
        self._left_out = Counter[str]()
        self._examples: dict[str, str] = {}

    def bad(self, file: str, line: int, why: str) -> None:
        self._bad_count += 1
        if len(self._bad) < _MAX_LISTED:
            self._bad.append(f"{file}, line {line}: {why}")

    def leave_out(self, file: str, line: int, why: str, games: int = 1) -> None:
        """Counts games that cannot be rated. `why` completes "games with"."""
        self._left_out[why] += games
        self._examples.setdefault(why, f"{file}, line {line}")

    def report(self, *, skip_bad: bool) -> None:
        """Says what is left out. Raises if a row is bad, unless those are to be skipped."""
        more = self._bad_count - len(self._bad)
        listed = "; ".join([*self._bad, *([f"and {more:,} more"] if more else [])])
        if self._bad and not skip_bad:
            raise UsageError(f"{listed}. Nothing was imported; --skip-bad leaves such games out")
        if self._bad:
            log.warning("Skipped %s", listed)
        for why, games in self._left_out.items():
            first = self._examples[why]
            log.warning("Left out %s with %s (see %s)", counted(games, "game"), why, first)


def clean_name(name: str) -> str:
    """A name without the differences that nobody sees: spacing, and how accents are encoded."""
    return unicodedata.normalize("NFC", " ".join(name.replace("\u200b", "").split()))


def check_count(games: int) -> None:
    if games > MAX_GAMES:
        raise UsageError(f"one import takes at most {MAX_GAMES:,} games or rows")
