"""The published sets of rules under which Atari scores are measured."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Final, Literal, TypeAlias

ProtocolName: TypeAlias = Literal["v5", "dqn2013", "dqn2015"]


@dataclass(frozen=True, kw_only=True)
class EmulatorSettings:
    """The settings that a protocol fixes. The options of `Atari` describe each of them."""

    sticky: float
    noops: int
    frame_skip: int = 4
    max_frames: int = 108_000
    max_pool: bool = True


PROTOCOLS: Final = {
    # Machado et al. 2018, as in Gymnasium's ALE/...-v5 environments.
    "v5": EmulatorSettings(sticky=0.25, noops=0),
    # Mnih et al. 2013. It states no cap, so v5's ends an episode that would never finish.
    "dqn2013": EmulatorSettings(sticky=0.0, noops=0),
    # Mnih et al. 2015, whose episodes last five minutes at most.
    "dqn2015": EmulatorSettings(sticky=0.0, noops=30, max_frames=18_000),
}
REFERENCE: Final = EmulatorSettings(sticky=0.0, noops=30)
"""The settings behind the random and human scores in roms.csv."""


def settings_for(protocol: ProtocolName, rom: str, **given: Any) -> EmulatorSettings:
    """A protocol's settings for one ROM, overridden by each given setting that is not None."""
    settings = PROTOCOLS[protocol]
    if (protocol, rom) == ("dqn2013", "space_invaders"):
        # The lasers blink, and would be invisible in every fourth frame.
        settings = replace(settings, frame_skip=3)
    overrides = {name: value for name, value in given.items() if value is not None}
    return EmulatorSettings(**asdict(settings) | overrides)


def reference_note(settings: EmulatorSettings) -> str | None:
    """A sentence on how `settings` differ from those of the reference scores, if they do."""
    ours, theirs = asdict(settings), asdict(REFERENCE)
    names = [name for name in ours if ours[name] != theirs[name] and name != "max_pool"]
    if not names:
        return None
    here, there = (
        ", ".join(f"{name}={each[name]:.10g}" for name in names) for each in (ours, theirs)
    )
    return (
        f"Human-normalised scores compare unlike protocols: these episodes have {here}, and the "
        f"published random and human scores were measured with {there}."
    )
