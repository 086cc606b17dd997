"""Options: read from a constructor's annotations, and converted from what the user typed."""

from __future__ import annotations

import inspect
import math
import numbers
import os
import re
import shlex
from collections import abc
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType, NoneType, UnionType
from typing import Annotated, Any, Final, Literal, NewType, TypeVar, Union, get_args, get_origin

from arena.errors import UsageError, did_you_mean
from arena.specs import parse_list

T = TypeVar("T")

REQUIRED: Final = inspect.Parameter.empty
Command = NewType("Command", str)
"""An option that is a command line. The files that it names are made absolute, as paths are."""
WorkingFolder = NewType("WorkingFolder", str)
"""An option that is the folder in which a `Command` runs, and in which its files are looked for
first. A program may write there, so unlike a `Path`'s, its contents do not count in a version."""

PLACEHOLDER: Final = re.compile(r"\{([A-Za-z_]\w*)\}")
_NO_FACTS: Final[Mapping[str, Any]] = MappingProxyType({})
_TRUTHS: Final = {"true": True, "yes": True, "false": False, "no": False}
_UNIONS: Final = (Union, UnionType)
_LISTS: Final = (list, tuple, abc.Sequence)
_KINDS: Final = {
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a path",
    Command: "a command line",
    WorkingFolder: "a folder that exists",
}


@dataclass(frozen=True)
class Option:
    """Describes and bounds an option: `size: Annotated[int, Option("Lines", 5, 19)] = 9`."""

    help: str = ""
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Parameter:
    """One option of a game or an agent."""

    name: str
    kind: Any
    default: Any
    option: Option

    @property
    def expected(self) -> str:
        """What a value must be, in words."""
        *others, last = _alternatives(self.kind, self.option)
        if not others:
            return last
        is_long = any(each.count(" ") > 2 for each in others)
        return f"{', '.join(others)}{',' if is_long else ''} or {last}"

    def convert(self, value: Any, folder: Path, facts: Mapping[str, Any] | None = _NO_FACTS) -> Any:
        """The value as the annotated type. Paths are taken relative to `folder`.

        A `{key}` in a path is filled from the game's `facts`. If they are None, the game is not
        known yet, and such a path is left unchecked.
        """
        try:
            converted = _convert(value, self.kind, folder)
            _check_bounds(converted, self.option)
        except (ValueError, OverflowError):
            raise UsageError(f"{self.name} must be {self.expected}, not {value!r:.60}") from None
        if not isinstance(converted, Path) or os.path.exists(converted):
            return converted
        if keys := PLACEHOLDER.findall(str(value)):
            if facts is None:
                return converted
            if unknown := [key for key in keys if key not in facts]:
                raise UsageError(
                    f"{self.name}: the game has no fact '{unknown[0]}' to put in the path "
                    f"{value!s:.500}. {did_you_mean(unknown[0], facts)}"
                )
            converted = _scalar(with_facts(str(value), facts), Path, folder)
        if not os.path.exists(converted):
            raise UsageError(f"{self.name}: there is no file {converted!s:.500}")
        return converted


def parameters(plugin: type, *, skip: int = 0) -> dict[str, Parameter]:
    """A class's options, after the `skip` arguments that the engine supplies.

    A constructor that takes `**options` also has those of its base class.
    """
    found: dict[str, Parameter] = {}
    for owner in plugin.__mro__[:-1]:
        if (constructor := vars(owner).get("__init__")) is None:
            continue
        arguments = list(inspect.signature(constructor).parameters.values())
        for argument in arguments[1 + skip :]:
            if argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
                found.setdefault(argument.name, _parameter(argument, constructor))
        if arguments[-1].kind is not inspect.Parameter.VAR_KEYWORD:
            break
    return found


