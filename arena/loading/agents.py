"""From an agent's class and options to a checked, versioned agent that can be seated."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena import options
from arena.agent import Agent
from arena.errors import ArenaError, UsageError, describe
from arena.game import GameSpec
from arena.identity import options_json
from arena.loading.files import files_under
from arena.loading.registry import name_of


class RefusalError(UsageError):
    """An agent cannot play the game that it was entered for."""


@dataclass(frozen=True)
class AgentChoice:
    """An agent whose options have been checked against a game."""

    name: str
    options: Mapping[str, Any]
    """Those that were given, typed."""
    all_options: str
    """With the defaults, as JSON."""
    files: list[Path]
    """The weights and executables that it plays with."""


def agent_parameters(agent: type[Agent]) -> dict[str, options.Parameter]:
    """An agent's options."""
    return options.parameters(agent, skip=1)


def choose_agent(
    agent: type[Agent], given: Mapping[str, Any], game: GameSpec, folder: Path = Path()
) -> AgentChoice:
    """Checks an agent's options, and that it can play the game."""
    name, known = name_of(agent), agent_parameters(agent)
    if inspect.isabstract(agent):
        raise UsageError(f"{name} lacks the method {', '.join(agent.__abstractmethods__)}")
    typed = options.convert(name, known, given, folder)
    values = options.with_defaults(known, typed)
    try:
        refusal = agent.refusal(game, values)
        named = () if refusal else agent.files(game, values)
    except ArenaError:
        raise
    except Exception as error:
        raise ArenaError(f"{name} failed to load: {describe(error)}") from error
    if refusal:
        raise RefusalError(f"{name} cannot play {game.name}: {refusal}")
    paths = [*named, *(value for value in values.values() if isinstance(value, Path))]
    return AgentChoice(name, typed, options_json(values), files_under(paths))
