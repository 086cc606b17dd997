"""Replays stored matches for their pages, in this process.

A game that raises spoils only its own replays. So does one that hangs in Python code, but only on
the main thread, which the server does not use for replays.
"""

from __future__ import annotations

import logging
import signal
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from typing import Final, NoReturn

from arena.entrants.games import find_stored_game
from arena.entrants.registry import name_of
from arena.errors import describe
from arena.game import Game
from arena.matches.replay import Replay
from arena.store import StoredMatch, StoredTournament
from arena.store.replays import recorded_game, replay_of
from arena.web.replay_frames import GAME_ERRORS, ReplayFrames, sample_frames
from arena.web.timeline import Timeline

SAFE_FORMATS: Final = ("sgf", "pgn", "gif", "png", "txt", "csv", "json")
"""The exports that a site may hold. A browser would run the scripts in an HTML or SVG file."""
MAX_EXPORT_BYTES: Final = 1_000_000
SECONDS_FOR_A_HANG: Final = 180.0
"""Far longer than a sound game takes to compile and then use all the time that a replay has."""

log = logging.getLogger("arena")


class ReplayTimeout(BaseException):
    """Interrupts a game's code. It is no `Exception`, which that code might catch."""


@dataclass(frozen=True)
class GameDescription:
    """What a game says of itself for readers of the site."""

    rules: str = ""
    measures: Mapping[str, str] = field(default_factory=dict)


@dataclass
class MatchReplay:
    """A stored match, with the frames, timeline and downloads that its game gave."""

    match: StoredMatch
    sampled: ReplayFrames = field(default_factory=ReplayFrames)
    timeline: Timeline | None = None
    seat_names: dict[int, str] = field(default_factory=dict)
    steps_per_second: float = Game.steps_per_second
    exports: dict[str, bytes] = field(default_factory=dict)
    """The contents of each download, by its file format."""
    other_formats: list[str] = field(default_factory=list)
    """The formats that only `arena replay` writes."""

    def files(self, page: bytes) -> dict[str, bytes]:
        """The match's page and its downloads, by their names in the folder of pages."""
        by_suffix = self.exports | {"html": page}
        return {f"match-{self.match.id}.{suffix}": data for suffix, data in by_suffix.items()}


class ReplayBuilder:
    """Replays matches. It builds each game once, and logs only the first error of each."""

    def __init__(self, classes: Sequence[type[Game]] = ()) -> None:
        self._classes = {name_of(game): game for game in classes}
        self._games: dict[int, Game | None] = {}
        self._descriptions: dict[int, GameDescription] = {}
        self._reported: set[int] = set()

    def build(self, match: StoredMatch, tournament: StoredTournament) -> MatchReplay:
        shown = MatchReplay(match)
        with self._running_game_code(tournament):
            if game := recorded_game(match) if match.record.original else self._game(tournament):
                shown.sampled = sample_frames(replay := replay_of(match, tournament, game))
                self._report(tournament, shown.sampled.error)
                _add_extras(shown, replay)
        return shown

    def description(self, tournament: StoredTournament) -> GameDescription:
        """The game's rules and measures in words. They are empty if the game cannot be built."""
        key = tournament.conditions_id
        if key not in self._descriptions:
            self._descriptions[key] = GameDescription()
            with self._running_game_code(tournament):
                if game := self._game(tournament):
                    rules, measures = str(game.describe_rules()), dict(game.measure_descriptions)
                    self._descriptions[key] = GameDescription(rules, measures)
        return self._descriptions[key]

    def _game(self, tournament: StoredTournament) -> Game | None:
        key = tournament.conditions_id
        if tournament.conditions.imported:
            return None
        if key not in self._games:
            self._games[key] = None
            source = tournament.game or self._classes.get(tournament.conditions.game, "")
            self._games[key] = find_stored_game(source, tournament.conditions).build()
        return self._games[key]

    @contextmanager
    def _running_game_code(self, tournament: StoredTournament) -> Iterator[None]:
        with redirect_stdout(sys.stderr):
            try:
                with _interrupted_after(SECONDS_FOR_A_HANG):
                    yield
            except ReplayTimeout as hang:
                # Its other matches would most likely take as long again, each.
                self._games[tournament.conditions_id] = None
                self._report(tournament, describe(hang))
            except GAME_ERRORS as error:
                self._report(tournament, describe(error))

    def _report(self, tournament: StoredTournament, error: str) -> None:
        if error and tournament.conditions_id not in self._reported:
            self._reported.add(tournament.conditions_id)
            log.warning("Replays of %s are incomplete: %s", tournament.conditions.title, error)


@contextmanager
def _interrupted_after(seconds: float) -> Iterator[None]:
    """Raises `ReplayTimeout` in a block that takes too long. Signals reach only the main thread."""

    def interrupt(*_: object) -> NoReturn:
        raise ReplayTimeout(f"no answer within {seconds:g} s")

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGALRM, interrupt)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def _add_extras(shown: MatchReplay, replay: Replay) -> None:
    game, sampled = replay.game, shown.sampled
    shown.seat_names = dict(enumerate(map(str, game.spec.facts.get("seat_names", ()))))
    shown.steps_per_second = float(game.steps_per_second)
    # A board game's actions are places, each used about once, which a timeline cannot show.
    is_board_game = sampled.has_pictures and replay.rounds == 1 and game.spec.players > 1
    if sampled.steps and not is_board_game:
        shown.timeline = Timeline.of(sampled.steps, replay.action_name)
    for file_format in game.formats:
        data = b""
        if sampled.whole and not sampled.has_video and file_format in SAFE_FORMATS:
            data = bytes(game.export(replay, file_format))
        if 0 < len(data) <= MAX_EXPORT_BYTES:
            shown.exports[file_format] = data
        else:
            shown.other_formats.append(file_format)
