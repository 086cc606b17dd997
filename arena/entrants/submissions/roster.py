"""Reads a class list, and matches submissions to the people on it."""

from __future__ import annotations

import csv
import io
import logging
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, permutations
from typing import Final, NamedTuple

from arena.entrants.entrant import check_size
from arena.entrants.entry import Entry, not_playing
from arena.entrants.submissions.finding import Submission
from arena.entrants.text_files import read_text
from arena.errors import UsageError

_MAX_ROWS: Final = 10_000
_MAX_COLUMNS: Final = 2_000
_ROWS_SEARCHED: Final = 50
_MAX_NAME: Final = 200
_CANDIDATES_SHOWN: Final = 5

# Headings in lower case and without punctuation, the preferred ones first.
_NAME: Final = ("name", "fullname", "studentname", "student")
_FIRST_NAME: Final = ("firstname", "givenname")
_LAST_NAME: Final = ("lastname", "surname", "familyname")
_ID: Final = ("id", "studentid", "idnumber", "userid", "githubusername", "username")

_STEPS: Final = 5
"""How many kinds of evidence `_keys` lists, by which submissions are matched to people."""
_FIRST_GUESS: Final = 3

log = logging.getLogger("arena")


class Person(NamedTuple):
    """A row of a roster."""

    name: str
    """Unique on the roster: namesakes have their id added, in brackets."""
    id: str


def read_roster(path: str | os.PathLike[str]) -> list[Person]:
    """The people in a CSV file that has a column `name`, and optionally a column `id`."""
    text = read_text(path, "roster", save_as="'CSV UTF-8'")
    try:
        readings = [found for delimiter in ",;\t|" if (found := _read(text, delimiter))]
    except csv.Error as error:
        raise UsageError(f"cannot read the roster {path}: {error}") from None
    if not readings:
        raise UsageError(f"the roster {path} needs a column with the heading 'name'")
    rows = max(readings, key=lambda reading: reading[0])[1]
    if not rows:
        raise UsageError(f"the roster {path} has nobody on it")
    check_size(len(rows))
    return _distinct_people(rows, path)


