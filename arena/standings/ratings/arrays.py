"""Array types, and grouping that stays quick on millions of rows."""

from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]


def across(combine: np.ufunc, table: NDArray[Any]) -> NDArray[Any]:
    """Each row combined. On a few columns this is ten times as fast as `axis=1`."""
    return np.asarray(reduce(combine, table.T))


def totals(index: Ints, values: NDArray[Any], size: int) -> Floats:
    """The sum of the values at each index."""
    return np.asarray(np.bincount(index, values, size), dtype=np.float64)


def hash_rows(*columns: Ints) -> Hashes:
    """A 64-bit hash of each row. Sums of hashes identify sets of rows."""
    hashes = np.ones(len(columns[0]), np.uint64)
    for column in (*columns, np.zeros(1, np.uint64)):
        np.add(hashes, column, out=hashes, dtype=np.uint64, casting="unsafe")
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return hashes


def first_of_each(keys: Hashes) -> Mask:
    """Whether each key is new."""
    ordered = np.sort(keys)
    changes = changed(ordered)
    if changes.all():
        return changes
    first = np.zeros(len(keys), bool)
    first[np.minimum.reduceat(np.argsort(keys), np.flatnonzero(changes))] = True
    return first


def changed(values: NDArray[Any]) -> Mask:
    """Whether each value starts a run of equal ones."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def number(keys: Hashes) -> Ints:
    """Keys numbered from 0 in order of appearance; quick when equal keys come in runs."""
    starts = np.flatnonzero(changed(keys))
    _, first, inverse = np.unique(keys[starts], return_index=True, return_inverse=True)
    return np.repeat(np.argsort(np.argsort(first))[inverse], np.diff(starts, append=len(keys)))


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and each key's place among them; quick for small keys."""
    if keys.max(initial=0) > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.bincount(keys) > 0
    return np.flatnonzero(present), keys if present.all() else (np.cumsum(present) - 1)[keys]
