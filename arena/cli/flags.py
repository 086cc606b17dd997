"""Flags that several commands share."""

import click

from arena.display.tables import FORMATS

db = click.option(
    "--db", metavar="PATH", help="The database.  [default: ARENA_DB, or leaderboards/arena.db]"
)
table_format = click.option(
    "--format",
    "table_format",
    type=click.Choice(FORMATS, case_sensitive=False),
    default="table",
    help="How to print the result.",
)
rating = click.option(
    "--rating",
    type=click.Choice(["trueskill", "online", "elo"], case_sensitive=False),
    default="trueskill",
    help="Order-free TrueSkill (the default), one classic pass of it, or Elo.",
)
workers = click.option("--workers", type=int, help="Processes that play.  [default: every core]")
cluster = click.option("--cluster", metavar="ADDRESS", help="Play on this dask scheduler.")
agents = click.option(
    "--agent",
    "agents",
    multiple=True,
    metavar="AGENT",
    help="An entrant: name[:key=value,...], a .py file or a folder of them. Repeat for each.",
)
rounds = click.option("--rounds", type=int, help="Rounds in a match. Agents learn within a match.")
seed = click.option("--seed", type=int, help="Repeats the play exactly.  [default: a fresh one]")
move_time = click.option(
    "--move-time", type=float, metavar="SECONDS", help="A slower move forfeits."
)
startup_time = click.option(
    "--startup-time", type=float, metavar="SECONDS", help="For an agent to load.  [default: 120]"
)
memory = click.option(
    "--memory", type=int, metavar="MB", help="For each bot's file.  [default: 2048]"
)
