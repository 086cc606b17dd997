"""Turns the plain functions of a game's rules into kernels, along with all that they call."""

import builtins
import sys
from collections.abc import Callable
from functools import cache, partial
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

from numba.extending import is_jitted

from arena_plugins.compiled.mistakes import (
    PLAYOUT_REQUIREMENT,
    RESULT_REQUIREMENT,
    answer_error,
    check_legality,
    check_parameters,
    compilation_error,
    refuse_global_generators,
)
from arena_plugins.compiled.rules import Position, Rules
from arena_plugins.jit import checked, with_unique_name
from arena_plugins.jit_cache import globals_in, in_library, names_in

PARAMETERS = {
    "is_legal": "position, action",
    "play": "position, action",
    "result": "position",
    "planes": "position, seat, out",
    "playout": "position, random",
    "to_move": "position",
    "used_bytes": "position",
    "margin": "position",
    "worth_searching": "position, action",
}
"""The functions of `Rules` that are compiled, with what each is passed."""


class RuleKernels(NamedTuple):
    """The functions of `Rules` as inner kernels, with defaults for those that were left out."""

    record: Any
    is_legal: Callable[[Position, int], bool]
    play: Callable[[Position, int], None]
    is_over: Callable[[Position], bool]
    value: Callable[[Position], float]
    """A finished game's result."""
    to_move: Callable[[Position], int]
    used_bytes: Callable[[Position], int]
    margin: Callable[[Position], float]
    worth_searching: Callable[[Position, int], bool]
    planes: Any
    playout: Any


@cache
def compile_rules(rules: Rules) -> RuleKernels:
    """The rules as kernels. Numba compiles each when a kernel that calls it is first used."""

    def wrap(function: Any, blamed: Any, requirement: str) -> Any:
        """Compiles a function of our own, which fails to compile only if `blamed` is at fault."""
        explain = partial(answer_error, blamed, requirement)
        return checked(with_unique_name(function, function), explain)

    wrap_added = partial(wrap, blamed=rules.result, requirement=RESULT_REQUIREMENT)
    kernels = _complete(rules, Copier(as_kernel).copy, wrap_added)
    if not rules.playout or is_jitted(rules.playout):
        return kernels  # Wrapping a large kernel, such as Go's, would only compile it twice.
    own_playout = kernels.playout

    def playout(position: Position, random: Any) -> float:
        outcome = own_playout(position, random)  # It is optional if it comes from `result`.
        if outcome is None or not -1 <= outcome <= 1:
            raise ValueError(PLAYOUT_REQUIREMENT)
        return float(outcome + 0.0)

    return kernels._replace(playout=wrap(playout, rules.playout, PLAYOUT_REQUIREMENT))


@cache
def python_rules(rules: Rules) -> RuleKernels:
    """The same functions as `compile_rules` gives, but as Python, down to any that are kernels."""
    functions = _complete(rules, Copier(None).copy, lambda function: function)

    def is_legal(position: Position, action: int) -> bool:
        answer = functions.is_legal(position, action)
        check_legality(rules.is_legal, answer)
        return answer

    return functions._replace(is_legal=is_legal)


def _complete(
    rules: Rules, convert: Callable[[Any], Any], wrap: Callable[[Any], Any]
) -> RuleKernels:
    """Converts the rules' own functions, and adds the others, each passed through `wrap`."""
    given = {}
    for name, parameters in PARAMETERS.items():
        if (function := getattr(rules, name)) is not None:
            check_parameters(function, name, parameters)
            given[name] = convert(function)
    result, size = given.pop("result"), rules.record.itemsize

    def is_over(position: Position) -> bool:
        return result(position) is not None

    def value(position: Position) -> float:
        outcome: float | None = result(position)
        return 0.0 if outcome is None else float(outcome + 0.0)

    def to_move(position: Position) -> int:
        return int(position.turn)

    def used_bytes(position: Position) -> int:
        return int(size)

    def worth_searching(position: Position, action: int) -> bool:
        return True

    added = {f.__name__: wrap(f) for f in (is_over, value, to_move, used_bytes, worth_searching)}
    absent: dict[str, Any] = {"margin": added["value"], "planes": None, "playout": None}
    return RuleKernels(rules.record, **absent | added | given)


def as_kernel(
    copy: FunctionType,
    original: FunctionType,
    review: Callable[[Any], None] = refuse_global_generators,
) -> Any:
    """Converts a `Copier`'s copy to a checked kernel, whose errors name the original's lines."""
    return checked(with_unique_name(copy, original), partial(compilation_error, original), review)


class Copier:
    """Copies a function, and in the copy replaces each function that it uses with a copy too.

    With `convert`, plain functions become kernels, so that a game's helpers need no decorator.
    Without it, kernels become plain functions.
    """

    def __init__(self, convert: Callable[[FunctionType, FunctionType], Any] | None) -> None:
        self._convert = convert
        self._copies: dict[Any, Any] = {}

    def copy(self, value: Any, names: tuple[str, ...] = ()) -> Any:
        """Copies a function or a value that it uses. `names` are those that it mentions."""
        if is_jitted(value):
            return value if self._convert else self.copy(value.py_func)
        if isinstance(value, FunctionType) and not _is_built_in(value.__module__):
            return self._copies.get(value) or self._copy_function(value)
        if isinstance(value, ModuleType) and not _is_built_in(value.__name__):
            return self._copies.get((value, names)) or self._copy_module(value, names)
        if type(value) in (list, tuple):  # Numba reads constant tuples, but not constant lists.
            return tuple(self.copy(item, names) for item in value)
        return value

    def _copy_function(self, function: FunctionType) -> Any:
        code, names = function.__code__, names_in(function.__code__)
        # A cached kernel imports its callees' modules, and a user's file has no lasting name.
        scope: dict[str, Any] = {"__name__": __name__}
        scope["__builtins__"] = builtins  # NumPy's methods import modules through their caller's.
        cells = tuple(CellType() for _ in code.co_freevars)
        copy = FunctionType(code, scope, function.__name__, function.__defaults__, cells or None)
        # The copy is recorded before what it uses is copied, since it may call itself.
        self._copies[function] = self._convert(copy, function) if self._convert else copy
        scope |= self._copy_names(function.__globals__, globals_in(code), names)
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self.copy(original.cell_contents, names)
        return self._copies[function]

    def _copy_module(self, module: ModuleType, names: tuple[str, ...]) -> ModuleType:
        copy = self._copies[module, names] = ModuleType(module.__name__)
        vars(copy).update(self._copy_names(vars(module), names, names))
        return copy

    def _copy_names(
        self, scope: dict[str, Any], wanted: tuple[str, ...], names: tuple[str, ...]
    ) -> dict[str, Any]:
        return {name: self.copy(scope[name], names) for name in wanted if name in scope}


def _is_built_in(module: str) -> bool:
    """Whether numba has its own versions of a module's functions, if it supports them at all."""
    return in_library(module) or module.partition(".")[0] in sys.stdlib_module_names
