"""Draws tables and progress with rich."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Final, TextIO

from rich import box
from rich.console import Console, Group
from rich.table import Table as RichTable
from rich.text import Text

from arena.display.notices import say
from arena.display.tables import Table, printable

_UNLIMITED: Final = 100_000
_SECONDS_BETWEEN_LINES: Final = 30


def show_tables(tables: Sequence[Table], file: TextIO) -> None:
    """Prints tables. A pipe or a file gets lines as long as they need to be."""
    console = Console(file=file, width=None if file.isatty() else _UNLIMITED, force_jupyter=False)
    with console.capture() as captured:
        console.print(to_rich(tables))
    file.writelines(f"{line.rstrip(' ')}\n" for line in captured.get().split("\n")[:-1])


def to_rich(tables: Sequence[Table]) -> Group:
    """Converts tables to one renderable for rich, in which they stand one under another."""
    parts: list[RichTable | Text] = []
    for table in tables:
        if parts:
            parts.append(Text())
        if table.title:
            parts.append(Text(printable(table.title), style="bold"))
        grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
        for column in table.columns:
            right = column.aligns_right
            header = Text(printable(column.header))
            grid.add_column(
                header, justify="right" if right else "left", no_wrap=right, overflow="fold"
            )
        for row in table.rows:
            grid.add_row(*(Text(column.cell(row)) for column in table.columns))
        parts += [grid, *(Text(printable(note), style="dim") for note in table.notes)]
    return Group(*parts)


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Shows progress: as a bar on a terminal, and otherwise as a line every half minute.

    Yields a function to call with each number of newly finished matches.
    """
    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        done, last_line = 0, time.monotonic()

        def count(matches: int) -> None:
            nonlocal done, last_line
            done += matches
            if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                say(f"{title}: {done:,} of {total:,} matches")

        yield count
        return

    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(printable(title), total=total)
        yield lambda matches: bar.advance(task, matches)
