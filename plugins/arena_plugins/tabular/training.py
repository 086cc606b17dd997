"""`arena train` for the tabular learners."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

import numpy as np

import arena
from arena_plugins.bandits.games import Bandit
from arena_plugins.tabular.learner import Learner

BATCH_STEPS: Final = 20_000
ENDLESS: Final = 10**18


class SelfPlay(arena.Trainer):
    """A learner in every seat, and one table that they all read and write."""

    def __init__(
        self, learner: type[Learner[Any]], training: arena.Training, options: Mapping[str, Any]
    ) -> None:
        game, spec = training.game, training.game.spec
        reason = learner.refusal(spec, options)
        if not reason and isinstance(game, Bandit) and game.means is None:
            reason = "its means are drawn anew for each match; give it some, as in means=[0.5,0.4]"
        if reason:
            raise arena.UsageError(f"{learner.name} cannot learn {training.game_name}: {reason}")
        self._training = training
        # Exploration follows the run's progress, not the rounds of any one batch.
        self._players = [
            learner(
                arena.Seat(index, spec, ENDLESS, training.seed * spec.players + index), **options
            )
            for index in range(spec.players)
        ]
        self._share_table(steps=0)
        self._rounds = 1

    def _share_table(self, steps: int) -> None:
        for player in self._players:
            player.table, player.steps = self._players[0].table, steps

    def advance(self, done: float) -> arena.Progress:
        first, total = self._players[0], self._training.steps
        for player in self._players:
            player.set_progress(done)
        before, rounds = first.steps, self._rounds
        seed = int(np.random.default_rng([self._training.seed, before]).integers(2**63))
        record = arena.play(self._training.game, self._players, rounds=rounds, seed=seed)
        if record.forfeit:
            raise arena.ArenaError(f"the learner failed: {record.forfeit.detail}")
        wanted = min(BATCH_STEPS, total // 50, total - first.steps) if total else BATCH_STEPS
        self._rounds = max(1, min(4 * rounds, wanted * rounds // (first.steps - before)))
        figures = {
            "score": float(np.mean(record.scores)),
            "exploration": first.exploration,
            "situations": len(first.table),
        }
        return arena.Progress(first.steps, figures)

    def save(self, path: Path, recipe: Mapping[str, str]) -> None:
        self._players[0].save(path, recipe)

    def checkpoint(self, folder: Path) -> None:
        self._players[0].save(folder / "table.safetensors")
        (folder / "steps.json").write_text(json.dumps(self._players[0].steps))

    def restore(self, folder: Path) -> None:
        self._players[0].load(folder / "table.safetensors")
        self._share_table(json.loads((folder / "steps.json").read_text()))
