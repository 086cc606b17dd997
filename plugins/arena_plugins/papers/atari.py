"""The table of scores in Mnih et al. 2013, beside the weights that `dqn` ships."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

import click
import numpy as np

import arena
from arena_plugins.dqn.agent import DQN
from arena_plugins.papers.experiment import (
    ExperimentReport,
    announce,
    experiment,
    interval_text,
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
NOTES: Final = (
    "The first five scores are those of Mnih et al. 2013, measured without sticky actions.",
    "Ours are under the v5 protocol (sticky actions 0.25, 108,000 frames at most), which is "
    "harder. They are blank where dqn ships no weights.",
)


@experiment(seeds=30)
@click.option("--workers", type=click.IntRange(1), help="Processes; by default one for each core.")
def atari(seeds: int, workers: int | None) -> ExperimentReport:
    """The 2013 DQN paper's seven games, beside the shipped weights."""
    rows, panels = [], []
    for rom, published in PUBLISHED.items():
        row: dict[str, Any] = {"game": rom, **dict(zip(PLAYERS, published, strict=True))}
        row |= dict.fromkeys(("ours", "interval", "seeds", "frames_trained", "protocol"))
        rows.append(row)
        game = f"atari:rom={rom}"
        spec = arena.make_game(game).spec
        for path in DQN.files(spec, {"weights": None}):
            announce(f"{seeds} episodes of {rom}")
            scores = _scores(game, seeds, workers)
            ours = result_row("score", "dqn", row["dqn"], scores)
            steps = int(arena.load_weights(path, agent=DQN.name, game=spec).recipe["steps"])
            row |= {"ours": ours.ours, "interval": ours.interval, "seeds": seeds}
            row |= {"frames_trained": 4 * steps, "protocol": "v5"}
            curves = [arena.Curve("ours", range(1, seeds + 1), np.sort(scores))] + [
                arena.Curve(f"{player}, 2013", [1, seeds], [row[player]] * 2, dashed=True)
                for player in ("dqn", "human", "random")
            ]
            panels.append(arena.Panel(curves, "episode, worst first", "score", rom))
    columns = [
        arena.Column("Game", "game"),
        *(arena.Column(p.upper() if p == "dqn" else p.title(), p, ",g") for p in PLAYERS),
        arena.Column("Ours", "ours", ",.1f"),
        arena.Column("95% interval", interval_text, right=True),
        arena.Column("Frames trained", "frames_trained", ",d"),
        arena.Column("Protocol", "protocol"),
    ]
    title = "Mean scores in Atari games"
    return ExperimentReport(title, (), panels, table=arena.Table(columns, rows, title, NOTES))


def _scores(game: str, seeds: int, workers: int | None) -> list[float]:
    with TemporaryDirectory() as folder:
        played = arena.tournament(
            game, ["dqn"], repetitions=seeds, seed=0, workers=workers, db=Path(folder, "db")
        )
    assert isinstance(played, arena.Leaderboard)
    return list(played.results.scores[:, 0])