def _read(text: str, delimiter: str) -> tuple[int, dict[int, Person]] | None:
    """The number of columns and the people by line, if this delimiter reveals a heading row."""
    rows = _rows(text, delimiter)
    for _, cells in islice(rows, _ROWS_SEARCHED):
        headings = _as_headings(cells)
        name, first, last, number = (
            next((headings.index(each) for each in wanted if each in headings), None)
            for wanted in (_NAME, _FIRST_NAME, _LAST_NAME, _ID)
        )
        if name is not None or None not in (first, last):
            break
    else:
        return None
    if name is not None and headings[name] == "name" and (first is None) != (last is None):
        # In "Name, Surname" and "Name, First name", the column `name` is half of the name.
        name, first, last = (None, name, last) if first is None else (None, first, name)
    people = {}
    for line, cells in rows:
        if cells[-1].endswith("\n\0"):
            raise csv.Error(f"a quote on line {line} is never closed")
        row: dict[int | None, str] = dict(enumerate(" ".join(cell.split()) for cell in cells))
        if len(headings) == 1:  # "Adams, Amy" needs no quotes in a list with one column.
            row[0] = ", ".join(filter(None, row.values()))
        full_name = row.get(name) or _joined(row.get(first, ""), row.get(last, ""))
        own_id = re.sub(r"^(\d+)[.,]0$", r"\1", row.get(number, ""))  # As pandas may write 10001.
        person = Person(full_name or own_id, own_id)
        is_heading = _as_headings(cells) == headings
        is_comment = full_name.startswith("#") or full_name == "Points Possible"  # From Canvas.
        if _words(person.name) and not is_heading and not is_comment:
            if max(map(len, person)) > _MAX_NAME:
                raise csv.Error(f"a name or id on line {line} has over {_MAX_NAME} characters")
            if len(headings) > 1 and any(cell.strip() for cell in cells[len(headings) :]):
                fix = f"put any cell that holds {delimiter!r} in quotes"
                raise csv.Error(f"line {line} has more cells than there are headings: {fix}")
            people[line] = person
    return len(headings), people


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line on which it starts.

    A last line of one NUL is added. A quote that is never closed takes it into its cell.
    """
    lines = io.StringIO(text.replace("\0", "") + "\n\0", newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line, count = 1, 0
    for cells in reader:
        if any(cells) and cells != ["\0"]:
            if (count := count + 1) > _MAX_ROWS:
                raise csv.Error(f"it has more than {_MAX_ROWS:,} rows")
            yield line, cells[:_MAX_COLUMNS]
        line = reader.line_num + 1


def _as_headings(cells: Sequence[str]) -> list[str]:
    return ["".join(_words(cell)) if cell else "" for cell in cells]


def _joined(first: str, last: str) -> str:
    """Both halves of a name, unless one of them is the whole name already."""
    for whole, part in ((first, last), (last, first)):
        if set(_words(part)) < set(_words(whole)):
            return whole
    return f"{first} {last}".strip()


def _distinct_people(rows: dict[int, Person], path: str | os.PathLike[str]) -> list[Person]:
    lines: dict[str, int] = {}
    for line, person in rows.items():
        earlier = lines.setdefault(person.id or person.name, line)
        if earlier != line and (not person.id or rows[earlier] != person):
            fix = f"the id {person.id}" if person.id else f"the name {person.name}, and no id"
            raise UsageError(f"{path}: lines {earlier} and {line} both have {fix}")
    people = [rows[line] for line in lines.values()]
    names = Counter(person.name for person in people)
    return [
        Person(f"{name} ({number})" if names[name] > 1 and number else name, number)
        for name, number in people
    ]


def matched(entries: Sequence[Entry], people: Sequence[Person]) -> list[Entry]:
    """Labels each submission with its person's name. One that fits nobody keeps its own label."""
    owners = _owners(entries, people) if people else {}
    return [
        replace(entry.relabelled(person.name), roster_id=person.id)
        if (person := owners.get(place))
        else entry
        for place, entry in enumerate(entries)
    ]


def labels_on_roster(
    submissions: Sequence[Submission], people: Sequence[Person]
) -> tuple[list[str], list[str]]:
    """The label that a tournament would give each submission, and the names of those with none."""
    entries = [
        replace(not_playing(each.label, "empty"), submitter=each.submitter, label_from="folder")
        for each in submissions
    ]
    entries = matched(entries, people)
    report_strangers(entries, people)
    return [e.label for e in entries], [e.label for e in absentees(people, entries)]


def report_strangers(entries: Sequence[Entry], people: Sequence[Person]) -> None:
    """Names each submission that fits nobody on the roster, or several people, if there is one."""
    strangers = [e for e in entries if people and e.roster_id is None and e.label_from == "folder"]
    indexes = _indexes(people) if strangers else []
    for entry in strangers:
        fitting = next(filter(None, map(_fitting, _evidence(entry), indexes)), set())
        names = sorted(person.name for person in fitting)[:_CANDIDATES_SHOWN]
        why = f"could be {' or '.join(names)}" if len(names) > 1 else "matches nobody on the roster"
        log.warning("%s %s, so it keeps that label", entry.label, why)


def absentees(people: Sequence[Person], entries: Sequence[Entry]) -> list[Entry]:
    """A row for each person who has none among the entries, as they have handed nothing in."""
    present = {entry.label for entry in entries}
    return [
        replace(not_playing(person.name, "absent"), roster_id=person.id)
        for person in people
        if person.name not in present
    ]


