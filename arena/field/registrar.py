"""From the agents that a user names to a field of distinct, checked entries."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Final

from arena import naming
from arena.bots.discovery import Inspector, LoadError, bot_files, passed_over
from arena.errors import UsageError
from arena.field.entrant import AgentName, Entrant, as_entrant
from arena.field.entry import Entry
from arena.game import GameSpec
from arena.identity import Identity
from arena.loading.agents import RefusalError, choose_agent
from arena.loading.digests import file_digest
from arena.loading.files import files_of
from arena.loading.registry import registry
from arena.loading.sources import is_path, source_of, split_path
from arena.loading.versions import class_version, version_of
from arena.settings import Settings

MAX_ENTRANTS: Final = 2_000

log = logging.getLogger("arena")


class Registrar:
    """Makes entries for one game. A bot that fails to load is reported and left out."""

    def __init__(self, game: GameSpec, settings: Settings) -> None:
        self._game = game
        self._inspector = Inspector(game, settings.memory, settings.startup_time)
        self.admitted_first = True
        """Whether the first agent that was named has been entered."""

    def close(self) -> None:
        self._inspector.close()

    def admit(self, agents: Sequence[AgentName], *, optional: bool = False) -> list[Entry]:
        """Entries for all that were named. If `optional`, those that refuse are left out."""
        check_size(len(agents))
        entries = []
        for agent in agents:
            try:
                entries += self.entries(as_entrant(agent))
            except (LoadError, RefusalError) as error:
                if isinstance(error, RefusalError) and not optional:
                    raise
                log.warning("Not entered: %s", error)
                self.admitted_first &= bool(entries)
        return entries

    def entries(self, entrant: Entrant) -> list[Entry]:
        """The entries that one name, class, file or folder gives."""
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
            return [replace(relabelled(e, entrant.label), label_from="option") for e in found]
        return [relabelled(entry, entry.label) for entry in found]

    def _installed(self, entrant: Entrant) -> Entry:
        agent = registry().agent(entrant.agent) if isinstance(entrant.agent, str) else entrant.agent
        choice = choose_agent(agent, entrant.options, self._game, entrant.folder)
        label = entrant.label or entrant.typed or naming.spell(choice.name, entrant.options)
        version = version_of(class_version(agent), choice.files)
        entry = Entry(
            identity=Identity(label, choice.name, choice.all_options, version),
            source=source_of(agent),
            options=choice.options,
            target=choice.name if registry().holds(agent) else "",
            files={file: file_digest(file) for file in choice.files},
            fixed_files=tuple(choice.files),
        )
        return relabelled(entry, label)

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
                entries.append(replace(relabelled(entry, label + suffix), label_from="folder"))
                used += entry.files
        for reason in passed_over(folder, used):
            log.warning("Not entered: %s", reason)
        if not used:
            raise UsageError(f"{folder} holds no bot: no .py file there defines an arena.Agent")
        return entries


def _names_a_path(target: str, folder: Path) -> bool:
    """A folder needs no slash, unless an agent has its name."""
    may_be_folder = bool(target) and target.lower() not in registry().agents
    return is_path(target) or (may_be_folder and os.path.isdir(folder / target))


def check_size(entrants: int) -> None:
    """Refuses a field past the limit."""
    if entrants > MAX_ENTRANTS:
        raise UsageError(f"a tournament takes at most {MAX_ENTRANTS:,} entrants, not {entrants:,}")


def relabelled(entry: Entry, label: str) -> Entry:
    """The same agent under another label."""
    storable = label.encode(errors="replace").decode()
    return replace(entry, identity=replace(entry.identity, label=storable))


def distinct(entries: Sequence[Entry], taken: Iterable[str] = ()) -> list[Entry]:
    """The entries, with a numbered suffix on each label that has been used before."""
    used = set(taken)
    asked_for = {entry.label for entry in entries}
    settled = []
    for entry in entries:
        label = entry.label
        if label in used:
            numbered = (f"{entry.label}-{number}" for number in count(2))
            label = next(new for new in numbered if new not in used and new not in asked_for)
        used.add(label)
        settled.append(relabelled(entry, label))
    return settled
