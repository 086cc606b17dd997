"""`arena replay`."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.cli import flags
from arena.display.escaping import printable
from arena.display.notices import say
from arena.display.words import counted
from arena.errors import ArenaError, UsageError, did_you_mean

if TYPE_CHECKING:
    from arena.game import Game
    from arena.store import StoredMatch, StoredTournament


@click.command()
@click.argument("match", type=int, required=False)
@click.option(
    "--tournament",
    type=int,
    metavar="ID",
    help="Write every match of this tournament, each to its own file in the folder --out.",
)
@click.option(
    "--format",
    "file_format",
    metavar="FORMAT",
    help="Write the match as text, as json, or in a format of its game, such as sgf for Go.  "
    "[default: the suffix of --out, or else text]",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="Write to this file, or with --tournament, to this folder.",
)
@click.option(
    "--boards", is_flag=True, help="In the text format, show the position after every step."
)
@flags.db
def replay(
    match: int | None,
    tournament: int | None,
    file_format: str | None,
    out: Path | None,
    boards: bool,
    db: str | None,
) -> None:
    """Show a stored match move by move, or export it or its whole tournament.

    MATCH is the match's number, which `arena history ID` lists.
    """
    if match is not None and tournament is None:
        suffix = out.suffix[1:].lower() if out else ""
        of_file = "text" if suffix in ("", "txt") else suffix
        _write_one(match, (file_format or of_file).lower(), out, boards, db)
    elif match is not None or tournament is None:
        raise UsageError("give either a match's number or --tournament ID")
    elif out is None:
        raise UsageError("--tournament writes a file for each match: add --out FOLDER")
    else:
        _write_all(tournament, (file_format or "text").lower(), out, boards, db)


def _write_one(
    match: int, file_format: str, out: Path | None, boards: bool, db: str | None
) -> None:
    from arena.store.replays import game_of, read_match

    if out and out.is_dir():
        raise UsageError(f"{out} is a folder: name a file, or write every match with --tournament")
    stored, tournament = read_match(match, db)
    game = _game_if_any(lambda: game_of(stored, tournament), file_format)
    data = _exported(stored, tournament, game, file_format, boards)
    if out:
        out.write_bytes(data)
    elif b"\0" in data and sys.stdout.isatty():
        raise UsageError(f"a terminal cannot show {file_format}: add --out FILE.{file_format}")
    else:
        click.echo(data, nl=False)


def _write_all(number: int, file_format: str, out: Path, boards: bool, db: str | None) -> None:
    from arena.store import Matches, Tournaments, open_database
    from arena.store.replays import game_of

    if out.exists() and not out.is_dir():
        raise UsageError(f"--tournament writes to a folder, and {out} is a file")
    suffix, game, written = "txt" if file_format == "text" else file_format, None, 0
    with open_database(db) as connection:
        tournament, store = Tournaments(connection).get(number), Matches(connection)
        matches, imported = store.ids(tournament.id), tournament.conditions.imported
        for stored in map(store.get, matches):
            if imported and stored.record.original is None:
                continue
            if imported or not written:  # Each imported match has its own board and start.
                game = _game_if_any(partial(game_of, stored, tournament), file_format)
            data = _exported(stored, tournament, game, file_format, boards)
            out.mkdir(parents=True, exist_ok=True)
            (out / f"{stored.id:0{len(str(matches[-1]))}}.{suffix}").write_bytes(data)
            written += 1
    if not written:
        raise ArenaError(f"tournament {number} has no match with moves")
    if written < len(matches):
        say(f"Left out {counted(len(matches) - written, 'match')} imported without moves")
    say(f"Wrote {counted(written, 'match')} to {out}")


def _game_if_any(find: Callable[[], Game], file_format: str) -> Game | None:
    """The game that replays a match. Text and JSON can do without it."""
    try:
        return find()
    except ArenaError as error:
        if file_format not in ("text", "json"):
            raise
        say(f"The game cannot be replayed, so only the stored record is shown: {error}")
        return None


def _exported(
    stored: StoredMatch,
    tournament: StoredTournament,
    game: Game | None,
    file_format: str,
    boards: bool,
) -> bytes:
    from arena.cli import transcript
    from arena.store.replays import replay_of

    played = replay_of(stored, tournament, game) if game else None
    if file_format == "json":
        return json.dumps(transcript.match_json(stored, tournament, played)).encode() + b"\n"
    if file_format == "text" or played is None:
        title = f"Match {stored.id} of {tournament.conditions.title}: {' v '.join(stored.labels)}"
        moves = (
            transcript.move_lines(played, boards=boards)
            if played
            else [str(stored.record.actions or "")]
        )
        lines = chain([title, ""], moves, [""], transcript.ending_lines(stored))
        return "".join(f"{printable(line)}\n" for line in lines).encode()
    if file_format not in played.game.formats:
        hint = did_you_mean(file_format, ["text", "json", *played.game.formats])
        raise UsageError(f"{tournament.conditions.title} has no format '{file_format}'. {hint}")
    return played.game.export(played, file_format)
