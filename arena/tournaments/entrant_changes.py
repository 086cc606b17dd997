"""Works out which entrants of a resumed tournament stay, leave, are new or have changed."""

from __future__ import annotations

import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arena.entrants.entrant import EntrantLike, check_size
from arena.entrants.entry import Entry, current_entries, with_unique_labels
from arena.entrants.sources import split_class
from arena.entrants.stored_options import options_json
from arena.entrants.submissions.roster import Person, absentees, matched
from arena.entrants.submissions.unpacking import is_unpacked
from arena.errors import ArenaError, UsageError, did_you_mean
from arena.runtime.bots.source import BotSource
from arena.tournaments.entrant_loader import EntrantLoader

log = logging.getLogger("arena")


class EntrantChanges:
    """The changes to a resumed tournament's entrants.

    An entrant's latest files are the ones that count. If they have changed, the new version takes
    the old one's place and replays its matches. If they are broken or gone, the entrant is out of
    the standings until they load again.
    """

    def __init__(
        self,
        loader: EntrantLoader,
        stored: Sequence[Entry],
        agents: Sequence[EntrantLike],
        drop: Sequence[str],
        roster: Sequence[Person] | None,
    ) -> None:
        self._loader = loader
        self._unavailable: dict[str, ArenaError] = {}
        self._stored = stored
        current = current_entries(stored)
        labels = [entry.label for entry in current if entry.dropped != "withdrawn"]
        for label in drop:
            if label not in labels:
                raise UsageError(f"there is no entrant '{label}'. {did_you_mean(label, labels)}")
        people = roster or [
            Person(e.label, e.roster_id) for e in current if e.roster_id is not None
        ]
        self.before = [e for e in current if e.dropped != "absent" or e.label in drop]
        """Every stored entrant, playing or not, except for those who have handed nothing in."""

        folders = {Path(_file(e)).parent for e in stored if e.is_submission and _file(e)}
        named = loader.load_all(agents, people=people, class_folders=folders)
        pairs = _paired(self.before, named)
        self.after = [self._updated(old, pairs.get(old.id), drop) for old in self.before]
        """What each of `before` has become."""
        self._undo_if_all_have_moved(named)
        newcomers = [entry for entry in named if not any(entry is p for p in pairs.values())]
        if roster:
            self._match_stored_entrants(roster, newcomers)
        taken = [entry.label for entry in self.after if entry.dropped != "withdrawn"]
        self.newcomers = with_unique_labels(newcomers, taken)
        self.newcomers += absentees(people, [*self.after, *self.newcomers])
        check_size(len(self.playing))
        self._report()

    @property
    def playing(self) -> list[Entry]:
        """Everyone who will be in the standings."""
        return [entry for entry in (*self.after, *self.newcomers) if not entry.dropped]

    @property
    def adds_matches(self) -> bool:
        """Whether any entrant is new or has a new version, and so has matches to play."""
        known = {entry.identity for entry in self.before if not entry.dropped}
        return any(entry.identity not in known for entry in self.playing)

    @property
    def new_bots(self) -> list[Entry]:
        """The bots from files that have not been in the tournament as they are, under any label."""
        known = {replace(entry.identity, label="") for entry in self._stored}
        bots = (entry for entry in self.playing if isinstance(entry.source, BotSource))
        return [bot for bot in bots if replace(bot.identity, label="") not in known]

    def require_everyone(self) -> None:
        """Call before playing: raises if an entrant that is still in cannot be found."""
        for label, error in self._unavailable.items():
            raise UsageError(f"{label} cannot be loaded: {error}. Enter it again, or drop it")

    def _updated(self, old: Entry, named: Entry | None, drop: Sequence[str]) -> Entry:
        is_named_alone = named and named.label_from != "folder" and not named.from_pattern
        is_reentered = is_named_alone and named and not named.dropped
        if (old.dropped == "withdrawn" or old.label in drop) and not is_reentered:
            if named:
                log.warning("%s stays dropped; name its file to enter it again", old.label)
            return replace(old, dropped="withdrawn", detail="")
        try:
            new = named or self._loader.reload(old)
        except ArenaError as error:
            self._unavailable[old.label] = error
            return old
        if new.roster_id is None:
            new = replace(new.relabelled(old.label), roster_id=old.roster_id)
        if new.dropped:  # Its matches stay under the identity that played them.
            new = replace(new, identity=replace(old.identity, label=new.label))
        return replace(
            new, submitter=new.submitter or old.submitter, run_of=new.run_of or old.run_of
        )

    def _undo_if_all_have_moved(self, named: Sequence[Entry]) -> None:
        """If every bot's file has gone at once, the contest has moved and nobody is at fault."""
        places = [i for i, old in enumerate(self.before) if not old.dropped and _file(old)]
        all_gone = all(self.after[place].dropped == "deleted" for place in places)
        if len(places) > 1 and all_gone and not any(map(_file, named)):
            for place in places:
                self._unavailable[self.before[place].label] = UsageError(self.after[place].detail)
                self.after[place] = self.before[place]

    def _match_stored_entrants(self, roster: Sequence[Person], newcomers: Sequence[Entry]) -> None:
        """Gives a new roster's names to the submissions that were entered without one."""
        found = {e.label for e in (*self.after, *newcomers) if e.roster_id is not None}
        places = [place for place, entry in enumerate(self.after) if entry.roster_id is None]
        free = [person for person in roster if person.name not in found]
        renamed = matched([self.after[place] for place in places], free)
        claims = Counter(entry.label for entry in renamed)
        for place, entry in zip(places, renamed, strict=True):
            if claims[entry.label] == 1 and entry.label not in self._unavailable:
                self.after[place] = entry

    def _report(self) -> None:
        for old, new in zip(self.before, self.after, strict=True):
            if not old.dropped and new.dropped not in (None, "withdrawn"):
                log.warning(
                    "%s is out of the standings until it loads again, since only its latest files "
                    "count: %s",
                    old.label,
                    new.detail,
                )
            elif new.label != old.label and not new.dropped:
                log.warning("%s is now called %s, and plays afresh", old.label, new.label)
            elif not old.dropped and not new.dropped and new.identity != old.identity:
                log.warning(
                    "%s has changed: its new version replaces it and plays afresh", old.label
                )


