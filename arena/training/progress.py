"""Shows a training run's progress on standard error."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Final

from rich import progress as bars
from rich.console import Console

from arena.display.escaping import printable
from arena.display.notices import say
from arena.trainer import Progress

_SECONDS_BETWEEN_LINES: Final = 30


@contextmanager
def progress_line(title: str) -> Iterator[Callable[[float, float, Progress], None]]:
    """Yields `show(fraction_done, seconds, progress)`.

    In a terminal or a notebook it updates a bar. Anywhere else it prints a line now and then.
    """
    console = Console(stderr=True)
    live = console.is_terminal or console.is_jupyter
    text = bars.TextColumn("{task.description}", markup=False)
    bar = bars.Progress(bars.BarColumn(20), text, console=console, auto_refresh=False)
    task = bar.add_task("", total=1)
    next_line = 0.0

    def show(done: float, seconds: float, progress: Progress) -> None:
        nonlocal next_line
        parts = [
            f"{title}: {done:.0%}",
            str(timedelta(seconds=round(seconds))),
            f"{progress.steps:,} steps ({progress.steps / seconds:,.0f}/s)",
            *format_figures(progress.figures),
        ]
        if live:
            bar.start()
            bar.update(task, completed=done, description=printable(", ".join(parts)), refresh=True)
        elif seconds >= next_line or done == 1:
            next_line = seconds + min(seconds + 1, _SECONDS_BETWEEN_LINES)
            say(", ".join(parts))

    try:
        yield show
    finally:
        if live:
            bar.stop()


def format_figures(figures: Mapping[str, float]) -> list[str]:
    """Each name and value, which has no decimals if it is 100 or more, or else three digits."""
    return [
        f"{name} {value:,.0f}" if abs(value) >= 100 else f"{name} {value:.3g}"
        for name, value in figures.items()
    ]
