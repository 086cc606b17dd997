"""`arena.train`: creates a trainer, resumes it from any checkpoint, and runs it to the end."""

from __future__ import annotations

import json
import math
import os
import shlex
import signal
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any, Final

from arena import options, specs
from arena.agent import Agent
from arena.display.notices import say
from arena.entrants.agents import agent_parameters
from arena.entrants.entrant import Entrant, EntrantLike, as_entrant
from arena.entrants.games import GameChoice, GameLike
from arena.entrants.registry import name_of
from arena.entrants.stored_options import options_json
from arena.entrants.suites import expand_games, games_of
from arena.errors import ArenaError, UsageError, describe
from arena.matches.settings import MAX_SEED, fresh_seed
from arena.runtime.processes import usable_cores
from arena.tournaments.execution import MAX_WORKERS
from arena.tournaments.single_match import find_agent
from arena.trainer import Trainer, Training
from arena.training import curves
from arena.training.checkpoints import Checkpoints, RunRecord
from arena.training.progress import progress_line
from arena.training.self_play import SelfPlayTrainer
from arena.training.strength import rate_snapshots

_MAX_SECONDS_BETWEEN_CHECKPOINTS: Final = 60


@dataclass(frozen=True)
class Trained:
    """A finished run. `steps` and `minutes` include those from before any resume."""

    weights: Path
    seed: int
    steps: int
    minutes: float
    figures: Mapping[str, float]
    """The trainer's last figures, such as its recent score."""
    curve: Path
    """The learning curve as CSV."""
    plot: Path
    """The learning curve as a picture."""
    strength: list[dict[str, Any]]
    """In a game ranked by outcome, the minutes, rating mean and sigma of some snapshots."""


@dataclass(frozen=True)
class _RunLength:
    """How long a run is: by the clock, in steps, or whichever ends first."""

    minutes: float | None
    steps: int | None

    def done(self, record: RunRecord) -> float:
        """The fraction of the run that has been completed, from 0 to 1."""
        by_clock = record.seconds / 60 / (self.minutes or math.inf)
        return min(1.0, max(by_clock, record.steps / (self.steps or math.inf)))


def train(
    agent: EntrantLike,
    game: GameLike | Sequence[GameLike],
    *,
    out: str | os.PathLike[str],
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    device: str = "auto",
    strength: int = 2,
    overwrite: bool = False,
) -> Trained:
    """Trains a learner for a total of `minutes` or `steps`, resuming from any checkpoint.

    In a game ranked by outcome, snapshots of the weights then play a tournament of `strength`
    repetitions. `overwrite` starts a new run even if `out` exists, and keeps a copy of that file.
    Some learners take a suite or a list of games as a mix. Their snapshots play its first game.
    """
    _check_ranges(minutes=minutes, steps=steps, seed=seed, workers=workers, strength=strength)
    length, workers = _RunLength(minutes, steps), workers or usable_cores()
    choices = games_of(game)
    built_game, title = choices[0].build(), choices[0].title

    with Checkpoints(Path(os.path.expanduser(out)).resolve()) as files, _running_plugin_code():
        plugin, given = find_agent(agent)
        if choices[1:] and not plugin.trains_on_mixes:
            raise UsageError(
                f"that is a suite of {len(choices)} games, and {name_of(plugin)} learns one game "
                f"at a time, such as {title}"
            )
        name, known = name_of(plugin), agent_parameters(plugin)
        given = options.convert(name, known, given, Path(), built_game.spec.facts)
        values = options.with_defaults(known, given)
        record = _resumed_or_new_record(
            files, _settings_to_match(name, values, choices), seed, overwrite
        )
        mix = [built_game, *(each.build() for each in choices[1:])] if choices[1:] else []
        training = Training(built_game, title, record.seed, workers, device, steps, mix)
        trainer = plugin.trainer(training, values)
        with closing(
            trainer or SelfPlayTrainer(training, plugin, given, files.out.suffix)
        ) as trainer:
            if length.done(record) < 1:
                recipe = _recipe(plugin, given, choices, training, length)
                _run(trainer, record, files, length, recipe)
            else:
                files.publish(record)
                say(
                    f"{files.out.name} has already been trained for that long. "
                    "To continue, give a greater total with --minutes or --steps."
                )
                strength = 0

        ratings = []
        if strength and built_game.spec.ranking == "outcome" and built_game.spec.players > 1:
            player = Entrant(as_entrant(agent).agent, **{**given, **trainer.snapshot_options})
            ratings = rate_snapshots(
                player, expand_games(game)[0], files, record, strength, workers
            )
        curve, plot = curves.paths(files.out)
        if not curve.exists():  # A finished run's has been deleted.
            curves.write(files.out, record.curve)
        if ratings or not plot.exists() or plot.stat().st_mtime < curve.stat().st_mtime:
            others = f" and {len(choices) - 1} more" if mix else ""
            curves.draw(files.out, f"{name} on {title}{others}", record.curve, ratings)
    figures = curves.figures(record.curve[-1])
    return Trained(
        files.out, record.seed, record.steps, record.seconds / 60, figures, curve, plot, ratings
    )


