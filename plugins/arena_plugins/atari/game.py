"""The `atari` game: its options, suites and protocol."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import arena
from arena_plugins.atari import roms

if TYPE_CHECKING:
    import numpy as np


class Atari(arena.Game):
    """An Atari 2600 game, scored by its raw points over all lives.

    An observation is the screen: a uint8 array of rows, columns and RGB. An action is an index
    into the ROM's minimal action set, and is held for four frames; 0 does nothing in most games.
    The defaults are the v5 protocol; `sticky=0,noops=30` is the DQN papers' no-op-start protocol.
    `rom` may also be a list, `dqn2013` or `atari57`.
    """

    name = "atari"
    version = "1"
    formats = ("gif",)
    default_agents = ("dqn", "random")

    def __init__(
        self,
        rom: Annotated[str | list[str], arena.Option("The game, or a suite of games")],
        sticky: Annotated[
            float, arena.Option("The chance that a frame repeats the last frame's action", 0, 1)
        ] = 0.25,
        max_frames: Annotated[
            int, arena.Option("The frames after which an episode is cut short", 1, 10**9)
        ] = 108_000,
        noops: Annotated[
            int, arena.Option("An episode starts with up to this many idle frames", 0, 10_000)
        ] = 0,
    ) -> None:
        if advice := arena.missing_extra("atari", "ale_py"):
            raise arena.UsageError(advice)
        names = [rom] if isinstance(rom, str) else rom
        members = list(dict.fromkeys(member for name in names for member in roms.find(name)))
        if not members:
            raise arena.UsageError("rom names no game")
        if noops >= max_frames:
            raise arena.UsageError("noops must be less than max_frames")
        self._suite = [] if rom == members[0].name else [{"rom": each.name} for each in members]
        self.rom = members[0]
        self.sticky = sticky
        self.max_frames = max_frames
        self.noops = noops
        columns = ["human_normalized", "truncated"] if self.rom.reference else ["truncated"]
        self.measures = dict.fromkeys(columns, "mean")
        self.spec = arena.GameSpec(
            players=1,
            actions=len(self.rom.codes),
            observation_shape=(self.rom.height, roms.WIDTH, 3),
            facts={
                "rom": self.rom.name,
                "action_names": [roms.JOYSTICK[code] for code in self.rom.codes],
            },
        )

    def new_state(self, rng: np.random.Generator) -> arena.State:
        from arena_plugins.atari.episode import Episode

        episode = Episode(self.rom, self.sticky, self.max_frames)
        if self.noops:
            episode.idle(int(rng.integers(1, self.noops, endpoint=True)))
        return episode

    def suite(self) -> Sequence[Mapping[str, Any]]:
        return self._suite

    def action_name(self, action: int) -> str:
        return roms.JOYSTICK[self.rom.codes[action]]

    def export(self, replay: arena.Replay, file_format: str) -> bytes:
        from arena_plugins.atari.pictures import gif

        return gif(frame.state.observe(0) for frame in replay.frames())
