"""Turns a Jupyter notebook into the Python files that a bot is loaded from."""

from __future__ import annotations

import ast
import json
import re
from pathlib import Path, PurePosixPath
from typing import Final

from arena.entrants.syntax import check_source_size, syntax_tree
from arena.errors import UsageError

_WRITEFILE: Final = re.compile(r"\s*%%(?:writefile|file) +([^\s\0\ud800-\udfff]+) *\n")
_OTHER_LANGUAGE: Final = re.compile(r"\s*%%(?!time\b|capture\b)")
_MAGIC: Final = re.compile(r"^([ \t]*)(?:%%?[a-z]|![^=]).*$", re.MULTILINE)
_TRIALS: Final = re.compile(
    r"\b(?:arena\.(?:play|tournament|compare|train|resume|leaderboard|report|testing\.\w+)"
    r"|display|get_ipython)\("
)


def notebook_files(notebook: Path) -> dict[str, str]:
    """Source text by file name: the notebook's code, and each file that a cell writes.

    Shell commands, magics and the statements that try the bot out are left out.
    """
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise UsageError(f"{notebook.name} is not a notebook that Jupyter could open") from None
    check_source_size(notebook.name, sum(map(len, sources)))
    written, code, trial_results = {}, [], set[str]()
    for source in sources:
        if found := _WRITEFILE.match(source):
            written[PurePosixPath(found[1]).name.lstrip(".") or "cell"] = source[found.end() :]
        elif not _OTHER_LANGUAGE.match(source):
            try:
                code.append(_without_trials(source, trial_results))
            except RecursionError:  # An expression is too long to be rewritten.
                code.append(source)
    return {f"{notebook.stem}.py": "\n\n".join(code) + "\n"} | written


def _without_trials(cell: str, trial_results: set[str]) -> str:
    """Drops statements that play matches, and later ones that use the variables which they set."""
    tree = syntax_tree(cell) or syntax_tree(cell := _MAGIC.sub(r"\1pass", cell))
    if tree is None:
        # Jupyter carries on past a broken cell. If it is the bot's, keep it so that it is reported.
        return cell if "def act" in cell else ""
    kept = []
    for statement in tree.body:
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        is_trial = not isinstance(statement, ast.FunctionDef | ast.ClassDef) and (
            _TRIALS.search(ast.unparse(statement))
            or any(name.id in trial_results - assigned for name in names)
        )
        if is_trial:
            trial_results |= assigned
        else:
            trial_results -= assigned if isinstance(statement, ast.Assign) else set()
            kept.append(ast.unparse(statement))
    return "\n".join(kept)
