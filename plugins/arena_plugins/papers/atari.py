"""The table of scores in Mnih et al. 2013, beside the weights that `dqn` ships."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

import click
import numpy as np

import arena
from arena_plugins.atari.game import Atari
from arena_plugins.dqn.agent import DQN
from arena_plugins.dqn.recipes import steps_trained
from arena_plugins.papers.experiment import (
    ExperimentReport,
    announce,
    experiment,
    interval_column,
    result_row,
)

PLAYERS: Final = ("random", "sarsa", "contingency", "dqn", "human")
PUBLISHED: Final = {
    "beam_rider": (354, 996, 1743, 4092, 7456),
    "breakout": (1.2, 5.2, 6, 168, 31),
    "enduro": (0, 129, 159, 470, 368),
    "pong": (-20.4, -19, -17, 20, -3),
    "qbert": (157, 614, 960, 1952, 18900),
    "seaquest": (110, 665, 723, 1705, 28010),
    "space_invaders": (179, 271, 268, 581, 3690),
}
PAPER_EPSILON: Final = 0.05
"""The chance of a random action with which the paper evaluates its agents."""
NOTES: Final = (
    "The first five scores are those of Mnih et al. 2013.",
    "Ours follow that paper: protocol=dqn2013, and a random action one time in 20.",
    "The v5 scores are those of the same weights under sticky actions, with a random action one "
    "time in 1,000.",
)


@experiment(seeds=30)
@click.option(
    "--workers",
    type=click.IntRange(1),
    help="How many processes play episodes. By default there is one for each core.",
)
@click.option(
    "--rom",
    "roms",
    type=click.Choice(list(PUBLISHED)),
    multiple=True,
    help="Plays only this game. It can be repeated.",
)
def atari(seeds: int, workers: int | None, roms: tuple[str, ...]) -> ExperimentReport:
    """Compares the shipped DQN weights with the 2013 paper's scores."""
    rows, panels = [], []
    for rom in roms or PUBLISHED:
        announce(f"{seeds} episodes of {rom} under each protocol")
        published = dict(zip(PLAYERS, PUBLISHED[rom], strict=True))
        game = f"atari:rom={rom},protocol=dqn2013"
        scores = _scores(game, f"dqn:play_epsilon={PAPER_EPSILON}", seeds, workers)
        ours = result_row("score", "dqn", published["dqn"], scores)
        v5 = result_row("score", "dqn", None, _scores(f"atari:rom={rom}", "dqn", seeds, workers))
        rows.append(
            {
                "game": rom,
                **published,
                "ours": ours.ours,
                "interval": ours.interval,
                "v5": v5.ours,
                "v5_interval": v5.interval,
                "seeds": seeds,
                "frames_trained": _frames_trained(game),
                "protocol": "dqn2013",
            }
        )
        curves = [arena.Curve("ours", range(1, seeds + 1), np.sort(scores))] + [
            arena.Curve(f"{player}, 2013", [1, seeds], [published[player]] * 2, dashed=True)
            for player in ("dqn", "human", "random")
        ]
        panels.append(arena.Panel(curves, "episode, worst first", "score", rom))
    columns = [
        arena.Column("Game", "game"),
        *(arena.Column(p.upper() if p == "dqn" else p.title(), p, ",g") for p in PLAYERS),
        arena.Column("Ours", "ours", ",.1f"),
        interval_column("interval", ",.1f"),
        arena.Column("Ours, v5", "v5", ",.1f"),
        interval_column("v5_interval", ",.1f"),
        arena.Column("Frames trained", "frames_trained", ",d"),
    ]
    title = "Mean scores in Atari games"
    return ExperimentReport(title, (), panels, table=arena.Table(columns, rows, title, NOTES))


def _frames_trained(game: str) -> int:
    spec = arena.make_game(game).spec
    [path] = DQN.files(spec, {"weights": None})
    weights = arena.load_weights(path, agent=DQN.name, game=spec)
    trained_on = arena.make_game(weights.recipe["game"])
    assert isinstance(trained_on, Atari)
    return steps_trained(weights) * trained_on.settings.frame_skip


def _scores(game: str, agent: str, seeds: int, workers: int | None) -> list[float]:
    """Plays one episode for each seed, in a database that is thrown away."""
    with TemporaryDirectory() as folder:
        played = arena.tournament(
            game, [agent], repetitions=seeds, seed=0, workers=workers, db=Path(folder, "db")
        )
    assert isinstance(played, arena.Leaderboard)
    return list(played.results.scores[:, 0])
