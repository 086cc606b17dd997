"""Hashes what modules do, ignoring their comments, docstrings, annotations and layout.

Modules are parsed and never imported, so this loads neither numba nor torch.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any, Final

from arena.entrants.digests import cached_until_changed, short_digest
from arena.entrants.syntax import syntax_tree
from arena.origins import is_own

_IGNORED_FIELDS: Final = {"annotation", "returns", "type_comment", "kind", "ctx"}


@dataclass(frozen=True)
class ParsedModule:
    """What a version needs to know of one Python file."""

    digest: str
    imports: tuple[tuple[str, str], ...]
    """A pair (module, name) for each `from module import name`; (module, "") for an `import`."""
    reads_kernels: bool
    """Whether it reads `GameSpec.kernels`, which is how an agent borrows a game's searches."""


def modules_reached(names: Iterable[str], packages: Iterable[str] = ()) -> dict[str, ParsedModule]:
    """Some modules and all that they import, directly or not, except for libraries.

    An import is followed if it is of the user's own code, or stays within the top-level
    `packages` or those of `names`.
    """
    unread = list(names)
    followed = {*packages, *(name.partition(".")[0] for name in unread)}
    reached: dict[str, ParsedModule] = {}
    while unread:
        name = unread.pop()
        if name in reached or not (file := module_file(name)):
            continue
        reached[name] = module = parse_module(file)
        package = name if file.name == "__init__.py" else name.rpartition(".")[0]
        unread += [
            imported
            for imported in imported_modules(module, package)
            if imported.partition(".")[0] in followed or _is_users(imported)
        ]
    return reached


def imported_modules(module: ParsedModule, package: str = "") -> Iterator[str]:
    """The absolute names of the modules that a module in `package` imports."""
    for source, name in module.imports:
        try:
            absolute = resolve_name(source, package)
        except ImportError:
            continue
        if absolute.partition(".")[0] not in (*sys.stdlib_module_names, "arena"):
            is_module = name and module_file(f"{absolute}.{name}")
            yield f"{absolute}.{name}" if is_module else absolute


def digest_of(modules: Iterable[ParsedModule]) -> str:
    """One hash for some modules, whatever their order."""
    return short_digest("".join(sorted(module.digest for module in modules)).encode())


def module_file(name: str) -> Path | None:
    """The source file of a module, found without importing the packages that contain it."""
    top, *inner = name.split(".")
    for root in _locations(top):
        path = root.joinpath(*inner)
        for file in (path / "__init__.py", path.with_name(f"{path.name}.py")):
            if file.is_file():
                return file
    return None


def _is_users(name: str) -> bool:
    file = module_file(name)
    return file is not None and is_own(str(file))


def _locations(top: str) -> list[Path]:
    """Where a top-level package or module is, without the suffix `.py`."""
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return []
    if spec and spec.submodule_search_locations:
        return [*map(Path, spec.submodule_search_locations)]
    return [Path(spec.origin).with_suffix("")] if spec and spec.origin else []


@cached_until_changed
def parse_module(file: Path) -> ParsedModule:
    """Parses a file. One that is not valid Python is hashed as it is."""
    source = file.read_bytes()
    if (tree := syntax_tree(source)) is None:
        return ParsedModule(short_digest(source), (), False)
    words: list[str] = []
    imports: list[tuple[str, str]] = []
    reads_kernels = False
    unread: list[Any] = [tree]
    # `ast.dump` would be shorter, but its output differs between versions of Python.
    while unread:
        node = unread.pop()
        if isinstance(node, list):
            items = [item for item in node if not _has_no_effect(item)]
            words.append(f"[{len(items)}")
            unread += items
        elif not isinstance(node, ast.AST):
            words.append(ascii(node))
        else:
            words.append(type(node).__name__)
            for field, value in ast.iter_fields(node):
                if value is not None and value != [] and field not in _IGNORED_FIELDS:
                    words.append(field)
                    unread.append(value)
            if isinstance(node, ast.Import):
                imports += [(alias.name, "") for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                origin = "." * node.level + (node.module or "")
                imports += [(origin, alias.name) for alias in node.names]
            elif isinstance(node, ast.Attribute) and node.attr == "kernels":
                reads_kernels = True
    return ParsedModule(short_digest(" ".join(words).encode()), tuple(imports), reads_kernels)


def _has_no_effect(node: Any) -> bool:
    """Whether a statement is a docstring, or a block that only a type checker reads."""
    if isinstance(node, ast.If) and not node.orelse:
        return isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING"
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
