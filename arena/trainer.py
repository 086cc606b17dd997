"""What a learner implements when plain self-play is not how it trains."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from arena.game import Game


@dataclass(frozen=True)
class Training:
    """The settings of one `arena train` run."""

    game: Game
    game_name: str
    """The game as it is typed, with its options."""
    seed: int
    workers: int = 1
    device: str = "auto"
    steps: int | None = None
    """The run's length, if it was given in steps."""


@dataclass(frozen=True)
class Progress:
    """Where a run stands."""

    steps: int
    """Steps of the game played since the run began, before any resume too."""
    figures: Mapping[str, float] = field(default_factory=dict)
    """Recent figures for the progress line and the learning curve, the main one first."""


class Trainer(ABC):
    """A learner in training. The engine keeps time, shows progress and makes writes atomic."""

    @abstractmethod
    def advance(self, done: float) -> Progress:
        """Trains for about a second. `done` is the part of the run, 0 to 1, that has passed."""

    @abstractmethod
    def save(self, path: Path, recipe: Mapping[str, str]) -> None:
        """Writes weights for the agent's `weights` option. `recipe` says how they were made."""

    @abstractmethod
    def checkpoint(self, folder: Path) -> None:
        """Writes all that `restore` needs into an empty folder."""

    @abstractmethod
    def restore(self, folder: Path) -> None:
        """Continues from a checkpoint. It is called before the first `advance`."""

    def close(self) -> None:  # noqa: B027
        """Ends any threads and processes."""
