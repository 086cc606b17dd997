"""Words the mistakes in a game's rules, each as one line that names its file and line."""

import inspect
import random
import re
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, Final

import numpy as np
from numba.core import ir
from numba.core.errors import NumbaError

import arena

RESULT_REQUIREMENT: Final = "`result` must return None or a number"
PLAYOUT_REQUIREMENT: Final = "`playout` must return a number from -1 to 1"

_OWN_FILES: Final = (f"{Path(__file__).parent}/", str(Path(__file__).parents[1] / "jit"))
_LIBRARY_FILES: Final = (f"{Path(np.__file__).parent}/", "<")

_SHORTER_TYPES: Final = {
    r"(unaligned )?Record\(.*?;\d+;(True|False)\)": "position",
    r"Literal\[(\w+)\]\(.*?\)": r"\1",
    r"(?<=setitem\()readonly ": "constant ",
    r"(readonly |unaligned )*array\((\w+), \w+, \w+\)|nestedarray\((\w+), \(.*?\)\)": r"\2\3 array",
    r"unicode_type": "str",
    r"UniTuple\((\w+) x \d+\)": r"\1 tuple",
    r"(?<=\w)_[0-9a-f]{16}\b": "",  # The digest that makes a name unique.
    r"\x1b\[[\d;]*m|<iv=.*?>": "",
}
"""Patterns for numba's names of types, each with a plainer one."""

_CAUSES: Final = {
    r"NameError: (.*)": r"\1",
    r"(?:^KeyError:|Field) '(\w+)'": r"the record has no field `\1`",
    r"yield in a closure": "use a loop or a list in place of a generator expression",
    r"Cannot resolve setattr: \(position\)\.(\w+) = (.*)": r"the field `\1` cannot be set to \2",
    r"Unknown attribute '(\w+)' of type (.*)": r"compiled code cannot use `\1` of \2",
    r"Untyped global name '(\w+)'": (
        r"compiled code cannot use `\1`: constants must be numbers, tuples, lists or arrays"
    ),
    r"Can't unify return type from the following types: (.*)": (
        r"the function returns different kinds of value: \1"
    ),
    r"opcode \(STORE_GLOBAL\)": "compiled code cannot change a global",
    r"opcode \(IMPORT_NAME\)": "move the import to the top of the file",
    r"UnsupportedBytecodeError: (.*?)\.? Raised from": r"\1",
    r">>> getitem\(Tuple\(.*\), \w+\)": (
        "the items of this list or tuple must all have one type and length"
    ),
    # This is all that numba says when a record's array is replaced.
    r"^AssertionError: $": "if this line sets an array field, write `position.field[:] = ...`",
    r"Cannot cast (.*?) to (.*?): ": r"\1 cannot be stored as \2",
    r"Cannot unify (.*) for '([^.']+)": r"the variable `\2` holds both \1",
    r">>> setitem\(constant ": "compiled code cannot change a constant array",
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


def is_number(answer: object) -> bool:
    """Whether compiled code would take the answer of a Python function as a number."""
    return isinstance(answer, int | float | np.number | np.bool_)


def check_legality(is_legal: Callable[..., Any], answer: Any) -> None:
    """Raises for an answer of `is_legal` on which compiled code fails without naming a line."""
    if not is_number(answer):
        raise answer_error(is_legal, f"`is_legal` must return True or False, not {answer!s:.40}")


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
    if named := re.search(rf"Raised from {re.escape(file)} \((\d+)\)", text):
        place = f"{file}, line {named[1]}"
    return arena.ArenaError(f"{place}: {function.__name__} cannot be compiled: {_cause(text)}")


def refuse_global_generators(typed: Any) -> None:
    """Raises if code draws from `random` or `np.random`: no seed reaches numba's own versions."""
    for block in typed.blocks.values():
        for statement in block.find_insts(ir.Assign):
            function = getattr(typed.typemap.get(statement.target.name), "typing_key", None)
            owner = getattr(function, "__self__", None)
            if isinstance(owner, random.Random | np.random.RandomState):
                raise refusal(
                    statement,
                    "compiled code cannot use the global random generators, as no seed would repeat"
                    " them. Use `random_below` in a playout, and `self.seat.rng` in an agent",
                )


def refusal(statement: Any, reason: str) -> arena.ArenaError:
    """The error for a statement that numba would compile, but not as Python runs it."""
    return arena.ArenaError(f"{statement.loc.filename}, line {statement.loc.line}: {reason}")


def answer_error(
    function: Any, requirement: str, cause: Exception | None = None
) -> arena.ArenaError:
    """The error for a function's wrong answer, or for compiling code that uses its answer."""
    if isinstance(cause, arena.ArenaError):
        return cause
    return arena.ArenaError(f"{place_of(function)}: {requirement}")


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
