"""Positions for rules that run as Python, which read and write numbers as compiled code does.

Compiled code widens each number that it reads to 64 bits, where NumPy would keep an int8 narrow.
NumPy does refuse to store a number that is too large for its field, which compiled code would wrap.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray


class PythonPosition:
    """A view of the one record in an array, with its fields as attributes."""

    __slots__ = ("_records",)

    def __init__(self, records: NDArray[Any]) -> None:
        object.__setattr__(self, "_records", records)

    def __getattr__(self, name: str) -> Any:
        return _widened(self._field(name)[0])

    def __setattr__(self, name: str, value: Any) -> None:
        self._field(name)[0] = value

    __getitem__, __setitem__ = __getattr__, __setattr__

    def _field(self, name: str) -> Any:
        if name not in self._records.dtype.names:
            raise AttributeError(f"the record has no field `{name}`")
        return self._records[name]


class _WideningArray(np.ndarray):
    def __getitem__(self, index: Any) -> Any:
        return _widened(super().__getitem__(index))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return _widened(array[()] if return_scalar else array)


def _widened(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(_WideningArray)
    return value if isinstance(value, np.uint64) else value.item()
