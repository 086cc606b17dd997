"""Works out which entrants of a resumed tournament stay, leave, are new or have changed."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arena.entrants.entrant import EntrantLike, check_size
from arena.entrants.entry import Entry, current_entries, with_unique_labels
from arena.entrants.submissions.roster import Person, absentees, matched
from arena.errors import ArenaError, UsageError, did_you_mean
from arena.runtime.bots.source import BotSource
from arena.tournaments.entrant_loader import EntrantLoader
from arena.tournaments.returning_entrants import named_again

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

        folders = {Path(e.file).parent for e in stored if e.is_submission and e.file}
        named = loader.load_all(agents, people=people, class_folders=folders)
        pairs = named_again(self.before, named)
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
        places = [i for i, old in enumerate(self.before) if not old.dropped and old.file]
        all_gone = all(self.after[place].dropped == "deleted" for place in places)
        if len(places) > 1 and all_gone and not any(entry.file for entry in named):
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
