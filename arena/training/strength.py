"""Strength against training time, from an ordinary tournament among a run's snapshots."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import arena
from arena.display.notices import say
from arena.entrants.entrant import Entrant, EntrantLike
from arena.entrants.registry import registry
from arena.game import Game
from arena.training.checkpoints import Checkpoints, Ledger


def rate_snapshots(
    player: Entrant,
    game: str | type[Game],
    files: Checkpoints,
    ledger: Ledger,
    repetitions: int,
    workers: int,
) -> list[dict[str, Any]]:
    """A row for each snapshot, earliest first. `random` stands for no training at all."""
    kept = {files.snapshot(n): seconds for n, seconds in ledger.snapshots if n != ledger.number}
    field: list[EntrantLike] = ["random"] if "random" in registry().agents else []
    minutes = {"random": 0.0}
    for weights, seconds in {**kept, files.out: ledger.seconds}.items():
        label = "final" if weights == files.out else f"after {seconds / 60:.2f} min"
        minutes[label] = seconds / 60
        field.append(Entrant(player.agent, **player.options | {"weights": weights, "label": label}))
    say(f"{files.out.name} is written. Rating its snapshots (--strength 0 skips this).")
    with TemporaryDirectory() as folder:
        result = arena.tournament(
            game,
            field,
            repetitions=repetitions,
            seed=ledger.seed,
            workers=workers,
            db=Path(folder, "snapshots.db"),
        )
    assert isinstance(result, arena.Leaderboard)  # A suite is never trained on.
    rows = [
        {"agent": row.agent, "minutes": minutes[row.agent], "mu": row.mu, "sigma": row.sigma}
        for row in result.standings
    ]
    return sorted(rows, key=lambda row: row["minutes"])
