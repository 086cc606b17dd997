"""Trains the tabular learners by self-play, for `arena train`."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Final, Protocol, cast

import numpy as np

import arena

BATCH_STEPS: Final = 20_000
UNLIMITED_ROUNDS: Final = 10**18


class TrainableLearner(Protocol):
    """The parts of a tabular learner that the trainer uses, beyond those of every agent."""

    table: dict[Any, Any]
    steps: int
    exploration: float

    def set_progress(self, progress: float) -> None: ...

    def save(self, path: Path, recipe: Mapping[str, str] | None = None) -> None: ...

    def load(self, path: Path) -> None: ...


class TabularTrainer(arena.Trainer):
    """Puts a learner in every seat, all of which read and update one shared table."""

    def __init__(
        self, make_learner: Callable[[arena.Seat], TrainableLearner], training: arena.Training
    ) -> None:
        spec = training.game.spec
        self._training = training
        # The learners are told that the match never ends, so that their exploration follows the
        # progress of the whole run, which `advance` sets.
        self._players = [
            make_learner(
                arena.Seat(index, spec, UNLIMITED_ROUNDS, training.seed * spec.players + index)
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
        steps_before, rounds = first.steps, self._rounds
        seed = int(np.random.default_rng([self._training.seed, steps_before]).integers(2**63))
        agents = cast("list[arena.Agent]", self._players)
        record = arena.play(self._training.game, agents, rounds=rounds, seed=seed)
        if record.forfeit:
            raise arena.ArenaError(f"the learner failed: {record.forfeit.detail}")
        # Size the next batch to take about target_steps, but let it grow at most fourfold.
        target_steps = min(BATCH_STEPS, total // 50, total - first.steps) if total else BATCH_STEPS
        self._rounds = max(
            1, min(4 * rounds, target_steps * rounds // (first.steps - steps_before))
        )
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
