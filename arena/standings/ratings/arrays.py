"""Array type aliases, and ways to group rows that stay fast on millions of matches."""

from functools import reduce
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]

_BLOCK: Final = 8192


def blocks(start: int, stop: int) -> list[slice]:
    """Splits a range of rows so that the temporary arrays of a long formula stay in the cache."""
    return [slice(row, min(row + _BLOCK, stop)) for row in range(start, stop, _BLOCK)]


def reduce_rows(combine: np.ufunc, table: NDArray[Any]) -> NDArray[Any]:
    """The same as `combine.reduce(table, axis=1)`, but ten times as fast on a few columns."""
    return np.asarray(reduce(combine, table.T))


def sum_by_index(index: Ints, values: NDArray[Any], size: int) -> Floats:
    """Adds up the values that have the same index. The result has at least `size` elements."""
    return np.asarray(np.bincount(index, values, size), dtype=np.float64)


def mean_by_index(index: Ints, values: NDArray[Any]) -> Floats:
    """For each value, the mean of all those that have its index."""
    return np.asarray(sum_by_index(index, values, 0)[index] / np.bincount(index)[index])


def hash_rows(*columns: Ints) -> Hashes:
    """A 64-bit hash of each row, given its columns. A sum of hashes identifies a set of rows."""
    hashes = np.ones(len(columns[0]), np.uint64)
    for column in (*columns, np.zeros(1, np.uint64)):
        np.add(hashes, column, out=hashes, dtype=np.uint64, casting="unsafe")
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return hashes


def first_occurrences(keys: Ints) -> Mask:
    """A mask that is true at the first occurrence of each key."""
    ordered = np.sort(keys)
    changes = run_starts(ordered)
    if changes.all():
        return changes
    first = np.zeros(len(keys), bool)
    first[np.minimum.reduceat(np.argsort(keys), np.flatnonzero(changes))] = True
    return first


def run_starts(values: NDArray[Any]) -> Mask:
    """A mask that is true at the first value, and wherever a value differs from the one before."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def number_keys(keys: Hashes) -> Ints:
    """Replaces each key by a number from 0, in order of first appearance.

    It is fastest when equal keys are next to each other.
    """
    starts = run_starts(keys)
    _, first, inverse = np.unique(keys[starts], return_index=True, return_inverse=True)
    return np.asarray(first.argsort().argsort()[inverse][starts.cumsum() - 1])


def unique_with_inverse(keys: Ints) -> tuple[Ints, Ints]:
    """The same as `np.unique(keys, return_inverse=True)`, but without sorting if keys are small."""
    if keys.max(initial=0) > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.bincount(keys) > 0
    return np.flatnonzero(present), keys if present.all() else (np.cumsum(present) - 1)[keys]
