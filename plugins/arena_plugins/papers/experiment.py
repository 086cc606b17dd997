"""The command-line options, the table and the plot that all the experiments share."""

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
class ResultRow:
    """One row of an experiment's table: a figure that we measured, beside the paper's."""

    measure: str
    agent: str
    paper: float | None
    ours: float
    interval: tuple[float, float] | None
    seeds: int
    remark: str


@dataclass(frozen=True)
class ExperimentReport:
    """An experiment's results."""

    title: str
    results: Sequence[ResultRow]
    panels: Sequence["arena.Panel"]
    notes: Sequence[str] = ()
    table: "arena.Table | None" = None
    """A table to print in place of `results`, for a paper whose own table has other columns."""


def result_row(
    measure: str, agent: str, paper: float | None, samples: ArrayLike, remark: str = ""
) -> ResultRow:
    """Summarises `samples`, of shape [seed], as their mean and its 95% confidence interval."""
    values = np.asarray(samples, float)
    mean, half_width = float(values.mean()), _interval_half_width(values)
    interval = None if half_width is None else (mean - float(half_width), mean + float(half_width))
    return ResultRow(measure, agent, paper, mean, interval, len(values), remark)


def mean_curve(label: str, x: ArrayLike, samples: ArrayLike) -> "arena.Curve":
    """Summarises `samples`, of shape [seed, point], as a mean curve with a 95% band."""
    values = np.asarray(samples, float)
    return arena.Curve(label, x, values.mean(axis=0), _interval_half_width(values))


def segment_ends(total: int, segments: int) -> NDArray[np.float64]:
    """The x of each point of a curve that has one point at the end of each equal segment."""
    return np.linspace(0, total, segments + 1)[1:]


def _interval_half_width(samples: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """Half the width of Student's 95% interval for the mean over the first axis."""
    if len(samples) < 2:
        return None
    error = samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
    return np.asarray(arena.student_95(np.array([len(samples) - 1]))[0] * error)


def announce(work: str) -> None:
    """Prints a line of progress to standard error, which keeps it out of the results."""
    click.echo(f"Playing {work}", err=True)


def experiment(seeds: int) -> Callable[[Callable[..., ExperimentReport]], click.Command]:
    """A decorator that turns an experiment into a subcommand of `arena reproduce`.

    The decorated function takes the number of seeds and any options of its own, and returns an
    `ExperimentReport`. `seeds` is the default number of seeds.
    """

    def command(run: Callable[..., ExperimentReport]) -> click.Command:
        file_name = f"reproduce-{run.__name__}.png"

        @click.command(run.__name__)
        @click.option(
            "--seeds",
            type=click.IntRange(1, 1_000_000),
            default=seeds,
            show_default=True,
            help="The number of runs. They use the seeds 0, 1, 2 and so on.",
        )
        @click.option(
            "--out",
            type=click.Path(path_type=Path),
            default=file_name,
            show_default=True,
            help="Where to save the plot: a .png, .svg or .pdf file, or a folder.",
        )
        @click.option(
            "--format",
            "table_format",
            type=click.Choice(arena.FORMATS),
            default="table",
            help="The format in which the table is printed.",
        )
        @functools.wraps(run)
        def reproduce(seeds: int, out: Path, table_format: str, **options: Any) -> None:
            plot = _plot_path(out, file_name)
            report = run(seeds, **options)
            arena.print_table(report.table or _table(report), table_format)
            arena.plot_curves(plot, *report.panels)
            click.echo(f"Wrote {plot}", err=True)

        return reproduce

    return command


def _plot_path(out: Path, file_name: str) -> Path:
    """Works out the plot's path and makes its folder, so a bad path fails before any play."""
    if out.is_dir() or not out.suffix:
        out /= file_name
    if out.suffix.lower() not in IMAGE_SUFFIXES:
        raise arena.UsageError(f"--out must be a folder, or end in {' or '.join(IMAGE_SUFFIXES)}")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise arena.UsageError(f"cannot make the folder {out.parent}: {error.strerror}") from None
    return out


def _table(report: ExperimentReport) -> "arena.Table":
    columns = [
        arena.Column("Measure", "measure"),
        arena.Column("Agent", "agent"),
        arena.Column("Paper", "paper", ".2f"),
        arena.Column("Ours", "ours", ".2f"),
        interval_column(),
        arena.Column("Seeds", "seeds", ","),
        arena.Column("Remark", "remark"),
    ]
    return arena.Table(columns, list(map(asdict, report.results)), report.title, report.notes)


def interval_column(key: str = "interval", style: str = ".2f") -> "arena.Column":
    """A column that shows each row's interval under `key` as "low to high"."""

    def text(row: Any) -> str:
        return " to ".join(format(end, style) for end in row[key] or ())

    return arena.Column("95% interval", text, right=True)
