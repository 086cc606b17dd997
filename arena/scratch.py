"""Temporary folders that do not pile up when runs are killed."""

from __future__ import annotations

import fcntl
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

_PREFIX: Final = ".arena-scratch-"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty, private folder for a block. It first deletes those of runs that were killed.

    Each has a lock beside it, which the operating system releases however its run ends.
    """
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    for lock in parent.glob(f"{_PREFIX}*/lock"):
        # In a shared folder, another user could make a link that is named like one of these.
        if not lock.parent.is_symlink():
            with suppress(OSError), lock.open("r+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _remove(lock.parent)
    holder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with (holder / "new").open("wb") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            (holder / "new").rename(holder / "lock")  # No other run ever sees it unlocked.
            (holder / "files").mkdir()
            yield holder / "files"
    finally:
        _remove(holder)


def _remove(holder: Path) -> None:
    """The lock goes last, so that the next run finishes a removal that was cut short."""
    for folder in (holder / "files", holder):
        shutil.rmtree(folder, ignore_errors=True)
