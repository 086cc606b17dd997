"""`arena submit`."""

import click

import arena
from arena.cli import flags
from arena.cli.verdicts import show_source, show_verdict
from arena.display.escaping import printable_lines
from arena.display.output import print_table
from arena.display.tables import Column, Table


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
        entered = f"Upload {receipt.upload} is entered as {receipt.name}."
        show_verdict(True, f"{entered} {receipt.message}")
    else:
        show_verdict(False, f"Upload {receipt.upload} is not entered.")
        place = f"{receipt.file}, line {receipt.line}" if receipt.line else receipt.file
        click.echo(printable_lines(f"  {': '.join(filter(None, (place, receipt.message)))}"))
        show_source(receipt.source)
    if not receipt.entered:
        raise click.exceptions.Exit(1)