def _paired(stored: Sequence[Entry], named: Sequence[Entry]) -> dict[int, Entry]:
    """Maps the id of each stored entrant that has been named again to its new entry."""
    pairs: dict[int, Entry] = {}
    unpaired = list(named)
    copies = _copied_folders(stored, named)
    tests = (
        _is_same_person,
        _is_same_target,
        _is_same_file,
        lambda new, old: _has_same_label(new, old) and _is_copy(new, old, copies),
    )
    # Surest test first, and those still playing first, so that no entry goes to a lookalike.
    for is_same in tests:
        for old in sorted(stored, key=lambda entry: entry.dropped == "withdrawn"):
            found = (place for place, new in enumerate(unpaired) if is_same(new, old))
            if old.id not in pairs and (place := next(found, None)) is not None:
                pairs[old.id] = unpaired.pop(place)
    return pairs


def _is_same_person(new: Entry, old: Entry) -> bool:
    if new.roster_id is not None and old.roster_id is not None:
        return new.label == old.label or bool(new.roster_id and new.roster_id == old.roster_id)
    return bool(new.submitter) and new.submitter == old.submitter and _has_same_options(new, old)


def _is_same_target(new: Entry, old: Entry) -> bool:
    if new.target != old.target:
        return False
    if not _file(new):
        return _has_same_label(new, old) and new.identity.name == old.identity.name
    return _has_same_label(new, old) or (new.label_from != "option" and _has_same_options(new, old))


def _is_same_file(new: Entry, old: Entry) -> bool:
    """Its class may have been renamed, or may not be known since the file does not load."""
    if not _file(new) or _file(new) != _file(old):
        return False
    is_unknown = bool(new.dropped or old.dropped) and new.label_from != "option"
    return _has_same_label(new, old) or (is_unknown and _has_same_options(new, old))


def _is_copy(new: Entry, old: Entry, copied_folders: set[tuple[Path, Path]]) -> bool:
    """Whether a bot with the same label is the stored one, though it is somewhere else now."""
    is_bot = [bool(_file(entry) or entry.label_from == "folder") for entry in (new, old)]
    on_one_site = new.submitter.partition(":")[0] == old.submitter.partition(":")[0] != ""
    if not all(is_bot) or (on_one_site and not new.submitter.startswith("moodle:")):
        return False  # Moodle numbers people anew for each assignment. Other sites' ids hold.
    return (
        not os.path.exists(_file(old))
        or not _file(new)
        or new.identity.version == old.identity.version
        or bool(new.submitter or old.submitter)
        or _class_folder(new) == _class_folder(old)
        or is_unpacked(new.target)
        or is_unpacked(old.target)
        or (_class_folder(new), _class_folder(old)) in copied_folders
    )


def _copied_folders(stored: Sequence[Entry], named: Sequence[Entry]) -> set[tuple[Path, Path]]:
    """Pairs of a named folder and a stored one of which it is a copy, perhaps edited since.

    A copy has most of the original's labels, and either its name or one of its bots unchanged.
    Two classes that merely have a student's name in common do not.
    """
    versions: list[dict[Path, dict[str, str]]] = [{}, {}]
    for by_folder, entries in zip(versions, (named, stored), strict=True):
        for entry in filter(_file, entries):
            by_folder.setdefault(_class_folder(entry), {})[entry.label] = entry.identity.version
    return {
        (copy, original)
        for copy, new in versions[0].items()
        for original, old in versions[1].items()
        if 2 * len(new.keys() & old.keys()) > len(old)
        and (copy.name == original.name or new.items() & old.items())
    }


def _class_folder(entry: Entry) -> Path:
    """The folder of submissions that a bot is in: above the folder named after it, if any."""
    file = Path(_file(entry))
    own = [folder for folder in file.parents if folder.name == entry.label]
    return own[-1].parent if own and (entry.owns_folder or file.stem == "agent") else file.parent


def _has_same_label(new: Entry, old: Entry) -> bool:
    """The stored label may have been given a number to tell it from another."""
    if not old.label.startswith(new.label):
        return False
    suffix = old.label.removeprefix(new.label)
    return bool(re.fullmatch(r"(-\d+)?", suffix)) and _has_same_options(new, old)


def _has_same_options(new: Entry, old: Entry) -> bool:
    """An entry that did not load has no converted options, so it fits any."""
    unknown = not (new.identity.version and old.identity.version)
    return unknown or options_json(new.options) == options_json(old.options)


def _file(entry: Entry) -> str:
    return split_class(entry.target)[0] if "/" in entry.target else ""
