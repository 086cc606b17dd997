"""A training run's files. A kill at any moment leaves a complete checkpoint and complete weights.

FILE                          a copy of the latest checkpoint's weights
FILE.checkpoint/run.json      the run's record; replacing this file commits a checkpoint
FILE.checkpoint/.arena        marks the folder, FILE.csv and FILE.png as arena's to replace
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
from arena.training import curves

_FORMAT: Final = 1
_MAX_SNAPSHOTS: Final = 3
_SNAPSHOT_SPACING: Final = 2.5


@dataclass
class RunRecord:
    """A training run's settings and progress, as stored in run.json."""

    settings: dict[str, Any]
    """The agent, game and options. The run can be resumed only if they are unchanged."""
    seed: int
    format: int = _FORMAT
    number: int = 0
    """The number of the latest checkpoint, or 0 before the first one."""
    steps: int = 0
    seconds: float = 0.0
    finished: bool = False
    curve: list[dict[str, float]] = field(default_factory=list)
    snapshots: list[tuple[int, float]] = field(default_factory=list)
    """For each snapshot, its checkpoint number and the seconds of training up to it."""
    digests: list[str] = field(default_factory=list)
    """Hashes of the run's own latest weights. It overwrites FILE only if that has one of them."""


class Checkpoints:
    """The files of the run that writes `out`. As a context manager, it locks out other runs."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.folder = out.with_name(f"{out.name}.checkpoint")
        self._record_file = self.folder / "run.json"
        self._marker = self.folder / ".arena"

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

    def read(self) -> RunRecord | None:
        """Reads the record of the latest checkpoint, or returns None if there is none."""
        if not self._record_file.exists():
            return None
        record = self._stored_record()
        if record is None or record.format != _FORMAT or not self.weights(record).exists():
            raise UsageError(
                f"{self.folder} is damaged or from another version; --overwrite starts afresh"
            )
        return record

    def state(self, record: RunRecord) -> Path:
        """The folder with the trainer's latest state."""
        return self.folder / str(record.number) / "state"

    def weights(self, record: RunRecord) -> Path:
        """The latest weights' file. It has `out`'s suffix, as some libraries need it."""
        return self.folder / str(record.number) / f"weights{self.out.suffix}"

    def snapshot(self, number: int) -> Path:
        """The weights that were kept from an earlier checkpoint."""
        return self.folder / "snapshots" / f"{number}{self.out.suffix}"

    def out_belongs_to_others(self, record: RunRecord) -> bool:
        """Whether `out` holds something that this run did not put there."""
        return self.out.exists() and _digest(self.out) not in record.digests

    def back_up_weights(self) -> Path:
        """Copies `out` to an unused name such as NAME.old.SUFFIX, and returns that path."""
        return Path(shutil.copy2(self.out, _backup_path(self.out)))

    def in_the_way(self) -> list[Path]:
        """The curve files and checkpoint folder that exist, if no run of arena made them."""
        if self._marker.exists() or self._stored_record():  # Version 0.1.0 wrote no marker.
            return []
        found = [path for path in curves.paths(self.out) if os.path.lexists(path)]
        return [*found, self.folder] if any(self.folder.iterdir()) else found

    def take_over(self) -> list[tuple[Path, Path]]:
        """Moves aside whatever is in the way, before the first write. Returns old and new paths."""
        moved = [(path, _backup_path(path)) for path in self.in_the_way()]
        for path, backup in moved:
            if path == self.folder:  # The folder itself is the lock, so it must stay.
                backup.mkdir()
                for inside in list(path.iterdir()):
                    inside.rename(backup / inside.name)
            else:
                path.rename(backup)
        self._marker.touch()
        return moved

    def _stored_record(self) -> RunRecord | None:
        """What run.json holds, or None if it is missing or is not arena's."""
        try:
            return RunRecord(**json.loads(self._record_file.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, record: RunRecord, trainer: Trainer, recipe: Mapping[str, str]) -> None:
        """Commits a checkpoint, then publishes its weights as `out`."""
        # Use a number that no checkpoint has, so that the old one stays intact until the commit.
        taken = [int(path.name) for path in self.folder.iterdir() if path.name.isdecimal()]
        record.number = max([record.number, *taken]) + 1
        state, weights = self.state(record), self.weights(record)
        state.mkdir(parents=True)
        trainer.checkpoint(state)
        trainer.save(weights, recipe)
        if not weights.is_file():
            written = [path.name for path in weights.parent.iterdir() if path != state]
            raise ArenaError(
                f"save() should have written {weights.name}, "
                f"but wrote {', '.join(written) or 'nothing'}"
            )
        self._keep_snapshot(record)
        record.digests = [_digest(path) for path in (weights, self.out) if path.exists()]
        for path in weights.parent.rglob("*"):
            _flush(path)
        temporary = self.folder / "draft"
        temporary.write_text(json.dumps(asdict(record)))
        _replace_atomically(temporary, self._record_file)
        self.publish(record)
        for number in taken:
            shutil.rmtree(self.folder / str(number))
        wanted = {self.snapshot(number) for number, _ in record.snapshots}
        for path in set((self.folder / "snapshots").iterdir()) - wanted:
            path.unlink()

    def publish(self, record: RunRecord) -> None:
        """Replaces `out`, in one step, with a copy of the latest checkpoint's weights."""
        _replace_atomically(
            Path(shutil.copy(self.weights(record), self.folder / "draft")), self.out
        )

    def _keep_snapshot(self, record: RunRecord) -> None:
        if record.snapshots and record.seconds < _SNAPSHOT_SPACING * record.snapshots[-1][1]:
            return
        path = self.snapshot(record.number)
        path.parent.mkdir(exist_ok=True)
        shutil.copy(self.weights(record), path)
        record.snapshots = [*record.snapshots, (record.number, record.seconds)][-_MAX_SNAPSHOTS:]


def _backup_path(path: Path) -> Path:
    names = (f"{path.stem}.old{number or ''}{path.suffix}" for number in count())
    return next(free for name in names if not os.path.lexists(free := path.with_name(name)))


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _replace_atomically(temporary: Path, path: Path) -> None:
    _flush(temporary)
    temporary.replace(path)


def _flush(path: Path) -> None:
    """Forces a file onto the disk, so that a power cut cannot commit an empty one."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
