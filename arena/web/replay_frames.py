"""Turns a match into frames for the replay viewer, within a bound however long the match was."""

from __future__ import annotations

import html
import reprlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple

import numpy as np

from arena.errors import describe
from arena.game import Actions, State
from arena.matches.commentary import NamedMove, describe_forfeit, named_moves, with_names
from arena.matches.record import Forfeit
from arena.matches.replay import Frame, Replay
from arena.web.text_deltas import TextDeltas
from arena.web.video import VideoEncoder

WHOLE_UP_TO: Final = 2000
"""The most actions of a match that is shown whole. A longer one shows its ends and snapshots."""
ACTIONS_AT_EACH_END: Final = 120
ACTIONS_AROUND_A_FORFEIT: Final = 20
SNAPSHOTS: Final = 100
BYTES_FOR_EACH_PART: Final = 250_000
MAX_STEPS: Final = 1_000_000
MAX_SECONDS: Final = 40
MAX_NAME_IN_PICTURE: Final = 16
GAME_ERRORS: Final = (Exception, SystemExit)


class StepEvent(NamedTuple):
    """What happened between one frame and the next. At the start of a round it is empty."""

    moves: Sequence[NamedMove] = ()
    rewards: Sequence[float] = ()
    forfeits: Sequence[tuple[int, str]] = ()
    """For each forfeit that happened here, the seat and the sentence that follows its name."""


@dataclass
class ReplayFrames:
    """All that the replay viewer shows of one match."""

    frames: list[tuple[int, int, int, int]] = field(default_factory=list)
    """Each is a step's number, its round, and indexes into `events` and `screens`."""
    events: dict[StepEvent, int] = field(default_factory=dict)
    screens: TextDeltas = field(default_factory=TextDeltas)
    """Pictures and texts. The first line of each says which of the two it is."""
    totals: dict[int, list[float]] = field(default_factory=dict)
    """For each frame that follows skipped steps, every seat's rewards so far."""
    video: VideoEncoder = field(default_factory=VideoEncoder)
    """A screen for each frame, if the game has video."""
    steps: list[Actions] = field(default_factory=list)
    """Every joint action, shown or not."""
    forfeit_steps: dict[int, int] = field(default_factory=dict)
    """For each seat that forfeited, the step at which it did."""
    has_pictures: bool = False
    has_video: bool = False
    whole: bool = True
    notes: list[str] = field(default_factory=list)
    error: str = ""
    """What went wrong in the game's code. It is for the game's author, not for the page."""

    def add_frame(self, step: int, round_number: int, event: StepEvent, screen: int) -> None:
        """Appends a frame. An event that recurs is stored once."""
        event_index = self.events.setdefault(event, len(self.events))
        self.frames.append((step, round_number, event_index, screen))

    def to_json(self, names: Sequence[str]) -> dict[str, Any]:
        """The data that static/replay.js reads, with names in place of the seats' numbers."""
        in_pictures = names_for_pictures(names)
        return {
            "labels": list(names),
            "steps": len(self.steps),
            "frames": self.frames,
            "events": list(self.events),
            "totals": self.totals,
            "screens": self.screens.edits,
            "lines": [
                with_names(line, in_pictures if self.has_pictures else names)
                for line in self.screens.lines
            ],
            "video": self.video.to_json(),
        }


def sample_frames(replay: Replay) -> ReplayFrames:
    """Replays a match and keeps its frames. If the game raises, keeps those before the error."""
    sampler = _FrameSampler(replay)
    try:
        sampler.run()
    except GAME_ERRORS as error:
        sampler.kept.error, sampler.kept.whole = describe(error), False
        sampler.kept.notes.append("The game failed while replaying, so the replay stops early.")
    return sampler.kept


