"""Each command, typed and called from Python, in seconds."""

from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from math import inf
from pathlib import Path
from typing import NamedTuple

import arena
from arena.testing import check_agent
from benchmarks import poker
from benchmarks.shared import openspiel_peers, peers
from benchmarks.shared.commands import ARENA, BOT, tournament
from benchmarks.shared.timing import Work, command_seconds, rate, seconds_of, show

GAME = "prisoners-dilemma"
STORED = ("resume", "leaderboard", "history", "replay", "report")
"""The commands that need the tournament to have been played."""


class Size(NamedTuple):
    entrants: int
    repetitions: int
    go: str
    table_game: str
    scale: int


WARM_UP = Size(3, 1, "go:size=5", GAME, 1)
USUAL = Size(20, 26, "go9", GAME, 1)
LARGE = Size(200, 26, "go13", "traveler", 10)


class Job(NamedTuple):
    """One piece of work in each of the ways to ask for it, and how many of a peer's units it is."""

    name: str
    words: tuple = ()
    call: Callable[[], object] | None = None
    peer: tuple[str, Work, int] | None = None
    typed: str = ""


def jobs(size: Size) -> Iterator[Job]:
    """The command line and Python each have a folder of their own, with these files in it."""
    db, bot, field = "arena.db", Path("bot.py"), ["random"] * size.entrants
    matches = size.entrants * (size.entrants - 1) * size.repetitions
    flags = ("--rounds", 1, "--repetitions", size.repetitions, "--seed", 1)
    yield Job(
        "tournament",
        tournament(db, GAME, field, *flags)[1:],
        partial(
            arena.tournament, GAME, field, rounds=1, repetitions=size.repetitions, seed=1, db=db
        ),
        ("Axelrod", peers.axelrod_tournament(field[:20], 1, 2 * size.repetitions, 0), matches),
    )
    yield Job(
        "leaderboard",
        ("leaderboard", "--db", db),
        partial(arena.leaderboard, db=db),
        ("trueskill", peers.trueskill_games(size.entrants), matches),
    )
    yield Job("leaderboard --crosstable", ("leaderboard", "--crosstable", "--db", db))
    yield Job("history 1", ("history", 1, "--db", db))
    yield Job(
        "replay",
        ("replay", matches, "--db", db),
        lambda: [*arena.load_replay(matches, db=db).frames()],
    )
    yield Job(
        "report", ("report", "--out", "site", "--db", db), partial(arena.report, "site", db=db)
    )
    yield Job(
        "resume --agent",
        ("resume", "--agent", "grim", "--db", db),
        partial(arena.resume, agents=["grim"], db=db),
    )
    pair = ("mcts:simulations=50", "random")
    yield Job(
        "compare",
        ("compare", *pair, "--game", size.go, "--seed", 1, "--db", db),
        partial(arena.compare, *pair, size.go, seed=1, db=db),
    )
    steps, learnt = 100_000 * size.scale, "rock-paper-scissors"
    yield Job(
        "train q-learning",
        ("train", "q-learning", "--game", learnt, "--steps", steps, "--strength", 0, "--out", "q"),
        partial(arena.train, "q-learning", learnt, steps=steps, strength=0, out="q"),
        (
            "OpenSpiel",
            openspiel_peers.learners("q-learning", arena.make_game(learnt))["OpenSpiel"],
            2 * steps,
        ),
    )
    cards = poker.GAMES[size is LARGE]
    solver = openspiel_peers.solving(openspiel_peers.their_game(arena.make_game(cards)))
    yield Job(
        "cfr, solving", (), partial(poker.solve, cards), ("OpenSpiel", solver, poker.ITERATIONS)
    )
    yield Job(
        "check",
        ("check", bot, "--game", size.table_game),
        partial(check_agent, str(bot), size.table_game),
    )
    yield Job(
        "gtp", ("gtp", "random"), typed="clear_board\ngenmove b\ngenmove w\n" * 100 * size.scale
    )
    yield Job("reproduce centipede", ("reproduce", "centipede", "--seeds", size.scale))
    yield Job("new agent", ("new", "agent", "mine", "--game", size.go))
    yield Job("agents --game", ("agents", "--game", size.go))
    yield Job("games", ("games",))
    yield Job("plugins", ("plugins",))


def measure(size: Size, scratch: Path, names: set[str]) -> dict[str, tuple]:
    """For each job: the typed command's seconds, the call's, the peer and the ratio to it."""
    typed_in, called_in = (scratch / f"{way}-{size.entrants}" for way in ("typed", "called"))
    for folder in (typed_in, called_in):
        folder.mkdir()
        (folder / "bot.py").write_text(BOT.format(slips=0.1))
    found = {}
    for job in (job for job in jobs(size) if job.name in names):
        with chdir(called_in):
            called = job.call and seconds_of(job.call)
        if size is not WARM_UP:
            with chdir(typed_in):
                typed = command_seconds(ARENA, *job.words, typed=job.typed) if job.words else None
            peer, work, units = job.peer or ("", None, 0)
            found[job.name] = typed, called, peer, work and units / rate(work, 0.5) / called
    return found


def run(scratch: Path, is_wanted: Callable[..., bool]) -> None:
    names = {job.name for job in jobs(WARM_UP) if is_wanted("commands", job.name)}
    if any(name.startswith(STORED) for name in names):
        names.add("tournament")
    _, usual, large = (measure(size, scratch, names) for size in (WARM_UP, USUAL, LARGE))
    rows = []
    for name, (typed, called, peer, ratio) in usual.items():
        typed_large, called_large, _, ratio_large = large[name]
        rows.append(
            {"Command": name, "Typed": typed, "Typed, larger": typed_large}
            | {"Python": called, "Python, larger": called_large}
            | {"Peer": peer, "Ratio": ratio, "Ratio, larger": ratio_large}
        )
    rows.sort(key=_gap)
    show("Commands in seconds, worst first", rows)


def _gap(row: dict) -> tuple[float, float]:
    """The ratio to a peer, and failing that, the slowdown."""
    slowdown = row["Typed, larger"] / row["Typed"] if row["Typed"] else 1
    return min(row["Ratio"] or inf, row["Ratio, larger"] or inf), -slowdown
