"""`arena serve`, `arena invite` and `arena submit`."""

from __future__ import annotations

import signal
from pathlib import Path
from typing import Any

import click

import arena
from arena import options
from arena.cli import flags
from arena.display.escaping import printable, printable_lines
from arena.display.notices import say
from arena.display.output import print_table
from arena.display.tables import Column, Table
from arena.errors import UsageError
from arena.matches.settings import SCHEDULE_SETTINGS
from arena.server.server_options import ServerOptions

_OPTIONS = options.parameters(ServerOptions)
_NOT_FOR_A_LADDER = ("repetitions", *SCHEDULE_SETTINGS)


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option(
    "--game",
    metavar="GAME",
    multiple=True,
    help="The game, as name[:key=value,...] or a .py file. It is needed only the first time.",
)
@flags.agents
@flags.of_parameters(list(_OPTIONS.values()))
@flags.settings(without=_NOT_FOR_A_LADDER)
@flags.execution
@flags.rating
@flags.db
@click.pass_context
def serve(context: click.Context, /, file: Path | None, **arguments: Any) -> None:
    """Run a live ladder that people upload bots to, watch and play against.

    Run again, it goes on with the database's ladder. The agents are the house bots, and --trust
    applies to them alone: uploads are always confined. FILE is a TOML file whose keys are the
    flags' names.
    """
    arguments = flags.with_file(context, file, arguments, _OPTIONS)
    for name in (*_NOT_FOR_A_LADDER, "roster", "table_format"):
        if arguments.pop(name, None) is not None:
            say(f"A ladder has no {name.removeprefix('table_')}, so that key is ignored.")
    games = arguments.pop("game")
    if len(games) > 1:
        raise UsageError("a ladder has one game")
    # A service manager's stop then closes the database as Ctrl-C does, and leaves it as one file.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    context.call_on_close(lambda: signal.signal(signal.SIGTERM, before))
    arena.serve(games[0] if games else None, **arguments)


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1)
@click.option(
    "--roster",
    metavar="FILE",
    help="Invite everyone in a CSV file with a column `name`, and optionally `id`.",
)
@click.option("--organiser", is_flag=True, help="Let these people use the organiser's controls.")
@click.option("--revoke", is_flag=True, help="Make these people's tokens and links stop working.")
@click.option(
    "--url", help="Link to this address.  [default: the one at which the ladder was last served]"
)
@flags.db
@flags.table_format
def invite(
    names: tuple[str, ...],
    roster: str | None,
    organiser: bool,
    revoke: bool,
    url: str | None,
    db: str | None,
    table_format: str,
) -> None:
    """Invite people to a ladder, and print their tokens and links.

    It works while the server runs. Only a token's hash is stored, so keep what is printed.
    Somebody who is invited again gets another token, and their earlier ones still work.
    """
    from arena.server import invitations

    if revoke:
        revoked = invitations.revoke(*names, roster=roster, db=db)
        table = Table([Column("Revoked", "name")], [{"name": name} for name in revoked])
        print_table(table, table_format)
        return
    made = arena.invite(*names, roster=roster, organiser=organiser, url=url, db=db)
    if table_format == "table":  # A table would be wrapped to fit, and break the links.
        width = max(len(each.name) for each in made)
        for name, token, link in made:
            click.echo(f"{name:{width}}  {token}  {link}")
        return
    columns = [Column(key.capitalize(), key) for key in invitations.Invitation._fields]
    print_table(Table(columns, [each._asdict() for each in made]), table_format)


@click.command()
@click.argument("path")
@click.option("--to", metavar="URL", help="The address of the ladder.  [default: $ARENA_URL]")
@click.option("--token", help="The token from your invitation.  [default: $ARENA_TOKEN]")
@flags.table_format
def submit(path: str, to: str | None, token: str | None, table_format: str) -> None:
    """Upload a bot to a ladder, and print the result of its check.

    PATH is one file, or a folder or archive that holds the bot and all that it needs. The exit
    status is 0 if it is entered. If it is not, your last good version plays on.
    """
    receipt = arena.submit(path, to=to, token=token)
    if table_format != "table":
        columns = [Column(key.capitalize(), key) for key in receipt._fields]
        print_table(Table(columns, [receipt._asdict()]), table_format)
    elif receipt.entered:
        said = f"      Upload {receipt.upload} is entered as {receipt.name}. {receipt.message}"
        click.echo(click.style("ok", "green") + printable(said))
    else:
        place = f"{receipt.file}, line {receipt.line}" if receipt.line else receipt.file
        click.echo(
            click.style("FAILED", "red") + printable(f"  Upload {receipt.upload} is not entered.")
        )
        click.echo(printable_lines(f"  {': '.join(filter(None, (place, receipt.message)))}"))
        if receipt.source:
            click.secho(printable(f"      {receipt.source}"), dim=True)
    if not receipt.entered:
        raise click.exceptions.Exit(1)
