"""Plays one episode of an Atari game on the emulator."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Sequence
from typing import Any, Final, Self

import numpy as np
from ale_py import ALEInterface, LoggerMode
from ale_py.roms import get_rom_path
from numpy.typing import NDArray

import arena
from arena_plugins.atari.protocols import EmulatorSettings
from arena_plugins.atari.roms import Rom

_NOOP: Final = 0


class Emulator:
    """An emulator with a ROM loaded. Loading takes as long as 400 steps, so they are reused."""

    _idle: Final[deque[Emulator]] = deque(maxlen=4)

    def __init__(self, rom: Rom) -> None:
        ALEInterface.setLoggerMode(LoggerMode.Error)
        self.rom = rom
        self.ale = ALEInterface()
        # Sticky actions are drawn from the match's generator, so the emulator is deterministic.
        self.ale.setFloat("repeat_action_probability", 0.0)
        self.ale.setInt("random_seed", 0)
        self.ale.loadROM(str(get_rom_path(rom.name)))
        self.ale.reset_game()
        self.start = self.ale.cloneState(include_rng=True)
        self.first_screen = self.ale.getScreenRGB()

    @classmethod
    def acquire(cls, rom: Rom) -> Emulator:
        """Returns an emulator at the start of a game, which nobody else uses until `release`."""
        try:
            while (emulator := cls._idle.pop()).rom != rom:
                continue
        except IndexError:
            return cls(rom)
        emulator.ale.restoreState(emulator.start)
        return emulator

    def release(self) -> None:
        """Makes this emulator available to a later episode."""
        self._idle.append(self)


class PooledScreen(np.ndarray[Any, np.dtype[np.uint8]]):
    """The `base` of a pooled observation, which is itself a plain array.

    It keeps the last frame, for networks that were trained on single frames, as all were in 0.1.0.
    """

    last_frame: NDArray[np.uint8]


class AtariState(arena.State):
    """One episode, which lasts until the last life is lost or the frame cap is reached."""

    to_move: Sequence[int] = (0,)
    truncated = False

    def __init__(self, rom: Rom, settings: EmulatorSettings) -> None:
        self._emulator = Emulator.acquire(rom)
        self._rom = rom
        self._settings = settings
        self._legal = range(len(rom.codes))
        self._held = _NOOP
        # Restoring an emulator does not redraw its screen. Until it next runs, this is the screen.
        self._restored_screen: NDArray[np.uint8] | None = self._emulator.first_screen
        self._previous_screen = self._emulator.first_screen
        self.frames = 0
        self.score = 0

    def __del__(self) -> None:
        if emulator := vars(self).get("_emulator"):
            emulator.release()

    @property
    def lives(self) -> int:
        """How many lives the player has left, or 0 in a game without lives."""
        return self._emulator.ale.lives()

    def legal_actions(self, seat: int) -> Sequence[int]:
        return self._legal

    def observe(self, seat: int) -> NDArray[np.uint8]:
        if not self._settings.max_pool:
            return self._screen()
        # Many games draw some objects only on alternate frames, as Asteroids does its rocks.
        pooled = PooledScreen(self._previous_screen.shape, np.uint8)
        pooled.last_frame = self._screen()
        np.maximum(self._previous_screen, pooled.last_frame, out=pooled)
        return pooled.view(np.ndarray)

    def skip_frames(self, frames: int) -> None:
        """Runs the game with no input. Points that are scored meanwhile do not count."""
        self._run([_NOOP] * frames)

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        settings, chosen = self._settings, self._rom.codes[actions[0]]
        frames = min(settings.frame_skip, settings.max_frames - self.frames)
        # There is one draw for each frame, whatever the action, so all entrants get the same draws.
        codes = []
        for draw in rng.random(frames).tolist():
            if draw >= settings.sticky:
                self._held = chosen
            codes.append(self._held)
        reward = self._run(codes)
        self.score += reward
        if self._emulator.ale.game_over(with_truncation=False):
            self.to_move = ()
        elif self.frames >= settings.max_frames:
            self.to_move, self.truncated = (), True
        return (reward,)

    def _run(self, codes: Sequence[int]) -> int:
        """Emulates one frame for each of the emulator's action codes, and returns the points."""
        act, points = self._emulator.ale.act, 0
        for code in codes[:-1]:
            points += act(code)
            self._restored_screen = None
        self._previous_screen = self._screen()
        points += act(codes[-1])
        self._restored_screen = None
        self.frames += len(codes)
        return points

    def _screen(self) -> NDArray[np.uint8]:
        if self._restored_screen is None:
            return self._emulator.ale.getScreenRGB()
        return self._restored_screen.copy()

    def copy(self) -> Self:
        emulator = Emulator.acquire(self._rom)
        emulator.ale.restoreState(self._emulator.ale.cloneState(include_rng=True))
        twin = copy.copy(self)
        twin._emulator, twin._restored_screen = emulator, self._screen()
        return twin

    def measure(self, name: str, seat: int) -> float:
        if name == "human_normalized" and self._rom.reference:
            random, human = self._rom.reference
            return (self.score - random) / (human - random)
        return float(self.truncated)

    def summary(self) -> str:
        ending = "truncated at the frame cap" if self.truncated else "game over"
        return f"{self.score} points in {self.frames:,} frames, {ending}"

    def text(self) -> str:
        return f"frame {self.frames:,}, score {self.score}, lives {self.lives}"

    def video_frame(self) -> NDArray[np.uint8]:
        # Two frames together, as a television shows them, so that nothing flickers.
        pooled = PooledScreen(self._previous_screen.shape, np.uint8)
        pooled.last_frame = self._screen()
        np.maximum(self._previous_screen, pooled.last_frame, out=pooled)
        return pooled.view(np.ndarray)

    def picture(self) -> str:
        from arena_plugins.atari.pictures import svg

        return svg(self.observe(0))
