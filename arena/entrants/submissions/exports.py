"""Tells whose each file is, from the names that Canvas, Moodle and GitHub Classroom give them."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from arena.entrants.submissions.main_file import defines_bot
from arena.entrants.submissions.names import may_hold_code, split_suffix, without_copy_number

# lastfirst_[LATE_]USERID_[ATTACHMENTID_]original.ext
_CANVAS: Final = re.compile(
    r"(?P<name>.*?)_(?P<late>(?:LATE|late)_)?(?P<id>\d+)_(?:(?P<attachment>\d{3,})_)?(?P<file>.+)"
)
# First Last_ID_assignsubmission_file/, or the same with _original.ext if there are no folders.
_MOODLE: Final = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
# The folder that GitHub Classroom's tools clone into: ASSIGNMENT-submissions or ASSIGNMENT-DATE.
_CLASSROOM: Final = re.compile(r"(.+-)(?:submissions|\d\d-\d\d-\d{4}-[\d-]+)")


@dataclass
class Upload:
    """All that one person handed in."""

    label: str
    submitter: str = ""
    """Identifies the person from one export to the next, such as `canvas:10001`."""
    parts: dict[str, Path] = field(default_factory=dict)
    """Their files under the names that they gave them. A whole folder has the name ''."""


def uploads_in(folder: Path, entries: Sequence[Path]) -> tuple[list[Upload], list[Path]]:
    """Groups a folder's entries by person. Also returns those that no course site has named."""
    moodle = {entry: found for entry in entries if (found := _MOODLE.fullmatch(entry.name))}
    canvas = _canvas_files([entry for entry in entries if entry not in moodle])
    others = [entry for entry in entries if entry not in moodle and entry not in canvas]
    repositories = _repositories(folder, [entry for entry in others if entry.is_dir()])
    uploads = [*_from_moodle(moodle), *_from_canvas(canvas), *repositories.values()]
    return uploads, [entry for entry in others if entry not in repositories]


def _from_moodle(named: dict[Path, re.Match[str]]) -> list[Upload]:
    people: dict[tuple[str, str], Upload] = {}
    for entry, found in named.items():
        upload = Upload(found["name"], f"moodle:{found['id']}")
        parts = people.setdefault((found["name"], found["id"]), upload).parts
        name = "" if entry.is_dir() else found["file"].lstrip(".")
        parts[entry.name if name in parts or not (name or entry.is_dir()) else name] = entry
    return list(people.values())


def _canvas_files(entries: Sequence[Path]) -> dict[Path, re.Match[str]]:
    """The files that Canvas named. A name such as `dqn_500_steps.py` only looks like one."""
    files = [entry for entry in entries if entry.is_file()]
    named = {file: found for file in files if (found := _CANVAS.fullmatch(file.name))}
    people = {(found["name"], found["id"]) for found in named.values()}
    is_export = 2 * len(named) > len(files) and (
        2 * len({name for name, _ in people}) > len(people) > 1
        and len({number for _, number in people}) == len(people)
    )
    return {
        file: found
        for file, found in named.items()
        if is_export or found["late"] or found["attachment"] or len(found["id"]) >= 5
    }


def _from_canvas(named: dict[Path, re.Match[str]]) -> list[Upload]:
    people: dict[tuple[str, str], dict[Path, re.Match[str]]] = {}
    for file, found in named.items():
        people.setdefault((found["name"], found["id"]), {})[file] = found
    return [
        Upload(name or number, f"canvas:{number}", _latest_files(files))
        for (name, number), files in people.items()
    ]


def _latest_files(files: dict[Path, re.Match[str]]) -> dict[str, Path]:
    """One person's files under their original names, without those that later ones replace."""

    def age(file: Path) -> tuple[bool, int, tuple[int, int]]:
        found = files[file]
        attachment = int(found["attachment"] or 0)
        return bool(found["late"]), attachment, without_copy_number(found["file"])[1]

    latest: dict[str, Path] = {}
    numbered: dict[str, Path] = {}
    for file in sorted(files, key=age):
        given = files[file]["file"].lstrip(".") or file.name
        name, copy_number = without_copy_number(given)
        if any(copy_number) and may_hold_code(name):  # bot-1.zip replaces bot.py too.
            stem = split_suffix(name)[0]
            for older in [n for n in latest if may_hold_code(n) and split_suffix(n)[0] == stem]:
                del latest[older]
        latest[name] = file
        if not may_hold_code(name):  # The number in model-1.pt may be the student's own.
            numbered[given] = file
    late = [file for file in latest.values() if files[file]["late"]]
    if any(map(defines_bot, late)):
        # A late bot replaces the one that was on time, whatever it is called, unless it imports it.
        code = b"\n".join(file.read_bytes() for file in late if file.suffix.lower() == ".py")
        latest = {
            name: file
            for name, file in latest.items()
            if file in late or not defines_bot(file) or _imports(code, name)
        }
    return numbered | latest


def _imports(code: bytes, file_name: str) -> bool:
    module = re.escape(os.fsencode(split_suffix(file_name)[0]))
    return bool(re.search(rb"(?m)^[ \t]*(?:from|import)[ \t].*\b%b\b" % module, code))


def _repositories(folder: Path, subfolders: Sequence[Path]) -> dict[Path, Upload]:
    """The subfolders that are named ASSIGNMENT-USERNAME, each labelled with its username."""
    named = _CLASSROOM.fullmatch(folder.name)
    prefix = named[1] if named else ""
    if not prefix or not any(each.name.startswith(prefix) for each in subfolders):
        clones = [f.name for f in subfolders if (f / ".git").exists() or (f / ".github").exists()]
        shared = os.path.commonprefix(clones) if len(clones) > 1 else ""  # noqa: RUF071
        prefix = shared[: shared.rfind("-") + 1]
    return {
        each: Upload(each.name.removeprefix(prefix), f"github:{each.name}", {"": each})
        for each in subfolders
        if prefix and each.name.startswith(prefix) and each.name != prefix
    }
