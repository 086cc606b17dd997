"""Compares and searches arbitrary Python objects, such as a game's states and observations."""

from __future__ import annotations

import random
from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from enum import Enum
from itertools import product
from types import BuiltinMethodType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, Final, TypeVar

import numpy as np

T = TypeVar("T")

_SEQUENCES: Final = (list, tuple, deque)
_MUTABLE: Final = (list, dict, set, deque, bytearray)
_GENERATORS: Final = (np.random.Generator, np.random.RandomState, random.Random)


def snapshot(value: Any) -> Hashable:
    """A value as it is now, in a form that can be compared and hashed."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.shape, value.tobytes()
    if isinstance(value, (*_SEQUENCES, np.ndarray)):
        return tuple(map(snapshot, value))
    if isinstance(value, Mapping):
        return frozenset(map(snapshot, value.items()))
    if isinstance(value, Set):
        return frozenset(map(snapshot, value))
    if " at 0x" not in (text := repr(value)):
        return text
    return tuple((name, repr(v)) for name, v in _attributes(value) if " at 0x" not in repr(v))


def first_difference(first: Iterable[T], second: Iterable[T]) -> tuple[int, T, T] | None:
    """The index at which two series first differ, and the item that each has there."""
    pairs = enumerate(zip(first, second, strict=False))
    return next(((index, a, b) for index, (a, b) in pairs if a != b), None)


def share_memory(first: Any, second: Any) -> bool:
    """Whether writing to some part of one value would change the other."""
    ours, theirs = ([part for _, part in _parts(v, "", deep=False)] for v in (first, second))
    if {id(part) for part in ours if isinstance(part, _MUTABLE)} & set(map(id, theirs)):
        return True
    arrays = (
        [part for part in parts if isinstance(part, np.ndarray) and part.flags.writeable]
        for parts in (ours, theirs)
    )
    return any(np.shares_memory(a, b) for a, b in product(*arrays))


def held_generator(state: Any, *, deep: bool) -> str:
    """The attribute through which a state holds a random generator, if it does."""
    for name, part in _parts(state, "self", deep=deep):
        owner = part.__self__ if isinstance(part, MethodType | BuiltinMethodType) else part
        if isinstance(owner, _GENERATORS):
            return name
    return ""


def _parts(whole: Any, name: str, *, deep: bool) -> Iterator[tuple[str, Any]]:
    """Yields, with their names, an object, its attributes and the items of containers among them.

    With `deep`, the attributes of the objects that it holds are followed too.
    """
    seen, waiting = set(), deque([(name, whole)])
    while waiting:
        name, value = waiting.popleft()
        if id(value) in seen or isinstance(value, int | float | str | type | ModuleType | Enum):
            continue
        if "py_func" in getattr(value, "__dict__", ()):  # A numba function is code, not data.
            continue
        seen.add(id(value))
        yield name, value
        if isinstance(value, (*_SEQUENCES, Mapping)):
            waiting += (
                (name, v) for v in (value.values() if isinstance(value, Mapping) else value)
            )
        elif deep or value is whole:
            waiting += ((f"{name}.{key}", item) for key, item in _attributes(value))


def _attributes(value: Any) -> Iterator[tuple[str, Any]]:
    yield from getattr(value, "__dict__", {}).items()
    for owner in type(value).__mro__:
        for name, member in vars(owner).items():
            is_slot = isinstance(member, MemberDescriptorType) and not name.startswith("__")
            if is_slot and hasattr(value, name):
                yield name, getattr(value, name)
