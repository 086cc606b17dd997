"""Settles the field of a tournament that is resumed: who stays, who is new and who has changed."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from arena.entrant import Entrant
from arena.entry import Entry
from arena.errors import ArenaError, UsageError, did_you_mean
from arena.field import Registrar, check_size, distinct, relabelled
from arena.store import StoredEntrant
from arena.versions import options_json

log = logging.getLogger("arena")


@dataclass
class Reentry:
    """The changes to a field."""

    ready: list[Entry] = field(default_factory=list)
    """Everyone who can play, old and new."""
    leaving: list[int] = field(default_factory=list)
    """The numbers of those dropped, and of the versions that were replaced."""
    size: int = 0


def settle(
    registrar: Registrar,
    stored: Sequence[StoredEntrant],
    newcomers: Sequence[Entry],
    drop: Sequence[str],
) -> Reentry:
    """An entrant whose files have changed starts afresh, and its old version is dropped."""
    labels = [entrant.identity.label for entrant in stored]
    for label in drop:
        if label not in labels:
            raise UsageError(f"there is no entrant '{label}'. {did_you_mean(label, labels)}")
    reentry, waiting, taken = Reentry(), list(newcomers), []
    for entrant, label in zip(stored, labels, strict=True):
        if label in drop:
            reentry.leaving.append(entrant.id)
            continue
        taken.append(label)
        entry = next((entry for entry in waiting if _is_same_entrant(entry, entrant)), None)
        if entry:
            waiting.remove(entry)
        if entry := entry or _find_again(registrar, entrant):
            reentry.ready.append(entry := relabelled(entry, label))
            if entry.identity != entrant.identity:
                log.warning("%s has changed: its new version replaces it and plays afresh", label)
                reentry.leaving.append(entrant.id)
    reentry.ready += distinct(waiting, taken)
    reentry.size = len(taken) + len(waiting)
    check_size(reentry.size)
    return reentry


def _is_same_entrant(entry: Entry, stored: StoredEntrant) -> bool:
    same_file = "::" in entry.target and _file(entry.target) == _file(stored.target)
    same_name = entry.target == stored.target and entry.identity.name == stored.identity.name
    return (
        (same_file or same_name)
        and options_json(entry.options) == options_json(stored.options)
        and re.fullmatch(rf"{re.escape(entry.label)}(-\d+)?", stored.identity.label) is not None
    )


def _find_again(registrar: Registrar, stored: StoredEntrant) -> Entry | None:
    cause = "it was a class in a script, which must be passed to arena.resume"
    # The file alone serves if its one class has been renamed.
    for target in dict.fromkeys(filter(None, (stored.target, _file(stored.target)))):
        try:
            entrant = Entrant("stored", **stored.options)
            entrant.agent = target  # A path as it is, whatever it has in it.
            found = registrar.entries(entrant)
        except ArenaError as error:
            cause = str(error)
        else:
            if len(found) == 1:
                return found[0]
    log.warning("%s cannot be loaded: %s", stored.identity.label, cause)
    return None


def _file(target: str) -> str:
    return target.rpartition("::")[0]
