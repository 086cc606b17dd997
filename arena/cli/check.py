"""`arena check`."""

from __future__ import annotations

import linecache
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from arena.cli import flags
from arena.cli.verdicts import show_source, show_verdict
from arena.display.escaping import printable
from arena.display.output import print_table
from arena.display.tables import Column, Table

if TYPE_CHECKING:
    from arena.testing import Report

_COLUMNS = [
    Column(key.capitalize(), key) for key in ("subject", "game", "check", "file", "line", "message")
]


@click.command()
@click.argument("target")
@click.option(
    "--game",
    metavar="GAME",
    help="Check an agent in this game.  [default: one built-in game of each kind]",
)
@click.option(
    "--move-time",
    type=float,
    metavar="SECONDS",
    help="Allow this long for each of an agent's moves, or each of a game's steps.  [default: 5]",
)
@click.option(
    "--startup-time",
    type=float,
    metavar="SECONDS",
    help="Allow this long for loading.  [default: 20 for a bot from a file, and otherwise 120]",
)
@click.option(
    "--memory",
    type=int,
    metavar="MB",
    help="Allow a bot from a file this much memory.  [default: 2048]",
)
@click.option(
    "--rounds",
    type=int,
    help="Play this many rounds in each match.  [default: the game's, up to 200]",
)
@click.option(
    "--seconds", type=float, help="Keep playing test matches for about this long.  [default: 2]"
)
@click.option(
    "--steps",
    type=int,
    help="Fail a game if a round lasts more than this many steps.  [default: 100000]",
)
@click.option("--seed", type=int, help="Seed the test matches with this number.  [default: 0]")
@click.option(
    "--trust", is_flag=True, help="Run the files outside the sandbox, with all your rights."
)
@flags.roster
@flags.table_format
def check(
    target: str, game: str | None, roster: str | None, table_format: str, **limits: Any
) -> None:
    """Test that an agent or a game follows arena's rules, and explain each failure.

    TARGET is an installed name, a .py file, file.py::Class or a folder or archive of bots, with
    options as in a tournament. Nothing is stored. The exit status is 1 if anything fails.
    """
    from arena.entrants.submissions.roster import read_roster
    from arena.testing.reports import Limits
    from arena.testing.targets import examine

    people = read_roster(roster) if roster is not None else []
    reports = []
    for report in examine(target, Limits.checked(**limits), game, people=people):
        reports.append(report)
        if table_format == "table":
            _show(report)
    failed = sum(bool(report.failures) for report in reports)
    if table_format != "table":
        print_table(Table(_COLUMNS, [row for each in reports for row in _rows(each)]), table_format)
    elif len(reports) > 1:
        click.echo(f"{len(reports) - failed} passed, {failed} failed")
    if failed:
        raise click.exceptions.Exit(1)


def _show(report: Report) -> None:
    from arena.testing.targets import relative_path

    if not report.failures:
        show_verdict(True, f"{report.title}: {report.summary}")
        return
    show_verdict(False, report.title)
    for failure in report.failures:
        click.echo(printable(f"  {failure._replace(file=relative_path(failure.file))}"))
        show_source(linecache.getline(failure.file, failure.line).strip())
    if report.summary:
        click.echo(f"  {report.summary}")


def _rows(report: Report) -> Iterator[dict[str, Any]]:
    from arena.entrants.submissions.unpacking import as_handed_in

    about = {"subject": report.subject, "game": report.game, "passed": not report.failures}
    for failure in report.failures:
        yield about | failure._replace(file=as_handed_in(failure.file))._asdict()
    if not report.failures:
        yield about | {"check": "ok", "message": report.summary, "file": None, "line": None}
