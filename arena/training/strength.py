"""Strength against training time, from an ordinary tournament among a run's snapshots."""

from __future__ import annotations

from typing import Any

import arena
from arena.display.notices import say
from arena.entrants.entrant import Entrant, EntrantLike
from arena.entrants.registry import registry
from arena.game import Game
from arena.scratch import scratch_folder
from arena.training.checkpoints import Checkpoints, RunRecord


def rate_snapshots(
    player: Entrant,
    game: str | type[Game],
    files: Checkpoints,
    record: RunRecord,
    repetitions: int,
    workers: int,
) -> list[dict[str, Any]]:
    """Rates the snapshots, and returns a row for each, earliest first. `random` is at minute 0."""
    # Of two snapshots that are so close that they would have the same label, only one plays.
    snapshots = {
        f"after {seconds / 60:.2f} min": (files.snapshot(number), seconds)
        for number, seconds in record.snapshots
        if number != record.number
    } | {"final": (files.out, record.seconds)}
    field: list[EntrantLike] = ["random"] if "random" in registry().agents else []
    minutes = {"random": 0.0}
    for label, (weights, seconds) in snapshots.items():
        minutes[label] = seconds / 60
        field.append(Entrant(player.agent, **player.options | {"weights": weights, "label": label}))
    say(f"{files.out.name} is written. Rating its snapshots (--strength 0 skips this).")
    with scratch_folder() as folder:
        result = arena.tournament(
            game,
            field,
            repetitions=repetitions,
            seed=record.seed,
            workers=workers,
            db=folder / "snapshots.db",
        )
    assert isinstance(result, arena.Leaderboard)  # A suite is never trained on.
    rows = [
        {"agent": row.agent, "minutes": minutes[row.agent], "mu": row.mu, "sigma": row.sigma}
        for row in result.standings
    ]
    return sorted(rows, key=lambda row: row["minutes"])