def convert(
    owner: str,
    known: Mapping[str, Parameter],
    given: Mapping[str, Any],
    folder: Path = Path(),
    facts: Mapping[str, Any] | None = _NO_FACTS,
) -> dict[str, Any]:
    """Converts and checks the given options."""
    values, commands = {}, {}
    for key, value in given.items():
        if (name := option_name(key, known)) not in known:
            raise UsageError(f"{owner} has no option '{key}'. {did_you_mean(name, known)}")
        try:
            values[name] = known[name].convert(value, folder, facts)
        except UsageError as error:
            raise UsageError(f"{owner}: {error}") from None
        if known[name].kind is Command:
            commands[name] = value
    if commands and (working := _working_folder(known, values)):
        for name, command in commands.items():
            values[name] = _scalar(_scalar(command, Command, working), Command, folder)
    for name, parameter in known.items():
        if parameter.default is REQUIRED and name not in values:
            raise UsageError(f"{owner} needs the option {name} ({parameter.expected})")
    return values


def with_stated(kind: type[T], owner: str, given: Mapping[str, Any]) -> T:
    """Makes a dataclass of options from what a user gave, where None stands for the default."""
    stated = {key: value for key, value in given.items() if value is not None}
    return kind(**convert(owner, parameters(kind), stated))


def option_name(key: str, known: Container[str] = ()) -> str:
    """The option that a typed key stands for. A key may be in any case, with `-` for `_`."""
    return key if key in known else key.lower().replace("-", "_")


def with_facts(path: str, facts: Mapping[str, Any]) -> str:
    """Fills each `{key}` in a path that is one of a game's facts."""
    return PLACEHOLDER.sub(lambda found: str(facts.get(found[1], found[0])), path)


def with_defaults(known: Mapping[str, Parameter], values: Mapping[str, Any]) -> dict[str, Any]:
    """Every option's value: the one that was given, or else its default."""
    return {name: values.get(name, parameter.default) for name, parameter in known.items()}


def _working_folder(known: Mapping[str, Parameter], values: Mapping[str, Any]) -> Path | None:
    kinds = (WorkingFolder, WorkingFolder | None)
    return next((Path(v) for name, v in values.items() if known[name].kind in kinds and v), None)


def _parameter(argument: inspect.Parameter, constructor: Any) -> Parameter:
    kind = argument.annotation
    if isinstance(kind, str):
        try:
            kind = eval(kind, inspect.unwrap(constructor).__globals__)
        except NameError:  # Imported for type checkers only.
            kind = REQUIRED
    if kind is REQUIRED:
        kind = type(argument.default) if type(argument.default) in (bool, float, str) else Any
    parameter = Parameter(argument.name, kind, argument.default, Option())
    if get_origin(kind) is Annotated:
        kind, *notes = get_args(kind)
        option = next((note for note in notes if isinstance(note, Option)), Option())
        return replace(parameter, kind=kind, option=option)
    return parameter


def _convert(value: Any, kind: Any, folder: Path) -> Any:
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if origin in _UNIONS:
        # A faulty list must not be reported as a missing file.
        origins: list[Any] = [*map(get_origin, arguments)]
        if abc.Sequence in origins and str(value).startswith("["):
            arguments = tuple(choice for choice in arguments if choice is not Path)
        # Anything reads as text, so text is tried last.
        for choice in sorted(arguments, key=lambda choice: choice in (str, Path, WorkingFolder)):
            try:
                return _convert(value, choice, folder)
            except ValueError:
                continue
    elif origin is Literal:
        for choice in arguments:
            if str(choice).lower() == str(value).lower():
                return choice
    elif origin in _LISTS:
        items: Any = parse_list(value) if isinstance(value, str) else value
        items = items.tolist() if hasattr(items, "tolist") else items
        if isinstance(items, list | tuple | range):
            fixed = origin is tuple and arguments and arguments[-1] is not ...
            kinds = arguments if fixed else (arguments[:1] or (Any,)) * len(items)
            converted = [_convert(*pair, folder) for pair in zip(items, kinds, strict=True)]
            return tuple(converted) if origin is tuple else converted
    elif origin in (bool, NoneType, *_KINDS):
        return _scalar(value, origin, folder)
    else:
        return _guess(value, folder)
    raise ValueError(value)


