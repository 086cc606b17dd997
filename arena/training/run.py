"""`arena.train`: from names to a trainer, and the run from its checkpoint to its end."""

from __future__ import annotations

import json
import math
import os
import shlex
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any, Final

from arena import options, specs
from arena.agent import Agent
from arena.display.notices import say
from arena.entrants.agents import agent_parameters
from arena.entrants.entrant import Entrant, EntrantLike
from arena.entrants.games import GameChoice, choose_game
from arena.entrants.registry import name_of
from arena.entrants.stored_options import options_json
from arena.errors import ArenaError, UsageError, describe
from arena.game import Game
from arena.matches.settings import MAX_SEED, fresh_seed
from arena.runtime.processes import usable_cores
from arena.tournaments.single_match import find_agent
from arena.trainer import Trainer, Training
from arena.training import curves
from arena.training.checkpoints import Checkpoints, Ledger
from arena.training.progress import progress_line
from arena.training.self_play import SelfPlayTrainer
from arena.training.strength import rate_snapshots

_MAX_WORKERS: Final = 4096
_MOST_SECONDS_UNSAVED: Final = 60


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
    strength: list[dict[str, Any]]
    """In a game ranked by outcome, the minutes, rating mean and sigma of some snapshots."""


@dataclass(frozen=True)
class _Length:
    """How long a run is: by the clock, in steps, or whichever ends first."""

    minutes: float | None
    steps: int | None

    def done(self, ledger: Ledger) -> float:
        by_clock = ledger.seconds / 60 / (self.minutes or math.inf)
        return min(1.0, max(by_clock, ledger.steps / (self.steps or math.inf)))


