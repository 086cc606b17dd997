"""Recognises a stored entrant that is named again, though it may have moved or changed."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from arena.entrants.entry import Entry
from arena.entrants.stored_options import options_json
from arena.entrants.submissions.unpacking import is_unpacked


def named_again(stored: Sequence[Entry], named: Sequence[Entry]) -> dict[int, Entry]:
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
    if not new.file:
        return _has_same_label(new, old) and new.identity.name == old.identity.name
    return _has_same_label(new, old) or (new.label_from != "option" and _has_same_options(new, old))


def _is_same_file(new: Entry, old: Entry) -> bool:
    """Its class may have been renamed, or may not be known since the file does not load."""
    if not new.file or new.file != old.file:
        return False
    is_unknown = bool(new.dropped or old.dropped) and new.label_from != "option"
    return _has_same_label(new, old) or (is_unknown and _has_same_options(new, old))


def _is_copy(new: Entry, old: Entry, copied_folders: set[tuple[Path, Path]]) -> bool:
    """Whether a bot with the same label is the stored one, though it is somewhere else now."""
    is_bot = [bool(entry.file or entry.label_from == "folder") for entry in (new, old)]
    on_one_site = new.submitter.partition(":")[0] == old.submitter.partition(":")[0] != ""
    if not all(is_bot) or (on_one_site and not new.submitter.startswith("moodle:")):
        return False  # Moodle numbers people anew for each assignment. Other sites' ids hold.
    return (
        not os.path.exists(old.file)
        or not new.file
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
        for entry in (each for each in entries if each.file):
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
    file = Path(entry.file)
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
