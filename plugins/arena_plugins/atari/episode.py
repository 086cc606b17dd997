"""One episode on the emulator."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Sequence
from typing import Final, Self

import numpy as np
from ale_py import ALEInterface, LoggerMode
from ale_py.roms import get_rom_path
from numpy.typing import NDArray

import arena
from arena_plugins.atari.roms import FRAME_SKIP, Rom

_NOOP: Final = 0


class Console:
    """An emulator with a ROM loaded. Loading takes as long as 400 steps, so they are reused."""

    _idle: Final[deque[Console]] = deque(maxlen=4)

    def __init__(self, rom: Rom) -> None:
        ALEInterface.setLoggerMode(LoggerMode.Error)
        self.rom = rom
        self.ale = ALEInterface()
        # Episodes draw sticky actions from the match's generator, which leaves no chance in here.
        self.ale.setFloat("repeat_action_probability", 0.0)
        self.ale.setInt("random_seed", 0)
        self.ale.loadROM(str(get_rom_path(rom.name)))
        self.ale.reset_game()
        self.start = self.ale.cloneState(include_rng=True)
        self.first_screen = self.ale.getScreenRGB()

    @classmethod
    def borrow(cls, rom: Rom) -> Console:
        """A console at the start of a game, for the caller alone until `give_back`."""
        try:
            while (console := cls._idle.pop()).rom != rom:
                continue
        except IndexError:
            return cls(rom)
        console.ale.restoreState(console.start)
        return console

    def give_back(self) -> None:
        self._idle.append(self)


class Episode(arena.State):
    """A game from its first life to its last, or to the frame cap."""

    to_move: Sequence[int] = (0,)
    truncated = False

    def __init__(self, rom: Rom, sticky: float, max_frames: int) -> None:
        self._console = Console.borrow(rom)
        self._rom = rom
        self._sticky = sticky
        self._max_frames = max_frames
        self._legal = range(len(rom.codes))
        self._held = _NOOP
        # Restoring an emulator does not redraw its screen, so until it next runs, this stands in.
        self._still: NDArray[np.uint8] | None = self._console.first_screen
        self.frames = 0
        self.score = 0

    def __del__(self) -> None:
        if console := vars(self).get("_console"):
            console.give_back()

    @property
    def lives(self) -> int:
        return self._console.ale.lives()

    def legal_actions(self, seat: int) -> Sequence[int]:
        return self._legal

    def observe(self, seat: int) -> NDArray[np.uint8]:
        return self._console.ale.getScreenRGB() if self._still is None else self._still.copy()

    def idle(self, frames: int) -> None:
        """Lets the game run untouched. Points that fall meanwhile are nobody's."""
        for _ in range(frames):
            self._console.ale.act(_NOOP)
        self.frames += frames
        self._still = None

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        ale, held, wanted = self._console.ale, self._held, self._rom.codes[actions[0]]
        frames = min(FRAME_SKIP, self._max_frames - self.frames)
        # As many draws whatever the action, so that all entrants meet the same luck at each frame.
        reward = 0
        for draw in rng.random(frames).tolist():
            if draw >= self._sticky:
                held = wanted
            reward += ale.act(held)
        self._held, self._still = held, None
        self.frames += frames
        self.score += reward
        if ale.game_over(with_truncation=False):
            self.to_move = ()
        elif self.frames >= self._max_frames:
            self.to_move, self.truncated = (), True
        return (reward,)

    def copy(self) -> Self:
        console = Console.borrow(self._rom)
        console.ale.restoreState(self._console.ale.cloneState(include_rng=True))
        twin = copy.copy(self)
        twin._console, twin._still = console, self.observe(0)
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

    def picture(self) -> str:
        from arena_plugins.atari.pictures import svg

        return svg(self.observe(0))
