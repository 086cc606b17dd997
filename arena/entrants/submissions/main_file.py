"""Picks out the one bot among a person's files and classes, by reading the code."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Final

from arena.entrants.files import files_of
from arena.entrants.submissions.names import MANIFEST, files_in, without_copy_number
from arena.entrants.syntax import parsed_if_readable
from arena.errors import UsageError

NO_AGENT: Final = "defines neither a subclass of arena.Agent nor a function act(view)"

_USUAL_NAMES: Final = ("agent", "bot", "main")
_GAME_BASES: Final = ("Game", "CompiledGame")
_TEST: Final = re.compile(r"(?:^|/)(?:tests?/|test_[^/]*$|conftest\.py$)|_test\.\w+$")
_PROGRAM: Final = {
    ".cpp": rb"\bmain\s*\(",
    ".java": rb"\bmain\s*\(",
    ".js": rb"\bstdin\b|readFileSync\(\s*0",
}
"""What marks a file in another language as a whole program, and not a module of one."""


class SeveralBotsError(UsageError):
    """A submission holds several bots, and nothing says which is meant."""


def candidates_in(folder: Path) -> list[Path]:
    """The files under a person's folder that could be their bot. Ideally there is one."""
    if own := [file for file in folder.glob("[aA][gG][eE][nN][tT].[pP][yY]") if file.is_file()]:
        return own
    files = [f for f in files_in(folder) if not _TEST.search(f.relative_to(folder).as_posix())]
    if manifests := [file for file in files if file.name.lower() == MANIFEST]:
        return _shallowest(manifests)
    bots = _latest_copies([file for file in files if defines_bot(file)])
    imported = {used for bot in bots for used in modules_of(bot)} if len(bots) > 1 else set()
    return [bot for bot in bots if bot not in imported] or bots


def choose_file(candidates: Sequence[Path], folder: Path, handed_out: Collection[Path]) -> Path:
    """The bot among some candidates. Those that were `handed_out` to the class come last."""
    own = [file for file in candidates if file not in handed_out] or candidates
    usual = [f for f in own if without_copy_number(f.name)[0].split(".")[0].lower() in _USUAL_NAMES]
    for fitting in (own, _shallowest(usual)):
        if len(fitting) == 1:
            return fitting[0]
    names = ", ".join(str(file.relative_to(folder)) for file in own[:5])
    raise SeveralBotsError(f"it holds several bots ({names}): call the one that counts agent.py")


def choose_class(file: Path, names: Collection[str]) -> str:
    """The bot among a file's agents: the only one that no other extends or uses."""
    used = set()
    for node in getattr(parsed_if_readable(file), "body", ()):
        if isinstance(node, ast.ClassDef) and node.name in names:
            used |= {n.id for n in ast.walk(node) if isinstance(n, ast.Name)} - {node.name}
    if len(unused := [name for name in names if name not in used]) != 1:
        raise SeveralBotsError(
            f"it defines several agents ({', '.join(names)}): "
            "begin the name of each one that does not count with an underscore"
        )
    return unused[0]


def defines_bot(file: Path) -> bool:
    """Whether a file looks as if it holds a bot, even a broken one."""
    suffix = file.suffix.lower()
    if suffix in _PROGRAM:
        return bool(re.search(_PROGRAM[suffix], file.read_bytes()))
    if suffix != ".py":
        return False
    if (tree := parsed_if_readable(file)) is None:
        return bool(re.search(rb"def\s+act\b|\bAgent\b", file.read_bytes()))
    from_agents = {
        alias.asname or alias.name
        for node in tree.body
        if isinstance(node, ast.ImportFrom) and _may_export_agents(node.module or "", file)
        for alias in node.names
        if alias.name not in _GAME_BASES
    }
    bases = _base_names(ast.walk(tree))
    return _defines_act(tree.body) or any(b.endswith("Agent") or b in from_agents for b in bases)


def may_define_agent(file: Path) -> bool:
    """False for a script with no subclass and no `act` in it, which is then never run."""
    if (tree := parsed_if_readable(file)) is None:
        return True  # Loading it will name the fault.
    return bool(_base_names(ast.walk(tree))) or _defines_act(tree.body)


def defines_game(file: Path) -> bool:
    """Whether a file holds a game, as a contest's own may lie among the bots."""
    nodes = getattr(parsed_if_readable(file), "body", ())
    return any(name in _GAME_BASES for name in _base_names(nodes))


def modules_of(file: Path) -> list[Path]:
    """The other files that a Python file imports or names."""
    try:
        used = files_of(file) if file.suffix.lower() == ".py" else []
    except (UsageError, OSError):  # It is reported when the file is loaded, and stops nobody else.
        return []
    return [each for each in used if each != file]


def _base_names(nodes: Iterable[ast.AST]) -> list[str]:
    """The bases of the classes among some nodes: `Agent` for `arena.Agent`, and "" for a call."""
    bases = (base for node in nodes if isinstance(node, ast.ClassDef) for base in node.bases)
    return [getattr(base, "id", "") or getattr(base, "attr", "") for base in bases]


def _may_export_agents(module: str, importer: Path) -> bool:
    beside = importer.with_name(f"{module.partition('.')[0]}.py")
    return module.startswith("arena_") or (beside.is_file() and b"Agent" in beside.read_bytes())


def _defines_act(statements: Sequence[ast.stmt]) -> bool:
    return any(
        (isinstance(node, ast.FunctionDef) and node.name == "act")
        or (isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "act")
        for node in statements
    )


def _latest_copies(files: Sequence[Path]) -> list[Path]:
    """Keeps `bot (2).py` and drops `bot.py` and `bot (1).py`."""
    by_age = sorted(files, key=lambda file: without_copy_number(file.name)[1])
    return list(
        {(file.parent, without_copy_number(file.name)[0]): file for file in by_age}.values()
    )


def _shallowest(files: Sequence[Path]) -> list[Path]:
    depth = min((len(file.parts) for file in files), default=0)
    return [file for file in files if len(file.parts) == depth]
