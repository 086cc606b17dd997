"""Who played and at what. Different identities never share a rating."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.game import Ranking
from arena.loading.digests import object_digest


@dataclass(frozen=True, order=True)
class Identity:
    """An entrant as the store knows it."""

    label: str
    name: str
    options: str
    """Every option, defaults included, as JSON."""
    version: str


@dataclass(frozen=True)
class Board:
    """The conditions under which results may be pooled, and the facts needed to rank them."""

    title: str
    """The game's shortest spelling, such as `go9:komi=7`."""
    game: str
    options: str
    """Every option, defaults included, as JSON."""
    version: str
    rounds: int
    move_time: float
    players: int
    ranking: Ranking
    zero_sum: bool = False
    repeats_count_once: bool = False
    measures: tuple[str, ...] = ()
    """The extra columns that each seat of each match has."""

    @property
    def by_outcome(self) -> bool:
        """Whether each match is a contest. A lone player can only be ranked by its score."""
        return self.ranking == "outcome" and self.players > 1


def options_json(options: Mapping[str, Any]) -> str:
    """Options in the one form that is stored and compared."""
    return json.dumps(options, sort_keys=True, ensure_ascii=False, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return object_digest(value)
