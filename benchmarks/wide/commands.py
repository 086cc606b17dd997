"""Each command as it is typed, in seconds, with a small input and with one ten times as large.

A ratio is for the same work called from Python, so that neither side's imports count.
"""

import shutil
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

import arena
from benchmarks import bots, imports, poker, submissions
from benchmarks.shared import bandit_peers, commands, openspiel_peers, peers
from benchmarks.shared.commands import ARENA, BOT
from benchmarks.shared.timing import command_seconds, rate, seconds_of
from benchmarks.wide.rows import Peer, Request, Row, Timings, if_installed, show_rows

DILEMMA = "prisoners-dilemma"
SMALL, LARGE = 1, 10
STORED = "tournament, one-move matches"
STRATEGIES = ["tit-for-tat", "grim", "random", "generous-tit-for-tat", "win-stay-lose-shift"]


class Job(NamedTuple):
    name: str
    size: str
    """What the small and the large job have."""
    words: tuple = ()
    typed: str = ""
    call: Callable[[], object] | None = None
    peer: Peer | None = None
    units: int = 0
    """How many of the peer's units the call amounts to."""
    after: str = ""
    """The name of the job whose database it reads."""


def tournament(name, size, game, agents, peer=None, units=0, db="other.db", **settings) -> Job:
    """A tournament on one worker, as a peer has one core."""
    settings |= {"seed": 7, "workers": 1}
    flags = [(f"--{key.replace('_', '-')}", value) for key, value in settings.items()]
    words = commands.tournament(db, game, agents, *chain(*flags))[1:]
    call = partial(arena.tournament, game, agents, db=db, **settings)
    return Job(name, size, words, "", call, peer, units)


def on_a_store(scale: int) -> Iterator[Job]:
    entrants, repetitions = 18 * scale, 30 // scale
    matches, size = entrants * (entrants - 1) * repetitions, "18 / 180 entrants"
    field, db = ["random"] * entrants, ("--db", "arena.db")
    axelrod = peers.axelrod_tournament(field[:18], 1, 2 * repetitions, 0)
    peer = Peer("Axelrod", axelrod, "It keeps no database. Its time is scaled from 18 entrants.")
    settings = {"rounds": 1, "repetitions": repetitions, "db": "arena.db"}
    yield tournament(
        STORED, f"{size}, 9,180 / 96,660 matches", DILEMMA, field, peer, matches, **settings
    )

    def job(name: str, *words: object, **more) -> Job:
        return Job(name, size, (*words, *db), after=STORED, **more)

    unequal = "It only fits strengths, from memory. We read the database, and add intervals."
    peer = Peer("Evalica's Bradley-Terry", peers.evalica_games(entrants, matches), unequal)
    call = partial(arena.leaderboard, rating="elo", db="arena.db")
    elo = ("leaderboard", "--rating", "elo")
    yield job("leaderboard --rating elo", *elo, call=call, peer=peer, units=matches)
    unequal = "It updates once for each game. We fit one ranking for each repetition."
    peer = Peer("trueskill", peers.trueskill_games(entrants), unequal)
    call = partial(arena.leaderboard, db="arena.db")
    yield job("leaderboard", "leaderboard", call=call, peer=peer, units=matches)
    yield job("leaderboard --crosstable", "leaderboard", "--crosstable")
    yield job("leaderboard --baseline", "leaderboard", "--baseline", "random")
    yield job("leaderboard --plot", "leaderboard", "--plot", "figure.png")
    yield job("history 1", "history", 1)
    yield job("history 1 --agent", "history", 1, "--agent", "random")
    yield job("replay", "replay", matches)
    yield job("report", "report", "--out", "site")
    yield job("feedback --replays 5", "feedback", "--replays", 5)
    yield job("resume --self-play", "resume", "--self-play")
    yield job("population", "population")
    yield job("resume --agent", "resume", "--agent", "grim")