def _scalar(value: Any, kind: Any, folder: Path) -> Any:
    word = str(value).lower()
    if kind is NoneType and word == "none":
        return None
    if kind is bool and word in _TRUTHS:
        return _TRUTHS[word]
    if kind is str and isinstance(value, str):
        return value
    if kind is Path and isinstance(value, str | os.PathLike):
        return Path(os.path.realpath(folder / os.path.expanduser(value)))
    if kind is WorkingFolder and os.path.isdir(path := _scalar(value, Path, folder)):
        return str(path)
    if kind is Command and isinstance(value, str):
        return shlex.join(_absolute_if_file(word, folder) for word in shlex.split(value))
    is_number = isinstance(value, str | numbers.Real) and not isinstance(value, bool)
    if is_number and kind in (int, float) and math.isfinite(number := float(value)):
        if kind is float:
            return number
        if number.is_integer():
            return int(word) if word.lstrip("-").isdecimal() else int(number)
    raise ValueError(value)


def _absolute_if_file(word: str, folder: Path) -> str:
    if word.startswith("-") and "=" in word:
        flag, _, value = word.partition("=")
        return f"{flag}={_absolute_if_file(value, folder)}"
    path = os.path.abspath(folder / os.path.expanduser(word))
    return path if ("/" in word or "." in word) and os.path.isfile(path) else word


def _guess(value: Any, folder: Path) -> Any:
    """Converts an option that has no usable annotation to the first type that its text fits."""
    if not isinstance(value, str):
        return value
    return _convert(value, int | float | bool | list[Any] | str | None, folder)


def _check_bounds(value: Any, option: Option) -> None:
    if isinstance(value, list | tuple):
        for item in value:
            _check_bounds(item, option)
    elif isinstance(value, int | float) and not option.low <= value <= option.high:
        raise ValueError(value)


def _alternatives(kind: Any, option: Option) -> list[str]:
    """Each form that a value can take, in words, such as `a number from 0 to 1`."""
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if origin in _UNIONS:
        choices = (choice for choice in arguments if choice is not NoneType)
        return [words for choice in choices for words in _alternatives(choice, option)]
    if origin is Literal:
        return [*map(str, arguments)]
    if origin in _LISTS:
        is_nested = bool(arguments) and get_origin(arguments[0]) in _LISTS
        form = "[[a,b],[c,d]]" if is_nested else "[a,b]"
        return [f"a list{_of_items(kind)}{_bounds(option)}, written as {form}"]
    if origin is bool:
        return ["true", "false"]
    bounds = _bounds(option) if origin in (int, float, Any) else ""
    return [_KINDS.get(origin, "any value") + bounds]


def _of_items(list_kind: Any) -> str:
    """What a list holds, in words that follow "a list". It is empty if any text will do."""
    item = next(iter(get_args(list_kind)), Any)
    phrases = []
    for kind in get_args(item) if get_origin(item) in _UNIONS else [item]:
        if get_origin(kind) in _LISTS:
            phrases.append(f" of lists{_of_items(kind)}")
        elif kind in (int, float, Path):
            phrases.append(f" of {_KINDS[kind].removeprefix('a ')}s")
        elif kind is bool or get_origin(kind) is Literal:
            phrases.append(f" of the words {' or '.join(_alternatives(kind, Option()))}")
    return " or".join(phrases)


def _bounds(option: Option) -> str:
    """An option's bounds, in words that follow "a number"."""
    low, high = option.low, option.high
    if low > -math.inf:
        return f" from {low:,} to {high:,}" if high < math.inf else f" of at least {low:,}"
    return f" of at most {high:,}" if high < math.inf else ""