def _check_ranges(**given: float | None) -> None:
    if given["minutes"] is None and given["steps"] is None:
        raise UsageError("say how long to train, with --minutes or --steps")
    bounds = {
        "minutes": (float, 0.001, 10**7),
        "steps": (int, 1, 10**15),
        "seed": (int, 0, MAX_SEED),
        "workers": (int, 1, MAX_WORKERS),
        "strength": (int, 0, 10**6),
    }
    for name, (kind, low, high) in bounds.items():
        if given[name] is not None:
            limits = options.Option("", low, high)
            options.Parameter(name, kind, None, limits).convert(given[name], Path())


def _settings_to_match(
    agent: str, values: Mapping[str, Any], games: Sequence[GameChoice]
) -> dict[str, Any]:
    return {
        "the agent": agent,
        "the game": " ".join(game.title for game in games),
        "the game's version": games[0].version,
        **json.loads(options_json(values)),
    }


def _resumed_or_new_record(
    files: Checkpoints, settings: dict[str, Any], seed: int | None, overwrite: bool
) -> RunRecord:
    """The record of the run to resume, or a new record. Raises if the settings differ."""
    found = None if overwrite else files.read()
    record = found or RunRecord(settings, fresh_seed() if seed is None else seed)
    advice = "Choose another --out, or start afresh with --overwrite."
    before = {**record.settings, "the seed": record.seed}
    for key, value in {**settings, "the seed": record.seed if seed is None else seed}.items():
        if before.get(key) != value:
            was, now = specs.format_value(before.get(key)), specs.format_value(value)
            raise UsageError(
                f"{files.folder} was made with other settings: {key} was {was}, not {now}. {advice}"
            )
    foreign = [files.out] if files.out_belongs_to_others(record) else files.in_the_way()
    if foreign and not overwrite:
        raise UsageError(f"{foreign[0]} exists, and was not written by this training run. {advice}")
    return record


def _recipe(
    agent: type[Agent],
    given: Mapping[str, Any],
    games: Sequence[GameChoice],
    training: Training,
    length: _RunLength,
) -> dict[str, str]:
    """Describes how the weights were trained. Paths are cut to file names, to keep them private."""
    shown = {key: v.name if isinstance(v, Path) else v for key, v in given.items()}
    command = ["arena", "train", specs.format_spec(name_of(agent), shown)]
    for game in games:
        command += ["--game", game.title]
    for flag, value in (vars(length) | {"seed": training.seed}).items():
        if value is not None:
            command += [f"--{flag}", specs.format_value(value)]
    return {
        "command": shlex.join(command),
        "game": training.game_name,
        "workers": str(training.workers),
    }


def _run(
    trainer: Trainer,
    record: RunRecord,
    files: Checkpoints,
    length: _RunLength,
    recipe: dict[str, str],
) -> None:
    if record.number:
        try:
            trainer.restore(files.state(record))
        except Exception as error:
            raise ArenaError(
                f"cannot go on from {files.folder} ({describe(error)}); --overwrite starts afresh"
            ) from error
        say(f"Resuming from {record.steps:,} steps and {record.seconds / 60:.1f} minutes.")
    # More training can make weights worse, so back up finished weights before replacing them.
    needs_backup = files.out.exists() and (record.finished or not record.number)
    start, next_save = monotonic() - record.seconds, 0.0
    with _deferred_interrupts() as interrupted, progress_line(files.out.name) as show:
        while True:
            progress = trainer.advance(length.done(record))
            record.steps, record.seconds = progress.steps, monotonic() - start
            record.finished = length.done(record) == 1
            curves.extend(record.curve, record.steps, record.seconds, progress.figures)
            show(length.done(record), record.seconds, progress)
            stopping = interrupted.is_set()
            if record.finished or stopping or record.seconds >= next_save:
                for path, backup in files.take_over():
                    say(f"The earlier {path.name} is kept as {backup}.")
                if needs_backup:
                    say(f"The earlier {files.out.name} is kept as {files.back_up_weights()}.")
                    needs_backup = False
                spent = {"steps": str(record.steps), "minutes": f"{record.seconds / 60:.1f}"}
                curves.write(files.out, record.curve)
                files.write(record, trainer, recipe | spent)
                # Save often early in a run, but spend at most a twentieth of the time on saving.
                cost = monotonic() - start - record.seconds
                wait = max(min(record.seconds / 4, _MAX_SECONDS_BETWEEN_CHECKPOINTS), 20 * cost)
                next_save = record.seconds + wait
            if record.finished:
                return
            if stopping:
                say(f"Stopped at {record.steps:,} steps. The same command goes on from there.")
                raise KeyboardInterrupt


@contextmanager
def _running_plugin_code() -> Iterator[None]:
    """Sends a learner's prints to standard error, and turns its exceptions into `ArenaError`."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except ArenaError:
        raise
    except (Exception, SystemExit) as error:
        raise ArenaError(f"training failed: {describe(error)}") from error


@contextmanager
def _deferred_interrupts() -> Iterator[threading.Event]:
    """Sets an event on the first Ctrl-C or SIGTERM, so that a checkpoint can still be written.

    A second signal stops the run at once.
    """
    interrupted = threading.Event()

    def on_signal(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    previous_handlers = {number: signal.signal(number, on_signal) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
