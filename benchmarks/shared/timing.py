"""Clocks, and the tables that their figures go into."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from statistics import median
from time import perf_counter

import arena

Work = Iterator[int]
"""Yields once when it is set up, and then how many units it has done since it last yielded."""


@dataclass(frozen=True)
class Repeated:
    """A table's cell for a figure that was measured several times."""

    values: Sequence[float]

    def __str__(self) -> str:
        """The median, and half the range as a share of it."""
        if len(self.values) < 2:
            return "".join(map(_cell, self.values))
        middle, spread = median(self.values), max(self.values) - min(self.values)
        return f"{_cell(middle)} ±{spread / 2 / middle:.0%}"


def rate(work: Work, seconds: float = 1.0, most: float = inf) -> float:
    """Units a second, over some seconds or the first `most` units."""
    next(work, None)
    done, start = 0, perf_counter()
    for units in work:
        done += units
        if done >= most or perf_counter() > start + seconds:
            break
    return done / (perf_counter() - start)


def seconds_of(call: Callable[[], object], runs: int = 1) -> float:
    """The median time of a call."""
    times = []
    for _ in range(runs):
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return median(times)


def command_seconds(*command: object, runs: int = 1, typed: str = "") -> float:
    """The median time of a command, whose standard input is `typed`."""

    def run() -> None:
        words, quiet = [*map(str, command)], {"stdout": subprocess.DEVNULL}
        done = subprocess.run(words, input=typed, text=True, stderr=subprocess.PIPE, **quiet)
        if done.returncode:
            sys.exit(f"{' '.join(words):.200} failed:\n{done.stderr}")

    return seconds_of(run, runs)


def show(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    """Prints Markdown, with the rows' keys as headers and numbers to three figures."""
    columns = [
        arena.Column(
            header,
            lambda row, header=header: _cell(row.get(header)),
            right=not any(isinstance(row.get(header), str) for row in rows),
        )
        for header in {header: None for row in rows for header in row}
    ]
    if rows:
        arena.print_table(arena.Table(columns, rows, title), "markdown")
        print(flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{float(f'{value:.{3 if value >= 1 else 2}g}'):,.10g}"
    return f"{value:,}" if isinstance(value, int) else str(value or "")
