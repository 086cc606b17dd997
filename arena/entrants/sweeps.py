"""Turns an entrant with braces, globs or the name of a set into one entrant for each value."""

from __future__ import annotations

import ast
import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from arena import specs
from arena.agent import Agent
from arena.entrants.agents import agent_parameters, expanded_options
from arena.entrants.braces import check_expansion
from arena.entrants.entrant import Entrant, EntrantLike, as_entrant, check_size
from arena.entrants.patterns import (
    Choice,
    expand_options,
    expand_spec,
    expand_target,
    is_pattern_for,
    is_surely_a_pattern,
)
from arena.entrants.registry import registry
from arena.entrants.sources import agent_file, split_class
from arena.entrants.syntax import parsed_if_readable
from arena.game import GameSpec
from arena.options import option_name


def expand_entrants(
    agents: Iterable[EntrantLike], game: GameSpec | None = None, folder: Path = Path()
) -> list[Entrant]:
    """One entrant for each value of the agents' braces, and for each file that a glob matches.

    A glob with a placeholder, such as `runs/*/{rom}.safetensors`, is expanded only for a `game`.
    `folder` is where the relative paths in specs start from.
    """
    found: list[Entrant] = []
    for agent in agents:
        for entrant in _by_braces(agent, folder) if isinstance(agent, str) else [as_entrant(agent)]:
            for one in _by_patterns(entrant, game.facts if game else None):
                found += _by_agent(one) if game else [one]
            check_size(len(found))
    return found


def _by_braces(spec: str, folder: Path) -> list[Entrant]:
    texts = expand_spec(spec, folder)
    entrants, given = list(map(Entrant, texts)), [specs.parse(text)[1] for text in texts]
    keys = dict.fromkeys(key for options in given for key in options if key != "label")
    swept = [key for key in keys if len({options.get(key) for options in given}) > 1]
    targets_differ = len({entrant.agent for entrant in entrants}) > 1
    labels_differ = len({entrant.label for entrant in entrants}) > 1
    for entrant, options in zip(entrants, given, strict=True):
        entrant.folder, entrant.swept = folder, bool(swept)
        if not labels_differ:
            values = [str(entrant.agent)] if targets_differ else []
            values += (options.get(key, "") for key in swept)
            # The members of a set, such as `@all`, are told apart by their own names.
            marks = [value for value in values if not value.startswith("@")]
            _mark(entrant, [Path(mark).stem if "/" in mark else mark for mark in marks])
    return entrants


def _by_patterns(entrant: Entrant, facts: Mapping[str, Any] | None) -> list[Entrant]:
    agent, found = entrant.agent, []
    targets = expand_target(agent, entrant.folder) if isinstance(agent, str) else [Choice(agent)]
    for target, marks in targets:
        is_pattern = partial(_is_pattern, target, entrant.folder)
        for options, more in expand_options(entrant.options, is_pattern, entrant.folder, facts):
            if not marks and not more:
                return [entrant]
            one = copy.copy(entrant)
            one.agent, one.options, one.from_pattern = target, options, True
            one.swept = entrant.swept or bool(more)
            one.typed = None if more else entrant.typed
            _mark(one, [*marks, *more])
            found.append(one)
        check_expansion(len(found), specs.format_spec(str(agent), entrant.options))
    return found


def _by_agent(entrant: Entrant) -> list[Entrant]:
    """The entrants that an installed agent or a class says that its options name."""
    plugin, found = _agent_class(entrant.agent), []
    for options in expanded_options(plugin, entrant.options, entrant.folder) if plugin else ():
        one = copy.copy(entrant)
        one.options, one.typed = options, None
        _mark(one, [str(new) for key, new in options.items() if new != entrant.options.get(key)])
        found.append(one)
    return found or [entrant]


def _agent_class(agent: str | type[Agent]) -> type[Agent] | None:
    """A class as it is, or the installed agent with a name. A path gives None."""
    return agent if isinstance(agent, type) else registry().agents.get(agent.lower())


def _mark(entrant: Entrant, marks: Sequence[str]) -> None:
    """Tells apart the entrants that were given one label, by the values that they took."""
    if entrant.label:
        entrant.label = "-".join([entrant.label, *filter(None, marks)])


def _is_pattern(agent: Any, folder: Path, key: str, value: str) -> bool:
    """Whether a value is to be expanded. An option that is declared as text gets it as it is."""
    if plugin := _agent_class(agent):
        return is_pattern_for(agent_parameters(plugin, [key]), folder, key, value)
    file = folder / os.path.expanduser(split_class(agent)[0])
    kinds = _declared_kinds(agent_file(file), key)
    return str not in kinds and (Any not in kinds or is_surely_a_pattern(value, folder))


def _declared_kinds(file: Path, key: str) -> set[Any]:
    """Roughly the types that a bot's constructors give an option. The bot's code is not run."""
    if (tree := parsed_if_readable(file)) is None:
        return {str}
    return {
        _kind(argument.annotation, default)
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef) and node.name == "__init__"
        for argument, default in _with_defaults(node.args)
        if argument.arg == option_name(key)
    }


def _with_defaults(arguments: ast.arguments) -> Iterator[tuple[ast.arg, ast.expr | None]]:
    yield from zip_longest(arguments.args[::-1], arguments.defaults[::-1][: len(arguments.args)])
    yield from zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)


def _kind(annotation: ast.expr | None, default: ast.expr | None) -> Any:
    """`str` for text, `Any` for no type, and `Path` for any type that cannot take a pattern."""
    if annotation is None:
        return str if isinstance(default, ast.Constant) and isinstance(default.value, str) else Any
    return Path if any(k in ast.unparse(annotation) for k in ("Path", "int", "float")) else str
