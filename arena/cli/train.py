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
@click.option("--game", metavar="GAME", required=True, help="name[:key=value,...] or a .py file.")
@click.option("--out", metavar="FILE", required=True, help="Where the weights go.")
@click.option("--minutes", type=float, help="Train until the run has had this long in all.")
@click.option("--steps", type=int, help="Train until the run has played this many steps in all.")
@click.option("--seed", type=int, help="With --steps, repeats a run.  [default: a fresh one]")
@click.option("--workers", type=int, help="Cores to use.  [default: every core]")
@click.option("--device", default="auto", help="Such as cpu or cuda.  [default: a GPU, if any]")
@click.option(
    "--strength",
    type=int,
    default=2,
    metavar="REPETITIONS",
    help="Of a closing tournament among snapshots, in a game ranked by outcome; 0 skips it.",
)
@click.option("--overwrite", is_flag=True, help="Start afresh, keeping a copy of an existing FILE.")
@flags.table_format
def train(table_format: str, **arguments: Any) -> None:
    """Train a learner; AGENT:weights=FILE then plays with it.

    The same command resumes a stopped run, and with a greater length continues a finished one.
    The learning curve is written beside FILE.
    """
    from arena.training.progress import figure

    run = arena.train(**arguments)
    row = {**vars(run), "weights": str(run.weights), "curve": str(run.curve), "plot": str(run.plot)}
    shown = {key: row[key] for key in ("weights", "steps", "minutes", "seed")}
    columns = [
        Column("Weights", "weights"),
        Column("Steps", "steps", ",d"),
        Column("Minutes", "minutes", ".1f"),
        Column("Seed", "seed", "d"),
    ]
    notes = [f"Lately: {', '.join(f'{k} {figure(v)}' for k, v in run.figures.items())}."]
    notes = [*notes[: bool(run.figures)], f"Learning curve: {run.plot} and {run.curve.name}"]
    tables = [Table(columns, [{**run.figures, **shown}], notes=notes)]
    if run.strength and table_format != "csv":
        columns = [
            Column("Snapshot", "agent"),
            Column("Skill", lambda row: f"{row['mu']:.1f} ± {row['sigma']:.1f}", right=True),
        ]
        tables.append(Table(columns, run.strength))
    print_tables(tables, table_format, row)