def tournaments(scale: int) -> Iterator[Job]:
    turns, repetitions = 170, 15 * scale
    axelrod = peers.axelrod_tournament(STRATEGIES, turns, 20, noise=0.03)
    yield tournament(
        "tournament, noisy dilemma",
        "300 / 3,000 matches of 170 turns",
        f"{DILEMMA}:noise=0.03",
        STRATEGIES,
        Peer("Axelrod", axelrod, "It keeps no database, and a third of its matches are self-play."),
        20 * repetitions,
        rounds=turns,
        repetitions=repetitions,
    )
    seeds, pulls = 120 * scale, 7_000
    for agent in ("ucb1", "thompson"):
        work = bandit_peers.across_seeds(agent, 13, seeds)
        yield tournament(
            f"tournament, {agent}",
            "120 / 1,200 seeds of 7,000 pulls, 13 arms",
            f"bandit:arms=13,pulls={pulls}",
            [agent],
            Peer("NumPy across seeds", work, "It records no pull, regret or curve."),
            seeds * pulls,
            repetitions=seeds,
        )
    field = ["free-rider", "group-grim", "conditional-cooperator", "random"]
    yield tournament(
        "tournament, public-goods",
        "2 / 20 repetitions, 5 players",
        "public-goods:players=5",
        field,
        repetitions=2 * scale,
    )
    yield tournament(
        "tournament --end-chance",
        "10 / 100 repetitions",
        DILEMMA,
        STRATEGIES,
        end_chance=0.02,
        repetitions=10 * scale,
    )
    field = ["random"] * 23 * scale
    for schedule, settings in {
        "knockout": {"groups": 4 if scale == SMALL else 32, "repetitions": 1},
        "swiss": {"repetitions": 1},
        "sampled": {"budget": 10 * len(field)},
        "adaptive": {"budget": 10 * len(field)},
    }.items():
        name, size = f"tournament --schedule {schedule}", "23 / 230 entrants"
        yield tournament(name, size, "connect-four", field, schedule=schedule, **settings)
    sweep = f"explore-first:tries={{1..{12 * scale}}}"
    size = "12 / 120 values"
    yield tournament(
        "tournament, a sweep of entrants", size, "bandit:pulls=90", [sweep], repetitions=5
    )
    sweep = f"bandit:pulls=90,arms={{2..{12 * scale + 1}}}"
    yield tournament("tournament, a sweep of games", size, sweep, ["ucb1", "moss"], repetitions=5)


def with_bots(scale: int) -> Iterator[Job]:
    rounds, size = 1_500 * scale, "2 matches of 1,500 / 15,000 rounds"
    settings = {"rounds": rounds, "repetitions": 1}
    unequal = "Its bots share its process, unconfined. Its matches have 1,000 rounds."
    peer = Peer("kaggle-environments", peers.kaggle_steps("kaggle_bot.py"), unequal)
    yield tournament(
        "tournament, sandboxed Python bots",
        size,
        "rock-paper-scissors",
        ["counter.py"] * 2,
        if_installed("kaggle_environments", peer),
        2 * rounds,
        **settings,
    )
    name = "tournament, sandboxed C++ bots, with their build"
    yield tournament(name, size, DILEMMA, ["tft.cpp"] * 2, **settings)
    size = "3 / 30 submissions"
    name = "tournament, an archive"
    yield tournament(
        name, size, DILEMMA, ["class.zip"], schedule="sampled", rounds=30, repetitions=1
    )
    yield Job("check, an archive", size, ("check", "class.zip", "--game", DILEMMA))
    game = DILEMMA if scale == SMALL else "traveler"
    yield Job("check", f"{DILEMMA} / traveler", ("check", "bot.py", "--game", game))


