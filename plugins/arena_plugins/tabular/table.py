"""The entries of a learner's table, and the table's conversion to and from a weights file."""

import json
from collections.abc import Callable, Hashable, Mapping, MutableSequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray


class TableEntry:
    """What a learner knows about one state: value estimates, and each one's count of updates."""

    __slots__ = ("counts", "values")

    def __init__(self, values: MutableSequence[float], counts: MutableSequence[int]) -> None:
        self.values = values
        self.counts = counts


EntryT = TypeVar("EntryT", bound=TableEntry)


def to_hashable(value: Any) -> Hashable:
    """Converts an observation to nested tuples, which can be a key and be stored as JSON."""
    # This is by far the most common case, so it is tested first.
    if type(value) is int:
        return value
    if isinstance(value, np.ndarray):
        return tuple(value.ravel().tolist())
    if isinstance(value, list | tuple):
        return tuple(map(to_hashable, value))
    if isinstance(value, range | bytes):
        return tuple(value)
    if isinstance(value, Mapping):
        return tuple((to_hashable(key), to_hashable(value[key])) for key in sorted(value, key=str))
    plain: Hashable = value.item() if isinstance(value, np.generic) else value
    return plain


def table_to_arrays(table: Mapping[Any, TableEntry]) -> dict[str, NDArray[Any]]:
    """Converts a table to the three flat arrays of a weights file.

    `keys` holds the bytes of a JSON list of the keys. `values` and `counts` hold the entries'
    numbers, concatenated in the order of the keys.
    """
    entries = table.values()
    return {
        "keys": np.frombuffer(json.dumps(list(table)).encode(), np.uint8),
        "values": np.fromiter(chain.from_iterable(entry.values for entry in entries), np.float64),
        "counts": np.fromiter(chain.from_iterable(entry.counts for entry in entries), np.int64),
    }


def table_from_arrays(
    arrays: Mapping[str, NDArray[Any]], new_entry: Callable[[Any], EntryT]
) -> dict[Any, EntryT]:
    """Rebuilds a table from the arrays that `table_to_arrays` made."""
    table = {key: new_entry(key) for key in map(to_hashable, json.loads(arrays["keys"].tobytes()))}
    values, counts = iter(arrays["values"].tolist()), iter(arrays["counts"].tolist())
    for entry in table.values():
        for numbers, saved in ((entry.values, values), (entry.counts, counts)):
            for index in range(len(numbers)):
                numbers[index] = next(saved)
    return table