def train(
    agent: EntrantLike,
    game: str | type[Game],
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
    """Trains a learner until it has had `minutes` or `steps` in all, going on from a checkpoint.

    `strength` is the repetitions of a closing tournament among snapshots, in games ranked by
    outcome. `overwrite` starts afresh whatever is at `out`, of which a copy is kept.
    """
    _check(minutes=minutes, steps=steps, seed=seed, workers=workers, strength=strength)
    length, workers = _Length(minutes, steps), workers or usable_cores()
    choice = choose_game(game)
    rules = choice.build()
    if rules.suite():
        raise UsageError(f"{choice.title} is a suite: train on one of its games at a time")

    with Checkpoints(Path(out).expanduser().resolve()) as files, _plugin_code():
        plugin, given = find_agent(agent)
        name, known = name_of(plugin), agent_parameters(plugin)
        given = options.convert(name, known, given, Path())
        values = options.with_defaults(known, given)
        ledger = _ledger(files, _settings(name, values, choice), seed, overwrite)
        training = Training(rules, choice.title, ledger.seed, workers, device, steps)
        trainer = plugin.trainer(training, values)
        with closing(
            trainer or SelfPlayTrainer(training, plugin, given, files.out.suffix)
        ) as trainer:
            if length.done(ledger) < 1:
                _run(trainer, ledger, files, length, _recipe(plugin, given, training, length))
            else:
                files.publish(ledger)
                say(f"{files.out.name} has had that much already: ask for more in all to go on.")
                strength = 0

        ratings = []
        if strength and rules.spec.ranking == "outcome" and rules.spec.players > 1:
            entrant = agent if isinstance(agent, Entrant) else Entrant(agent)
            player = Entrant(entrant.agent, **{**given, **trainer.snapshot_options})
            ratings = rate_snapshots(player, game, files, ledger, strength, workers)
        curve, plot = curves.paths(files.out)
        if ratings or not plot.exists() or plot.stat().st_mtime < curve.stat().st_mtime:
            curves.draw(files.out, f"{name} on {choice.title}", ledger.curve, ratings)
    figures = curves.figures(ledger.curve[-1])
    return Trained(
        files.out, ledger.seed, ledger.steps, ledger.seconds / 60, figures, curve, plot, ratings
    )


def _check(**given: float | None) -> None:
    if given["minutes"] is None and given["steps"] is None:
        raise UsageError("say how long to train, with --minutes or --steps")
    bounds = {
        "minutes": (float, 0.001, 10**7),
        "steps": (int, 1, 10**15),
        "seed": (int, 0, MAX_SEED),
        "workers": (int, 1, _MAX_WORKERS),
        "strength": (int, 0, 10**6),
    }
    for name, (kind, low, high) in bounds.items():
        if given[name] is not None:
            limits = options.Option("", low, high)
            options.Parameter(name, kind, None, limits).convert(given[name], Path())


def _settings(agent: str, values: Mapping[str, Any], game: GameChoice) -> dict[str, Any]:
    return {
        "the agent": agent,
        "the game": game.title,
        "the game's version": game.version,
        **json.loads(options_json(values)),
    }


def _ledger(
    files: Checkpoints, settings: dict[str, Any], seed: int | None, overwrite: bool
) -> Ledger:
    """The run to go on with, or a new one."""
    found = None if overwrite else files.read()
    ledger = found or Ledger(settings, fresh_seed() if seed is None else seed)
    advice = "Choose another --out, or start afresh with --overwrite."
    before = {**ledger.settings, "the seed": ledger.seed}
    for key, value in {**settings, "the seed": ledger.seed if seed is None else seed}.items():
        if before.get(key) != value:
            was, now = specs.format_value(before.get(key)), specs.format_value(value)
            raise UsageError(
                f"{files.folder} was made with other settings: {key} was {was}, not {now}. {advice}"
            )
    if not overwrite and files.out_is_foreign(ledger):
        raise UsageError(f"{files.out} exists, and no checkpoint beside it made it. {advice}")
    return ledger


def _recipe(
    agent: type[Agent], given: Mapping[str, Any], training: Training, length: _Length
) -> dict[str, str]:
    """How weights were made, with no path that would give away where."""
    shown = {key: v.name if isinstance(v, Path) else v for key, v in given.items()}
    command = [
        "arena",
        "train",
        specs.format_spec(name_of(agent), shown),
        "--game",
        training.game_name,
    ]
    for flag, value in (vars(length) | {"seed": training.seed}).items():
        if value is not None:
            command += [f"--{flag}", specs.format_value(value)]
    return {
        "command": shlex.join(command),
        "game": training.game_name,
        "workers": str(training.workers),
    }


def _run(
    trainer: Trainer, ledger: Ledger, files: Checkpoints, length: _Length, recipe: dict[str, str]
) -> None:
    if ledger.number:
        try:
            trainer.restore(files.state(ledger))
        except Exception as error:
            raise ArenaError(
                f"cannot go on from {files.folder} ({describe(error)}); --overwrite starts afresh"
            ) from error
        say(f"Resuming from {ledger.steps:,} steps and {ledger.seconds / 60:.1f} minutes.")
    # Learning can go wrong, so finished weights are never the only copy that is replaced.
    precious = files.out.exists() and (ledger.finished or not ledger.number)
    start, next_save = monotonic() - ledger.seconds, 0.0
    with _deferred_interrupts() as interrupted, progress_line(files.out.name) as show:
        while True:
            progress = trainer.advance(length.done(ledger))
            ledger.steps, ledger.seconds = progress.steps, monotonic() - start
            ledger.finished = length.done(ledger) == 1
            curves.extend(ledger.curve, ledger.steps, ledger.seconds, progress.figures)
            show(length.done(ledger), ledger.seconds, progress)
            stopping = interrupted.is_set()
            if ledger.finished or stopping or ledger.seconds >= next_save:
                if precious:
                    say(f"The earlier {files.out.name} is kept as {files.keep_a_copy()}.")
                    precious = False
                spent = {"steps": str(ledger.steps), "minutes": f"{ledger.seconds / 60:.1f}"}
                curves.write(files.out, ledger.curve)
                files.write(ledger, trainer, recipe | spent)
                # Often while a run is young, and never for more than a twentieth of its time.
                cost = monotonic() - start - ledger.seconds
                wait = max(min(ledger.seconds / 4, _MOST_SECONDS_UNSAVED), 20 * cost)
                next_save = ledger.seconds + wait
            if ledger.finished:
                return
            if stopping:
                say(f"Stopped at {ledger.steps:,} steps. The same command goes on from there.")
                raise KeyboardInterrupt


@contextmanager
def _plugin_code() -> Iterator[None]:
    """Keeps a learner's prints out of the results, and words its exceptions."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except ArenaError:
        raise
    except (Exception, SystemExit) as error:
        raise ArenaError(f"training failed: {describe(error)}") from error


@contextmanager
def _deferred_interrupts() -> Iterator[threading.Event]:
    """Notes the first Ctrl-C or SIGTERM, to leave time for a checkpoint. A second stops at once."""
    interrupted = threading.Event()

    def note(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    former = {number: signal.signal(number, note) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in former.items():
            signal.signal(number, handler)
