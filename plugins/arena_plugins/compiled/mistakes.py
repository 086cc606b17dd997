"""Words the mistakes in a game's rules, each as one line that names its file and line."""

import inspect
import re
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, Final

import numpy as np
from numba.core.errors import NumbaError

import arena

_OWN_FILES: Final = (f"{Path(__file__).parent}/", str(Path(__file__).parents[1] / "jit"))
_LIBRARY_FILES: Final = (f"{Path(np.__file__).parent}/", "<")

_SHORTER_TYPES: Final = {
    r"(unaligned )?Record\(.*?;\d+;(True|False)\)": "position",
    r"Literal\[(\w+)\]\(.*?\)": r"\1",
    r"(readonly |unaligned )*array\((\w+), \w+, \w+\)|nestedarray\((\w+), \(.*?\)\)": r"\2\3 array",
    r"unicode_type": "str",
    r"\x1b\[[\d;]*m|<iv=.*?>": "",
}
"""Patterns for numba's names of types, each with a plainer one."""

_CAUSES: Final = {
    r"NameError: (.*)": r"\1",
    r"(?:^KeyError:|Field) '(\w+)'": r"the record has no field `\1`",
    r"yield in a closure": "use a loop or a list in place of a generator expression",
    r"Cannot resolve setattr: \(position\)\.(\w+) = (.*)": (r"the field `\1` cannot be set to \2"),
    r"Unknown attribute '(\w+)' of type (.*)": r"compiled code cannot use `\1` of \2",
    r"Untyped global name '(\w+)'": (
        r"compiled code cannot use `\1`: constants must be numbers, tuples, lists or arrays"
    ),
    r"Can't unify return type from the following types: (.*)": (
        r"the function returns different kinds of value: \1"
    ),
    r"Cannot unify (.*) for '([^.']+)": r"the variable `\2` holds both \1",
    r"No implementation of function[\s\S]*?>>> (.*)": r"compiled code cannot do \1",
    r"(?:pipeline \(step: .*\)\n)+(.+)": r"\1",
    r"(.+)": r"\1",
}
"""Patterns for numba's errors, each with its wording. The first that matches is used."""


def place_of(function: Callable[..., Any]) -> str:
    """The file and line at which a function is defined."""
    code = inspect.unwrap(function).__code__
    return f"{code.co_filename}, line {code.co_firstlineno}"


def check_parameters(function: Any, name: str, parameters: str) -> None:
    """Raises unless a function of the rules takes these comma-separated parameters."""
    if not inspect.isfunction(inspect.unwrap(function)):
        raise arena.ArenaError(f"the rules' `{name}` must be a plain function of ({parameters})")
    try:
        inspect.signature(function).bind(*parameters.split(", "))
    except TypeError:
        raise arena.ArenaError(f"{place_of(function)}: `{name}` must take ({parameters})") from None


def compilation_error(function: Callable[..., Any], error: Exception) -> arena.ArenaError:
    """The error for a function that numba cannot compile."""
    if isinstance(error, arena.ArenaError):  # It is about a function that this one calls.
        return error
    text, place = f"{type(error).__name__}: {error}", place_of(function)
    file = function.__code__.co_filename
    # Numba's own errors have a location. For others, the step of numba that failed has one.
    steps = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    for holder in (*steps, error):
        location: Any = getattr(holder, "loc", None)
        if getattr(location, "filename", None) == file:
            place = f"{file}, line {location.line}"
    return arena.ArenaError(f"{place}: {function.__name__} cannot be compiled: {_cause(text)}")


def result_error(result: Callable[..., Any], error: Exception) -> arena.ArenaError:
    """The error for compiling code that uses what `result` returns."""
    if isinstance(error, arena.ArenaError):
        return error
    return arena.ArenaError(f"{place_of(result)}: `result` must return None or a number")


def _cause(text: str) -> str:
    for pattern, plain in _SHORTER_TYPES.items():
        text = re.sub(pattern, plain, text)
    matches = ((re.search(pattern, text), wording) for pattern, wording in _CAUSES.items())
    return next((f"{match.expand(wording):.200}" for match, wording in matches if match), "")


def running_error(error: Exception) -> arena.ArenaError:
    """The error for an exception from the rules, naming their innermost line that it passed."""
    if isinstance(error, arena.ArenaError):
        return error
    if isinstance(error, NumbaError):  # Each function compiled, so one returns the wrong type.
        return arena.ArenaError(f"the rules return an unusable value: {_cause(str(error))}")
    frames = traceback.extract_tb(error.__traceback__)
    lines = [
        frame for frame in frames if not frame.filename.startswith(_OWN_FILES + _LIBRARY_FILES)
    ]
    place = f"{lines[-1].filename}, line {lines[-1].lineno}: " if lines else ""
    return arena.ArenaError(f"{place}{type(error).__name__}: {' '.join(str(error).split())}")
