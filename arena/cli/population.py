"""`arena population`."""

from pathlib import Path
from typing import Any

import click

import arena
from arena.cli import flags
from arena.display.output import print_result


@click.command()
@flags.tournament_or_latest
@flags.pooled_game
@flags.like
@click.option(
    "--size",
    type=int,
    help="The number of individuals in the Moran and alpha-rank populations.  [default: 50]",
)
@click.option(
    "--alpha", type=float, help="The intensity of selection in alpha-rank.  [default: 100]"
)
@click.option(
    "--generations", type=int, help="How long the replicator dynamics run.  [default: 2000]"
)
@flags.plot
@flags.db
@flags.table_format
def population(plot: Path | None, table_format: str, **arguments: Any) -> None:
    """Show which entrants would survive in a population.

    From the payoffs of every pair in a two-player game, this works out Nash averages, alpha-rank,
    replicator dynamics and fixation in a Moran process. A game that is not zero-sum must have been
    played with --self-play.
    """
    found = arena.population(**{key: v for key, v in arguments.items() if v is not None})
    if plot:
        found.plot(plot)
    print_result(found, table_format)
