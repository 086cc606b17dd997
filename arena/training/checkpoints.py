"""A run's files. Whenever the process dies, they hold one whole checkpoint and whole weights.

FILE                          a copy of the latest checkpoint's weights
FILE.checkpoint/run.json      the ledger; replacing it commits a checkpoint
FILE.checkpoint/7/            checkpoint 7: the trainer's state, and its weights
FILE.checkpoint/snapshots/    earlier weights, for the strength curve
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Final, Self

from arena.errors import ArenaError, UsageError
from arena.trainer import Trainer

_FORMAT: Final = 1
_SNAPSHOTS: Final = 3
_SNAPSHOT_SPACING: Final = 2.5


@dataclass
class Ledger:
    """What is known of a run."""

    settings: dict[str, Any]
    """What must be the same for it to go on."""
    seed: int
    format: int = _FORMAT
    number: int = 0
    """The latest checkpoint's; 0 before the first."""
    steps: int = 0
    seconds: float = 0.0
    finished: bool = False
    curve: list[dict[str, float]] = field(default_factory=list)
    snapshots: list[tuple[int, float]] = field(default_factory=list)
    """The checkpoint number and the seconds of each."""
    digests: list[str] = field(default_factory=list)
    """Of the weights that the run may replace: its own latest."""


class Checkpoints:
    """The files of the run that writes `out`, locked against other runs while entered."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.folder = out.with_name(f"{out.name}.checkpoint")
        self._ledger = self.folder / "run.json"

    def __enter__(self) -> Self:
        if self.out.is_dir():
            raise UsageError(f"{self.out} is a folder: name a file for the weights")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(self.folder, os.O_RDONLY)
        except OSError as error:
            raise UsageError(f"cannot write {self.out}: {error}") from None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._lock)
            raise UsageError(f"another run is training {self.out}") from None
        return self

    def __exit__(self, *_: object) -> None:
        if not any(self.folder.iterdir()):
            self.folder.rmdir()
        os.close(self._lock)

    def read(self) -> Ledger | None:
        """The latest checkpoint's ledger, if there is one."""
        if not self._ledger.exists():
            return None
        try:
            ledger = Ledger(**json.loads(self._ledger.read_bytes()))
        except (ValueError, TypeError):
            ledger = None
        if ledger is None or ledger.format != _FORMAT or not self.weights(ledger).exists():
            raise UsageError(
                f"{self.folder} is damaged or from another version; --overwrite starts afresh"
            )
        return ledger

    def state(self, ledger: Ledger) -> Path:
        """The folder with the trainer's latest state."""
        return self.folder / str(ledger.number) / "state"

    def weights(self, ledger: Ledger) -> Path:
        """The latest weights. They have `out`'s suffix, since some libraries go by it."""
        return self.folder / str(ledger.number) / f"weights{self.out.suffix}"

    def snapshot(self, number: int) -> Path:
        """The weights that were kept from an earlier checkpoint."""
        return self.folder / "snapshots" / f"{number}{self.out.suffix}"

    def out_is_foreign(self, ledger: Ledger) -> bool:
        """Whether `out` holds something that this run did not put there."""
        return self.out.exists() and _digest(self.out) not in ledger.digests

    def keep_a_copy(self) -> Path:
        """Copies `out` to a free name beside it."""
        names = (f"{self.out.stem}.old{n or ''}{self.out.suffix}" for n in count())
        copy = next(path for name in names if not (path := self.out.with_name(name)).exists())
        return Path(shutil.copy2(self.out, copy))

    def write(self, ledger: Ledger, trainer: Trainer, recipe: Mapping[str, str]) -> None:
        """Commits a checkpoint, then publishes its weights as `out`."""
        # A fresh run numbers on from an old one's checkpoint, which stays whole until the commit.
        taken = [int(path.name) for path in self.folder.iterdir() if path.name.isdecimal()]
        ledger.number = max([ledger.number, *taken]) + 1
        state, weights = self.state(ledger), self.weights(ledger)
        state.mkdir(parents=True)
        trainer.checkpoint(state)
        trainer.save(weights, recipe)
        if not weights.is_file():
            written = [path.name for path in weights.parent.iterdir() if path != state]
            raise ArenaError(
                f"save() was to write {weights.name}, and wrote {', '.join(written) or 'nothing'}"
            )
        self._keep_snapshot(ledger)
        ledger.digests = [_digest(path) for path in (weights, self.out) if path.exists()]
        for path in weights.parent.rglob("*"):
            _flush(path)
        draft = self.folder / "draft"
        draft.write_text(json.dumps(asdict(ledger)))
        _move(draft, self._ledger)
        self.publish(ledger)
        for number in taken:
            shutil.rmtree(self.folder / str(number))
        wanted = {self.snapshot(number) for number, _ in ledger.snapshots}
        for path in set((self.folder / "snapshots").iterdir()) - wanted:
            path.unlink()

    def publish(self, ledger: Ledger) -> None:
        """Makes `out` the latest checkpoint's weights."""
        _move(Path(shutil.copy(self.weights(ledger), self.folder / "draft")), self.out)

    def _keep_snapshot(self, ledger: Ledger) -> None:
        if ledger.snapshots and ledger.seconds < _SNAPSHOT_SPACING * ledger.snapshots[-1][1]:
            return
        path = self.snapshot(ledger.number)
        path.parent.mkdir(exist_ok=True)
        shutil.copy(self.weights(ledger), path)
        ledger.snapshots = [*ledger.snapshots, (ledger.number, ledger.seconds)][-_SNAPSHOTS:]


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _move(draft: Path, path: Path) -> None:
    _flush(draft)
    draft.replace(path)


def _flush(path: Path) -> None:
    """Gets a file onto the disk, so that a power cut cannot commit an empty one."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
