"""Works out which entrants of a resumed tournament stay, leave, are new or have changed."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Sequence

from arena.entrants.entrant import Entrant
from arena.entrants.entry import Entry
from arena.entrants.stored_options import options_json
from arena.errors import ArenaError, UsageError, did_you_mean
from arena.runtime.bots.discovery import LoadError
from arena.tournaments.entrant_loader import EntrantLoader, check_size, with_unique_labels

log = logging.getLogger("arena")


class RosterUpdate:
    """The changes to a resumed tournament's entrants.

    If an entrant's files have changed, the new version takes its place and replays its matches.
    """

    def __init__(
        self,
        loader: EntrantLoader,
        stored: Sequence[Entry],
        newcomers: Sequence[Entry],
        drop: Sequence[str],
    ) -> None:
        self._loader = loader
        self._unmatched = list(newcomers)
        self._unloadable: dict[str, ArenaError] = {}
        playing = [entrant for entrant in stored if not entrant.dropped]
        labels = [entrant.identity.label for entrant in playing]
        for label in drop:
            if label not in labels:
                raise UsageError(f"there is no entrant '{label}'. {did_you_mean(label, labels)}")

        self.withdrawn = [entrant for entrant in playing if entrant.identity.label in drop]
        self.staying = [entrant for entrant in playing if entrant.identity.label not in drop]
        self.reloaded: dict[int, Entry] = {}
        """Maps the stored id of each staying entrant that loads to its freshly loaded entry."""
        for entrant in self.staying:
            self._reload(entrant)
        for entrant in (*self.withdrawn, *(each for each in stored if each.dropped == "withdrawn")):
            self._keep_dropped(entrant)
        self.newcomers = with_unique_labels(
            self._unmatched, (each.identity.label for each in self.staying)
        )
        self.broken: list[Entry] = []
        """The staying entrants that no longer load. They are dropped until they do."""
        check_size(self.size)

    @property
    def size(self) -> int:
        return len(self.staying) - len(self.broken) + len(self.newcomers)

    @property
    def entries(self) -> list[Entry]:
        """Everyone who can play."""
        return [*self.reloaded.values(), *self.newcomers]

    @property
    def adds_matches(self) -> bool:
        """Whether any entrant is new or has a new version, and so has matches to play."""
        known = {entrant.identity for entrant in self.staying}
        return any(entry.identity not in known for entry in self.entries)

    def require_everyone(self) -> None:
        """Call before playing: drops the bots that fail to load, and raises if one is missing."""
        for entrant in self.staying:
            label = entrant.identity.label
            if isinstance(error := self._unloadable.get(label), LoadError):
                log.warning("%s is out until it loads and is entered again: %s", label, error)
                self.broken.append(entrant)
            elif error:
                raise UsageError(f"{label} cannot be loaded: {error}. Enter it again, or drop it")

    def _reload(self, entrant: Entry) -> None:
        label = entrant.identity.label
        try:
            entry = self._take_from_newcomers(entrant) or self._load_stored(entrant)
        except ArenaError as error:
            self._unloadable[label] = error
            return
        self.reloaded[entrant.id] = entry = entry.relabelled(label)
        if entry.identity != entrant.identity:
            log.warning("%s has changed: its new version replaces it and plays afresh", label)

    def _take_from_newcomers(self, entrant: Entry) -> Entry | None:
        same = [entry for entry in self._unmatched if _is_same_entrant(entry, entrant)]
        # A file may hold several agents, and its one agent's class may have been renamed.
        same = [entry for entry in same if entry.target == entrant.target] or same
        if same:
            self._unmatched.remove(same[0])
        return same[0] if same else None

    def _keep_dropped(self, entrant: Entry) -> None:
        """Keeps a dropped bot out when its folder is named again. Naming its file re-enters it."""
        for entry in list(self._unmatched):
            if entry.label_from == "folder" and _is_same_entrant(entry, entrant):
                log.warning("%s stays dropped; name its file to enter it again", entry.label)
                self._unmatched.remove(entry)

    def _load_stored(self, stored: Entry) -> Entry:
        if not stored.target:
            raise UsageError("it was a class in a script, which arena.resume must be given")
        entrant = Entrant("stored", **stored.options)
        entrant.agent = stored.target  # Set directly, so that the path is not parsed as a spec.
        try:
            return self._loader.entries(entrant)[0]
        except UsageError:
            entrant.agent = _file(stored.target)  # Its one class may have been renamed.
            if entrant.agent and len(found := self._loader.entries(entrant)) == 1:
                return found[0]
            raise


def _is_same_entrant(entry: Entry, stored: Entry) -> bool:
    if options_json(entry.options) != options_json(stored.options):
        return False
    same_label = bool(re.fullmatch(rf"{re.escape(entry.label)}(-\d+)?", stored.identity.label))
    file, stored_file = _file(entry.target), _file(stored.target)
    if not (file and stored_file):
        return same_label and (entry.target, entry.identity.name) == (
            stored.target,
            stored.identity.name,
        )
    if not os.path.exists(stored_file):  # Its folder has been moved.
        return same_label and os.path.basename(file) == os.path.basename(stored_file)
    if entry.target == stored.target:
        return same_label or entry.label_from != "option"
    return same_label and file == stored_file


def _file(target: str) -> str:
    return target.rpartition("::")[0]
