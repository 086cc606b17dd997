"""Replays stored matches for their pages. An exception in a game's code never stops the report."""

from __future__ import annotations

import logging
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from typing import Final

from arena.entrants.games import find_stored_game
from arena.entrants.registry import name_of
from arena.errors import describe
from arena.game import Game
from arena.matches.replay import Replay
from arena.store import StoredMatch, StoredTournament
from arena.store.replays import replay_of
from arena.web.replay_frames import GAME_ERRORS, ReplayFrames, sample_frames
from arena.web.timeline import Timeline

SAFE_FORMATS: Final = ("sgf", "pgn", "gif", "png", "txt", "csv", "json")
"""The exports that a site may hold. A browser would run the scripts in an HTML or SVG file."""
MAX_EXPORT_BYTES: Final = 1_000_000

log = logging.getLogger("arena")


@dataclass
class MatchReplay:
    """The frames, timeline and downloads of one match."""

    sampled: ReplayFrames = field(default_factory=ReplayFrames)
    timeline: Timeline | None = None
    seat_names: dict[int, str] = field(default_factory=dict)
    exports: dict[str, bytes] = field(default_factory=dict)
    """The contents of each download, by its file format."""
    other_formats: list[str] = field(default_factory=list)


class ReplayBuilder:
    """Replays matches. It builds each game once, and logs only the first error of each."""

    def __init__(self, classes: Sequence[type[Game]]) -> None:
        self._classes = {name_of(game): game for game in classes}
        self._games: dict[int, Game | None] = {}
        self._reported: set[int] = set()

    def build(self, match: StoredMatch, tournament: StoredTournament) -> MatchReplay:
        shown = MatchReplay()
        with redirect_stdout(sys.stderr):
            try:
                if game := self._game(tournament):
                    _fill(shown, replay_of(match, tournament, game))
                fault = shown.sampled.fault
            except GAME_ERRORS as error:
                fault = shown.sampled.fault or describe(error)
        if fault and tournament.conditions_id not in self._reported:
            self._reported.add(tournament.conditions_id)
            log.warning("Replays of %s are incomplete: %s", tournament.conditions.title, fault)
        return shown

    def _game(self, tournament: StoredTournament) -> Game | None:
        key = tournament.conditions_id
        if key not in self._games:
            self._games[key] = None
            game = tournament.game or self._classes.get(tournament.conditions.game, "")
            self._games[key] = find_stored_game(game, tournament.conditions).build()
        return self._games[key]


def _fill(shown: MatchReplay, replay: Replay) -> None:
    sampled = shown.sampled = sample_frames(replay)
    shown.seat_names = dict(enumerate(map(str, replay.game.spec.facts.get("seat_names", ()))))
    if sampled.steps and (replay.rounds > 1 or not sampled.pictures.lines):
        shown.timeline = Timeline.of(sampled.steps, replay.action_name)
    for file_format in replay.game.formats:
        data = b""
        if sampled.whole and file_format in SAFE_FORMATS:
            data = bytes(replay.game.export(replay, file_format))
        if 0 < len(data) <= MAX_EXPORT_BYTES:
            shown.exports[file_format] = data
        else:
            shown.other_formats.append(file_format)