class _FrameSampler:
    def __init__(self, replay: Replay) -> None:
        self.kept = ReplayFrames()
        self._replay = replay
        self._players = len(replay.labels)
        self._total = len(replay.record.actions)
        self._played = 0
        """How many of the match's actions have been replayed."""
        self._next_snapshot = 0.0
        self._forfeits = sorted(replay.record.forfeits, key=lambda forfeit: forfeit.at)
        """Those that no frame has announced yet."""
        self._totals = np.zeros(self._players)
        self._rewards: list[float] = []
        """Each seat's reward for each step that has not been added to `_totals` yet."""

    def run(self) -> None:
        kept, steps, players = self.kept, self.kept.steps, self._players
        rounds_have_many_steps = self._total > self._replay.rounds * players
        skipped, deadline = None, float("inf")
        for frame in self._replay.frames():
            if frame.actions is not None:
                steps.append(frame.actions)
                self._rewards += frame.rewards
                self._played += players - frame.actions.count(None)
            elif not kept.frames:
                kept.has_video = frame.state.video_frame() is not None
            elif not rounds_have_many_steps:
                continue
            if self._wants(frame):
                self._keep(frame, after_a_gap=skipped is not None)
                skipped = None
            else:
                skipped, kept.whole = frame, False
            if len(steps) == 1:  # By now the game has loaded and compiled.
                deadline = time.process_time() + MAX_SECONDS
            # Reading the clock costs more than a step of a small game.
            if len(steps) % 20 == 0 and (
                len(steps) >= MAX_STEPS or kept.video.is_full or time.process_time() > deadline
            ):
                break
        if skipped:
            self._keep(skipped, after_a_gap=True)
        self._finish()

    def _wants(self, frame: Frame) -> bool:
        """The start may fill one part of the room, the snapshots a second and the end a third."""
        played, total, size = self._played, self._total, self.kept.screens.size
        if self.kept.has_video or (self._forfeits and self._forfeits[0].at < played):
            return True
        if played > total - ACTIONS_AT_EACH_END:
            return size < 3 * BYTES_FOR_EACH_PART
        # Among many short rounds, the end of one tells more than its middle.
        if played >= self._next_snapshot and (frame.last or self._replay.rounds < SNAPSHOTS):
            return size < 2 * BYTES_FOR_EACH_PART
        if total <= WHOLE_UP_TO or played <= ACTIONS_AT_EACH_END:
            return size < BYTES_FOR_EACH_PART
        for forfeit in self._replay.record.forfeits:
            if abs(played - forfeit.at) <= ACTIONS_AROUND_A_FORFEIT:
                return size < 2 * BYTES_FOR_EACH_PART
        return False

    def _keep(self, frame: Frame, *, after_a_gap: bool) -> None:
        kept = self.kept
        screen = self._screen(frame.state)
        forfeits = []
        while self._forfeits and self._forfeits[0].at < self._played:
            forfeits.append(self._announce(self._forfeits.pop(0), stand_in=True))
        event = StepEvent(
            named_moves(self._replay, frame, self._played),
            tuple(map(float, frame.rewards)),
            tuple(forfeits),
        )
        if after_a_gap:
            kept.totals[len(kept.frames)] = self._totals_so_far()
        kept.add_frame(len(kept.steps), frame.round + 1, event, screen)
        self._next_snapshot = self._played + self._total / SNAPSHOTS

    def _announce(self, forfeit: Forfeit, *, stand_in: bool) -> tuple[int, str]:
        self.kept.forfeit_steps[forfeit.seat] = len(self.kept.steps) + (0 if stand_in else 1)
        sequel = "A stand-in plays its seat at random." if stand_in else "The match ends here."
        return forfeit.seat, f"{describe_forfeit(forfeit)} {sequel}"

    def _totals_so_far(self) -> list[float]:
        self._totals += np.reshape(self._rewards, (-1, self._players)).sum(axis=0)
        self._rewards.clear()
        return list(self._totals.tolist())

    def _screen(self, state: State) -> int:
        """Stores the best view of the state that the game offers, and returns its index."""
        if self.kept.has_video and (pixels := state.video_frame()) is not None:
            self.kept.video.add(pixels)
            return self.kept.screens.add("video")
        if picture := self._picture(state):
            self.kept.has_pictures = True
            return self.kept.screens.add(f"picture\n{picture}")
        return self.kept.screens.add(f"text\n{state.text() or self._observations(state)}")

    def _picture(self, state: State) -> str:
        try:
            return with_namespace(state.picture() or "")
        except GAME_ERRORS as error:  # The text may still work.
            self.kept.error = describe(error)
            return ""

    def _observations(self, state: State) -> str:
        """Stands in for the text of a game that has none."""
        seats = range(self._players)
        return "\n".join(f"Seat {seat} sees {reprlib.repr(state.observe(seat))}" for seat in seats)

    def _finish(self) -> None:
        """Adds a frame for a forfeit that ended the match, and notes on what was left out."""
        kept, replay = self.kept, self._replay
        if not kept.whole:
            kept.notes.append(
                f"This long match is shown in {len(kept.frames):,} frames: its start, its end, "
                "and snapshots in between."
            )
        # A forfeit in the middle of a simultaneous step leaves the other seats' actions unplayed.
        if self._total - self._played >= (self._players if self._forfeits else 1):
            kept.whole = False
            kept.notes.append(f"The replay stops after {len(kept.steps):,} steps.")
        elif self._forfeits:
            event = StepEvent(
                forfeits=tuple(self._announce(each, stand_in=False) for each in self._forfeits)
            )
            step, round_number, _, screen = kept.frames[-1]
            kept.add_frame(step + 1, round_number, event, screen)
        elif not replay.record.forfeits and not np.allclose(
            np.divide(self._totals_so_far(), replay.rounds), replay.scores
        ):
            kept.notes.append(
                "The replay does not reach the stored scores: the game may draw random numbers "
                "from somewhere other than the generator that it is given."
            )


def with_namespace(picture: str) -> str:
    """An SVG document that a browser will show as an image."""
    if "xmlns=" in picture:
        return picture
    return picture.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)


def names_for_pictures(names: Sequence[str]) -> list[str]:
    """Entrants' names, short enough and safe to stand in an SVG document."""
    return [html.escape(_shortened(name)) for name in names]


def _shortened(name: str) -> str:
    return name if len(name) <= MAX_NAME_IN_PICTURE else f"{name[: MAX_NAME_IN_PICTURE - 1]}…"
