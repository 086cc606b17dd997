"""Computes versions, which cover all that decides an agent's moves or a game's rules.

A version has up to four parts, joined by `+`: the declared version or a hash of the code, a hash
of any search that an agent borrows from the game, the release of each library that the plugin
depends on, and a hash of its weights and executables. An example is `1+open-spiel==2.0.2`.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, Final

from arena.agent import Agent
from arena.entrants.code_digests import digest_of, imported_modules, modules_reached, parse_module
from arena.entrants.digests import file_digest, object_digest, short_digest
from arena.entrants.registry import registry
from arena.entrants.sources import is_importable
from arena.game import Game, GameSpec
from arena.origins import is_own

_BASE_MODULES: Final = (
    *("builtins", "abc", "typing"),
    *("arena.agent", "arena.game", "arena_plugins.compiled.game"),
)
"""Modules whose base classes hold no rules or strategy, and so are no part of a version."""
_IGNORED_ATTRIBUTES: Final = (
    "_abc_impl",
    "__dict__",
    "__weakref__",
    "__firstlineno__",
    "__slotnames__",
)


def version_of(declared: str, files: Iterable[Path]) -> str:
    """Joins a declared version and one hash of all the files with `+`. Either may be absent."""
    digests = "".join(map(file_digest, files))
    return _joined(declared, short_digest(digests.encode()) if digests else "")


def game_version(game: type[Game], options: Mapping[str, Any], *, is_in_file: bool) -> str:
    """A game's version, without the hash of its files."""
    own = game.version if is_in_file else class_version(game)
    return _joined(own, *_release_parts(game.code_dependencies(options)))


def agent_version(agent: type[Agent], options: Mapping[str, Any], game: GameSpec) -> str:
    """The version of an installed agent or a script's class, without the hash of its files."""
    owners = [owner for owner in agent.__mro__ if owner.__module__ not in _BASE_MODULES]
    modules = modules_reached(owner.__module__ for owner in owners if is_importable(owner))
    own = vars(agent).get("version") or (
        digest_of(modules.values()) if is_importable(agent) else class_version(agent)
    )
    borrowed = ""
    if game.kernels and any(module.reads_kernels for module in modules.values()):
        borrowed = digest_of((modules | modules_reached([game.kernels])).values())
    return _joined(str(own), borrowed, *_release_parts(agent.code_dependencies(options)))


def bot_version(declared: str, files: Iterable[Path], game: GameSpec) -> str:
    """The version of a bot from a file. It also covers the plugins' code that the bot imports."""
    files = list(files)
    own = [parse_module(file) for file in files if file.suffix == ".py"]
    plugins = {plugin.entry_point.module.partition(".")[0] for plugin in registry().plugins}
    imported = (name for module in own for name in imported_modules(module))
    borrowed = modules_reached(name for name in imported if name.partition(".")[0] in plugins)
    if game.kernels and any(module.reads_kernels for module in (*own, *borrowed.values())):
        borrowed |= modules_reached([game.kernels])
    return version_of(_joined(declared, digest_of(borrowed.values()) if borrowed else ""), files)


def releases(dependencies: Iterable[str]) -> dict[str, str]:
    """The installed release of each distribution; for a module or a file, its hash."""
    found = {}
    for name in dependencies:
        if (file := Path(name)).is_absolute():
            if file.is_file():
                found[file.name] = file_digest(file)[:12]
            continue
        package = name.partition(".")[0]
        try:
            found[package] = metadata.version(package)
        except (metadata.PackageNotFoundError, ValueError):
            if modules := modules_reached([name]):
                found[package] = digest_of(modules.values())
    return found


def is_same_version(stored: str, current: str) -> bool:
    """Whether a game is unchanged. Version 0.1.0 stored no releases, so it matches any."""
    return stored in (current, _joined(*(part for part in current.split("+") if "==" not in part)))


def class_version(plugin: type) -> str:
    """The version that a class declares, or else a hash of its code and its parents'.

    A stored match replays only under the same version, so this hash must never be redefined.
    """
    if declared := vars(plugin).get("version"):
        return str(declared)
    parts: list[str] = []
    for owner in plugin.__mro__:
        if owner.__module__ in _BASE_MODULES:
            continue
        if is_importable(owner):
            parts += _package_digests(owner)
        else:
            parts += _fingerprint(owner, owner.__module__, [])
    return short_digest("".join(parts).encode())


def _release_parts(dependencies: Iterable[str]) -> list[str]:
    # A release such as 2.1+cpu must not contain the character that separates a version's parts.
    found = releases(dependencies).items()
    return [f"{name}=={release.replace('+', '.')}" for name, release in found]


def _joined(*parts: str) -> str:
    return "+".join(filter(None, parts))


def _package_digests(owner: type) -> list[str]:
    """Hashes of a class's module, or of its whole package if it is part of one."""
    path = Path(sys.modules[owner.__module__].__file__ or "")
    is_packaged = path.with_name("__init__.py").exists()
    return [*map(file_digest, sorted(path.parent.glob("*.py")) if is_packaged else [path])]


def _fingerprint(value: Any, script: str, seen: list[Any]) -> Iterator[str]:
    """Yields text that describes a value and all that it refers to in the module `script`.

    It walks live objects and bytecode, because a notebook has no file that could be hashed.
    """
    value = getattr(value, "fget", None) or getattr(value, "__wrapped__", value)
    inside: Any = ()
    if isinstance(value, int | float | str | bytes | None):
        yield repr(value)
    elif isinstance(value, list | tuple):
        yield f"[{len(value)}"
        inside = value
    elif isinstance(value, set | frozenset):
        inside = sorted(value, key=repr)
    elif isinstance(value, dict):
        inside = value.items()
    elif isinstance(value, CodeType):
        inside = (value.co_code, value.co_names, value.co_consts)
    elif not isinstance(value, type | FunctionType | ModuleType):
        yield object_digest(value)
    elif isinstance(value, ModuleType) or value.__module__ != script:
        yield from _import_fingerprint(value)
    elif value not in seen:
        seen.append(value)
        inside = _members(value) if isinstance(value, type) else _function_dependencies(value)
    for item in inside:
        yield from _fingerprint(item, script, seen)


def _members(owner: type) -> list[Any]:
    return [
        owner.__bases__,
        *(pair for pair in vars(owner).items() if pair[0] not in _IGNORED_ATTRIBUTES),
    ]


def _function_dependencies(function: FunctionType) -> list[Any]:
    named = [function.__globals__.get(name) for name in _names(function.__code__)]
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__code__, function.__defaults__, function.__kwdefaults__, cells, named]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _import_fingerprint(value: type | FunctionType | ModuleType) -> Iterator[str]:
    """Yields an imported object's name, and the hash of its file unless that is a library's."""
    yield value.__name__
    module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
    file = getattr(module, "__file__", None) or ""
    if is_own(file) and Path(file).is_file():
        yield file_digest(Path(file))