def _owners(entries: Sequence[Entry], people: Sequence[Person]) -> dict[int, Person]:
    """Maps places in `entries` to people, by the surest evidence first."""
    by_name = {person.name: person for person in people}
    owners = {i: by_name[e.label] for i, e in enumerate(entries) if e.label in by_name}
    evidence = [*map(_evidence, entries)]
    for step, index in enumerate(_indexes(people)):
        is_guess = step >= _FIRST_GUESS
        found = {}
        for place, entry in enumerate(entries):
            is_submission = entry.label_from == "folder"
            is_file = entry.label_from == "agent" and bool(entry.file)
            if place not in owners and (is_submission or (is_file and not is_guess)):
                fitting = _fitting(evidence[place][step], index)
                if len(fitting) == 1:
                    found[place] = fitting.pop()
        claims = Counter([*owners.values(), *found.values()])
        claimants = owners | found
        for place, person in found.items():
            if claims[person] == 1 or not (is_guess or _is_namesake(place, entries, claimants)):
                owners[place] = person
                if is_guess:
                    log.warning("%s is taken to be %s's", entries[place].label, person.name)
    return owners


def _indexes(people: Sequence[Person]) -> list[dict[str, set[Person]]]:
    """For each kind of evidence, the people whom each key fits."""
    indexes: list[dict[str, set[Person]]] = [{} for _ in range(_STEPS)]
    for person in people:
        for index, keys in zip(indexes, _keys(person), strict=True):
            for key in filter(None, keys):
                index.setdefault(key, set()).add(person)
    return indexes


def _fitting(keys: Sequence[str], index: dict[str, set[Person]]) -> set[Person]:
    return {person for key in keys for person in index.get(key, ())}


def _is_namesake(place: int, entries: Sequence[Entry], owners: dict[int, Person]) -> bool:
    """Whether two accounts on a course site fit one person, so that neither can be trusted."""
    rivals = (entries[other] for other, person in owners.items() if person == owners[place])
    return len({rival.submitter for rival in rivals if rival.submitter}) > 1


def _words(text: str) -> list[str]:
    """The words of a name in lower case and without accents."""
    plain = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", "".join(plain).casefold())


def _name_words(name: str) -> list[str]:
    return _words(re.sub(r" \(\S+\)$", "", name).replace("'", ""))


def _spellings(person: Person) -> Iterator[str]:
    """A name's words run together in any order, also without its middle names."""
    # Canvas may leave out the letters that have accents.
    only_ascii = unicodedata.normalize("NFC", person.name).encode("ascii", "ignore").decode()
    for name in {person.name, only_ascii}:
        words = _name_words(" ".join(reversed(name.split(",", 1))))
        yield "".join(_name_words(name))
        for chosen in (words[:5], words[:1] + words[-1:]):
            yield from map("".join, permutations(chosen))


def _site_id(entry: Entry) -> str:
    return entry.submitter.partition(":")[2]


def _whole_label(entry: Entry) -> str:
    return "".join(_name_words(entry.label))


def _id_key(person: Person) -> str:
    return "".join(_words(person.id)).lstrip("0")


def _ids(entry: Entry) -> list[str]:
    """Moodle's number is left out, since it is no student's id and may equal another's."""
    canvas = _site_id(entry) if entry.submitter.startswith("canvas:") else ""
    return [canvas.lstrip("0"), _whole_label(entry).lstrip("0")]


def _label_parts(entry: Entry) -> list[str]:
    """Every run of words in a label such as `homework3-amy-adams`, unless it is a full name."""
    words = [] if entry.submitter.startswith(("canvas:", "moodle:")) else _words(entry.label)[:12]
    ends = range(len(words) + 1)
    return ["".join(words[start:end]) for start in ends for end in ends[start + 1 :]]


def _evidence(entry: Entry) -> list[list[str]]:
    """What an entry says of its author, as keys for each step that `_keys` lists."""
    whole, parts = _whole_label(entry), _label_parts(entry)
    return [[f"{whole} {_site_id(entry)}"], _ids(entry), [whole], parts, [whole] if parts else []]


def _keys(person: Person) -> list[list[str]]:
    """What identifies a person, surest first. From `_FIRST_GUESS` on, a match is a good guess."""
    spellings, number = [*_spellings(person)], _id_key(person)
    return [
        [f"{name} {person.id}" for name in spellings if person.id],  # Both the name and the id.
        [number],
        spellings,
        [*spellings, number if len(number) > 2 else ""],  # Either, within a longer label.
        _name_words(person.name),  # A first or last name alone.
    ]
