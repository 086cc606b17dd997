"""A match as frames for the replay viewer, bounded however long the match was."""

from __future__ import annotations

import reprlib
import time
from dataclasses import dataclass, field
from typing import Any, Final

import numpy as np

from arena.errors import describe
from arena.game import Actions, State
from arena.matches.replay import Frame, Replay

WHOLE_UP_TO: Final = 2000
"""Actions. A longer match shows its start, its end, and snapshots in between."""
ACTIONS_AT_EACH_END: Final = 120
SNAPSHOTS: Final = 100
BYTES_FOR_EACH_PART: Final = 250_000
MOST_STEPS: Final = 1_000_000
MOST_SECONDS: Final = 15
GAME_FAULTS: Final = (Exception, SystemExit)


class Track:
    """Successive texts. Each is a list of line numbers, and of ranges of the text before it."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.size = 0
        self._before: list[str] = []

    def add(self, text: str) -> list[Any]:
        """The next text, as edits."""
        before, lines = self._before, text.splitlines()
        places = dict(zip(before, range(len(before)), strict=True))
        edits: list[Any] = []
        end = len(before)
        for line in lines:
            if end < len(before) and before[end] == line:
                edits[-1][1] = end = end + 1
            elif line in places:
                edits.append([places[line], end := places[line] + 1])
            else:
                self.size += len(line) * (line not in self.lines)
                edits.append(self.lines.setdefault(line, len(self.lines)))
                end = len(before)
        self._before = lines
        self.size += 6 * len(edits)
        return edits


@dataclass
class ReplayFrames:
    """Frames are [step, round, each seat's move, each seat's total, picture edits, text edits]."""

    frames: list[list[Any]] = field(default_factory=list)
    pictures: Track = field(default_factory=Track)
    texts: Track = field(default_factory=Track)
    steps: list[Actions] = field(default_factory=list)
    """Every joint action, shown or not."""
    whole: bool = True
    notes: list[str] = field(default_factory=list)
    fault: str = ""
    """What went wrong in the game's code. It is for the author, not the page."""

    @property
    def size(self) -> int:
        return self.pictures.size + self.texts.size

    def to_json(self) -> dict[str, Any]:
        tracks = {"pictures": list(self.pictures.lines), "texts": list(self.texts.lines)}
        return {"steps": len(self.steps), "frames": self.frames, **tracks}


def film_of(replay: Replay) -> ReplayFrames:
    """As much of a match as its game can show."""
    camera = _FrameSampler(replay)
    try:
        camera.shoot()
    except GAME_FAULTS as error:
        camera.film.fault, camera.film.whole = describe(error), False
        camera.film.notes.append("The game failed while replaying, so the replay stops early.")
    return camera.film


class _FrameSampler:
    def __init__(self, replay: Replay) -> None:
        self.film = ReplayFrames()
        self._replay = replay
        self._rewards: list[float] = []
        """Each seat's, for the steps since the last frame."""
        self._totals = np.zeros(len(replay.labels))

    def shoot(self) -> None:
        film, players = self.film, len(self._replay.labels)
        steps, total = film.steps, len(self._replay.record.actions)
        start = total if total <= WHOLE_UP_TO else ACTIONS_AT_EACH_END
        end, stride = total - ACTIONS_AT_EACH_END, total / SNAPSHOTS
        rounds_have_a_course = total > self._replay.rounds * players
        used, due, skipped, deadline = 0, 0.0, None, float("inf")
        for frame in self._replay.frames():
            if frame.actions is not None:
                steps.append(frame.actions)
                self._rewards += frame.rewards
                used += players - frame.actions.count(None)
            elif frame.round and not rounds_have_a_course:
                continue
            # The start may fill one part of the room, the snapshots a second and the end a third.
            parts = 3 if used > end else 2 if used >= due else int(used <= start)
            if taken := parts and film.size < parts * BYTES_FOR_EACH_PART:
                self._take(frame)
                due = used + stride
            else:
                film.whole = False
            skipped = None if taken else frame
            if len(steps) == 1:  # By now the game has loaded and compiled.
                deadline = time.process_time() + MOST_SECONDS
            checking = taken or len(steps) % 100 == 0  # Reading the clock costs more than a step.
            if checking and (len(steps) >= MOST_STEPS or time.process_time() > deadline):
                break
        if skipped:
            self._take(skipped)
        self._explain(ended=used == total or self._replay.forfeit is not None)

    def _take(self, frame: Frame) -> None:
        film, replay = self.film, self._replay
        self._totals += np.reshape(self._rewards, (-1, len(self._totals))).sum(axis=0)
        self._rewards.clear()
        picture = self._picture(frame.state)
        text = "" if picture else frame.state.text() or self._observations(frame.state)
        moves = [None if a is None else replay.action_name(a) for a in frame.actions or ()]
        totals = [f"{total:z,.8g}" for total in self._totals.round(4).tolist()]
        tracks = film.pictures.add(picture), film.texts.add(text)
        film.frames.append([len(film.steps), frame.round + 1, moves, totals, *tracks])

    def _picture(self, state: State) -> str:
        try:
            picture = state.picture() or ""
            if "xmlns=" in picture:
                return picture
            return picture.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
        except GAME_FAULTS as error:  # The text may still work.
            self.film.fault = describe(error)
            return ""

    def _observations(self, state: State) -> str:
        """What stands in for the text of a game that has none."""
        seats = range(len(self._totals))
        return "\n".join(f"Seat {seat} sees {reprlib.repr(state.observe(seat))}" for seat in seats)

    def _explain(self, ended: bool) -> None:
        film, replay = self.film, self._replay
        if not film.whole:
            film.notes.append(
                f"This long match is shown in {len(film.frames):,} frames: its start, its end, "
                "and snapshots in between."
            )
        if not ended:
            film.whole = False
            film.notes.append(f"The replay stops after {len(film.steps):,} steps.")
        elif not replay.forfeit and not np.allclose(self._totals / replay.rounds, replay.scores):
            film.notes.append(
                "The replay does not reach the stored scores: the game may take its chance from "
                "somewhere other than the generator that it is given."
            )