def others(scale: int) -> Iterator[Job]:
    go, boards, db = "go9" if scale == SMALL else "go19", "go9 / go19", ("--db", "other.db")
    yield Job("import, CSV", "20,000 / 200,000 rows", ("import", "games.csv", "--db", "csv.db"))
    records = ("--db", "sgf.db")
    imported = "import, an archive of SGF"
    yield Job(imported, "70 / 700 games", ("import", "sgf.zip", *records))
    export = ("replay", "--tournament", 1, "--out", "exported", "--format", "sgf", *records)
    yield Job("replay --tournament", "70 / 700 games", export, after=imported)
    pair = ("mcts:simulations=20", "random")
    board = "hex:size=5" if scale == SMALL else "hex:size=16"
    yield Job("compare", "Hex, 5x5 / 16x16", ("compare", *pair, "--game", board, "--seed", 1, *db))
    seats = ("--agent", "human", "--agent", "grim", "--rounds", 300 * scale)
    yield Job(
        "play, by hand",
        "300 / 3,000 rounds",
        ("play", "--game", DILEMMA, *seats),
        "0\n" * 300 * scale,
    )
    yield Job("play", boards, ("play", "--game", go, "--seed", 1, *("--agent", "random") * 2))
    steps, learnt = 30_000 * scale, "rock-paper-scissors"
    learners = openspiel_peers.learners("q-learning", arena.make_game(learnt))
    yield Job(
        "train q-learning",
        "30,000 / 300,000 steps",
        ("train", "q-learning", "--game", learnt, "--steps", steps, "--strength", 0, "--out", "q"),
        call=partial(arena.train, "q-learning", learnt, steps=steps, strength=0, out="q"),
        peer=Peer("OpenSpiel", learners["OpenSpiel"], "It saves no weights or curve."),
        units=2 * steps,
    )
    cards = poker.GAMES[scale == LARGE]
    solver = openspiel_peers.solving(openspiel_peers.their_game(arena.make_game(cards)))
    yield Job(
        "cfr, solving in Python",
        "Kuhn / Leduc poker",
        call=partial(poker.solve, cards),
        peer=Peer("OpenSpiel's C++ CFR+", solver, "It walks the tree; we use the sequence form."),
        units=poker.ITERATIONS,
    )
    moves = "clear_board\ngenmove b\ngenmove w\n" * 100 * scale
    yield Job("gtp", "200 / 2,000 moves", ("gtp", "random"), moves)
    yield Job("reproduce centipede", "1 / 10 seeds", ("reproduce", "centipede", "--seeds", scale))
    people = (f"person {number}" for number in range(30 * scale))
    yield Job("invite", "30 / 300 people", ("invite", *people, "--db", "ladder.db"))
    yield Job("new agent", boards, ("new", "agent", "mine", "--game", go))
    yield Job("agents --game", boards, ("agents", "--game", go))
    yield Job("games NAME", boards, ("games", go))
    if scale == SMALL:
        yield Job("plugins", "", ("plugins",))


def jobs(scale: int) -> Iterator[Job]:
    """They run in this order, in a folder with the files of `write_inputs`."""
    return chain(on_a_store(scale), tournaments(scale), with_bots(scale), others(scale))


def commands_typed() -> set[str]:
    return {job.words[0] for job in jobs(SMALL) if job.words}


def write_inputs(folder: Path, scale: int) -> None:
    folder.mkdir()
    for name, text in {
        "bot.py": BOT.format(slips=0.1),
        "counter.py": bots.ARENA_COUNTER,
        "kaggle_bot.py": bots.KAGGLE_COUNTER,
        "tft.cpp": bots.TIT_FOR_TAT,
    }.items():
        (folder / name).write_text(text)
    submissions.write_export(folder / "class.zip", 3 * scale)
    rng = np.random.default_rng(7)
    imports.write_games(folder / "games.csv", imports.pairs(rng, 20_000 * scale, 70 * scale), rng)
    with zipfile.ZipFile(folder / "sgf.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number, pair in enumerate(imports.pairs(rng, 70 * scale, 7 * scale)):
            archive.writestr(f"{number}.sgf", imports.sgf(rng, *pair, moves=60))


def measure(job: Job, found: Timings, typed_in: Path, called_in: Path) -> None:
    """Adds one timing. Each way of asking has its own folder, so that both start alike."""
    with chdir(called_in):
        if job.peer:
            called, found.peer = seconds_of(job.call), job.peer
            if theirs := rate(job.peer.work, 0.4):
                found.ratios.append(job.units / theirs / called)
    with chdir(typed_in):
        found.ours.append(
            command_seconds(ARENA, *job.words, typed=job.typed) if job.words else called
        )


def run(request: Request) -> None:
    wanted = {job.name: job for job in jobs(SMALL) if request.wants(job.name)}
    names = wanted.keys() | {job.after for job in wanted.values()}
    found: dict[tuple[str, int], Timings] = defaultdict(Timings)
    if not wanted:
        return
    inputs = {scale: request.scratch / f"inputs-{scale}" for scale in (SMALL, LARGE)}
    for scale, folder in inputs.items():
        write_inputs(folder, scale)
    with chdir(shutil.copytree(inputs[SMALL], request.scratch / "warm-up")):
        for job in jobs(SMALL):  # For the imports and kernels of our side of each ratio.
            if job.peer and job.name in names:
                job.call()
    for repeat, scale in product(range(request.repeats), inputs):
        folders = [request.scratch / f"{way}-{scale}-{repeat}" for way in ("typed", "called")]
        for folder in folders:
            shutil.copytree(inputs[scale], folder)
        for job in jobs(scale):
            if job.name in names:
                measure(job, found[job.name, scale], *folders)
    rows = [
        Row({"Command": name, "Small / large": job.size}, found[name, SMALL], found[name, LARGE])
        for name, job in wanted.items()
    ]
    show_rows("Commands", rows, "Seconds")
