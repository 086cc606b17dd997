"""Loads the agents that a user names, and checks them against the game."""

from __future__ import annotations

import copy
import logging
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena import specs
from arena.agent import Agent
from arena.entrants.agents import RefusalError, agent_files, all_options, checked_options
from arena.entrants.digests import file_digest
from arena.entrants.entrant import Entrant, EntrantLike, check_size
from arena.entrants.entry import DropReason, Entry, Identity, as_text, not_playing
from arena.entrants.games import GameChoice
from arena.entrants.registry import name_of, registry
from arena.entrants.sources import is_path, join_class, source_of, split_class, split_path
from arena.entrants.stored_options import options_json
from arena.entrants.submissions import Submission, find_submissions, is_collection
from arena.entrants.submissions.main_file import NO_AGENT, SeveralBotsError, choose_class
from arena.entrants.submissions.names import default_label, may_hold_code
from arena.entrants.submissions.roster import Person, matched, report_strangers
from arena.entrants.submissions.unpacking import relocated, unpacked_folder
from arena.entrants.sweeps import expand_entrants
from arena.entrants.versions import agent_version, version_of
from arena.errors import UsageError
from arena.matches.settings import Settings
from arena.runtime.bots.discovery import BotInspector, LoadError
from arena.runtime.bots.ownership import require_sandbox
from arena.store.database import DatabaseName, database_path
from arena.tournaments.script_entrants import recall

log = logging.getLogger("arena")


class EntrantLoader:
    """Makes entries for one game. A bot that fails to load gets an entry that does not play."""

    def __init__(
        self, game: GameChoice, settings: Settings, db: DatabaseName = None, *, trust: bool = False
    ) -> None:
        self._game = game.build().spec
        self._trust = trust
        self._inspector = BotInspector(game, settings.memory, settings.startup_time, trust=trust)
        self._unpacked = unpacked_folder(database_path(db))
        self._from_script: list[tuple[type[Agent], Entry]] = []

    def close(self) -> None:
        self._inspector.close()

    def load_all(
        self,
        agents: Sequence[EntrantLike],
        *,
        optional: bool = False,
        people: Sequence[Person] = (),
        class_folders: Collection[Path] = (),
    ) -> list[Entry]:
        """Loads all the agents, labels those of `people`, and reports each that cannot play.

        An installed agent that refuses the game is an error, or is skipped if `optional`.
        A file in one of `class_folders` is a submission, even if it is named by itself.
        """
        check_size(len(agents))
        entries: list[Entry] = []
        for entrant in expand_entrants(agents, self._game):
            if class_folders and entrant.file and entrant.file.parent in class_folders:
                entrant = copy.copy(entrant)
                entrant.is_submission = True
            try:
                found = self.entries(entrant)
            except RefusalError as error:
                if not optional:
                    raise
                log.warning("Not entered: %s", error)
                continue
            except LoadError as error:
                found = [_broken_file(entrant, error)]
            found = [
                replace(entry, run_of=as_text(entrant.run_of), from_pattern=entrant.from_pattern)
                for entry in found
            ]
            entries = _with_later(entries, _one_for_each_person(matched(found, people)))
        for entry in entries:
            if entry.dropped:
                log.warning("Not entered: %s: %s", entry.label, entry.detail)
        report_strangers(entries, people)
        return entries

    def entries(self, entrant: Entrant) -> list[Entry]:
        """Loads one name, class, file, folder or archive. The last three may give several."""
        target = entrant.agent
        if not isinstance(target, str) or not names_a_path(target, entrant.folder):
            entry = self._installed(entrant)
            if isinstance(target, type) and not entry.target:
                self._from_script.append((target, entry))
            return [entry]
        path, class_name = split_path(target, entrant.folder)
        if is_collection(path):
            require_sandbox(path, trust=self._trust)
            submissions = find_submissions(path, self._unpacked)
            found = [self._submitted(submission, entrant) for submission in submissions]
        else:
            found = self._in_file(path, class_name, entrant)
        if entrant.label and len(found) > 1:
            raise UsageError(f"{target} holds {len(found)} agents, so one label cannot name them")
        if entrant.label:
            return [replace(e.relabelled(entrant.label), label_from="option") for e in found]
        shown = _given_options(entrant) if entrant.swept else {}
        return [entry.relabelled(specs.format_spec(entry.label, shown)) for entry in found]

    def reload(self, stored: Entry) -> Entry:
        """Loads a stored entry as it is now. Raises only if it is not a bot from a file."""
        if stored.dropped and not stored.target:
            return stored
        if not stored.target:
            return recall(stored.identity) or self._with_class_of_newcomer(stored)
        entrant = Entrant("stored", **stored.options)
        entrant.owns_folder, entrant.is_submission = stored.owns_folder, stored.is_submission
        if not stored.file:
            entrant.agent = stored.target
            return self._installed(entrant)
        file, class_name = split_class(relocated(stored.target, self._unpacked))
        if not os.path.exists(file):
            return replace(stored, dropped="deleted", detail=f"there is no file {file}")
        entry = self._one_bot(Path(file), class_name, entrant)
        if entry.dropped and class_name:  # Its class may have been renamed.
            is_renamed = f"has no agent '{class_name}'" in entry.detail
            renamed = self._one_bot(Path(file), "", entrant) if is_renamed else entry
            entry = renamed if not renamed.dropped else replace(entry, target=stored.target)
        return replace(entry, label_from=stored.label_from)

    def _with_class_of_newcomer(self, stored: Entry) -> Entry:
        """An entry of a script's class, if that same class has been given with other options."""
        for agent, given in self._from_script:
            if given.identity.name != stored.identity.name:
                continue
            with suppress(UsageError):
                entry = self._installed(Entrant(agent, label=stored.label, **stored.options))
                # Options are stored as JSON, from which an array or a network does not come back.
                is_whole = all(
                    isinstance(value, int | float | Path | None)
                    or type(value) is type(given.options.get(key))
                    for key, value in entry.options.items()
                )
                if is_whole and entry.identity == stored.identity:
                    return entry
        raise UsageError("it was a class in a script, which arena.resume must be given")

    def _in_file(self, path: Path, class_name: str, entrant: Entrant) -> list[Entry]:
        found = self._inspector.entries(
            path, class_name, entrant.options, entrant.folder, **_placement(entrant)
        )
        if not found:
            raise LoadError(f"{path} {NO_AGENT}")
        return [
            replace(entry.with_time_odds(entrant.time_odds), **_placement(entrant))
            for entry in found
        ]

    def _submitted(self, submission: Submission, folder: Entrant) -> Entry:
        if submission.bot is None:
            entry = not_playing(submission.label, submission.problem or "empty", submission.detail)
        else:
            entrant = copy.copy(folder)
            entrant.owns_folder, entrant.is_submission = submission.owns_folder, True
            entry = self._one_bot(submission.bot, "", entrant).relabelled(submission.label)
        return replace(entry, label_from="folder", submitter=submission.submitter)

    def _one_bot(self, path: Path, class_name: str, entrant: Entrant) -> Entry:
        """The one bot in a file, or else an entry that says why there is none."""
        try:
            found = {split_class(e.target)[1]: e for e in self._in_file(path, class_name, entrant)}
            chosen = choose_class(path, found) if len(found) > 1 else next(iter(found))
        except (LoadError, UsageError) as error:
            detail = str(error) if str(path) in str(error) else f"{path}: {error}"
            why: DropReason = "ambiguous" if isinstance(error, SeveralBotsError) else "broken"
            return _as_given(not_playing(path.stem, why, detail, str(path)), entrant)
        if len(found) > 1:
            log.warning("%s defines %s: %s is the one entered", path, ", ".join(found), chosen)
        return found[chosen]

    def _installed(self, entrant: Entrant) -> Entry:
        agent = registry().agent(entrant.agent) if isinstance(entrant.agent, str) else entrant.agent
        name = name_of(agent)
        typed = checked_options(agent, entrant.options, self._game, entrant.folder)
        values = all_options(agent, typed)
        files = agent_files(agent, typed, self._game)
        label = entrant.label or entrant.typed or specs.format_spec(name, entrant.options)
        version = version_of(agent_version(agent, values, self._game), files)
        entry = Entry(
            identity=Identity(label, name, options_json(values), version),
            target=name if registry().holds(agent) else "",
            options=typed,
            source=source_of(agent),
            files={file: file_digest(file) for file in files},
            fixed_files=tuple(files),
        )
        return entry.relabelled(label).with_time_odds(entrant.time_odds)


