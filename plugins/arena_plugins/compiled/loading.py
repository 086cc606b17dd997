"""Carries a game's rules to every process that needs them, inside its `GameSpec`.

They travel pickled, so that a process which only reads the spec need not load the game's code.
"""

from __future__ import annotations

import pickle
import pkgutil
from functools import cache
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import cloudpickle

import arena
from arena_plugins.compiled.rules import Rules

if TYPE_CHECKING:
    import numpy as np


class LoadedRules(NamedTuple):
    """A game's rules, whose `record` is a dtype, with the sizes from its spec."""

    rules: Rules
    actions: int
    observation_shape: tuple[int, ...]


def pack_rules(rules: Rules | str, actions: int, observation_shape: tuple[int, ...]) -> bytes:
    """The value of `GameSpec.compiled_rules`."""
    # A pickle names functions, and a module that was reloaded has new ones under the same names.
    load_rules.cache_clear()
    packed: bytes = cloudpickle.dumps((rules, actions, observation_shape))
    return packed


@cache
def load_rules(packed: bytes) -> LoadedRules:
    """The inverse of `pack_rules`."""
    rules, actions, observation_shape = pickle.loads(packed)
    return LoadedRules(_resolve(rules), actions, observation_shape)


def record_shape(named: Rules | str) -> tuple[int]:
    """The shape of an observation that lists all the numbers in the record."""
    rules = _resolve(named)
    if rules.planes:
        raise arena.ArenaError("rules that have `planes` need the game's `observation_shape`")
    return (sum(prod(rules.record[name].shape) for name in rules.record.names),)


def _resolve(named: Rules | str) -> Rules:
    rules: Rules = pkgutil.resolve_name(named) if isinstance(named, str) else named
    record = _as_dtype(rules.record)
    if not rules.to_move and "turn" not in (record.names or ()):
        raise arena.ArenaError("the rules' record needs the field `turn`: the seat to move, 0 or 1")
    return rules._replace(record=record)


def _as_dtype(fields: Any) -> np.dtype[Any]:
    import numpy as np

    example = '[("turn", "int8"), ("cells", "int8", (3, 3))]'
    try:
        record: np.dtype[Any] = np.dtype(fields, align=True)
    except (TypeError, ValueError) as error:
        raise arena.ArenaError(f"the rules' record must be like {example}: {error}") from None
    for name in (names := record.names or ()):
        if record[name].base.kind not in "biuf":
            raise arena.ArenaError(f"the record's field `{name}` must hold numbers or booleans")
    # Numba's records cannot hold an array of booleans, so it becomes one of bytes.
    as_bytes = {
        name: ("u1", record[name].shape)
        for name in names
        if record[name].subdtype and record[name].base.kind == "b"
    }
    if not as_bytes:
        return record
    return np.dtype([(name, as_bytes.get(name, record[name])) for name in names], align=True)
