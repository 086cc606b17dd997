"""What the experiments share: their options, their table and their plot."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Final

import click
import numpy as np
from numpy.typing import ArrayLike, NDArray

import arena

IMAGE_SUFFIXES: Final = (".png", ".svg", ".pdf")


@dataclass(frozen=True)
class Finding:
    """One of our figures beside the paper's."""

    measure: str
    agent: str
    paper: float | None
    ours: float
    interval: tuple[float, float] | None
    seeds: int
    remark: str


@dataclass(frozen=True)
class Report:
    """An experiment's results."""

    title: str
    findings: Sequence[Finding]
    panels: Sequence["arena.Panel"]
    notes: Sequence[str] = ()
    table: "arena.Table | None" = None
    """Printed in place of the findings, where the paper's own table has another shape."""


def finding(
    measure: str, agent: str, paper: float | None, samples: ArrayLike, remark: str = ""
) -> Finding:
    """The mean of one figure from each seed, with its 95% interval."""
    values = np.asarray(samples, float)
    mean, reach = float(values.mean()), margin(values)
    interval = None if reach is None else (mean - float(reach), mean + float(reach))
    return Finding(measure, agent, paper, mean, interval, len(values), remark)


def mean_curve(label: str, x: ArrayLike, samples: ArrayLike) -> "arena.Curve":
    """The mean of one curve from each seed, with its 95% band."""
    values = np.asarray(samples, float)
    return arena.Curve(label, x, values.mean(axis=0), margin(values))


def margin(samples: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """Half the width of Student's 95% interval for the mean over the first axis."""
    if len(samples) < 2:
        return None
    error = samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
    return np.asarray(arena.student_95(np.array([len(samples) - 1]))[0] * error)


def announce(work: str) -> None:
    """Shows progress, apart from the results."""
    click.echo(f"Playing {work}", err=True)


def experiment(seeds: int) -> Callable[[Callable[..., Report]], click.Command]:
    """Makes a command of a function from a number of seeds, and its own options, to a report."""

    def command(run: Callable[..., Report]) -> click.Command:
        @click.command(run.__name__)
        @click.option(
            "--seeds",
            type=click.IntRange(1, 1_000_000),
            default=seeds,
            show_default=True,
            help="How many seeds to run, counted from 0.",
        )
        @click.option(
            "--out",
            type=click.Path(path_type=Path),
            default=f"reproduce-{run.__name__}.png",
            show_default=True,
            help="The plot: a .png, .svg or .pdf file, or a folder for it.",
        )
        @click.option("--format", "table_format", type=click.Choice(arena.FORMATS), default="table")
        @functools.wraps(run)
        def reproduce(seeds: int, out: Path, table_format: str, **options: Any) -> None:
            plot = _plot_path(out, run.__name__)
            report = run(seeds, **options)
            arena.print_table(report.table or _table(report), table_format)
            arena.plot_curves(plot, *report.panels)
            click.echo(f"Wrote {plot}", err=True)

        return reproduce

    return command


def _plot_path(out: Path, name: str) -> Path:
    """Where the plot goes. A bad place is refused before any time is spent."""
    if out.is_dir() or not out.suffix:
        out /= f"reproduce-{name}.png"
    if out.suffix.lower() not in IMAGE_SUFFIXES:
        raise arena.UsageError(f"--out must be a folder, or end in {' or '.join(IMAGE_SUFFIXES)}")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise arena.UsageError(f"cannot make the folder {out.parent}: {error.strerror}") from None
    return out


def _table(report: Report) -> "arena.Table":
    columns = [
        arena.Column("Measure", "measure"),
        arena.Column("Agent", "agent"),
        arena.Column("Paper", "paper", ".2f"),
        arena.Column("Ours", "ours", ".2f"),
        arena.Column("95% interval", interval_text, right=True),
        arena.Column("Seeds", "seeds", ","),
        arena.Column("Remark", "remark"),
    ]
    return arena.Table(columns, list(map(asdict, report.findings)), report.title, report.notes)


def interval_text(row: Any) -> str:
    """A row's `interval` in words."""
    return "{:.2f} to {:.2f}".format(*row["interval"]) if row["interval"] else ""
