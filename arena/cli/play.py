"""`arena play`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial

import click

from arena.cli import flags
from arena.display.escaping import printable
from arena.display.output import print_table
from arena.display.tables import Column, Table
from arena.errors import UsageError


@click.command()
@click.option(
    "--game",
    metavar="GAME",
    required=True,
    help="Play this game: name[:key=value,...] or a .py file.",
)
@click.option(
    "--agent",
    "agents",
    multiple=True,
    metavar="AGENT",
    help="Who takes the next seat: human, name[:key=value,...] or a bot's file. Repeat for each.",
)
@click.option(
    "--rounds",
    type=int,
    help="The number of rounds. By default, the game's own number, or at most 10 with a human.",
)
@click.option(
    "--end-chance",
    type=float,
    help="End the match after each round with this chance, and do not tell the players its length.",
)
@click.option(
    "--seed", type=int, help="The same seed gives the same play. By default, a fresh one."
)
@flags.table_format
def play(
    game: str,
    agents: Sequence[str],
    rounds: int | None,
    end_chance: float | None,
    seed: int | None,
    table_format: str,
) -> None:
    """Play one match in this terminal, by hand or between bots.

    There is no clock, and nothing is stored. Python agents run in this process with no sandbox, so
    print() and breakpoint() work in them.
    """
    import arena
    from arena.cli.human import Human, StoppedByUser
    from arena.cli.transcript import move_lines, result_lines
    from arena.matches.lengths import match_length
    from arena.matches.seeds import game_seed
    from arena.matches.settings import settings_for
    from arena.tournaments.human_player import MOST_DEFAULT_ROUNDS_BY_HAND

    rules = arena.make_game(game)
    if len(agents) != (players := rules.spec.players):
        raise UsageError(
            f"{rules.spec.name} needs one --agent for each of its {players} seats, and was given "
            f"{len(agents)}. Use --agent human to play yourself"
        )
    entrants = [arena.Entrant(agent) for agent in agents]
    labels = _distinct([entrant.label or entrant.typed or "" for entrant in entrants])
    humans = [
        seat for seat, entrant in enumerate(entrants) if str(entrant.agent).lower() == "human"
    ]
    if rounds is None and humans and not end_chance:
        rounds = min(rules.default_rounds, MOST_DEFAULT_ROUNDS_BY_HAND)
    settings = settings_for(rules, {"rounds": rounds, "end_chance": end_chance, "seed": seed})
    rounds, end_chance = settings.rounds, settings.end_chance

    say = partial(click.echo, err=table_format != "table")
    seated: list[arena.Entrant | arena.Agent] = list(entrants)
    for seat in humans:
        place = arena.Seat(seat, rules.spec, rounds, end_chance=end_chance)
        seated[seat] = Human(place, rules, labels, say)
    try:
        record = arena.play(rules, seated, rounds, settings.seed, end_chance=end_chance)
    except StoppedByUser:
        say("The match was stopped before its end.")
        return

    if not humans and table_format == "table":
        seed = game_seed(settings.seed, 0)
        replay = arena.Replay(rules, labels, match_length(rounds, end_chance, seed), seed, record)
        for line in move_lines(replay, boards=False):
            say(printable(line))
    reasons = record.forfeit_reasons
    rows = [
        {"seat": seat, "agent": label, "score": score, "forfeit": reasons.get(seat)}
        for seat, (label, score) in enumerate(zip(labels, record.scores, strict=True))
    ]
    columns = [
        Column("Seat", "seat", "d"),
        Column("Agent", "agent"),
        Column("Reward per round", "score", "g"),
    ]
    notes = list(result_lines(record, labels))
    say("")
    print_table(Table(columns, rows, f"{game}, seed {settings.seed}", notes), table_format)


def _distinct(labels: Sequence[str]) -> list[str]:
    """The labels, with the seat's number after each that stands more than once."""
    counts = Counter(labels)
    return [f"{each}-{seat}" if counts[each] > 1 else each for seat, each in enumerate(labels)]
