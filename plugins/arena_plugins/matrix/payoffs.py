"""The limits on a payoff table, and the check and conversion of one that a user gives."""

from collections.abc import Sequence
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

import arena

MAX_ACTIONS: Final = 1_000
MAX_PAYOFF: Final = 10**12
TOO_MANY_ACTIONS: Final = f"payoffs may have at most {MAX_ACTIONS:,} rows or columns"


def payoff_array(cells: Sequence[Sequence[Any]]) -> NDArray[np.float64]:
    """Converts the `payoffs` option to an array [seat, row, column], padded square with NaN."""
    try:
        table = np.array(cells, dtype=np.float64)
    except ValueError:
        raise arena.UsageError(
            "payoffs needs rows of one length, and either a pair in every cell or a single"
            " number in every cell"
        ) from None
    if table.size == 0:
        raise arena.UsageError("payoffs needs at least one row and one column")
    if not (abs(table) <= MAX_PAYOFF).all():
        raise arena.UsageError(f"payoffs must be from {-MAX_PAYOFF:,} to {MAX_PAYOFF:,}")
    rows, columns = table.shape[:2]
    size = max(rows, columns)
    if size > MAX_ACTIONS:
        raise arena.UsageError(TOO_MANY_ACTIONS)
    if table.ndim == 2 and rows != columns:
        raise arena.UsageError("payoffs that are not square need a [seat 0, seat 1] pair per cell")
    payoffs = np.full((2, size, size), np.nan)
    payoffs[:, :rows, :columns] = (table, table.T) if table.ndim == 2 else np.moveaxis(table, 2, 0)
    return payoffs
