"""Loads the agents that a user names, checks them against the game, and labels them."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Final

from arena import specs
from arena.entrants.agents import RefusalError, agent_files, all_options, checked_options
from arena.entrants.digests import file_digest
from arena.entrants.entrant import Entrant, EntrantLike, as_entrant
from arena.entrants.entry import Entry, Identity
from arena.entrants.files import files_of
from arena.entrants.registry import name_of, registry
from arena.entrants.sources import is_path, source_of, split_path
from arena.entrants.stored_options import options_json
from arena.entrants.submissions import bot_files, passed_over
from arena.entrants.versions import agent_version, version_of
from arena.errors import UsageError
from arena.game import GameSpec
from arena.matches.settings import Settings
from arena.runtime.bots.discovery import BotInspector, LoadError

MAX_ENTRANTS: Final = 2_000

log = logging.getLogger("arena")


class EntrantLoader:
    """Makes entries for one game. A bot that fails to load is reported and left out."""

    def __init__(self, game: GameSpec, settings: Settings) -> None:
        self._game = game
        self._inspector = BotInspector(game, settings.memory, settings.startup_time)
        self.first_was_entered = True
        """Whether the first agent that was named has been entered."""

    def close(self) -> None:
        self._inspector.close()

    def load_all(self, agents: Sequence[EntrantLike], *, optional: bool = False) -> list[Entry]:
        """Loads all the agents. One that refuses the game is an error, or skipped if `optional`."""
        check_size(len(agents))
        entries = []
        for agent in agents:
            try:
                entries += self.entries(as_entrant(agent))
            except (LoadError, RefusalError) as error:
                if isinstance(error, RefusalError) and not optional:
                    raise
                log.warning("Not entered: %s", error)
                self.first_was_entered &= bool(entries)
        return entries

    def entries(self, entrant: Entrant) -> list[Entry]:
        """Loads one name, class, file or folder. A file or a folder may give several entries."""
        return [entry.with_time_odds(entrant.time_odds) for entry in self._load(entrant)]

    def _load(self, entrant: Entrant) -> list[Entry]:
        target = entrant.agent
        if not isinstance(target, str) or not _names_a_path(target, entrant.folder):
            return [self._installed(entrant)]
        path, class_name = split_path(target, entrant.folder)
        if path.is_dir():
            found = self._in_folder(path, entrant)
        else:
            found = self._inspector.entries(path, class_name, entrant.options, entrant.folder)
            if not found:
                raise LoadError(f"{path} defines no subclass of arena.Agent")
        if entrant.label and len(found) > 1:
            raise UsageError(f"{target} holds {len(found)} agents, so one label cannot name them")
        if entrant.label:
            return [replace(e.relabelled(entrant.label), label_from="option") for e in found]
        return [entry.relabelled(entry.label) for entry in found]

    def _installed(self, entrant: Entrant) -> Entry:
        agent = registry().agent(entrant.agent) if isinstance(entrant.agent, str) else entrant.agent
        name = name_of(agent)
        typed = checked_options(agent, entrant.options, self._game, entrant.folder)
        files = agent_files(agent, typed, self._game)
        label = entrant.label or entrant.typed or specs.format_spec(name, entrant.options)
        version = version_of(agent_version(agent, all_options(agent, typed), self._game), files)
        entry = Entry(
            identity=Identity(label, name, options_json(all_options(agent, typed)), version),
            target=name if registry().holds(agent) else "",
            options=typed,
            source=source_of(agent),
            files={file: file_digest(file) for file in files},
            fixed_files=tuple(files),
        )
        return entry.relabelled(label)

    def _in_folder(self, folder: Path, entrant: Entrant) -> list[Entry]:
        files = bot_files(folder)
        check_size(len(files))
        entries: list[Entry] = []
        used: list[Path] = []
        for path, label in files.items():
            try:
                found = self._inspector.entries(path, "", entrant.options, entrant.folder)
                if not found and path.name.lower() == "agent.py":
                    raise LoadError(f"{path} defines no subclass of arena.Agent")
            except (LoadError, UsageError) as error:
                log.warning(
                    "Not entered: %s", error if str(path) in str(error) else f"{path}: {error}"
                )
                used += files_of(path)
                continue
            for entry in found:
                suffix = "." + entry.target.rpartition("::")[2] if len(found) > 1 else ""
                entries.append(replace(entry.relabelled(label + suffix), label_from="folder"))
                used += entry.files
        for reason in passed_over(folder, used):
            log.warning("Not entered: %s", reason)
        if not used:
            raise UsageError(f"{folder} holds no bot: no .py file there defines an arena.Agent")
        return entries


def _names_a_path(target: str, folder: Path) -> bool:
    """Whether a target is a path. A bare word is one if it names a folder and no known agent."""
    may_be_folder = bool(target) and target.lower() not in registry().agents
    return is_path(target) or (may_be_folder and os.path.isdir(folder / target))


def check_size(entrants: int) -> None:
    """Raises if a tournament would have more entrants than the limit."""
    if entrants > MAX_ENTRANTS:
        raise UsageError(f"a tournament takes at most {MAX_ENTRANTS:,} entrants, not {entrants:,}")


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
        used.add(label)
        labelled.append(entry.relabelled(label))
    return labelled
