"""The `atari` game: its options and its suites."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import arena
from arena import Option
from arena_plugins.atari import protocols, roms

if TYPE_CHECKING:
    import numpy as np


class Atari(arena.Game):
    """An Atari 2600 game, scored by its raw points over all lives.

    An observation is a uint8 array of rows, columns and RGB: the maximum of the last two frames of
    the screen. An action is an index into the ROM's minimal action set, and is held for
    `frame_skip` frames; action 0 does nothing in most games. The options from `sticky` to
    `max_pool` default to the values that `protocol` gives them.
    """

    name = "atari"
    version = "1"
    former_options: ClassVar = {"max_pool": False}
    formats = ("gif",)
    default_agents = ("dqn", "random")
    measure_descriptions: Mapping[str, str] = {
        "human_normalized": "The score on a scale where random play is 0 and a human tester is 1.",
        "truncated": "The share of episodes that were cut short at the limit on frames.",
    }

    def __init__(
        self,
        rom: Annotated[
            str | list[str],
            Option("The game to play, such as pong. A list, dqn2013 or atari57 is a suite."),
        ],
        sticky: Annotated[
            float | None,
            Option("The chance that a frame repeats the action of the frame before it.", 0, 1),
        ] = None,
        max_frames: Annotated[
            int | None, Option("An episode is cut short after this many frames.", 1, 10**9)
        ] = None,
        noops: Annotated[
            int | None,
            Option("An episode starts with up to this many frames without input.", 0, 10_000),
        ] = None,
        frame_skip: Annotated[
            int | None, Option("Each action is held for this many frames.", 1, 60)
        ] = None,
        max_pool: Annotated[
            bool | None,
            Option(
                "Whether an observation is the maximum of the last two frames, or the last alone."
            ),
        ] = None,
        protocol: Annotated[
            protocols.ProtocolName,
            Option("The published rules to follow: Gymnasium's v5, or those of a DQN paper."),
        ] = "v5",
    ) -> None:
        if advice := arena.missing_extra("atari", "ale_py"):
            raise arena.UsageError(advice)
        names = [rom] if isinstance(rom, str) else rom
        members = list(dict.fromkeys(member for name in names for member in roms.find(name)))
        if not members:
            raise arena.UsageError("rom names no game: give at least one, as in rom=pong")
        self._suite = [] if rom == members[0].name else [{"rom": each.name} for each in members]
        self.rom = members[0]
        self.settings = protocols.settings_for(
            protocol,
            self.rom.name,
            sticky=sticky,
            max_frames=max_frames,
            noops=noops,
            frame_skip=frame_skip,
            max_pool=max_pool,
        )
        if self.settings.noops >= self.settings.max_frames:
            raise arena.UsageError(
                f"noops must be less than max_frames, but they are {self.settings.noops} "
                f"and {self.settings.max_frames}"
            )
        columns = ["human_normalized", "truncated"] if self.rom.reference else ["truncated"]
        self.steps_per_second = 60 / self.settings.frame_skip
        self.measures = dict.fromkeys(columns, "mean")
        note = protocols.reference_note(self.settings)
        if note and any(member.reference for member in members):
            self.standings_notes = [note]
        self.spec = arena.GameSpec(
            players=1,
            actions=len(self.rom.codes),
            observation_shape=(self.rom.height, roms.WIDTH, 3),
            facts={
                "rom": self.rom.name,
                "max_pool": self.settings.max_pool,
                "action_names": [roms.JOYSTICK[code] for code in self.rom.codes],
            },
        )

    @classmethod
    def complete_options(cls, options: Mapping[str, Any]) -> Mapping[str, Any]:
        rom = options["rom"]
        given = {field.name: options[field.name] for field in fields(protocols.EmulatorSettings)}
        filled = asdict(protocols.settings_for(options["protocol"], rom, **given))
        if not isinstance(rom, str) or rom not in roms.catalogue():
            del filled["frame_skip"]  # It can differ between the games of a suite.
        return {**options, **filled}

    @classmethod
    def code_dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        return ["ale-py"]

    def new_state(self, rng: np.random.Generator) -> arena.State:
        from arena_plugins.atari.state import AtariState

        state = AtariState(self.rom, self.settings)
        if self.settings.noops:
            state.skip_frames(int(rng.integers(1, self.settings.noops, endpoint=True)))
        return state

    def suite(self) -> Sequence[Mapping[str, Any]]:
        return self._suite

    def action_name(self, action: int) -> str:
        return roms.JOYSTICK[self.rom.codes[action]]

    def export(self, replay: arena.Replay, file_format: str) -> bytes:
        from arena_plugins.atari.pictures import gif

        screens = (frame.state.observe(0) for frame in replay.frames())
        return gif(screens, self.settings.frame_skip)
