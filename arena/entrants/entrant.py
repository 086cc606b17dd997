"""An agent as a user asks for it."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Final, TypeAlias

from arena import specs
from arena.agent import Agent, View
from arena.entrants.registry import name_of
from arena.entrants.sources import agent_file, function_agent, is_path, split_path
from arena.errors import UsageError
from arena.options import Option, Parameter

_TIME_ODDS: Final = Parameter("time_odds", float, 1.0, Option(low=0.001, high=1000))

MAX_ENTRANTS: Final = 2_000

AgentLike: TypeAlias = str | os.PathLike[str] | type[Agent] | Callable[[View], int]


class Entrant:
    """An agent with options and a label: `Entrant(Undercut, start=90, label="u90")`."""

    def __init__(self, agent: AgentLike, /, **options: Any) -> None:
        self.agent: str | type[Agent]
        """An installed agent's name, the path of a file or folder, or a class."""
        typed = None
        if isinstance(agent, os.PathLike):
            self.agent = os.path.abspath(agent)
        elif isinstance(agent, str):
            typed = None if options else agent.strip()
            self.agent, from_spec = specs.parse(agent)
            options = from_spec | options
        elif isinstance(agent, type) and issubclass(agent, Agent):
            self.agent = agent
        elif callable(agent) and not isinstance(agent, type):
            self.agent = function_agent(agent)
        else:
            raise UsageError(
                "an agent is a name, a path, a subclass of arena.Agent or a function act(view), "
                f"not {agent!r:.60}"
            )
        label = options.pop("label", None)
        if label is not None and not str(label).strip():
            raise UsageError("a label cannot be blank")
        self.label = None if label is None else str(label)
        self.time_odds: float = _TIME_ODDS.convert(options.pop("time_odds", 1), Path())
        """Multiplies this entrant's move time and game clock."""
        run_of = options.pop("run_of", None)
        if run_of is not None and not str(run_of).strip():
            raise UsageError("run_of cannot be blank: it is the name of a method")
        self.run_of = "" if run_of is None else str(run_of)
        """The method of which this entrant is one training run, if any."""
        self.options = options
        self.typed = None if self.run_of else typed
        """The spec exactly as the user typed it, if there was one. It is the default label."""
        self.folder = Path()
        """The folder that relative paths start from, in `agent` and in the options."""
        self.owns_folder = False
        """Whether the whole folder that holds the bot's file belongs to the bot."""
        self.is_submission = False
        """Whether the bot was found in a folder or an archive, and not named by itself."""
        self.swept = False
        """Whether braces or a glob chose some of its options, which its label must then show."""
        self.from_pattern = False
        """Whether it was matched by a glob, and not named by itself."""

    def __str__(self) -> str:
        """Its label, or else its spec."""
        name = self.agent if isinstance(self.agent, str) else name_of(self.agent)
        return self.label or self.typed or specs.format_spec(name, self.options)

    @property
    def file(self) -> Path | None:
        """The bot's file if `agent` is a path (for a folder, its `agent.py`), or else None."""
        if not isinstance(self.agent, str) or not is_path(self.agent):
            return None
        return agent_file(split_path(self.agent, self.folder)[0])


EntrantLike: TypeAlias = AgentLike | Entrant


def as_entrant(agent: EntrantLike) -> Entrant:
    """Wraps a spec, a path, a class or a function in an `Entrant`, unless it is one already."""
    return agent if isinstance(agent, Entrant) else Entrant(agent)


def check_size(entrants: int) -> None:
    """Raises if a tournament would have more entrants than the limit."""
    if entrants > MAX_ENTRANTS:
        raise UsageError(f"a tournament takes at most {MAX_ENTRANTS:,} entrants, not {entrants:,}")
