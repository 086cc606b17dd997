"""What to install when a library is missing."""

from importlib.util import find_spec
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
    if find_spec(_MODULES[extra]) is not None:
        return None
    return f"{_MODULES[extra]} is not installed: run pip install 'arena-tournament[{extra}]'"


def require(extra: str) -> None:
    """Refuses to go on without the extra."""
    if advice := missing(extra):
        raise arena.UsageError(advice)