def names_a_path(target: str, folder: Path) -> bool:
    """Whether a target is a path. A bare name of a folder or archive is, unless an agent has it."""
    if is_path(target):
        return True
    if not target or target.lower() in registry().agents:
        return False
    return os.path.isdir(folder / target) or may_hold_code(target)


def _broken_file(entrant: Entrant, error: LoadError) -> Entry:
    """The entry for a file that was named by itself, and does not load."""
    path, class_name = split_path(str(entrant.agent), entrant.folder)
    label = entrant.label or default_label(path)
    target = join_class(path, class_name)
    entry = _as_given(not_playing(label, "broken", str(error), target), entrant)
    return replace(entry, label_from="option") if entrant.label else entry


def _as_given(failed: Entry, entrant: Entrant) -> Entry:
    """The entry of a bot that does not load, with all that is needed to try it again later."""
    return replace(failed, options=_given_options(entrant), **_placement(entrant))


def _placement(entrant: Entrant) -> dict[str, Any]:
    """How a bot was found, which decides the files that it may read."""
    is_submission = entrant.is_submission or entrant.from_pattern
    return {"owns_folder": entrant.owns_folder, "is_submission": is_submission}


def _given_options(entrant: Entrant) -> dict[str, Any]:
    """An entrant's options as they were typed, with any time odds."""
    return entrant.options | ({} if entrant.time_odds == 1 else {"time_odds": entrant.time_odds})


def _one_for_each_person(entries: Sequence[Entry]) -> list[Entry]:
    """Merges the submissions in one folder that the roster gives to the same person."""
    groups: dict[object, list[Entry]] = {}
    for place, entry in enumerate(entries):
        groups.setdefault(place if entry.roster_id is None else entry.label, []).append(entry)
    merged = []
    for group in groups.values():
        bots = [entry for entry in group if entry.dropped != "empty"] or group[:1]
        if len(bots) > 1:
            files = ", ".join(bot.file or bot.detail for bot in bots)
            detail = f"several submissions have this name ({files}): remove all but one"
            unclear = not_playing(bots[0].label, "ambiguous", detail)
            bots = [replace(unclear, roster_id=bots[0].roster_id, label_from="folder")]
        merged += bots
    return merged


def _with_later(earlier: Sequence[Entry], later: Sequence[Entry]) -> list[Entry]:
    """Joins two lists. Somebody who has a submission in both keeps only the later one."""

    def author(entry: Entry) -> tuple[str, str] | None:
        name = entry.submitter if entry.roster_id is None else entry.label
        return (name, ",".join(map(str, entry.options.items()))) if name else None

    resubmitted = set(map(author, later)) - {None}
    for entry in earlier:
        if author(entry) in resubmitted:
            log.warning("%s has two submissions: the one that was named last counts", entry.label)
    return [*(entry for entry in earlier if author(entry) not in resubmitted), *later]
