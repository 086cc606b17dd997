"""What a match's page is filled with. No exception in its game's code stops the report."""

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
from arena.web.replay_frames import GAME_FAULTS, ReplayFrames, film_of
from arena.web.timeline import Timeline

INERT_FORMATS: Final = ("sgf", "pgn", "gif", "png", "txt", "csv", "json")
"""The exports that a site may hold. A browser would run the scripts in an HTML or SVG file."""
LARGEST_EXPORT: Final = 1_000_000

log = logging.getLogger("arena")


@dataclass
class Showing:
    """All that a game gave of one match."""

    film: ReplayFrames = field(default_factory=ReplayFrames)
    timeline: Timeline | None = None
    seat_names: dict[int, str] = field(default_factory=dict)
    exports: dict[str, bytes] = field(default_factory=dict)
    """By format."""
    other_formats: list[str] = field(default_factory=list)


class Projector:
    """Builds each board's game once, and reports its first fault."""

    def __init__(self, classes: Sequence[type[Game]]) -> None:
        self._classes = {name_of(game): game for game in classes}
        self._games: dict[int, Game | None] = {}
        self._reported: set[int] = set()

    def show(self, match: StoredMatch, tournament: StoredTournament) -> Showing:
        showing = Showing()
        with redirect_stdout(sys.stderr):
            try:
                if game := self._game(tournament):
                    _fill(showing, replay_of(match, tournament, game))
                fault = showing.film.fault
            except GAME_FAULTS as error:
                fault = showing.film.fault or describe(error)
        if fault and tournament.conditions_id not in self._reported:
            self._reported.add(tournament.conditions_id)
            log.warning("Replays of %s are incomplete: %s", tournament.conditions.title, fault)
        return showing

    def _game(self, tournament: StoredTournament) -> Game | None:
        key = tournament.conditions_id
        if key not in self._games:
            self._games[key] = None
            game = tournament.game or self._classes.get(tournament.conditions.game, "")
            self._games[key] = find_stored_game(game, tournament.conditions).build()
        return self._games[key]


def _fill(showing: Showing, replay: Replay) -> None:
    film = showing.film = film_of(replay)
    showing.seat_names = dict(enumerate(map(str, replay.game.spec.facts.get("seat_names", ()))))
    if film.steps and (replay.rounds > 1 or not film.pictures.lines):
        showing.timeline = Timeline.of(film.steps, replay.action_name)
    for file_format in replay.game.formats:
        data = b""
        if film.whole and file_format in INERT_FORMATS:
            data = bytes(replay.game.export(replay, file_format))
        if 0 < len(data) <= LARGEST_EXPORT:
            showing.exports[file_format] = data
        else:
            showing.other_formats.append(file_format)
