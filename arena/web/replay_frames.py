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
"""The most actions of a match that is shown whole. A longer one shows its ends and snapshots."""
ACTIONS_AT_EACH_END: Final = 120
SNAPSHOTS: Final = 100
BYTES_FOR_EACH_PART: Final = 250_000
MAX_STEPS: Final = 1_000_000
MAX_SECONDS: Final = 15
GAME_ERRORS: Final = (Exception, SystemExit)


class TextDeltas:
    """Stores a series of similar texts, as edits that rebuild each from the last."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.size = 0
        self._before: list[str] = []

    def add(self, text: str) -> list[Any]:
        """Returns the text as indexes into `lines`, and [start, end] ranges of the last text."""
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
                if line not in self.lines:
                    self.size += len(line)
                edits.append(self.lines.setdefault(line, len(self.lines)))
                end = len(before)
        self._before = lines
        self.size += 6 * len(edits)
        return edits


@dataclass
class ReplayFrames:
    """Frames are [step, round, each seat's move, each seat's total, picture edits, text edits]."""

    frames: list[list[Any]] = field(default_factory=list)
    pictures: TextDeltas = field(default_factory=TextDeltas)
    texts: TextDeltas = field(default_factory=TextDeltas)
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


def sample_frames(replay: Replay) -> ReplayFrames:
    """Replays a match and keeps its frames. If the game raises, keeps those before the error."""
    sampler = _FrameSampler(replay)
    try:
        sampler.run()
    except GAME_ERRORS as error:
        sampler.sampled.fault, sampler.sampled.whole = describe(error), False
        sampler.sampled.notes.append("The game failed while replaying, so the replay stops early.")
    return sampler.sampled


class _FrameSampler:
    def __init__(self, replay: Replay) -> None:
        self.sampled = ReplayFrames()
        self._replay = replay
        self._rewards: list[float] = []
        """Each seat's reward for each step since the last frame that was kept."""
        self._totals = np.zeros(len(replay.labels))

    def run(self) -> None:
        sampled, players = self.sampled, len(self._replay.labels)
        steps, total = sampled.steps, len(self._replay.record.actions)
        start = total if total <= WHOLE_UP_TO else ACTIONS_AT_EACH_END
        end, stride = total - ACTIONS_AT_EACH_END, total / SNAPSHOTS
        rounds_have_many_steps = total > self._replay.rounds * players
        used, due, skipped, deadline = 0, 0.0, None, float("inf")
        for frame in self._replay.frames():
            if frame.actions is not None:
                steps.append(frame.actions)
                self._rewards += frame.rewards
                used += players - frame.actions.count(None)
            elif frame.round and not rounds_have_many_steps:
                continue
            # The start may fill one part of the room, the snapshots a second and the end a third.
            parts = 3 if used > end else 2 if used >= due else int(used <= start)
            if taken := parts and sampled.size < parts * BYTES_FOR_EACH_PART:
                self._take(frame)
                due = used + stride
            else:
                sampled.whole = False
            skipped = None if taken else frame
            if len(steps) == 1:  # By now the game has loaded and compiled.
                deadline = time.process_time() + MAX_SECONDS
            checking = taken or len(steps) % 100 == 0  # Reading the clock costs more than a step.
            if checking and (len(steps) >= MAX_STEPS or time.process_time() > deadline):
                break
        if skipped:
            self._take(skipped)
        self._explain(ended=used == total or self._replay.forfeit is not None)

    def _take(self, frame: Frame) -> None:
        sampled, replay = self.sampled, self._replay
        self._totals += np.reshape(self._rewards, (-1, len(self._totals))).sum(axis=0)
        self._rewards.clear()
        picture = self._picture(frame.state)
        text = "" if picture else frame.state.text() or self._observations(frame.state)
        moves = [None if a is None else replay.action_name(a) for a in frame.actions or ()]
        totals = [f"{total:z,.8g}" for total in self._totals.round(4).tolist()]
        tracks = sampled.pictures.add(picture), sampled.texts.add(text)
        sampled.frames.append([len(sampled.steps), frame.round + 1, moves, totals, *tracks])

    def _picture(self, state: State) -> str:
        try:
            picture = state.picture() or ""
            if "xmlns=" in picture:
                return picture
            return picture.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
        except GAME_ERRORS as error:  # The text may still work.
            self.sampled.fault = describe(error)
            return ""

    def _observations(self, state: State) -> str:
        """What stands in for the text of a game that has none."""
        seats = range(len(self._totals))
        return "\n".join(f"Seat {seat} sees {reprlib.repr(state.observe(seat))}" for seat in seats)

    def _explain(self, ended: bool) -> None:
        sampled, replay = self.sampled, self._replay
        if not sampled.whole:
            sampled.notes.append(
                f"This long match is shown in {len(sampled.frames):,} frames: its start, its end, "
                "and snapshots in between."
            )
        if not ended:
            sampled.whole = False
            sampled.notes.append(f"The replay stops after {len(sampled.steps):,} steps.")
        elif not replay.forfeit and not np.allclose(self._totals / replay.rounds, replay.scores):
            sampled.notes.append(
                "The replay does not reach the stored scores: the game may take its chance from "
                "somewhere other than the generator that it is given."
            )
