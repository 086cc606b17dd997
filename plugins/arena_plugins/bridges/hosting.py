"""Helpers for playing other libraries' environments as arena games."""

from __future__ import annotations

import copy
import json
import math
import os
import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec
from typing import Annotated, Any, Final, TypeAlias

import numpy as np

import arena

_MAX_DISCRETE_CELLS: Final = 128
_PYTHON_WORDS: Final = {"True": "true", "False": "false", "None": "null"}

Arguments: TypeAlias = Annotated[
    Sequence[str],
    arena.Option("Keyword arguments for the environment's constructor, written as [key=value,...]"),
]


def look_in_current_folder(module: str) -> None:
    """Lets a module be imported from the current folder, if it is there and is not installed.

    The folder goes last on `sys.path`, which workers inherit, so that it shadows no library.
    """
    top, folder = module.partition(".")[0], os.getcwd()
    is_missing = top.isidentifier() and top not in sys.modules and not find_spec(top)
    if is_missing and PathFinder.find_spec(top, [folder]):
        sys.path.append(folder)


def parse_arguments(arguments: Sequence[str]) -> dict[str, Any]:
    """Parses `key=value` items. Each value is read as JSON if possible, and otherwise as text."""
    found = {}
    for argument in arguments:
        key, equals, value = (part.strip() for part in argument.partition("="))
        if not equals:
            raise arena.UsageError(f"arguments must look like key=value, not '{argument}'")
        try:
            found[key] = json.loads(_PYTHON_WORDS.get(value, value))
        except json.JSONDecodeError:
            found[key] = value
    return found


def draw_seed(rng: np.random.Generator) -> int:
    """Draws a seed that is small enough for a C int, as other libraries require."""
    return int(rng.integers(2**31))


def is_small(shape: Sequence[int]) -> bool:
    """Whether observations of this shape are small enough that they may repeat often."""
    return math.prod(shape) <= _MAX_DISCRETE_CELLS


def copy_observation(observation: Any) -> Any:
    """Copies an observation so that the environment cannot change it later.

    NumPy scalars become Python numbers, which tabular learners can use as keys.
    """
    if isinstance(observation, np.ndarray):
        return observation.copy() if observation.ndim else observation.item()
    return int(observation) if isinstance(observation, np.integer) else copy.deepcopy(observation)


def hide_other_actions(seat: int, actions: arena.Actions) -> arena.Actions:
    """Returns the joint action with None in place of every other seat's action."""
    return [action if mover == seat else None for mover, action in enumerate(actions)]
