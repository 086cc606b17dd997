"""`arena train`."""

from __future__ import annotations

from typing import Any

import click

import arena
from arena.cli import flags
from arena.display.output import print_tables
from arena.display.tables import Column, Table


@click.command()
@click.argument("agent")
@click.option(
    "--game",
    metavar="GAME",
    required=True,
    multiple=True,
    help="The game, as name[:key=value,...] or a .py file. For alphazero, repeat it or use braces "
    "to train on a mix.",
)
@click.option("--out", metavar="FILE", required=True, help="The file to write the weights to.")
@click.option(
    "--minutes",
    type=float,
    help="Train for this many minutes in total, counting the time before any resume.",
)
@click.option(
    "--steps",
    type=int,
    help="Train for this many steps in total, counting the steps before any resume.",
)
@click.option(
    "--seed",
    type=int,
    help="The same seed and --steps repeat a run. By default, a fresh seed is drawn.",
)
@click.option("--workers", type=int, help="How many cores to use. By default, all of them.")
@click.option(
    "--device",
    default="auto",
    help="The torch device, such as cpu or cuda. By default, a GPU if there is one.",
)
@click.option(
    "--strength",
    type=int,
    default=2,
    metavar="REPETITIONS",
    help="In a game ranked by outcome, snapshots of the weights are rated afterwards in a "
    "tournament with this many repetitions. 0 skips it.  [default: 2]",
)
@click.option(
    "--overwrite", is_flag=True, help="Start a new run even if FILE exists. A copy of FILE is kept."
)
@flags.table_format
def train(table_format: str, **arguments: Any) -> None:
    """Train a learning agent and save its weights.

    Afterwards, the entrant AGENT:weights=FILE plays with them. Run the same command again to
    resume a run that was stopped, or with more --minutes or --steps to continue a finished one.
    The learning curve is written beside FILE.
    """
    from arena.standings.leaderboards.columns import skill_text
    from arena.training.progress import format_figures

    run = arena.train(**arguments)
    row = {**vars(run), "weights": str(run.weights), "curve": str(run.curve), "plot": str(run.plot)}
    shown = {key: row[key] for key in ("weights", "steps", "minutes", "seed")}
    columns = [
        Column("Weights", "weights"),
        Column("Steps", "steps", ",d"),
        Column("Minutes", "minutes", ".1f"),
        Column("Seed", "seed", "d"),
    ]
    notes = []
    if run.figures:
        notes.append(f"Latest figures: {', '.join(format_figures(run.figures))}.")
    notes.append(f"Learning curve: {run.plot} and {run.curve.name}")
    tables = [Table(columns, [{**run.figures, **shown}], notes=notes)]
    if run.strength and table_format != "csv":
        columns = [Column("Snapshot", "agent"), Column("Skill", skill_text, right=True)]
        tables.append(Table(columns, run.strength))
    print_tables(tables, table_format, row)
