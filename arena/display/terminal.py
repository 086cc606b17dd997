"""Draws tables and progress with rich."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Final, TextIO

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.table import Table as RichTable
from rich.text import Text

from arena.display.escaping import printable
from arena.display.notices import say
from arena.display.tables import Column, Table

_BOLD: Final = Style(bold=True)
_DIM: Final = Style(dim=True)
_UNLIMITED: Final = 100_000
_SECONDS_BETWEEN_LINES: Final = 30


def show_tables(tables: Sequence[Table], file: TextIO) -> None:
    """Prints tables. A pipe or a file gets lines as long as they need to be."""
    console = Console(file=file, width=None if file.isatty() else _UNLIMITED, force_jupyter=False)
    with console.capture() as captured:
        console.print(to_rich(tables), crop=False)
    file.writelines(f"{line.rstrip(' ')}\n" for line in captured.get().split("\n")[:-1])


def to_rich(tables: Sequence[Table]) -> Group:
    """Converts tables to one renderable for rich, in which they stand one under another."""
    return Group(*(_Drawn(table, spaced=place > 0) for place, table in enumerate(tables)))


@dataclass(frozen=True)
class _Drawn:
    """A table with its title and notes. If `spaced`, a blank line comes first."""

    table: Table
    spaced: bool

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Lays out what fits the width directly, since rich takes milliseconds for each table."""

        def line(text: str, style: Style | None) -> RenderableType | Segment:
            fits = cell_len(text) <= options.max_width
            return Segment(f"{text}\n", style) if fits else Text(text, style or "")

        table, columns = self.table, self.table.columns
        if self.spaced:
            yield Segment.line()
        if table.title:
            yield line(printable(table.title), _BOLD)
        cells = [[printable(column.header) for column in columns]]
        cells += [[column.cell(row) for column in columns] for row in table.rows]
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        header, *rows = ("  ".join(map(_padded, row, widths, columns)) for row in cells)
        if cell_len(header) <= options.max_width:
            rule = "-" if options.ascii_only else "─"
            yield from (line(header, _BOLD), line(rule * cell_len(header), None))
            yield Segment("".join(f"{row}\n" for row in rows))
        else:
            yield _wrapped(cells, columns)
        yield from (line(printable(note), _DIM) for note in table.notes)


def _padded(cell: str, width: int, column: Column) -> str:
    padding = " " * (width - cell_len(cell))
    return padding + cell if column.aligns_right else cell + padding


def _wrapped(cells: Sequence[Sequence[str]], columns: Sequence[Column]) -> RichTable:
    """A table whose text columns fold to fit the width. Its first row of cells is the header."""
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for header, column in zip(cells[0], columns, strict=True):
        right = column.aligns_right
        grid.add_column(
            Text(header), justify="right" if right else "left", no_wrap=right, overflow="fold"
        )
    for row in cells[1:]:
        grid.add_row(*map(Text, row))
    return grid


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
