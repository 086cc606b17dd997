"""A pluggable tournament platform: games and agents in, a leaderboard to trust out.

`__init__.pyi` lists the public names. Each is imported on first use, so that loading a plugin or
printing help stays quick.
"""

import lazy_loader

_import_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    # Kept as a global, because agents read names such as `arena.RESIGN` at every move.
    value = globals()[name] = _import_name(name)
    return value
