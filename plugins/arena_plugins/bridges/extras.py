"""What to install when a library is missing."""

from typing import Final

import arena

_MODULES: Final = {
    "axelrod": "axelrod",
    "gym": "gymnasium",
    "openspiel": "pyspiel",
    "pettingzoo": "pettingzoo",
    "sb3": "stable_baselines3",
}


def missing(extra: str) -> str | None:
    """The install command, unless the extra is installed."""
    return arena.missing_extra(extra, _MODULES[extra])


def require(extra: str) -> None:
    """Refuses to go on without the extra."""
    if advice := missing(extra):
        raise arena.UsageError(advice)
