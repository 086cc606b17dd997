"""An entrant that is ready to play."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from arena.identity import Identity
from arena.loading.sources import Source


@dataclass(frozen=True)
class Entry:
    """Who an entrant is, and all that a worker needs to make it."""

    identity: Identity
    source: Source
    options: Mapping[str, Any]
    """Those that were given."""
    target: str
    """The name or absolute path that finds it again; empty for a class from a script."""
    files: Mapping[Path, str]
    """The files that count in its version, with their hashes."""
    fixed_files: tuple[Path, ...]
    """Those that must not change during a run. A bot may write to the others itself."""
    label_from: Literal["option", "agent", "folder"] = "agent"
    libraries: tuple[str, ...] = ()
    """The installed packages that a bot's file imports."""

    @property
    def label(self) -> str:
        return self.identity.label
