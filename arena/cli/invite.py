"""`arena invite`."""

import click

import arena
from arena.cli import flags
from arena.display.output import print_table
from arena.display.tables import Column, Table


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
