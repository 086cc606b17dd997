"""Checks that a bridge's optional dependency (its extra) is installed."""

from typing import Final

import arena

_MODULES: Final = {
    "axelrod": "axelrod",
    "gym": "gymnasium",
    "openspiel": "pyspiel",
    "pettingzoo": "pettingzoo",
    "sb3": "stable_baselines3",
}


def install_advice(extra: str) -> str | None:
    """A message with the command that installs the extra, or None if it is installed."""
    return arena.missing_extra(extra, _MODULES[extra])


def require(extra: str) -> None:
    """Raises a `UsageError` with the install command, unless the extra is installed."""
    if advice := install_advice(extra):
        raise arena.UsageError(advice)
