"""An entrant's place in one tournament, and the identity under which its results are stored."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, Final, Literal, TypeAlias

from arena.entrants.sources import NOT_LOADED, Source, split_class
from arena.entrants.stored_options import options_json

log = logging.getLogger("arena")

DropReason: TypeAlias = Literal[
    "withdrawn", "replaced", "broken", "deleted", "unreadable", "empty", "ambiguous", "absent"
]
"""Why an entry is not in the standings."""

STATUSES: Final[Mapping[DropReason | None, str]] = {
    None: "played",
    "withdrawn": "withdrawn",
    "replaced": "replaced",
    "broken": "did not load",
    "deleted": "submission deleted",
    "unreadable": "could not be unpacked",
    "empty": "no bot found",
    "ambiguous": "several bots",
    "absent": "no submission",
}
"""Each reason as the column `status` shows it."""

_STRAY_BYTES: Final = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
"""Python represents such a byte in a path by a lone surrogate, which cannot be stored or shown."""


@dataclass(frozen=True, order=True)
class Identity:
    """The key under which an agent's results are stored. Each identity has its own rating."""

    label: str
    name: str
    options: str
    """Every option of the agent, defaults included, as JSON."""
    version: str


@dataclass(frozen=True)
class Entry:
    """An entrant in a tournament: one that plays, or with `dropped` set, one that does not."""

    identity: Identity
    target: str
    """The name or absolute path by which to load the agent again. A script's class has none."""
    options: Mapping[str, Any]
    """The options that the user gave, without the defaults."""

    id: int = 0
    """The database's number for the identity, once the entry has been stored."""
    dropped: DropReason | None = None
    entered: str | None = None
    """When it was entered, as ISO 8601 in UTC. Version 0.1.0 did not record this."""
    detail: str = ""
    """Why it does not play. This is private, as it may quote paths and a bot's own words."""
    submitter: str = ""
    """Identifies its author on their course site, such as `canvas:10001`."""
    roster_id: str | None = None
    """Its author's id on the roster, which may be empty. None if they are not on one."""
    owns_folder: bool = False
    """Whether the whole folder that holds the bot's file belongs to the bot."""
    is_submission: bool = False
    """Whether the bot was found in a folder or an archive, or by a glob."""
    label_from: Literal["option", "agent", "folder"] = "agent"
    """Where the label came from: the option `label`, the agent's name, or its place in a folder."""
    run_of: str = ""
    """The method of which it is one training run, if any."""

    # Known once the agent has been loaded. The database does not keep them.
    source: Source = NOT_LOADED
    files: Mapping[Path, str] = field(default_factory=dict)
    """The files that the agent's version covers, each with its hash."""
    fixed_files: tuple[Path, ...] = ()
    """Those of `files` that must not change during a run. A bot may write to its other files."""
    libraries: tuple[str, ...] = ()
    """The installed packages that a bot's file imports."""
    from_pattern: bool = False
    """Whether it was matched by a glob, and not named by itself."""

    @property
    def label(self) -> str:
        return self.identity.label

    @property
    def file(self) -> str:
        """The path of a bot's file. It is empty for an installed agent or a script's class."""
        return split_class(self.target)[0] if "/" in self.target else ""

    @property
    def time_odds(self) -> float:
        """What this entrant's move time and game clock are multiplied by."""
        return float(self.options.get("time_odds", 1.0))

    @property
    def agent_options(self) -> dict[str, Any]:
        """The given options that are passed to the agent's constructor."""
        return {name: value for name, value in self.options.items() if name != "time_odds"}

    def with_time_odds(self, odds: float) -> Entry:
        """The same agent with scaled clocks. It is another identity, since it plays otherwise."""
        if odds == 1:
            return self
        stored = options_json(json.loads(self.identity.options) | {"time_odds": odds})
        identity = replace(self.identity, options=stored)
        return replace(self, identity=identity, options={**self.options, "time_odds": odds})

    @property
    def status(self) -> str:
        """Whether it played and if not why, in a few words that are safe to publish."""
        return STATUSES[self.dropped]

    def relabelled(self, label: str) -> Entry:
        """A copy with another label. The label and the name are made valid text, to be stored."""
        names = {"label": as_text(label), "name": as_text(self.identity.name)}
        return replace(self, identity=replace(self.identity, **names))


def not_playing(label: str, why: DropReason, detail: str = "", target: str = "") -> Entry:
    """The entry of somebody who has no bot that loads. Its identity is only a label."""
    identity = Identity(as_text(label), name="", options="{}", version="")
    return Entry(identity, target, {}, dropped=why, detail=as_text(detail))


def current_entries(stored: Sequence[Entry]) -> list[Entry]:
    """One entry for each label in a tournament, without the versions that have been replaced."""
    current: dict[str, Entry] = {}
    for entry in stored:
        other = current.get(entry.label)
        if entry.dropped != "replaced" and (other is None or other.dropped):
            current[entry.label] = entry
    return [entry for entry in stored if current.get(entry.label) is entry]


def with_unique_labels(entries: Sequence[Entry], taken: Iterable[str] = ()) -> list[Entry]:
    """The entries, with a numbered suffix on each label that has been used before."""
    used = set(taken)
    asked_for = {entry.label for entry in entries}
    labelled = []
    for entry in entries:
        label = entry.label
        if label in used:
            numbered = (f"{entry.label}-{number}" for number in count(2))
            label = next(new for new in numbered if new not in used and new not in asked_for)
            if entry.file:
                log.warning("%s is labelled %s, since %s is taken", entry.file, label, entry.label)
        used.add(label)
        labelled.append(entry.relabelled(label))
    return labelled


def as_text(name: str) -> str:
    """Replaces the bytes of a file name that are not UTF-8 with their Latin-1 characters."""
    return name.translate(_STRAY_BYTES).encode(errors="replace").decode()
