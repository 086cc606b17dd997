"""Computes versions: what a plugin declares, or a hash of its code, weights and executables."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, Final

from arena.entrants.digests import file_digest, object_digest, short_digest
from arena.entrants.sources import is_importable
from arena.origins import is_own

_BASE_MODULES: Final = ("builtins", "abc", "typing", "arena.agent", "arena.game")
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
    return "+".join(filter(None, (declared, digests and short_digest(digests.encode()))))


def class_version(plugin: type) -> str:
    """The version that a class declares, or else a hash of its code and its parents'."""
    if declared := vars(plugin).get("version"):
        return str(declared)
    parts: list[str] = []
    for owner in plugin.__mro__:
        if owner.__module__ not in _BASE_MODULES:
            in_script = not is_importable(owner)
            parts += (
                _fingerprint(owner, owner.__module__, []) if in_script else _package_digests(owner)
            )
    return short_digest("".join(parts).encode())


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
