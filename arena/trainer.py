"""What a learner implements when plain self-play is not how it trains."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from arena.errors import UsageError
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
    """The run's length, if it was given in steps. A trainer stops there by itself."""

    def torch_device(self) -> str:
        """`device`, checked; `auto` is a GPU if there is one."""
        import torch

        if self.device == "auto":
            return "cuda" if torch.cuda.is_available() else "cpu"
        try:
            torch.zeros(1, device=self.device).cpu()
        except (RuntimeError, AssertionError, ImportError) as error:
            reason = str(error).partition("\n")[0].partition(". ")[0]
            raise UsageError(f"cannot train on the device '{self.device}': {reason}") from None
        return "cpu" if torch.device(self.device).type == "cpu" else self.device


@dataclass(frozen=True)
class Progress:
    """Where a run stands."""

    steps: int
    """Steps of the game played since the run began, before any resume too."""
    figures: Mapping[str, float] = field(default_factory=dict)
    """Recent figures for the progress line and the learning curve, the main one first."""


class Trainer(ABC):
    """A learner in training. The engine keeps time, shows progress and makes writes atomic.

    `Agent.refusal` is about playing, so it is not asked: a trainer that cannot learn a game
    raises `UsageError` as it is made.
    """

    snapshot_options: Mapping[str, Any] = {}
    """The options with which snapshots play each other afterwards, such as a small search."""

    @abstractmethod
    def advance(self, done: float) -> Progress:
        """Trains for about a second. `done` is the part of the run, 0 to 1, that has passed.

        It is only as fine as these calls, so for a seed to repeat a run, take the greater of it
        and the share of `Training.steps` that has been played.
        """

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
