"""A learner's table, and its form in a weights file."""

import json
from collections.abc import Callable, Hashable, Mapping, MutableSequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray


class Entry:
    """What is known of one situation: estimated values, and how often each choice was updated."""

    __slots__ = ("counts", "values")

    def __init__(self, values: MutableSequence[float], counts: MutableSequence[int]) -> None:
        self.values = values
        self.counts = counts


E = TypeVar("E", bound=Entry)


def frozen(value: Any) -> Hashable:
    """An observation as plain tuples, which are equal again after a trip through JSON."""
    if type(value) is int:  # By far the commonest.
        return value
    if isinstance(value, np.ndarray):
        return tuple(value.ravel().tolist())
    if isinstance(value, list | tuple):
        return tuple(map(frozen, value))
    if isinstance(value, range | bytes):
        return tuple(value)
    if isinstance(value, Mapping):
        return tuple((frozen(key), frozen(value[key])) for key in sorted(value, key=str))
    plain: Hashable = value.item() if isinstance(value, np.generic) else value
    return plain


def pack(table: Mapping[Any, Entry]) -> dict[str, NDArray[Any]]:
    """A table as arrays: its keys as JSON, and its entries' numbers end to end."""
    entries = table.values()
    return {
        "keys": np.frombuffer(json.dumps(list(table)).encode(), np.uint8),
        "values": np.fromiter(chain.from_iterable(entry.values for entry in entries), np.float64),
        "counts": np.fromiter(chain.from_iterable(entry.counts for entry in entries), np.int64),
    }


def unpack(arrays: Mapping[str, NDArray[Any]], new_entry: Callable[[Any], E]) -> dict[Any, E]:
    """The inverse of `pack`."""
    table = {key: new_entry(key) for key in map(frozen, json.loads(arrays["keys"].tobytes()))}
    values, counts = iter(arrays["values"].tolist()), iter(arrays["counts"].tolist())
    for entry in table.values():
        for numbers, saved in ((entry.values, values), (entry.counts, counts)):
            for place in range(len(numbers)):
                numbers[place] = next(saved)
    return table
