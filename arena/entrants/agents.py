"""Checks an agent's options against a game, and finds the files that it plays with."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from arena import options
from arena.agent import Agent
from arena.entrants.files import files_under, scripts_used_by
from arena.entrants.registry import name_of
from arena.entrants.sources import describe_missing_methods
from arena.errors import UsageError, as_load_failure
from arena.game import GameSpec


class RefusalError(UsageError):
    """An agent cannot play the game that it was entered for."""


def agent_parameters(agent: type[Agent], given: Iterable[str] = ()) -> dict[str, options.Parameter]:
    """The options that an agent takes: its constructor's arguments after the seat.

    For an agent that takes any option, they include all those that are `given`.
    """
    known = options.parameters(agent, skip=1)
    for key in sorted(given) if agent.takes_any_option else ():
        if options.option_name(key, known) not in known:
            known[key] = options.Parameter(key, Any, None, options.Option())
    return known


def expanded_options(
    agent: type[Agent], given: Mapping[str, Any], folder: Path
) -> list[dict[str, Any]]:
    """The options of each entrant, if the agent says that these name several. Otherwise none."""
    if inspect.getattr_static(agent, "expand_options") is vars(Agent)["expand_options"]:
        return []
    known = agent_parameters(agent, given)
    typed = options.convert(name_of(agent), known, given, folder, facts=None)
    with as_load_failure(name_of(agent)):
        changes = agent.expand_options(all_options(agent, typed))
    # A key may have been typed in another case, and must not end up in the options twice.
    named = {options.option_name(key, known): value for key, value in given.items()}
    return [{**named, **each} for each in changes]


def checked_options(
    agent: type[Agent], given: Mapping[str, Any], game: GameSpec, folder: Path = Path()
) -> dict[str, Any]:
    """Converts options to their annotated types. Raises if the agent then refuses the game."""
    name = name_of(agent)
    if inspect.isabstract(agent):
        raise UsageError(f"{name} {describe_missing_methods(agent)}")
    typed = options.convert(name, agent_parameters(agent, given), given, folder, game.facts)
    with as_load_failure(name):
        refusal = agent.refusal(game, all_options(agent, typed))
    if refusal:
        raise RefusalError(f"{name} cannot play {game.name}: {refusal}")
    return typed


def all_options(agent: type[Agent], typed: Mapping[str, Any]) -> dict[str, Any]:
    """The given options together with the defaults of all the others."""
    return options.with_defaults(agent_parameters(agent, typed), typed)


def agent_files(agent: type[Agent], typed: Mapping[str, Any], game: GameSpec) -> list[Path]:
    """The weights and executables that an agent uses. Its version includes their hashes."""
    values = all_options(agent, typed)
    with as_load_failure(name_of(agent)):
        declared = agent.files(game, values)
    files = files_under([*declared, *(path for path in values.values() if isinstance(path, Path))])
    return sorted({*files, *scripts_used_by(files)})
