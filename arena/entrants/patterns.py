"""Expands the patterns in a spec's target and options. A name that a file has is no pattern."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any, Final, NamedTuple

from arena import specs
from arena.entrants.braces import MAX_EXPANSION, check_expansion, expand_braces
from arena.entrants.sources import join_class, split_class
from arena.errors import UsageError
from arena.options import PLACEHOLDER, Parameter, option_name, with_facts

_WILDCARD: Final = re.compile(r"((?<![^/])\*\*/|\*+|\?)")


class Choice(NamedTuple):
    """One of the things that a pattern stands for."""

    value: Any
    marks: tuple[str, ...] = ()
    """What the braces or the wildcards stood for. It is empty if there was no pattern."""


def expand_spec(spec: str, folder: Path) -> list[str]:
    """The specs that a spec's braces stand for."""
    with suppress(UsageError):
        target, given = specs.parse(spec)
        braced = [part for part in (split_class(target)[0], *given.values()) if "{" in part]
        if braced and all(_exists(part, folder) for part in braced):
            return [spec]
    return expand_braces(spec)


def expand_target(target: str, folder: Path) -> list[Choice]:
    """The files and folders that a target such as `bots/*.py::Bot` matches, as absolute paths."""
    pattern, class_name = split_class(target)
    if not is_glob(pattern) or _exists(pattern, folder):
        return [Choice(target)]
    return [
        Choice(join_class(folder.resolve() / os.path.expanduser(path), class_name), marks)
        for path, marks in _matches(pattern, folder, {})
    ]


def expand_options(
    given: Mapping[str, Any],
    is_pattern: Callable[[str, str], bool],
    folder: Path,
    facts: Mapping[str, Any] | None,
) -> list[Choice]:
    """Each combination of the values that some options' braces and globs stand for.

    `is_pattern(key, value)` is asked about each value that looks like one. If the game's `facts`
    are not known yet, a glob with a placeholder such as `{rom}` is left for later.
    """
    columns = []
    for key, value in given.items():
        text = os.fspath(value) if isinstance(value, os.PathLike) else value
        suspect = isinstance(text, str) and ("{" in text or is_glob(text))
        if suspect and not _exists(text, folder) and is_pattern(key, text):
            columns.append(_values(text, folder, facts))
            check_expansion(prod(map(len, columns)), f"{key}={text}")
        else:
            columns.append([Choice(value)])
    return [
        Choice(
            {key: choice.value for key, choice in zip(given, chosen, strict=True)},
            tuple(mark for choice in chosen for mark in choice.marks),
        )
        for chosen in product(*columns)
    ]


def is_pattern_for(known: Mapping[str, Parameter], folder: Path, key: str, value: str) -> bool:
    """Whether an option cannot take a value as it stands, as one that is text always can."""
    if not (parameter := known.get(option_name(key, known))):
        return False
    if parameter.kind is Any:
        return is_surely_a_pattern(value, folder)
    try:
        parameter.convert(value, folder)
    except UsageError:
        return True
    return False


def is_surely_a_pattern(value: str, folder: Path) -> bool:
    """Whether to expand a value for an option of no known type, which might take any text.

    A glob must look like a path and match a file, which `*` and `2*x` do not.
    """
    if not is_glob(value):
        return True
    search = glob.escape(os.path.expanduser(expand_braces(value)[0]))
    found = glob.iglob(re.sub(r"\[([*?])]", r"\1", search), root_dir=folder, recursive=True)
    return ("/" in value or "." in value) and any(found)


def is_glob(text: str) -> bool:
    return "*" in text or "?" in text


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Sorts names by the values of the numbers in them, so that `step9` is before `step10`."""

    def key(name: str) -> list[int | str]:
        parts = re.split(r"([0-9]{1,100})", name)
        return [int(part) if place % 2 else part for place, part in enumerate(parts)]

    return sorted(sorted(names), key=key)


def _values(text: str, folder: Path, facts: Mapping[str, Any] | None) -> list[Choice]:
    found: list[Choice] = []
    for each in expand_braces(text):
        marks = () if each == text else (Path(each).stem if "/" in each else each,)
        must_wait = facts is None and PLACEHOLDER.search(each)
        if is_glob(each) and not must_wait:
            found += (Choice(p, marks + own) for p, own in _matches(each, folder, facts or {}))
        else:
            found.append(Choice(each, marks))
        check_expansion(len(found), text)
    return found


def _matches(pattern: str, folder: Path, facts: Mapping[str, Any]) -> list[Choice]:
    """The paths that a glob matches, written as it was, with its `~` and its placeholders."""
    parts = _WILDCARD.split(re.sub("/+", "/", pattern))  # Text and wildcards, in turn.
    wildcards, written = parts[1::2], parts[::2]
    filled = [with_facts(each, facts) for each in written]
    filled[0] = os.path.expanduser(filled[0])
    wildcards = [each if each == "**/" else each[0] for each in wildcards]
    search = _interleaved(map(glob.escape, filled), wildcards)
    paths = glob.iglob(search, root_dir=folder, recursive=True)
    found = list(islice((p for p in paths if "__pycache__" not in p), MAX_EXPANSION + 1))
    check_expansion(len(found), pattern)
    if not found:
        raise UsageError(f"no file matches {_interleaved(filled, wildcards):.500}")
    groups = [{"**/": "((?:.*/)?)", "*": "([^/]*)", "?": "([^/])"}[each] for each in wildcards]
    reader = re.compile(_interleaved(map(re.escape, filled), groups), re.DOTALL)
    return [
        Choice(_interleaved(written, match.groups()), tuple(m.strip("/") for m in match.groups()))
        for path in in_natural_order(set(found))
        if (match := reader.fullmatch(path))
    ]


def _interleaved(texts: Iterable[str], between: Iterable[str]) -> str:
    return "".join(text + then for text, then in zip(texts, [*between, ""], strict=True))


def _exists(path: str, folder: Path) -> bool:
    return os.path.exists(folder / os.path.expanduser(path))
