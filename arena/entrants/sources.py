"""Where a game's or an agent's class comes from, in a form that any process can load."""

from __future__ import annotations

import inspect
import os
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, Final, TypeAlias, TypeVar, cast

from arena.agent import Agent
from arena.entrants.registry import name_of, registry
from arena.entrants.user_modules import load_file
from arena.errors import ArenaError, UsageError, did_you_mean

T = TypeVar("T")


@dataclass(frozen=True)
class Installed:
    """A class that any process can import, such as an installed plugin's."""

    module: str
    class_name: str

    def load(self) -> Any:
        return getattr(import_module(self.module), self.class_name)


@dataclass(frozen=True)
class InFile:
    """A class in a user's file, or a function there that stands for an agent."""

    path: Path
    class_name: str

    def load(self) -> Any:
        found = getattr(load_file(self.path), self.class_name)
        return found if isinstance(found, type) else _agent_in(self.path, self.class_name)

    def __str__(self) -> str:
        return join_class(self.path, self.class_name)


@dataclass(frozen=True)
class Pickled:
    """A class from a script or a notebook. Its pickle is sent to workers, and is never stored."""

    data: bytes

    def load(self) -> Any:
        return pickle.loads(self.data)


@dataclass(frozen=True)
class NotLoaded:
    """The source of an entry that was read from the database, which does not store code."""

    def load(self) -> Any:
        raise ArenaError("a stored entry must be loaded again before it can play")


NOT_LOADED: Final = NotLoaded()

Source: TypeAlias = Installed | InFile | Pickled | NotLoaded


def function_agent(
    act: Callable[..., Any], observe: Callable[..., Any] | None = None
) -> type[Agent]:
    """An agent class that calls `act(view)` for each move, and any `observe(step)` at each step."""
    name = getattr(act, "__name__", type(act).__name__).strip("<>")
    members: dict[str, Any] = {"__module__": getattr(act, "__module__", None) or "__main__"}
    for method, argument, function in (("act", "view", act), ("observe", "step", observe)):
        if function is None:
            continue
        try:
            inspect.signature(function).bind(argument)
        except TypeError:
            raise UsageError(
                f"the function {method} must take one argument, the {argument}"
            ) from None
        except ValueError:
            pass  # A built-in function may have no signature to check.
        members[method] = staticmethod(function)
    return type(name, (Agent,), members)


@cache
def _agent_in(path: Path, function: str) -> type[Agent]:
    members = vars(load_file(path))
    observe = members.get("observe") if function == "act" else None
    try:
        return function_agent(members[function], observe if callable(observe) else None)
    except UsageError as error:
        raise ArenaError(f"{path}: {error}") from None


def source_of(plugin: type) -> Installed | Pickled:
    """Chooses how another process on this machine will load a class: by import, or by pickle."""
    if is_importable(plugin):
        return Installed(plugin.__module__, plugin.__qualname__)
    return pickled(plugin, whole_module=not _has_importable_module(plugin))


def is_importable(plugin: type) -> bool:
    """Whether another process can import a class: not one from a script, notebook or function."""
    module = sys.modules.get(plugin.__module__)
    return getattr(module, plugin.__qualname__, None) is plugin and _has_importable_module(plugin)


def _has_importable_module(plugin: type) -> bool:
    package = plugin.__module__.partition(".")[0]
    return package != "__main__" and bool(PathFinder.find_spec(package) or registry().holds(plugin))


def pickled(plugin: type, *, whole_module: bool) -> Pickled:
    """Pickles a class with its code and, if `whole_module`, all that it uses from its module."""
    import cloudpickle

    module = sys.modules.get(plugin.__module__) if whole_module else None
    if module:
        cloudpickle.register_pickle_by_value(module)
    try:
        return Pickled(cloudpickle.dumps(plugin))
    except Exception as error:
        raise UsageError(f"{plugin.__name__} cannot be sent to the workers: {error}") from None
    finally:
        if module:
            cloudpickle.unregister_pickle_by_value(module)


def is_path(target: str) -> bool:
    """Whether a spec's target is written as a path: it has a slash, or ends in `.py`."""
    return "/" in target or split_class(target)[0].lower().endswith(".py")


def split_class(target: str) -> tuple[str, str]:
    """Splits `path::Class` in two. The class is empty if there is none, as in `odd::name.py`."""
    path, separator, class_name = target.rpartition("::")
    if not separator or "/" in class_name or class_name.lower().endswith(".py"):
        return target, ""
    return path, class_name


def join_class(path: Path, class_name: str) -> str:
    """The inverse of `split_class`."""
    return f"{path}::{class_name}" if class_name else str(path)


def agent_file(path: Path) -> Path:
    """The Python file that a path stands for: a folder's `agent.py`, or else the path itself."""
    return path / "agent.py" if path.is_dir() else path


def split_path(target: str, folder: Path) -> tuple[Path, str]:
    """Splits `path` or `path::Class` into an absolute path, which must exist, and a class name."""
    typed, class_name = split_class(target)
    path = folder.resolve() / os.path.expanduser(typed)
    if not os.path.exists(path):
        raise UsageError(f"there is no file or folder {os.path.normpath(path):.500}")
    return path.resolve(), class_name


def classes_in(path: Path, base: type[T], wanted: str = "") -> dict[str, type[T]]:
    """Imports a file and returns the subclasses of `base` that it defines, by class name.

    If it defines none, those that it imports from its own folder count instead. With `wanted`,
    only the class of that name is returned. In a file with no agent class, a function `act` is one.
    """
    module = load_file(path)
    found = {
        name: value
        for name, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, base) and name == value.__name__
    }
    function = wanted or "act"
    defined = vars(module).get(function)
    has_function = base is Agent and callable(defined) and not isinstance(defined, type)
    if wanted and has_function:
        return {function: cast(Any, _agent_in(path, function))}
    if wanted:
        picked = {key: cls for key, cls in found.items() if wanted in (key, name_of(cls))}
        if not picked:
            kind = base.__name__.lower()
            raise UsageError(f"{path} has no {kind} '{wanted}'. {did_you_mean(wanted, found)}")
        return picked
    own = {key: cls for key, cls in found.items() if cls.__module__ == module.__name__} or {
        key: cls
        for key, cls in found.items()
        if Path(inspect.getfile(cls)).is_relative_to(path.parent)
        and cls.__module__.partition(".")[0]
        in {module.__name__, *(e.stem for e in path.parent.iterdir())}
        and cls is not base
    }
    complete = {key: cls for key, cls in own.items() if not inspect.isabstract(cls)}
    if has_function and not complete:
        return {function: cast(Any, _agent_in(path, function))}
    if own and not complete:
        key, unfinished = own.popitem()
        raise ArenaError(f"{path}: {key} {describe_missing_methods(unfinished)}")
    return {key: cls for key, cls in complete.items() if not key.startswith("_")} or complete


def describe_missing_methods(plugin: type) -> str:
    """Why an abstract class cannot be used, in words that follow its name."""
    return f"lacks the method {', '.join(sorted(getattr(plugin, '__abstractmethods__', ())))}"
