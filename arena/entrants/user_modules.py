"""Imports users' files, so that `import` in each of them does what its author expects."""

from __future__ import annotations

import builtins
import os
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, Final

from arena.entrants.digests import file_digest, short_digest

_STANDARD: Final = (sysconfig.get_path("stdlib"), f"{sysconfig.get_path('stdlib')}/lib-dynload")

_builtin_import = builtins.__import__
_module_names: dict[str, set[str]] = {}
"""For the folder of each file that this process has loaded, the names of the modules in it."""
_set_aside: dict[tuple[str, str], dict[str, ModuleType]] = {}
"""By folder and name, a module and its submodules that have made way for another folder's."""


@cache
def load_file(path: Path) -> ModuleType:
    """Runs a file as a module that can import the modules beside it."""
    _add_folder(str(path.parent))
    module = ModuleType(f"arena_file_{short_digest(bytes(path))}")
    # As a package, so that `from .helper import x` works as well as `import helper`.
    module.__file__, module.__package__ = str(path), module.__name__
    module.__path__ = [str(path.parent)]
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def share_game_module(path: Path) -> None:
    """Makes `import mygame` give the very module that the game in `mygame.py` is played from."""
    finder = _GameFinder(path)
    sys.meta_path[:] = [finder, *(f for f in sys.meta_path if not isinstance(f, _GameFinder))]


class _GameFinder(MetaPathFinder, Loader):
    def __init__(self, path: Path) -> None:
        self._path, self._name = path, path.stem

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != self._name or name in sys.stdlib_module_names or not self._path.exists():
            return None
        # A library or a bot's own module keeps its name, unless it is just a copy of the game.
        found = PathFinder.find_spec(name)
        if found and found.origin and file_digest(Path(found.origin)) != file_digest(self._path):
            return None
        return ModuleSpec(name, self)

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = load_file(self._path)


def _add_folder(folder: str) -> None:
    _put_first(folder)
    try:
        entries = os.listdir(folder)
    except OSError:  # A confined bot cannot list the game's folder.
        entries = []
    names = {entry.removesuffix(".py") for entry in entries} - {"__pycache__"}
    names = set(filter(str.isidentifier, names))
    if any(names & theirs for other, theirs in _module_names.items() if other != folder):
        builtins.__import__ = _import_from_own_folder  # type: ignore[assignment]
    _module_names[folder] = names


def _put_first(folder: str) -> None:
    """Puts a folder on the path after the standard library, so that a queue.py breaks nothing."""
    after = max((i for i, entry in enumerate(sys.path) if entry in _STANDARD), default=-1) + 1
    sys.path[after:] = [folder, *(entry for entry in sys.path[after:] if entry != folder)]


def _import_from_own_folder(
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Mapping[str, Any] | None = None,
    fromlist: Sequence[str] = (),
    level: int = 0,
) -> ModuleType:
    """Replaces `__import__` once two folders hold modules of one name, such as two `utils.py`."""
    top = name.partition(".")[0]
    folder = "" if level else _folder_holding(top, str((globals or {}).get("__file__")))
    if folder and folder != (present := _folder_holding(top, _file_of(top))):
        if present:
            family = [key for key in sys.modules if key.partition(".")[0] == top]
            _set_aside[present, top] = {key: sys.modules.pop(key) for key in family}
        sys.modules.update(_set_aside.pop((folder, top), {}))
        _put_first(folder)
    return _builtin_import(name, globals, locals, fromlist, level)


def _folder_holding(module: str, file: str) -> str:
    """The loaded folder that holds a module of this name and also `file`, if there is one."""
    for folder, names in _module_names.items():
        if module in names and file.startswith(folder + os.sep):
            top = file[len(folder) + 1 :].partition(os.sep)[0]
            if top.endswith(".py") or os.path.exists(os.path.join(folder, top, "__init__.py")):
                return folder
    return ""


def _file_of(module: str) -> str:
    return str(getattr(sys.modules.get(module), "__file__", ""))
