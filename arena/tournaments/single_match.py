"""Plays one match in this process, with no time limits and no database. For tests and training."""

from __future__ import annotations

import atexit
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from arena.agent import Agent, Seat
from arena.entrants.agents import checked_options
from arena.entrants.entrant import EntrantLike, as_entrant
from arena.entrants.games import make_game
from arena.entrants.registry import registry
from arena.entrants.sources import agent_file, classes_in, split_path
from arena.entrants.submissions import find_submissions, is_collection
from arena.entrants.submissions.unpacking import unpacked_folder
from arena.errors import UsageError
from arena.game import Game
from arena.matches import seeds
from arena.matches.lengths import longest_match
from arena.matches.match import Match
from arena.matches.record import MatchRecord
from arena.runtime.bots.source import is_program, main_file
from arena.scratch import scratch_folder
from arena.tournaments.entrant_loader import names_a_path


def find_agent(agent: EntrantLike) -> tuple[type[Agent], dict[str, Any]]:
    """An agent's class and its options as given. A file is imported into this process."""
    entrant = as_entrant(agent)
    if not isinstance(entrant.agent, str):
        return entrant.agent, dict(entrant.options)
    if not names_a_path(entrant.agent, entrant.folder):
        return registry().agent(entrant.agent), dict(entrant.options)
    path, class_name = split_path(entrant.agent, entrant.folder)
    path = _python_file(path)
    found = classes_in(path, Agent, class_name)  # type: ignore[type-abstract]
    if len(found) != 1:
        raise UsageError(f"{path} defines {len(found)} agents: pick one with {path.name}::Class")
    return found.popitem()[1], dict(entrant.options)


def _python_file(path: Path) -> Path:
    """The file to import for a path, which may be one person's folder, archive or notebook."""
    if path.is_dir() and (file := agent_file(path)).is_file():
        return file
    if is_collection(path):
        found = find_submissions(path, unpacked_folder(_lasting_folder() / "play"))
        bots = [each.bot for each in found if each.bot]
        if len(bots) != 1:
            cause = f"it holds {len(bots)} bots, so name one" if bots else found[0].detail
            raise UsageError(f"{path} cannot take a seat: {cause}")
        path = bots[0]
    if path.is_dir() or is_program(path):
        raise UsageError(f"{path} is not Python, so it cannot be loaded as a class")
    return path


def _program_path(agent: EntrantLike) -> Path | None:
    """The main file of a bot in another language, or None for any other agent."""
    entrant = as_entrant(agent)
    if not isinstance(entrant.agent, str) or not names_a_path(entrant.agent, entrant.folder):
        return None
    path, class_name = split_path(entrant.agent, entrant.folder)
    if not (path := main_file(path)).is_file() or not is_program(path):
        return None
    if class_name or entrant.options:
        raise UsageError(f"{path} is a program, so it has no classes and takes no options")
    return path


@cache
def _lasting_folder() -> Path:
    """A folder that lasts as long as this process, since a bot may open its files at any move."""
    cleanup = ExitStack()
    atexit.register(cleanup.close)
    return cleanup.enter_context(scratch_folder())


def make_agent(
    agent: EntrantLike,
    game: Game | str,
    index: int = 0,
    seed: int = 0,
    rounds: int = 1,
    end_chance: float = 0.0,
) -> Agent:
    """Checks an agent's options against a game, and creates it for the seat `index`."""
    spec = (game if isinstance(game, Game) else make_game(game)).spec
    plugin, given = find_agent(entrant := as_entrant(agent))
    options = checked_options(plugin, given, spec, entrant.folder)
    return plugin(Seat(index, spec, rounds, seed, end_chance), **options)


def play(
    game: Game | str | type[Game],
    agents: Sequence[EntrantLike | Agent],
    rounds: int | None = None,
    seed: int = 0,
    *,
    end_chance: float = 0.0,
    compiled: bool | None = None,
) -> MatchRecord:
    """Plays one match. Agents that are passed as objects are used as they are, and left open.

    It has one round by default. With an `end_chance` its length is random, and `rounds` is a cap.
    `compiled` requires the compiled loop, or with False forbids it. Both give the same record.
    """
    if not 0 <= end_chance <= 1:
        raise UsageError(f"end_chance must be from 0 to 1, not {end_chance}")
    if rounds is None:
        rounds = longest_match(end_chance) if end_chance else 1
    elif rounds < 1:
        raise UsageError(f"rounds must be at least 1, not {rounds}")
    if any(isinstance(agent, Agent) for agent in agents):
        if compiled:
            raise UsageError(
                "a compiled match makes its own agents, so give their names or classes"
            )
        compiled = False
    game = game if isinstance(game, Game) else make_game(game)
    if len(agents) != game.spec.players:
        raise UsageError(f"{game.spec.name} needs {game.spec.players} agents, not {len(agents)}")
    seat_seeds = seeds.seat_seeds(seed, 0, [""] * len(agents))
    with ExitStack() as cleanup:
        seated: list[Agent] = []
        for index, agent in enumerate(agents):
            if not isinstance(agent, Agent) and (path := _program_path(agent)):
                from arena.runtime.bots.seating import program_at  # Slow to import.

                seat = Seat(index, game.spec, rounds, seat_seeds[index], end_chance)
                agent = cleanup.enter_context(program_at(path, seat))
            elif not isinstance(agent, Agent):
                agent = make_agent(agent, game, index, seat_seeds[index], rounds, end_chance)
                cleanup.callback(agent.close)
            seated.append(agent)
        game_seed = seeds.game_seed(seed, 0)
        match = Match(game, rounds, game_seed, end_chance=end_chance, compiled=compiled)
        return match.play_seated(seated)
